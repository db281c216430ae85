# ansible-playbook -i INVENTORY gather.yml [-e roced_gather_dir=DIR] && rocectl compare roced-hosts/
- name: Gather each host's RDMA state for rocectl compare
  hosts: all
  gather_facts: false
  vars:
    roced_gather_dir: "{{ lookup('ansible.builtin.env', 'PWD') }}/roced-hosts"
    roced_gather_file: "{{ roced_gather_dir }}/{{ inventory_hostname }}.json"
    # Without root, some values cannot be read.
    roced_gather_become: true
  tasks:
    - name: Make the folder
      ansible.builtin.file:
        path: "{{ roced_gather_dir }}"
        state: directory
        mode: "0755"
      delegate_to: localhost
      become: false
      run_once: true

    - name: Read the ports
      ansible.builtin.command: rocectl show --json
      become: "{{ roced_gather_become }}"
      register: roced_show
      changed_when: false
      check_mode: false
      ignore_errors: true
      ignore_unreachable: true

    # A host that gave no answer gets an empty file, which rocectl compare names. Its old one would pass for new.
    - name: Save the answer
      ansible.builtin.copy:
        content: "{{ roced_show.stdout | default('') | string }}"
        dest: "{{ roced_gather_file }}"
        mode: "0644"
      delegate_to: localhost
      become: false
