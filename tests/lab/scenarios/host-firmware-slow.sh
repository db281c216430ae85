# With a firmware tool as slow as the real one, eight ports settle within wait's minute.
# shellcheck shell=bash

for _ in 1 2 3; do nic_plug mlx5; done
nic_add mlx5
mst_stand_in
mst_fault slow
configure_ports 'ens*' 'firmware.CNP_DSCP_Pn: 48'
systemctl start roced
assert_exit 0 rocectl wait
assert_eq 8 "$(rocectl status --json | jq '[.ports[] | select(.state == "in-sync")] | length')" 'the ports in sync'
