# Two applies at once, with and without the daemon, and a daemon that starts during one: each port flaps once.
# shellcheck shell=bash
# lab-tier: long

# race TOS PRIORITY COMMAND...: runs the command while an apply is writing.
race() {
    configure_ports 'ens*' 'profile: lossless' "tos: $1" 'on-drift: report'
    nic zero all
    nic fault all pfc delay 100000
    rocectl apply >/tmp/first &
    until counted 1 all writes; do :; done
    assert_exit 0 "${@:3}"
    wait $!
    nic fault all all none
    assert_eq "$2 $1 $2 $1" "$(pfc_of "$P0") $(tos_of "$P0") $(pfc_of "$P1") $(tos_of "$P1")"
    assert_count 1 "$P0" writes.pfc
    assert_count 1 "$P1" writes.pfc
    assert_configfs_empty
}

nic_add mlx5
race 106 3 rocectl apply
assert_has "$OUT" "Nothing was written"
assert_eq 2 "$(journal_count ROCE_EVENT=applied ROCE_KEY=pfc ROCE_CALLER_UID=0)"

step "the daemon starts meanwhile"
race 162 5 systemctl start roced
assert_exit 0 rocectl wait

step "through the daemon"
race 194 6 rocectl apply

step "a second daemon gives up, and leaves the first one's socket"
assert_exit 3 roced
assert_has "$OUT" "Another roced"
assert_eq true "$(status_json .daemon)"
assert_clean_stop
