# rocectl neighbors against a real lldpad on the cabled port: silent, agreeing, and not agreeing.
# shellcheck shell=bash
# lab-tier: long

# lldpad writes to every port that it sees, so the switch gets a network namespace to itself.
on_switch() {
    ip netns exec switch "$@"
}

tlv() {
    on_switch lldptool -T -i "$P1" -V "$@" >/dev/null
}

# says FILTER: the exit status, and what the next frame says. lldpad sends one at once when a TLV comes or goes.
says() {
    rocectl neighbors "$P0" --json --timeout 5s >/tmp/heard &
    local listener=$! status=0
    poll sh -c "ss -H0 | grep -q -i -E 'lldp|35020' || test -s /tmp/heard"
    tlv portDesc enableTx=no
    tlv portDesc enableTx=yes
    wait $listener || status=$?
    echo "$status $(jq -rc ".neighbors[0] | $1" /tmp/heard)"
}

nic_add mlx5
link_up "$P0"
configure_ports "$P0" 'profile: lossless' 'ets.prio-tc: [0, 0, 0, 1, 0, 0, 0, 0]' \
    'ets.tsa: [ets, ets, strict, strict, strict, strict, strict, strict]' 'ets.share: [40, 60, 0, 0, 0, 0, 0, 0]'
modprobe rdma_cm
rocectl apply >/dev/null
wait_eq 1 cat "/sys/class/net/$P0/carrier"

step "Silence"
assert_exit 0 rocectl neighbors "$P0" --timeout 200ms
assert_has "$OUT" "$P0: unknown: no LLDP was heard"
assert_exit 1 rocectl neighbors "$P0" --timeout 200ms --strict
assert_exit 3 setpriv --reuid 65534 --regid 65534 --clear-groups rocectl neighbors "$P0"
assert_has "$OUT" CAP_NET_RAW

step "lldpad agrees"
ip netns add switch
ip link set "$P1" netns switch
ip -n switch link set "$P1" up
defer rm -f /dev/shm/lldpad.state
on_switch lldpad -p -f /tmp/lldpad.conf 2>/dev/null &
wait_for sh -c 'ip netns exec switch lldptool -p >/dev/null 2>&1'
on_switch lldptool -L -i "$P1" adminStatus=tx >/dev/null
tlv sysName enableTx=yes
tlv MTU enableTx=yes
tlv PFC enableTx=yes willing=no enabled=3
tlv ETS-CFG enableTx=yes willing=no tsa=0:ets,1:ets up2tc=0:0,1:0,2:0,3:1,4:0,5:0,6:0,7:0 tcbw=40,60,0,0,0,0,0,0
tlv APP enableTx=yes app=3,5,26
tcpdump -Z root -i "$P0" --immediate-mode -U -w /tmp/wire.pcap 'ether proto 0x88cc' 2>/tmp/tcpdump &
tcpdump=$!
wait_for grep -q listening /tmp/tcpdump

nic zero "$P0"
WAIT=45 wait_eq "0 [\"$P0\",\"$HOSTNAME\",[3],\"agrees\",[\"pfc\",\"ets\",\"dscp\",\"frame-size\"]]" \
    says '[.port, .system, .pfc, .state, .agreed]'
assert_untouched "$P0"

step "lldpad disagrees on everything"
tlv PFC enabled=4
tlv ETS-CFG tcbw=50,50,0,0,0,0,0,0
tlv APP app=5,5,48
ip link set "$P0" mtu 9000
WAIT=45 wait_eq '1 [[4],["pfc","ets","dscp","frame-size"]]' says '[.pfc, [.mismatches[].topic]]'

step "The capture tells the same, and has no frame from this host"
kill $tcpdump
wait $tcpdump
assert_exit 1 rocectl neighbors "$P0" --pcap /tmp/wire.pcap
assert_has "$OUT" "the neighbor has PFC on 4, this host on 3: RoCE's priority 3 is not lossless" \
    "puts DSCP 48 on priority 5, this host on 6" "up to 1518 bytes, but this host's MTU is 9000"
assert_silent tcpdump -r /tmp/wire.pcap -n "ether src $(<"/sys/class/net/$P0/address")"

step "A switch's capture"
if [[ -d /shared/captures/lldp ]]; then
    assert_exit 1 rocectl neighbors "$P0" --pcap /shared/captures/lldp/lldp-app-priority.pcap
    assert_has "$OUT" "leaf0b" "the neighbor has PFC on 4, this host on 3"
else
    step "Left out: no /shared/captures/lldp"
fi
