# Two ports swap names, also in mid-write: neither gets the other's settings.
# shellcheck shell=bash

BUSY=0000:10:00.0 IDLE=0000:10:00.1

swaps() {
    local i
    for ((i = 0; i < $1; i++)); do
        printf 'link set dev %s name %s\n' left spare right left spare right
    done
}

declare_busy() {
    configure <<END
ports:
  busy: {match: {pci: "$BUSY"}, profile: lossless, tos: $1, dscp-map: {1: $2}, ets.max-rate: [$2Gbit, 0, 0, 0, 0, 0, 0, 0]}
  idle: {match: {pci: "$IDLE"}, profile: lossless}
END
}

lean_udev
nic_add mlx5
ip link set "$P0" name left
ip link set "$P1" name right
configure_no_poll
declare_busy 162 5
systemctl start roced
assert_exit 0 rocectl wait
pid=$(daemon_pid)

step "a swap that the daemon hears of only after a drift"
kill -STOP "$pid"
dcb pfc set dev left prio-pfc 5:off
swaps 1 | ip -batch -
nic zero all
kill -CONT "$pid"
wait_eq 5 pfc_of right
assert_untouched $IDLE

step "swaps between the writes of one pass"
swaps 1 >/tmp/swap
for round in 1 2 3 4 5 6; do
    priority=$((round % 2 ? 6 : 5))
    declare_busy $((priority * 32 + 2)) $priority
    nic zero $BUSY
    nic fault $BUSY all delay 40000
    kill -HUP "$pid"
    until counted $((1 + round % 3)) $BUSY writes; do :; done
    ip -batch /tmp/swap
    nic fault all all none
    wait_eq $((1 << priority)) nic get $BUSY pfc
    udevadm settle
    assert_exit 0 rocectl wait
    assert_untouched $IDLE
    assert_count 1 $BUSY flaps
done

step "a run of swaps during a reload"
declare_busy 194 6
swaps 15 | { kill -HUP "$pid" && ip -batch -; }
udevadm settle
wait_eq 64 nic get $BUSY pfc
assert_exit 0 rocectl wait
assert_untouched $IDLE

step "rules that match by name follow the names"
configure <<END
ports:
  left: {match: {name: left}, profile: lossless, tos: 162}
  right: {match: {name: right}, profile: lossless}
END
assert_exit 0 rocectl apply
ip -batch /tmp/swap
both() { echo "$(pfc_of left) $(tos_of left) $(pfc_of right) $(tos_of right)"; }
wait_eq "5 162 3 106" both
assert_clean_stop
