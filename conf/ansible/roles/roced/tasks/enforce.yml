- name: Place the file
  ansible.builtin.copy:
    content: "{{ roced_text | string }}"
    dest: /etc/roce/{{ roced_config_name }}
    owner: root
    group: root
    mode: "0644"

- name: Start the daemon
  ansible.builtin.systemd:
    name: roced.service
    enabled: true
    state: started

- name: Choose whether the boot waits for the ports
  ansible.builtin.systemd:
    name: roced-wait-online.service
    enabled: "{{ roced_wait_online | bool }}"

# A handler would forget the reload if a run broke off after placing the file.
- name: Ask which configuration is loaded
  ansible.builtin.command: rocectl status --json
  register: roced_status
  changed_when: false
  failed_when: roced_status.rc not in [0, 1]
  when: not ansible_check_mode

- name: Reload
  ansible.builtin.command: rocectl reload
  changed_when: true
  vars:
    roced_loaded: "{{ roced_status.stdout | from_json }}"
  when:
    - not ansible_check_mode
    - roced_loaded.config_hash != roced_plan.config_hash or
      'config-changed' in roced_loaded.notes | map(attribute='code') or
      'config-refused' in roced_loaded.problems | map(attribute='code')

- name: Wait for the ports
  ansible.builtin.command:
    argv: [rocectl, wait, --json, --timeout, "{{ roced_wait_timeout }}"]
  register: roced_wait
  changed_when: false
  failed_when: roced_wait.rc not in [0, 1]
  when: not ansible_check_mode

- name: Fail if the ports did not get there
  ansible.builtin.fail:
    msg: "{{ roced_failures }}"
  when: not ansible_check_mode and roced_failures | length > 0
