# Real RDMA traffic over soft-RoCE carries the declared ToS: through rocectl test, rocectl env, and rdma_cm.
# shellcheck shell=bash
# lab-tier: long

# tos_during COMMAND...: runs it, and leaves in $SEEN the ToS bytes of the first RoCE packets on the cable.
tos_during() {
    : >/tmp/tcpdump
    tcpdump -Z root -i "$P1" -c 30 -s 96 --immediate-mode -w /tmp/wire.pcap 'udp port 4791' 2>/tmp/tcpdump &
    local tcpdump=$!
    wait_for grep -q listening /tmp/tcpdump
    "$@"
    wait_for grep -q '30 packets captured' /tmp/tcpdump
    wait $tcpdump
    SEEN=$(tcpdump -r /tmp/wire.pcap -nv 2>/dev/null | grep -oE '(tos|class) 0x[0-9a-f]*' | sort -u | xargs)
}

is_listening() {
    ss -Hltn "sport = $1" | grep -q .
}

no_perftest_runs() {
    ! pgrep '^ib_' >/dev/null
}

nic_add mlx5 rdma=soft
nic_stack inbox
wire_up "$P0" 10.0.0.1 "$P1" 10.0.0.2
soft_roce rxe0 "$P0"
soft_roce rxe1 "$P1"
configure_ports 'ens*' 'profile: lossless'
systemctl start roced
rocectl wait >/dev/null
rocectl test --listen 2>/tmp/listener &
wait_for is_listening 18514
quick=(rocectl test 10.0.0.2 --duration 1)

step "rocectl test"
tos_during assert_exit 0 "${quick[@]}" --size 4K,64K --min 1Mbit
assert_eq "tos 0x6a" "$SEEN"
assert_has "$OUT" "$P0 (rxe0), GID 1 (RoCE v2, 10.0.0.1), ToS 106" "$P1 (rxe1), GID 1 (RoCE v2, 10.0.0.2), ToS 106" \
    "Here the traffic used priority 3, which is lossless" "At the peer the traffic used priority 3" PASS

step "The checks fail: on the lossy priority, and below the line rate"
tos_during assert_exit 1 "${quick[@]}" --size 4K --tos 26 --min 1Mbit
assert_has "$SEEN" "tos 0x1a"
assert_has "$OUT" "Here the traffic used priority 0, which is lossy" "missed the lossless priority"
assert_exit 1 rocectl counters "$P0"
assert_has "$OUT" "RDMA packets sent had no PFC, most likely on priority 0"
assert_exit 1 setpriv --reuid 65534 --regid 65534 --clear-groups "${quick[@]}" --type read --size 4K --min 90%
assert_has "$OUT" "at least 90.0 Gb/s was asked for." "priority 3, which is lossless"

step "The other kinds"
for kind in 'send --size 4K --duration 1' 'atomic --duration 1' {write,read,send,atomic}' --latency --size 8 --iterations 10'; do
    # shellcheck disable=SC2086 # words
    rocectl test 10.0.0.2 --json --type $kind >/tmp/result 2>/tmp/errors || fail "$kind: $(</tmp/errors)"
    assert_eq true "$(jq '.lossless and (.results[0] | .bits_per_sec // .typical_usec) > 0' /tmp/result)" "$kind"
done
assert_exit 0 "${quick[@]}" --type tcp --size 64K --streams 2
assert_has "$OUT" "iperf, bandwidth" "Here the traffic used priority 0"
assert_exit 3 "${quick[@]}" --type raw
assert_has "$OUT" "rxe0 has no raw Ethernet queue pairs"

step "An rdma_cm program that was told nothing"
rping -s -a 10.0.0.2 -C 10 >/dev/null 2>&1 &
wait_for sh -c 'rdma resource show cm_id | grep -q LISTEN'
tos_during assert_exit 0 rping -c -a 10.0.0.2 -I 10.0.0.1 -C 10
assert_eq "tos 0x6a" "$SEEN"

step "perftest by hand, with the options of rocectl env"
# shellcheck disable=SC2046 # words
{
    ib_write_bw $(rocectl env --for perftest "$P1") -p 20000 -s 4096 -n 20 -F >/dev/null &
    wait_for is_listening 20000
    tos_during assert_exit 0 ib_write_bw $(rocectl env --for perftest "$P0") -p 20000 -s 4096 -n 20 -F 10.0.0.2
}
assert_eq "tos 0x6a" "$SEEN"

step "IPv6 traffic, set up over IPv4"
ip -6 -batch - <<END
address add fd00::1/64 dev $P0 nodad
address add fd00::2/64 dev $P1 nodad
neighbor add fd00::2 dev $P0 lladdr $(<"/sys/class/net/$P1/address")
neighbor add fd00::1 dev $P1 lladdr $(<"/sys/class/net/$P0/address")
route add fd00::2 dev $P0 src fd00::1 table 100
route add fd00::1 dev $P1 src fd00::2 table 100
rule add pref 10 iif lo lookup 100
rule add pref 100 lookup local
rule del pref 0
END
defer sh -c 'ip -6 rule add pref 0 lookup local; ip -6 rule del pref 10; ip -6 rule del pref 100'
assert_exit 3 "${quick[@]}" --select v1
assert_has "$OUT" "it has no RoCE v1 GID"
assert_exit 3 rocectl test fd00::2 "$P0"
assert_has "$OUT" "sets itself up over IPv4 only"
tos_during assert_exit 0 "${quick[@]}" --size 4K --select ipv6
assert_has "$OUT" "GID 2 (RoCE v2, fd00::1)" "GID 2 (RoCE v2, fd00::2)"
assert_eq "class 0x6a" "$SEEN"

step "A network that loses every RDMA packet"
ip rule add pref 5 iif "$P1" ipproto udp dport 4791 blackhole
assert_exit 3 "${quick[@]}" --size 4K --timeout 3s
assert_has "$OUT" "The test failed: " "not get through"
echo "$OUT"
wait_for no_perftest_runs
