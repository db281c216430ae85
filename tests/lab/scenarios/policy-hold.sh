# A hold pauses repairs, says who and until when, outlives the daemon, and ends by release or by itself.
# shellcheck shell=bash

nic_add mlx5
configure_no_poll
configure_ports 'ens*' 'profile: lossless'
systemctl start roced
assert_exit 0 rocectl wait

SUDO_USER=operator assert_exit 0 rocectl hold --reason 'cable test' "$P0"
dcb pfc set dev "$P0" prio-pfc 3:off
dcb pfc set dev "$P1" prio-pfc 3:off
wait_eq 3 pfc_of "$P1"
wait_eq drifted setting_of "$P0" pfc
assert_exit 1 rocectl status
assert_has "$OUT" "held by operator until" "cable test"
left=$(($(status_json '.ports[0].hold.until') - EPOCHSECONDS))
((left > 3540 && left <= 3600)) || fail "the default hold has $left s left"
assert_eq 1 "$(journal_count ROCE_EVENT=hold ROCE_CALLER_UID=0)"

step "neither apply, a restart, nor an apply without the daemon gets past it"
nic zero all
assert_exit 1 rocectl apply
systemctl stop roced
assert_exit 1 rocectl apply
systemctl start roced
assert_exit 1 rocectl wait
assert_untouched all

step "nor does a driver restart: the hold is on the port, not on its netdev"
nic_reload
wait_lossless "$P1"
assert_untouched "$P0"

step "release repairs at once"
assert_exit 0 rocectl release "$P0"
assert_lossless "$P0"

step "a hold on everything ends by itself"
assert_exit 0 rocectl hold --for 4s
dcb pfc set dev "$P1" prio-pfc 3:off
assert_eq none "$(pfc_of "$P1")"
wait_eq 3 pfc_of "$P1"
assert_eq '[null,null]' "$(status_json '[.ports[].hold]')"
assert_eq 4 "$(journal_count ROCE_EVENT=hold)" "entries for two holds and their ends"

step "bad input holds nothing"
assert_exit 2 rocectl hold --for soon
assert_exit 2 rocectl hold no-such-port
assert_eq '[null,null]' "$(status_json '[.ports[].hold]')"
