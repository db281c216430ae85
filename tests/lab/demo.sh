# shellcheck shell=bash
# What scripts/demo shows. It runs in the lab like a scenario, so it fails if the daemon does not do as told here.
# lab-nic: connectx
# lab-timeout: 300

say() {
    printf '\n\n== %s\n' "$*"
}

# Shows a command line, then runs it.
run() {
    printf '\n$ %s\n' "$*"
    eval "$*"
}

# The card's own registers, which neither the driver nor roced can flatter.
show_card() {
    local port
    echo
    for port in "${PORTS[@]}"; do
        echo "  (the card's registers for $port: trust $(nic get "$port" trust), PFC $(pfc_of "$port")," \
            "pause $(pause_of "$port"))"
    done
}

# As the host's network configuration would, each time that a port arrives.
bring_up() {
    local i
    for i in "${!PORTS[@]}"; do
        ip link set "${PORTS[i]}" up
        ip address replace "10.0.$i.1/24" dev "${PORTS[i]}"
    done
    wait_carrier "${PORTS[@]}"
}

nic_add mlx5
bring_up
configure 50-rails <<END
ports:
  rails:
    match: {name: "ens*", function: pf}
    min-ports: 2
    profile: lossless
END

say "Debian's own mlx5 driver, on an emulated ConnectX fresh from the factory"
run "ethtool -i $P0 | head -n 3"
show_card

say "The whole of a configuration, and what it would change"
run cat /etc/roce/50-rails.yaml
run rocectl diff || (($? == 1))

say "The daemon sets both ports"
run systemctl start roced
run rocectl wait
run rocectl status
run dcb pfc show dev "$P0" prio-pfc
assert_lossless "$P0" "$P1"
show_card

say "A driver restart wipes every setting, and they come back"
run rmmod mlx5_ib mlx5_core
wait_eq missing port_state "$P1"
run rocectl status || (($? == 1))
run modprobe mlx5_core
wait_lossless "$P0" "$P1"
bring_up
run rocectl wait
run rocectl status
show_card

say "The firmware of $P0 crashes. The driver rebuilds the port, and roced sets it again"
journal_mark
nic crash "$P0"
show_card
WAIT=60 wait_lossless "$P0"
run "dmesg | grep -E 'Fatal error|health recovery'"
show_card
bring_up

say "Someone turns PFC off by hand"
run dcb pfc set dev "$P0" prio-pfc 3:off
wait_eq 3 pfc_of "$P0"
run dcb pfc show dev "$P0" prio-pfc

say "The journal has each write since the crash, why it was made, and who turned PFC off"
journalctl --sync
run rocectl history --since "@${JOURNAL_MARK%.*}" "$P0"
run "journalctl -n 1 -o json ROCE_EVENT=applied | jq 'with_entries(select(.key | test(\"^(ROCE|INTERFACE)\")))'"
echo
