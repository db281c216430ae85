# Two ports swap names, also in the instant before a write: neither keeps the other's settings.
# shellcheck shell=bash
# lab-tier: long

BUSY=0000:10:00.0 IDLE=0000:10:00.1

swaps() {
    local i
    for ((i = 0; i < $1; i++)); do
        printf 'link set dev %s name %s\n' left spare right left spare right
    done
}

name_of() {
    local paths=("/sys/bus/pci/devices/$1/net/"*)
    echo "${paths[0]##*/}"
}

# declare_busy PRIORITY: a change of it takes three DCB writes: the DSCP entry, the rate and PFC.
declare_busy() {
    configure <<END
ports:
  busy:
    match: {pci: "$BUSY"}
    profile: lossless
    tos: $(($1 * 32 + 2))
    dscp-map: {1: $1}
    ets.max-rate: [$1Gbit, 0, 0, 0, 0, 0, 0, 0]
  ${IDLE_RULE-"idle: {match: {pci: '$IDLE'}, tos: 106, cable-length: 7}"}
END
}

# swap_before_write SKIP: changes the busy port's priority, and swaps the names after SKIP of the writes.
swap_before_write() {
    priority=$((priority == 5 ? 6 : 5))
    declare_busy $priority
    nic zero all
    journal_mark
    /opt/lab/guest/tools/before-dcb-write "$pid" "$1" 'ip -batch /tmp/swap'
    wait_eq $((1 << priority)) nic get $BUSY pfc
    udevadm settle
    assert_exit 0 rocectl wait
    assert_count 1 $BUSY flaps
}

# None of this is declared, so only an undo can bring it back.
idle_state() {
    local name
    name=$(name_of $IDLE)
    echo "$(nic get $IDLE pfc) $(max_rates_of "$name") $(dscp_map_of "$name")"
}

lean_udev
nic_add mlx5
ip -batch - <<END
link set $P0 name left
link set $P1 name right
link property add dev left altname a-name-that-is-too-long altname short
END
dcb app add dev right dscp-prio 1:2 26:3
dcb pfc set dev right prio-pfc 3:on
idle=$(idle_state)
swaps 1 >/tmp/swap
configure_no_poll
priority=5
declare_busy $priority
systemctl start roced
assert_exit 0 rocectl wait
pid=$(daemon_pid)

step "a swap that the daemon hears of only after a drift"
kill -STOP "$pid"
dcb pfc set dev left prio-pfc 5:off
ip -batch /tmp/swap
nic zero all
kill -CONT "$pid"
wait_eq 32 nic get $BUSY pfc
assert_untouched $IDLE

step "with an alternative name, no write goes astray"
for skip in 0 1 2; do
    swap_before_write $skip
    assert_untouched $IDLE
done

step "nor in a run of swaps during a reload"
priority=5
declare_busy $priority
swaps 15 | { kill -HUP "$pid" && ip -batch -; }
udevadm settle
wait_eq 32 nic get $BUSY pfc
assert_exit 0 rocectl wait
assert_untouched $IDLE

step "without one, the stray write is undone"
ip link property del dev "$(name_of $BUSY)" altname short
for skip in 0 1 2; do
    swap_before_write $skip
    assert_count 2 $IDLE writes
    assert_eq "$idle" "$(idle_state)"
    assert_has "$(journal -u roced -p warning -o cat)" "a DCB write for $BUSY reached" "It was undone"
done

step "a port that was never read cannot be restored, and the journal names it"
IDLE_RULE='' declare_busy $priority
systemctl restart roced
pid=$(daemon_pid)
IDLE_RULE='' swap_before_write 0
assert_count 1 $IDLE writes
assert_has "$(journal -u roced -p warning -o cat)" "$(name_of $IDLE): a DCB write for $BUSY may have reached"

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
