# on-drift: report tells and never writes; --with tries a drop-in; apply writes on request.
# shellcheck shell=bash

nic_add mlx5
link_up "$P0"
configure_ports 'ens*' 'profile: lossless' 'on-drift: report'
configure 10-poll <<<'daemon: {poll-interval: 1s}'
systemctl start roced
assert_exit 1 rocectl wait
assert_eq "drifted drifted" "$(setting_of "$P0" pfc) $(setting_of "$P1" tos)"
assert_eq 's "drifted"' "$(busctl get-property "${MANAGER[@]}" State)"

step "--brief is one line that names the port and the key"
assert_exit 1 rocectl status --brief
assert_has "$OUT" drifted "$P0" pfc
assert_lacks "$OUT" $'\n'

step "polls and a reload log the drift only once; they and a restart write nothing"
wait_for counted $(($(nic get "$P0" reads.pfc) + 2)) "$P0" reads.pfc
systemctl reload roced
assert_eq 1 "$(journal_count ROCE_EVENT=drift "INTERFACE=$P0" ROCE_KEY=pfc)" "entries for one drift"
systemctl restart roced

step "nor does an arrival"
nic_reload
link_up "$P0"
assert_exit 1 rocectl wait
assert_untouched all
assert_eq "none 0" "$(pfc_of "$P0") $(tos_of "$P0")"

step "apply writes the port that it names, and the journal has who asked"
assert_exit 0 rocectl apply "$P0"
assert_lossless "$P0"
assert_untouched "$P1"
assert_eq 1 "$(journal_count ROCE_EVENT=applied ROCE_KEY=pfc ROCE_CAUSE=request ROCE_CALLER_UID=0)"
assert_exit 0 rocectl apply
assert_exit 0 rocectl status --brief
assert_eq "in-sync: 2 ports managed" "$OUT"

step "--with shows what a drop-in would do, and places nothing"
nic zero all
echo 'ports: {lab: {tos: 162}}' >/tmp/60-next.yaml
assert_exit 1 rocectl diff --json --with /tmp/60-next.yaml
assert_eq '[[3],[5],true]' \
    "$(jq -r '.ports[0].settings[] | select(.key == "pfc") | [.have, .want, .disruptive] | tojson' <<<"$OUT")"
echo 'ports: {lab: {tos: 300}}' >/tmp/60-next.yaml
assert_exit 2 rocectl validate --with /tmp/60-next.yaml
assert_has "$OUT" /tmp/60-next.yaml:1
assert_exit 0 rocectl diff
assert_untouched all

step "one request is no licence for later repairs"
echo 0 >"/sys/class/net/$P0/ecn/roce_rp/enable/3"
wait_eq drifted setting_of "$P0" ecn.rp
assert_count 1 all writes
