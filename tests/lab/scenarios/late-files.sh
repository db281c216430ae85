# ECN files and an RDMA device that come seconds after the netdev are waited for, not failed.
# shellcheck shell=bash

configure_no_poll
configure_ports 'ens*' 'profile: lossless'
systemctl start roced
nic_add mlx5 ports=1 factory-ecn=off ecn-delay=6000 rdma-delay=4000

step "what can be set does not wait"
wait_eq 3 pfc_of "$P0"
assert_eq 'pending pending pending' "$(status_json '.ports[0] | [.state, (.settings[] | select(.key == "tos" or .key == "ecn.rp") | .status)] | join(" ")')"

step "wait returns when the rest is there"
assert_exit 0 rocectl wait --timeout 30s
assert_lossless "$P0"
assert_count 1 "$P0" flaps
assert_eq 0 "$(journal_count ROCE_EVENT=failed)"
