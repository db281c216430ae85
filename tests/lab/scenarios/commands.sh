# On the real driver, setting, repairing and polling a port each stay within their number of firmware commands.
# shellcheck shell=bash
# lab-nic: connectx

is_quiet() {
    local before
    before=$(nic get all commands)
    nap 1
    [[ $(nic get all commands) == "$before" ]]
}

# assert_at_most LIMIT COMMAND...: until the link is back and the port is left alone.
assert_at_most() {
    local have
    wait_for is_quiet
    nic zero all
    "${@:2}"
    wait_eq 3 pfc_of "$P0"
    wait_carrier "$P0"
    wait_for is_quiet
    have=$(nic get all commands)
    step "$have commands"
    ((have <= $1)) || fail "${*:2} took $have firmware commands, more than $1"
}

one_poll() {
    wait_for counted 1 "$P0" commands
}

nic_add mlx5 ports=1
link_up "$P0"
wait_carrier "$P0"
configure_no_poll
configure_ports 'ens*' 'trust: dscp' 'pfc: [3]'
wait_for is_quiet
trace_commands
assert_at_most 140 systemctl start roced
verified=$(commands_until_read_back)
step "$verified until the last write was read back"
((verified >= 81 && verified <= 109)) || fail "the last write was read back after $verified commands"

configure_ports 'ens*' 'profile: lossless'
systemctl reload roced
assert_at_most 200 dcb pfc set dev "$P0" prio-pfc 3:off

configure 10-poll <<<'daemon: {poll-interval: 6s}'
systemctl reload roced
assert_at_most 40 one_poll
