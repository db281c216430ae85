# With /var full or read-only the daemon starts, reloads and repairs, and its saved configuration stays whole.
# shellcheck shell=bash
# lab-tier: long

# assert_works TOS PRIORITY
assert_works() {
    configure_ports 'ens*' 'profile: lossless' "tos: $1"
    systemctl restart roced
    systemctl reload roced
    assert_exit 0 rocectl wait
    dcb pfc set dev "$P0" prio-pfc "$2:off"
    wait_eq "$2" pfc_of "$P0"
    assert_eq "$1" "$(tos_of "$P0")"
}

nic_add mlx5 ports=1
configure_no_poll
configure_metrics
mount -t tmpfs -o size=256k,mode=755 small /var
defer umount /var
defer systemctl stop roced

step "read-only and empty"
mount -o remount,ro /var
assert_works 106 3
assert_has "$(journal -u roced -o cat)" "Cannot save the configuration"
assert_exit 0 test -s /run/roced/names.json

step "full, after a good start"
mount -o remount,rw /var
mkdir -p "${METRICS_FILE%/*}"
assert_works 106 3
assert_fails test -e /run/roced/names.json
saved=$(</var/lib/roced/last-good.yaml)
systemctl stop roced
assert_fails dd if=/dev/zero of=/var/filler
journal_mark
assert_works 162 5
assert_eq "$saved" "$(</var/lib/roced/last-good.yaml)"
assert_eq "last-good.yaml names.json roced.prom" "$(find /var/lib -type f -printf '%f\n' | sort | paste -sd ' ')"
assert_has "$(status_json '.notes[].message')" "No space left"
assert_eq 1 "$(journal_count -u roced --grep 'cannot write the metrics')" "entries for one lasting fault"

step "room again"
rm /var/filler
systemctl reload roced
assert_has "$(</var/lib/roced/last-good.yaml)" 162
wait_for grep -q 'key="tos"} 162' "$METRICS_FILE"
