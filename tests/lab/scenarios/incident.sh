# A night's incident, as health, history and a job's counters tell it; and a healthy host that says nothing.
# shellcheck shell=bash

findings() {
    rocectl health --json | jq -r '[.findings[] | "\(.id)@\(.port):\(.severity)"] | join(" ")'
}

# began FINDING
began() {
    wait_eq 1 journal_count ROCE_EVENT=health "ROCE_FINDING=$1" ROCE_OLD=ok
}

can_name_writers() {
    [[ $(ls -l "/proc/$(daemon_pid)/fd") == *bpf-map* ]]
}

nic_add mlx5
wire_up "$P0" 10.0.0.1 "$P1" 10.0.0.2
configure_ports 'ens*' 'profile: lossless' 'expect.rate: 100Gbit'
configure 10-poll <<<'daemon: {poll-interval: 1s}'
nic counter "$P0" rx_prio3_discards 900
nic counter "$P0" rx_prio3_bytes 0 1000000000
nic counter "$P0" rx_prio3_pause_duration 0 50000
systemctl start roced
assert_exit 0 rocectl wait

step "a healthy host under traffic, through a driver restart and a reload"
nic_reload
wire_up "$P0" 10.0.1.1 "$P1" 10.0.1.2
systemctl reload roced
assert_exit 0 rocectl wait
wait_eq "ok: 2 ports are fit" rocectl health --brief
wait_eq "" ip -6 -o address show tentative
nap 1
journal_mark
nap 3
assert_silent journal -u roced
wait_for can_name_writers

step "the incident"
start=@$EPOCHREALTIME
assert_exit 1 rocectl counters --json # for the old drops
echo "$OUT" >/tmp/before
busctl monitor --match "type=signal,member=HealthChanged" >/tmp/signals 2>/tmp/monitor &
wait_for grep -q Monitoring /tmp/monitor
nic counter "$P0" rx_prio3_pause_duration 10000000 950000
began pause-storm
nic counter "$P0" rx_prio3_discards 4900
began lossless-drops
nic counter "$P0" rx_prio3_pause_duration 0 0
assert_exit 0 rocectl status

nic set "$P1" cable=off
began link-down
nic set "$P1" speed=25000 cable=on
began link-slow
systemd-run --quiet --wait --unit tune-net ip link set "$P0" mtu 4200
wait_eq 1 journal_count ROCE_EVENT=changed
systemd-run --quiet --wait --unit legacy-qos dcb pfc set dev "$P0" prio-pfc 3:off || true
wait_eq 1 journal_count ROCE_EVENT=resolved ROCE_KEY=pfc
wait_carrier "$P0"

assert_eq "pause-storm@$P0:fail lossless-drops@$P0:fail link-slow@$P1:fail" "$(findings)"
assert_exit 1 as_nobody rocectl health
echo "$OUT" >/out/health.txt
assert_exit 1 rocectl health --brief "$P1"
assert_eq "fail: link-slow on $P1" "$OUT"
assert_eq 's "fail"' "$(busctl get-property "${MANAGER[@]}" Health)"
assert_has "$(</tmp/signals)" lossless-drops

step "history tells it in order"
journalctl --sync
rocectl history --since "$start" | tee /out/history.txt
assert_eq "pause-storm lossless-drops down link-down 25 link-slow mtu@tune-net.service pfc@legacy-qos.service" \
    "$(rocectl history --since "$start" --json | jq -r '[.events[] |
        if .event == "health" and .new == "fail" then .finding
        elif .by.unit then "\(.key)@\(.by.unit)"
        elif .event == "link" and .port == $port and .new != "up" then .new | split(" ")[0]
        else empty end] | join(" ")' --arg port "$P1")"
assert_exit 0 rocectl history "$(rdma_of "$P1")" --since "$start"
assert_lacks "$OUT" "$P0"
assert_exit 3 as_nobody rocectl history
assert_has "$OUT" "may not read the journal"

step "the job's own figures"
assert_exit 1 rocectl counters --since /tmp/before
echo "$OUT" >/out/counters.txt
assert_has "$OUT" "drops on lossless priority 3 (4000)" "Its link went down 1 time."

step "without the daemon, and after clearing"
systemctl stop roced
assert_eq "pause-storm@$P0:fail lossless-drops@$P0:fail link-slow@$P1:fail not-enforced@null:warn" "$(findings)"
systemctl start roced
nic set "$P1" speed=100000
assert_exit 3 as_nobody rocectl health --clear
assert_exit 0 rocectl health --clear "$P0"
wait_eq "ok: 2 ports are fit" rocectl health --brief
assert_eq 1 "$(journal_count ROCE_FINDING=pause-storm ROCE_NEW=fail)"
