- name: Install from the host's repositories
  ansible.builtin.package:
    name: roced
  when: not roced_package_file

- name: Install from a file
  when: roced_package_file | length > 0
  vars:
    roced_package_copy: /var/cache/{{ roced_package_file | basename }}
  block:
    - name: Copy the package
      ansible.builtin.copy:
        src: "{{ roced_package_file }}"
        dest: "{{ roced_package_copy }}"
        mode: "0644"
      register: roced_copied

    # In check mode a new file has not been copied, and the task above has told of the change.
    - name: Install the .deb
      ansible.builtin.apt:
        deb: "{{ roced_package_copy }}"
      when: roced_package_file.endswith('.deb') and not (ansible_check_mode and roced_copied is changed)

    - name: Install the .rpm
      ansible.builtin.dnf:
        name: "{{ roced_package_copy }}"
        # It came from the control node, and scripts/package does not sign it.
        disable_gpg_check: true
      when: roced_package_file.endswith('.rpm') and not (ansible_check_mode and roced_copied is changed)
