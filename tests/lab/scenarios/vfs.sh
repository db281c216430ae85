# VFs get their PF's ToS and no DCB, also in a container, and representors are left alone.
# shellcheck shell=bash

nic_add mlx5 ports=1 representors=2
configure 10-poll <<<'daemon: {poll-interval: 1s}'
configure <<END
ports:
  pfs: {match: {driver: mlx5_core, function: pf}, profile: lossless, tos: 96, mtu: 4200}
  vfs: {match: {parent: "ens*"}, min-ports: 0, profile: lossless}
  special: {match: {pci: "10:01.2"}, min-ports: 0, tos: 162}
END
systemctl start roced
nic_vfs "$P0" 3
wait_eq 96 force_tos_of "${VFS[0]}"
assert_exit 0 rocectl wait
assert_eq "96 96 162" "$(tos_of "${VFS[0]}") $(tos_of "${VFS[1]}") $(tos_of "${VFS[2]}")"
assert_eq skipped "$(setting_of "${VFS[0]}" pfc)"
assert_eq "$P0 ${VFS[*]}" "$(status_json '[.ports[].name] | join(" ")')"
assert_count 1 all writes.mtu

step "expect.lossless follows a VF's ToS through its PF"
configure 60-expect <<<'ports: {vfs: {expect.lossless: true}}'
systemctl reload roced
wait_eq drifted setting_of "${VFS[2]}" expect.lossless
assert_eq ok "$(setting_of "${VFS[0]}" expect.lossless)"
systemctl stop roced
configure 70-pfc <<<'ports: {pfs: {pfc: [3, 5]}}'
assert_exit 0 rocectl apply
systemctl start roced

step "a VF in a container is away, which is no problem, and keeps its ToS"
rdma=$(rdma_of "${VFS[1]}")
ip netns add pod
ip link set "${VFS[1]}" netns pod
wait_eq away port_state "${VFS[1]}"
assert_exit 0 rocectl status
cma_file "$rdma" tos 0
wait_eq 96 tos_of "$rdma"
ip netns delete pod
wait_eq in-sync port_state "${VFS[1]}"

step "VFs that are removed are not missing"
nic_vfs "$P0" 0
wait_eq "$P0" status_json '[.ports[].name] | join(" ")'
assert_exit 0 rocectl status
