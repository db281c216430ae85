# Buffers reach their goal in an order that the driver takes, or the message says what they need.
# shellcheck shell=bash
# lab-nic: connectx

# declare_buffers PFC MAP SIZES
declare_buffers() {
    configure_ports "$P0" "pfc: [$1]" "buffers.prio-buffer: [$2]" "buffers.size: [$3]"
}

reach() {
    declare_buffers "$@"
    assert_converges
    assert_eq "$2 $3 $1" "$(nic get "$P0" prio-buffer) $(nic get "$P0" buffer-sizes) $(pfc_of "$P0")"
}

nic_add mlx5 ports=1 cell=128 link-delay=0
link_up "$P0"
wait_carrier "$P0"

step "old and new sizes together exceed the pool"
reach 3 0,0,0,1,0,0,0,0 128000,3200000,0,0,0,0,0,0
reach 3 0,0,0,2,0,0,0,0 128000,0,3200000,0,0,0,0,0
assert_count 4 "$P0" lossless-buffers

step "headroom follows the MTU, with no flap"
assert_count 35712 "$P0" headroom
nic zero all
ip link set "$P0" mtu 9000
assert_exit 0 rocectl apply
assert_count 56192 "$P0" headroom
ip link set "$P0" mtu 1500
assert_exit 0 rocectl apply
assert_count 0 "$P0" flaps

step "PFC moves to a priority whose buffer is empty"
reach 5 0,0,0,0,0,3,0,0 3200000,0,0,128000,0,0,0,0
assert_count 8 "$P0" lossless-buffers

step "a lossless buffer that is too small"
declare_buffers 5 0,0,0,0,0,3,0,0 3200000,0,0,32000,0,0,0,0
assert_exit 1 rocectl apply
assert_has "$OUT" buffers.size 45786 "$P0"
assert_eq 3200000,0,0,128000,0,0,0,0 "$(nic get "$P0" buffer-sizes)"

step "a PFC write that returned ENOMEM stays failed, though it reads back"
dcb buffer set dev "$P0" prio-buffer 2:4
configure 10-poll <<<'daemon: {poll-interval: 1s}'
configure_ports "$P0" 'pfc: [2, 5]'
nic zero all
systemctl start roced
assert_eq 2,5 "$(pfc_of "$P0")"
assert_count 8 "$P0" lossless-buffers
for _ in 1 2; do # polls
    nap 0.5
    wait_for counted $(($(nic get "$P0" reads.pfc) + 1)) "$P0" reads.pfc
done
assert_eq failed "$(setting_of "$P0" pfc)"
assert_has "$(setting_of "$P0" pfc detail)" 45786
assert_count 1 "$P0" flaps

step "declaring buffers that fit mends it"
declare_buffers 2,5 0,0,4,0,0,3,0,0 256000,0,0,128000,128000,0,0,0
assert_exit 0 rocectl apply
assert_count 24 "$P0" lossless-buffers
