# Debian's node_exporter serves the metrics, they follow the ports, and no reader sees half a file.
# shellcheck shell=bash

nic_add mlx5
link_up "$P0"
configure_no_poll
configure_metrics
configure_ports 'ens*' 'profile: lossless' 'min-ports: 2'
systemctl start roced
start_node_exporter
assert_exit 0 rocectl wait
assert_eq 644 "$(stat -c %a "$METRICS_FILE")"

wait_for serves "roced_port_state{port=\"$P0\",state=\"in-sync\"} 1"
assert_has "$SCRAPE" \
    "roced_port_state{port=\"$P0\",state=\"drifted\"} 0" \
    "roced_setting_in_sync{key=\"pfc\",port=\"$P0\"} 1" \
    "roced_setting_value{key=\"tos\",port=\"$P0\"} 106" \
    "roced_writes_total{cause=\"start\",key=\"pfc\",port=\"$P0\"} 1" \
    "roced_link_flaps_total{port=\"$P0\"} $(nic get "$P0" outages)" \
    "roced_link_flaps_total{port=\"$P1\"} 0" \
    'roced_rule_ports{rule="lab"} 2' 'roced_rule_min_ports{rule="lab"} 2' 'roced_config_valid 1' \
    "roced_config_info{hash=\"$(rocectl validate --json | jq -r .hash)\"} 1" \
    "roced_build_info{version=\"$(roced --version | cut -d ' ' -f 2)\"} 1"
at_most 60 $((EPOCHSECONDS - $(sed -n 's/^roced_last_pass_timestamp_seconds //p' "$METRICS_FILE"))) "age of the last pass"

step "an update replaces the file, so a reader keeps the whole old one"
exec {old}<"$METRICS_FILE"
echo 0 >"/sys/class/net/$P0/ecn/roce_rp/enable/3"
repair="roced_writes_total{cause=\"drift\",key=\"ecn.rp\",port=\"$P0\"} 1"
wait_for serves "$repair"
assert_has "$(cat <&"$old")" "key=\"ecn.rp\",cause=\"drift\"} 0" roced_build_info

step "counters outlive a restart"
systemctl stop roced
rm "$METRICS_FILE"
systemctl start roced
wait_for serves "$repair"

step "a held drift, a vanished port and a refused reload"
assert_exit 0 rocectl hold "$P0"
cma_file "$P0" tos 8
dcb pfc set dev "$P0" prio-pfc 3:off
echo 0000:10:00.1 >/sys/bus/pci/drivers/mlx5_core/unbind
configure 60-broken <<<'ports: ['
assert_exit 2 rocectl reload
for line in "roced_setting_in_sync{key=\"pfc\",port=\"$P0\"} 0" "roced_setting_value{key=\"tos\",port=\"$P0\"} 8" \
    "roced_port_held{port=\"$P0\"} 1" "roced_port_state{port=\"$P1\",state=\"missing\"} 1" \
    'roced_rule_ports{rule="lab"} 1' 'roced_config_valid 0'; do
    wait_for serves "$line"
done
assert_lacks "$SCRAPE" "roced_setting_in_sync{key=\"pfc\",port=\"$P1\"} 1"

step "a folder outside the sandbox is named, with the mend, and the old file goes"
rm /etc/roce/60-broken.yaml
configure 15-metrics <<<'daemon: {metrics-file: /opt/roced.prom}'
assert_exit 0 rocectl reload
wait_eq metrics-failed status_json '.notes[].code'
assert_has "$(status_json '.notes[].message')" /opt/roced.prom ReadWritePaths=
[[ ! -e $METRICS_FILE ]] || fail "the old metrics file is still there"

step "the documented drop-in opens a folder that is not root's"
install -d -o prometheus -g prometheus -m 775 /var/tmp/textfiles
configure 15-metrics <<<'daemon: {metrics-file: /var/tmp/textfiles/roced.prom}'
override_service textfiles ReadWritePaths=/var/tmp/textfiles SupplementaryGroups=prometheus
systemctl restart roced
wait_for grep -qs roced_build_info /var/tmp/textfiles/roced.prom
