# This changes nothing on the host, so it runs in check mode too. Under its final name, the candidate takes
# the place of the file that is there now.
- name: Validate the file with the others, and compare them with the devices
  ansible.builtin.shell:
    cmd: |
      set -e
      folder=$(mktemp -d -t roced.XXXXXX)
      trap 'rm -r "$folder"' EXIT
      cat >"$folder"/{{ roced_config_name | quote }}
      rocectl diff --json --with "$folder"/{{ roced_config_name | quote }}
    stdin: "{{ roced_text | string }}"
  register: roced_diff
  check_mode: false
  changed_when: false
  failed_when: roced_diff.rc not in [0, 1] or not roced_diff.stdout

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
