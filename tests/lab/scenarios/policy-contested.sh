# Repairs back off for ten minutes after five of them, or after two that interrupt traffic.
# shellcheck shell=bash

spoil_ecn() {
    echo 0 >"/sys/class/net/$1/ecn/roce_rp/enable/3"
}

# A time namespace moves the daemon's clock, so that the scenario need not wait.
start_daemon_later() {
    unshare --time --monotonic "$1" roced &
    later=$!
    wait_eq true status_json .daemon
    wait_eq contested setting_of "$P1" pfc
}

nic_add mlx5
configure_no_poll
configure_ports 'ens*' 'profile: lossless'
systemctl start roced
link_up "$P1"
assert_exit 0 rocectl wait

step "five repairs, and no sixth"
for _ in 1 2 3 4 5; do
    spoil_ecn "$P0"
    wait_eq all ecn_of "$P0" rp
done
spoil_ecn "$P0"
wait_eq contested setting_of "$P0" ecn.rp
assert_eq degraded "$(port_state "$P0")"

step "two flaps, and no third"
nic zero all
for _ in 1 2; do
    dcb pfc set dev "$P1" prio-pfc 3:off
    wait_eq 3 pfc_of "$P1"
    assert_exit 0 rocectl wait "$P1"
done
dcb pfc set dev "$P1" prio-pfc 3:off
wait_eq contested setting_of "$P1" pfc
assert_count 5 "$P1" flaps
contested_at=$SECONDS

step "the same key on another port is still repaired"
spoil_ecn "$P1"
wait_eq all ecn_of "$P1" rp

step "the back-off outlives a reload and a restart, and is logged once"
nic zero all
systemctl reload roced
systemctl restart roced
assert_eq "contested contested" "$(setting_of "$P0" ecn.rp) $(setting_of "$P1" pfc)"
assert_untouched all
assert_eq 2 "$(journal_count ROCE_EVENT=contested)"

step "apply overrides it"
assert_exit 0 rocectl apply "$P0"
assert_lossless "$P0"

step "it still holds shortly before the ten minutes are over, and then ends by itself"
systemctl stop roced
start_daemon_later $((600 - 8 - (SECONDS - contested_at)))
assert_untouched "$P1"
wait_eq 3 pfc_of "$P1"
kill "$later"
wait "$later"
