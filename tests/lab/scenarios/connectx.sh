# The emulated card delays and fails commands as told, and takes the driver through switchdev and without RoCE.
# shellcheck shell=bash
# lab-nic: connectx

DEVICE=pci/0000:10:00.0

nic_add mlx5 ports=1 counter-pattern=on
assert_has "$(modinfo -F description mlx5_core)" "Mellanox 5th generation"
assert_has "$(ethtool -i "$P0")" "22.43.1014 (MT_0000000359)"
assert_has "$(ethtool -S "$P0")" "rx_prio3_bytes: 16300"

step "each command takes its delay"
nic zero all
nic fault "$P0" all delay 20000
started=${EPOCHREALTIME/./}
dcb pfc show dev "$P0" >/dev/null
took=$((${EPOCHREALTIME/./} - started)) commands=$(nic get "$P0" commands)
nic fault "$P0" all none
((commands >= 20 && took >= commands * 20000)) || fail "$commands commands in $took microseconds"

step "the second write fails, and no other"
nic fault "$P0" pfc ENOMEM 1 1
assert_eq "ok ENOMEM ok" "$(for mask in 1 2 4; do dcb-status "$P0" pfc $mask; done | paste -sd ' ')"
assert_count 2 "$P0" flaps

step "switchdev keeps the netdev"
ifindex=$(<"/sys/class/net/$P0/ifindex")
devlink dev eswitch set $DEVICE mode switchdev
assert_has "$(devlink dev eswitch show $DEVICE)" "mode switchdev"
assert_eq "$ifindex" "$(<"/sys/class/net/$P0/ifindex")"
devlink dev eswitch set $DEVICE mode legacy

step "without RoCE the RDMA device has no GIDs"
devlink dev param set $DEVICE name enable_roce value false cmode driverinit
devlink dev reload $DEVICE
nic_settle
assert_fails ls "/sys/class/infiniband/$(rdma_of "$P0")/ports/1/gids/0"
[[ -d /sys/class/infiniband/$(rdma_of "$P0")/ports/1 ]]
