# This changes nothing on the host, so it runs in check mode too.
- name: Try the file in a temporary folder
  check_mode: false
  vars:
    # Under its final name it takes the place of the file that is there now.
    roced_candidate: "{{ roced_folder.path }}/{{ roced_config_name }}"
  block:
    - name: Make the folder
      ansible.builtin.tempfile:
        state: directory
        prefix: roced.
      register: roced_folder
      changed_when: false

    - name: Write the candidate
      ansible.builtin.copy:
        content: "{{ roced_text }}"
        dest: "{{ roced_candidate }}"
        mode: "0644"
      diff: false
      changed_when: false

    - name: Validate it with the other files, and compare them with the devices
      ansible.builtin.command:
        argv: [rocectl, diff, --json, --with, "{{ roced_candidate }}"]
      register: roced_diff
      changed_when: false
      failed_when: roced_diff.rc not in [0, 1]

  always:
    - name: Remove the folder
      ansible.builtin.file:
        path: "{{ roced_folder.path }}"
        state: absent
      diff: false
      changed_when: false
      when: roced_folder.path is defined

- name: Show what differs on the devices
  ansible.builtin.debug:
    msg: "{{ roced_differences }}"
  changed_when: ansible_check_mode and roced_writes | length > 0
  when: roced_differences | length > 0

- name: Refuse to interrupt traffic
  ansible.builtin.fail:
    msg: >-
      This would interrupt traffic on {{ roced_interrupted_ports | join(', ') }}. Drain the host and set
      roced_allow_interruptions, or declare on-drift: repair-safe.
  when: roced_interrupted_ports | length > 0 and not roced_allow_interruptions | bool
