# A broken drop-in fails the reload with file, line and cause, and the old configuration keeps ruling.
# shellcheck shell=bash

nic_add mlx5
configure_ports 'ens*' 'profile: lossless'
systemctl start roced
assert_exit 0 rocectl wait
nic zero all

configure 60-broken <<END
ports:
  lab:
    tos: 162
    pcf: [5]
END
assert_fails systemctl reload roced
assert_has "$(journal -u roced -o cat)" /etc/roce/60-broken.yaml:4 pcf
assert_exit 2 rocectl reload
assert_has "$OUT" /etc/roce/60-broken.yaml:4:5 pcf pfc
assert_exit 2 rocectl apply
assert_exit 1 rocectl status
assert_untouched all

step "the old configuration still repairs"
dcb app del dev "$P0" dscp-prio 26:3
wait_lossless "$P0"

step "a mended file is not read until the reload"
sed -i s/pcf/pfc/ /etc/roce/60-broken.yaml
assert_eq 106 "$(setting_of "$P1" tos want)"
systemctl reload roced
assert_exit 0 rocectl wait
assert_has "$(qos_of "$P1")" pfc=5 "tos=162 force-tos=162"
assert_count 1 "$P1" flaps
assert_eq /etc/roce/60-broken.yaml:3 "$(journal -o json ROCE_CAUSE=reload ROCE_KEY=tos ROCE_EVENT=applied "INTERFACE=$P1" | jq -r .ROCE_SOURCE)"
