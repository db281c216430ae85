# Odd bytes in file, rule and interface names stay text in the journal, JSON, D-Bus and metrics. Under ASan.
# shellcheck shell=bash
# lab-tier: long
# lab-prepare: tests/lab/host/build-sanitized-daemon

PORT=0000:10:00.0
NAME=$'e"\\\xff\e$(x)\''

# Fails on invalid UTF-8, and on control characters but the newline.
assert_text() {
    iconv -f UTF-8 -t UTF-8 <<<"$1" >/dev/null || fail "$2 is not UTF-8: ${1@Q}"
    [[ ${1//$'\n'/} != *[[:cntrl:]]* ]] || fail "$2 has a control character: ${1@Q}"
}

nic_add mlx5 ports=1
ip link set "$P0" name "$NAME"
configure_no_poll
configure_metrics
configure $'50-a\nPRIORITY=0\xfe\e[2J"' <<'END'
ports:
  "r\"\\ {a=\"b\"} é\uFFFF": {match: {pci: "10:00.0"}, profile: lossless}
END
sanitize_daemon
systemctl start roced
start_node_exporter
assert_exit 0 rocectl wait
assert_count 8 $PORT pfc

busctl monitor --json=short --match type=signal,interface=org.roced.Agent1.Manager >/tmp/signals 2>/tmp/ready &
wait_for test -s /tmp/ready
assert_exit 0 rocectl hold --reason $'why\n\xff\e[2J' "$NAME"
dcb pfc set dev "$NAME" prio-pfc 3:off
wait_for grep -q DriftDetected /tmp/signals

step "the terminal and JSON"
for verb in status 'status --brief' diff explain show list 'status --json' 'diff --json'; do
    # shellcheck disable=SC2086 # a verb and its option
    OUT=$(rocectl $verb 2>&1) || (($? == 1))
    assert_text "$OUT" "rocectl $verb"
    assert_has "$OUT" xff
done
assert_eq "drifted 1" "$(status_json .state) $(rocectl status --brief | wc -l)"
assert_text "$(systemctl show --property StatusText --value roced)" "the unit's status"

step "D-Bus"
assert_exit 0 busctl --json=short call "${MANAGER[@]:0:2}" org.freedesktop.DBus.ObjectManager GetManagedObjects
assert_has "$OUT" xff '["pfc",'
assert_exit 0 busctl call "${MANAGER[@]}" Describe

step "the journal, which gives a field that is not text as an array"
assert_exit 0 rocectl release "$NAME"
assert_count 8 $PORT pfc
assert_eq '["string"]' "$(journal -o json _COMM=roced | jq -sc '[.[][] | type] | unique')"
assert_eq 0 "$(journal_count PRIORITY=0)"
assert_text "$(journal -o cat _COMM=roced)" "the journal"
assert_eq 2 "$(journal_count ROCE_EVENT=applied ROCE_KEY=pfc)"

step "metrics"
wait_for serves 'roced_config_valid 1'
assert_text "$SCRAPE" "the metrics"
assert_has "$SCRAPE" 'roced_rule_ports{rule="r\"' 'roced_port_state{port="e\"'

step "the saved configuration reads back the same"
assert_eq "$(status_json .config_hash)" "$(rocectl validate --json /var/lib/roced/last-good.yaml | jq -r .hash)"
assert_clean_stop
