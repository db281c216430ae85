# A .deb or .rpm on the control node. If empty, the package "roced" comes from the host's repositories.
roced_package_file: ""

# The configuration of roce.yaml(5), as a mapping or as text, and its name in /etc/roce.
roced_config: {}
roced_config_name: 50-ansible.yaml

# Whether the role may place a file that makes the daemon interrupt a running port.
roced_allow_interruptions: false

# How long the ports may take to settle.
roced_wait_timeout: 60s

# Whether network-online.target waits for the ports at boot.
roced_wait_online: false
