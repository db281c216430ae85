# ansible-playbook -i INVENTORY site.yml [--check --diff]
- name: Keep the RDMA ports at their declared state
  hosts: all
  become: true
  # A bad change stops at the first batch that it fails on.
  serial: [1, 5%, 25%]
  max_fail_percentage: 0
  roles:
    - roced
