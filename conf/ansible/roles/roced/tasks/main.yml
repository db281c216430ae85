- name: Install the package
  ansible.builtin.import_tasks: install.yml
  tags: roced_install

- name: Look for rocectl, which check mode does not install
  ansible.builtin.stat:
    path: /usr/bin/rocectl
    get_checksum: false
    get_mime: false
    get_attributes: false
  register: roced_program
  when: ansible_check_mode

- name: Configure
  when: not ansible_check_mode or roced_program.stat.exists
  block:
    - name: Try the configuration
      ansible.builtin.import_tasks: try.yml

    - name: Put the configuration in force
      ansible.builtin.import_tasks: enforce.yml
