# On the real driver, setting a port and repairing it each stay within their number of firmware commands.
# shellcheck shell=bash
# lab-nic: connectx

# assert_at_most LIMIT COMMAND...: until the link is back and the port is left alone.
assert_at_most() {
    local have
    wait_for nic_is_quiet 1
    nic zero all
    "${@:2}"
    wait_eq 3 pfc_of "$P0"
    wait_carrier "$P0"
    wait_for nic_is_quiet 1
    have=$(nic get all commands)
    step "$have commands"
    at_most "$1" "$have" "firmware commands of ${*:2}"
}

nic_add mlx5 ports=1
link_up "$P0"
wait_carrier "$P0"
configure_no_poll
configure_ports 'ens*' 'trust: dscp' 'pfc: [3]'
wait_for nic_is_quiet 1
trace_commands
assert_at_most 140 systemctl start roced
verified=$(commands_until_read_back)
step "$verified until the last write was read back"
((verified >= 81 && verified <= 109)) || fail "the last write was read back after $verified commands"

configure_ports 'ens*' 'profile: lossless'
systemctl reload roced
assert_at_most 200 dcb pfc set dev "$P0" prio-pfc 3:off
