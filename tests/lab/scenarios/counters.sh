# rocectl counters shows what ethtool and sysfs count, points out trouble, and the daemon exports the same.
# shellcheck shell=bash

symptoms() {
    rocectl counters --json "$@" | jq -r '[.ports[].symptoms[] | "\(.code)@\(.priority)"] | join(" ")'
}

nic_add mlx5
wire_up "$P0" 10.0.0.1 "$P1" 10.0.0.2
metrics=/var/lib/prometheus/node-exporter/roced.prom
defer rm -f $metrics
configure_ports 'ens*' 'profile: lossless'
configure 60-daemon <<END
daemon: {poll-interval: 1s, metrics-file: $metrics}
END
systemctl start roced
assert_exit 0 rocectl wait

step "Totals, against ethtool"
assert_exit 0 ping -qc1 -Q 106 -s 1000 10.0.0.2
nic counter "$P0" np_cnp_sent 42
nic counter "$P0" packet_seq_err 7
nic counter "$P0" rx_prio3_pause_duration 1500000
bytes=$(ethtool -S "$P0" | sed -n 's/^ *tx_prio3_bytes: //p')
((bytes > 1000)) || fail "the ping was not counted: $(ethtool -S "$P0" | grep _bytes; ip route get 10.0.0.2; ip rule)"
assert_eq "$bytes 1500000 42 7" "$(rocectl counters "$P0" --json | jq -r '.ports[0].counters |
    "\(.priorities[3].tx_bytes) \(.priorities[3].rx_pause_usec) \(.port.cnp_sent) \(.port.sequence_naks)"')"
assert_exit 0 setpriv --reuid 65534 --regid 65534 --clear-groups rocectl counters
assert_has "$(tr -s " " <<<"$OUT")" "$P0" "$P1" "1.5 s" "CNPs sent 42"

step "The metrics, through node_exporter"
wait_for grep -qxF "roced_cnp_total{port=\"$P0\",direction=\"tx\"} 42" $metrics
wait_for grep -qxF "roced_retransmissions_total{port=\"$P0\",cause=\"nak\"} 7" $metrics
prometheus-node-exporter --web.listen-address 127.0.0.1:9101 --collector.disable-defaults --collector.textfile \
    --collector.textfile.directory "${metrics%/*}" 2>/dev/null &
exporter=$!
wait_for curl -sfo /tmp/scrape http://127.0.0.1:9101/metrics
assert_has "$(</tmp/scrape)" "node_textfile_scrape_error 0" \
    "roced_priority_bytes_total{direction=\"tx\",port=\"$P0\",priority=\"3\"} $bytes" \
    "roced_pause_seconds_total{direction=\"rx\",port=\"$P0\",priority=\"3\"} 1.5" \
    "roced_retransmissions_total{cause=\"nak\",port=\"$P0\"} 7"
kill $exporter
systemctl stop roced

step "Drops"
nic counter "$P0" rx_prio0_discards 9
assert_silent symptoms
nic counter "$P0" rx_prio3_discards 9
assert_exit 1 rocectl counters
assert_has "$OUT" "drops on lossless priority 3 (9)"
assert_silent symptoms --count 1 --interval 100ms # old drops are no live rate

step "Congestion, then a storm"
nic counter "$P1" rx_prio3_pause_duration 0 50000
assert_silent symptoms "$P1"
nic counter "$P1" rx_prio3_pause_duration 0 950000
assert_eq "pause-storm@3" "$(symptoms "$P1")"
assert_exit 1 rocectl counters "$P1" --watch --count 1
assert_has "$OUT" "pause storm on priority 3: pause received"
nic counter "$P1" rx_prio3_pause_duration 0 0

step "Watching goes on through a driver restart"
rocectl counters "$P1" --watch --interval 200ms --json >/tmp/watch 2>/dev/null &
wait_for test -s /tmp/watch
nic_reload
nic counter "$P1" rx_prio5_bytes 0 1000000
wait_for sh -c 'tail -n 1 /tmp/watch | jq -e ".ports[0].counters.priorities[5].rx_bytes > 0" >/dev/null'
