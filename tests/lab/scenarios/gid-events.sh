# The daemon logs a moved GID index, checks expect.gid-index, and keeps /run/roced/env current.
# shellcheck shell=bash

# from_env NAME: as a job's prolog reads it.
from_env() {
    (
        # shellcheck source=/dev/null
        . /run/roced/env
        echo "${!1-unset}"
    )
}

last_gid_event() {
    journal -o json ROCE_EVENT=gid "INTERFACE=$P0" | jq -rs 'last | "\(.ROCE_OLD) \(.ROCE_NEW)"'
}

nic_add mlx5
nic set "$P1" cable=off
link_up "$P0" "$P1"
ip address add 10.0.0.1/24 dev "$P0"
ip address add 10.0.1.1/24 dev "$P1"
configure_ports 'ens*' 'profile: lossless' 'expect.gid-index: 3'
systemctl start roced
wait_eq in-sync port_state "$P0"
devices=$(rdma_of "$P0"):1,$(rdma_of "$P1"):1
# The file also lists both ports while both are down, so they come up in turn.
rocectl wait
wait_eq "=$(rdma_of "$P0"):1" from_env NCCL_IB_HCA
nic set "$P1" cable=on
wait_eq "=$devices" from_env NCCL_IB_HCA
wait_eq 3 from_env ROCE_GID_INDEX

step "systemd and a shell read the file alike"
assert_eq "=$devices" "$(from_env NCCL_IB_HCA)"
assert_eq "=$devices"$'\n106\n'"$P0 $P1" \
    "$(systemd-run -qP -p EnvironmentFile=/run/roced/env printenv NCCL_IB_HCA UCX_IB_TRAFFIC_CLASS ROCE_PORTS)"
assert_eq 0 "$(journal_count ROCE_EVENT=gid)" "events on a quiet start"

step "rocectl env agrees, also without root"
for user in 0 65534; do
    lines=$(setpriv --reuid $user --regid $user --clear-groups rocectl env --for nccl)
    assert_eq "=$devices 106" "$(eval "$lines" && printenv NCCL_IB_HCA NCCL_IB_TC | xargs)"
done

step "The address is replaced"
ip address add 10.9.0.1/24 dev "$P0"
ip address del 10.0.0.1/24 dev "$P0"
wait_eq "3 5" last_gid_event
wait_eq 5 from_env "ROCE_${P0}_GID_INDEX"
assert_eq unset "$(from_env ROCE_GID_INDEX)"
wait_eq drifted setting_of "$P0" expect.gid-index
assert_has "$(setting_of "$P0" expect.gid-index detail)" "5 (RoCE v2, 10.9.0.1 on $P0)"

step "An address on a VLAN counts too"
ip address del 10.9.0.1/24 dev "$P0"
wait_eq "5 1" last_gid_event
ip link add link "$P0" name storage type vlan id 100
ip link set storage addrgenmode none
link_up storage
ip address add 10.100.0.1/24 dev storage
wait_eq "1 3" last_gid_event
wait_eq in-sync port_state "$P0"

step "A new ToS"
configure_ports 'ens*' 'profile: lossless' 'tos: 162'
systemctl reload roced
wait_eq 162 from_env NCCL_IB_TC
