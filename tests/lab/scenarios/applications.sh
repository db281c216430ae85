# rocectl env and switch-config on a mixed host: a bond, a VF, a management port and InfiniBand.
# shellcheck shell=bash

# settings PROGRAM [PORT...]: on one line.
settings() {
    rocectl env --for "$@" 2>/dev/null | xargs -d '\n'
}

nic_add mlx5
nic_add mlx5
nic_add ib ports=1
rail=${PORTS[2]} management=${PORTS[3]} infiniband=${PORTS[4]}
nic_vfs "$rail" 1
# A link-local address can take the GID slots before the IPv4 one, so the bond gets none.
ip -batch - <<END
link add bond0 type bond mode active-backup
link set bond0 addrgenmode none
link set $P0 master bond0
link set $P1 master bond0
link set bond0 up
address add 10.0.0.1/24 dev bond0
END
link_up "$rail" "$management" "${VFS[0]}"
wait_for test -e /sys/class/infiniband/mlx5_bond_0
configure <<END
ports:
  storage: {match: {name: bond0}, profile: lossless}
  rail: {match: {name: $rail}, profile: switch-managed, tos: 162, expect.lossless: null}
END
systemctl start roced
wait_eq 106 force_tos_of "$P0"
wait_eq 162 force_tos_of "$rail"

step "A bond is one device"
wait_eq "--ib-dev=mlx5_bond_0 --ib-port=1 --gid-index=3 --tclass=106" settings perftest bond0
assert_eq 'options lnet networks="o2ib0(bond0)" options ko2iblnd tos=106' "$(settings lustre bond0)"
assert_eq 3 "$(rocectl gids bond0 --select v2,ipv4 2>/dev/null)"

step "Ports that differ give no settings at all"
ip address add fd00::1/64 dev "$rail" nodad
wait_for rocectl gids "$rail" --select fd00::1
assert_exit 1 rocectl env --for ucx
assert_has "$OUT" "Leaving out $management: it has no ToS" "the ToS is 106 on $P0 but 162 on $rail"
rocectl env --for ucx >/tmp/settings 2>/dev/null || (($? == 1))
assert_silent cat /tmp/settings
assert_has "$(settings ucx --rule storage)" UCX_NET_DEVICES=mlx5_bond_0:1 UCX_IB_TRAFFIC_CLASS=106
assert_has "$(</run/roced/env.d/rail)" UCX_IB_TRAFFIC_CLASS=162
ip address del fd00::1/64 dev "$rail"
assert_exit 1 rocectl env --for ceph "$rail" --select ipv4
assert_has "$OUT" "it has no IPv4 address"
assert_exit 0 rocectl env --for ceph "$rail"
assert_has "$OUT" "GID index 1 is link-local" "ms_async_rdma_dscp = 162"

step "A VF, and InfiniBand"
echo 162 >"/sys/class/infiniband/$(rdma_of "${VFS[0]}")/tc/1/traffic_class"
assert_has "$(settings ucx "${VFS[0]}")" "UCX_NET_DEVICES=$(rdma_of "${VFS[0]}"):1" "UCX_IB_TRAFFIC_CLASS=162"
assert_eq "export NCCL_IB_HCA='=$(rdma_of "$infiniband"):1'" "$(settings nccl "$infiniband")"
assert_exit 1 rocectl gids "$infiniband" --select v2,ipv4
assert_has "$OUT" "InfiniBand port"
assert_exit 2 rocectl neighbors "$infiniband"
assert_exit 0 rocectl counters

step "The switches"
assert_exit 2 rocectl switch-config --vendor eos
assert_has "$OUT" "$P0 and $rail differ in their DSCP or priority"
assert_exit 0 rocectl switch-config --vendor eos bond0
assert_has "$OUT" "for $P0, $P1" "priority-flow-control priority 3 no-drop"
assert_exit 0 rocectl switch-config --vendor eos "$rail"
assert_has "$OUT" "dcbx mode ieee" "priority-flow-control priority 5 no-drop"
assert_exit 0 rocectl switch-config --vendor onyx "$infiniband" --switch-name leaf1
assert_has "$OUT" "ib smnode leaf1 enable"
