# What the simulator's policy cases cannot show: rocectl's side of holds and requests, and a real on-ready unit.
# shellcheck shell=bash

cat >/run/systemd/system/hook@.service <<END
[Service]
Type=oneshot
ExecStart=dcb pfc show dev %I prio-pfc
StandardOutput=append:/tmp/ran-%I
END
systemctl daemon-reload
nic_add mlx5 ports=1
link_up "$P0"
configure_no_poll
configure_ports 'ens*' 'profile: lossless' 'on-drift: report' 'on-ready: hook@.service'
systemctl start roced

step "--brief is one line that names the port and the key"
assert_exit 1 rocectl status --brief
assert_has "$OUT" drifted "$P0" pfc
assert_lacks "$OUT" $'\n'
assert_eq 's "drifted"' "$(busctl get-property "${MANAGER[@]}" State)"

step "apply --safe leaves the flap, apply makes it, and then systemd starts the unit"
assert_exit 1 rocectl apply --safe
assert_count 0 "$P0" flaps
assert_exit 0 rocectl apply "$P0"
wait_for grep -qs 3:on "/tmp/ran-$P0"
assert_exit 0 rocectl status --brief
assert_eq "in-sync: 1 port managed" "$OUT"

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

step "bad input holds nothing"
assert_exit 2 rocectl hold --for soon
assert_exit 2 rocectl hold no-such-port
assert_eq null "$(status_json '.ports[0].hold')"

step "a hold says who, why and until when, and also stops an apply without the daemon"
configure_ports 'ens*' 'profile: lossless'
systemctl reload roced
SUDO_USER=operator assert_exit 0 rocectl hold --reason 'cable test' "$P0"
dcb pfc set dev "$P0" prio-pfc 3:off
wait_eq drifted setting_of "$P0" pfc
assert_exit 1 rocectl status
assert_has "$OUT" "held by operator until" "cable test"
left=$(($(status_json '.ports[0].hold.until') - EPOCHSECONDS))
((left > 3540 && left <= 3600)) || fail "the default hold has $left s left"
nic zero all
systemctl stop roced
assert_exit 1 rocectl apply
systemctl start roced
assert_untouched all

step "release repairs at once, and a hold for a time ends by itself"
assert_exit 0 rocectl release "$P0"
assert_lossless "$P0"
assert_exit 0 rocectl hold --for 1s
wait_eq null status_json '.ports[0].hold'
