# shellcheck shell=bash
# What scripts/demo shows. It runs in the lab like a scenario, so it fails if the daemon does not do as told here.

say() {
    printf '\n\n== %s\n' "$*"
}

# Shows a command line, then runs it.
run() {
    printf '\n$ %s\n' "$*"
    eval "$*"
}

nic_add mlx5 factory-ecn=off
link_up "$P0" "$P1"
configure 50-rails <<END
ports:
  rails:
    match: {name: "ens*", function: pf}
    min-ports: 2
    profile: lossless
END

say "Two ports, fresh from the factory, and the whole of a configuration"
run cat /etc/roce/50-rails.yaml
run rocectl diff || (($? == 1))

say "The daemon sets them. iproute2's dcb is the witness"
run systemctl start roced
run rocectl wait
run rocectl status
run dcb pfc show dev "$P0" prio-pfc
assert_lossless "$P0" "$P1"

say "A driver restart wipes every setting, and they come back"
run rmmod mlx5_ib mlx5_core
wait_eq missing port_state "$P1"
run rocectl status || (($? == 1))
journal_mark
run modprobe mlx5_core
wait_lossless "$P0" "$P1"
link_up "$P0" "$P1"
run rocectl status
run dcb pfc show dev "$P0" prio-pfc

say "Someone turns PFC off by hand"
run dcb pfc set dev "$P0" prio-pfc 3:off
wait_eq 3 pfc_of "$P0"
run dcb pfc show dev "$P0" prio-pfc

say "The journal has each write since the driver restart, and why it was made"
journalctl --sync
run journalctl --no-hostname --since "@${JOURNAL_MARK%.*}" -u roced "INTERFACE=$P0"
run "journalctl -n 1 -o json ROCE_EVENT=applied | jq 'with_entries(select(.key | test(\"^(ROCE|INTERFACE)\")))'"
echo
