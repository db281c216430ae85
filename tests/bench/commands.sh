# Firmware commands on the real mlx5 driver, for one port: to set it, to poll it and to repair it.
# shellcheck shell=bash
# lab-nic: connectx
# lab-timeout: 420
# lab-prepare: tests/bench/build-floor

# shellcheck source=common.sh
source /src/tests/bench/common.sh

# count NAME COMMAND...: until the link is back and the port is left alone.
count() {
    wait_for nic_is_quiet 2
    nic zero all
    "${@:2}"
    wait_eq 3 pfc_of "$P0"
    wait_carrier "$P0"
    wait_for nic_is_quiet 2
    assert_count dscp "$P0" trust
    say "$(printf '%-28s %5d firmware commands, %d of them writes of a setting' "$1" "$(nic get all commands)" \
        "$(nic get all writes)")"
}

fresh_port() {
    nic_remove_all
    nic_add mlx5 ports=1
    link_up "$P0"
    wait_carrier "$P0"
}

script_dcb() {
    # shellcheck disable=SC2046 # one word for each entry
    dcb app add dev "$P0" dscp-prio $(default_dscp_map)
    dcb pfc set dev "$P0" prio-pfc all:off 3:on
}

one_poll() {
    wait_for counted 1 "$P0" commands
}

fresh_port
count 'a script of dcb' script_dcb
if have_mlnx_qos; then
    fresh_port
    count mlnx_qos mlnx_qos -i "$P0" --trust dscp --pfc 0,0,0,1,0,0,0,0
fi

fresh_port
configure_no_poll
configure_ports 'ens*' 'trust: dscp' 'pfc: [3]'
wait_for nic_is_quiet 2
trace_commands
count 'roced, from its start' systemctl start roced
say "of those, until the last write was read back: $(commands_until_read_back)"

configure_ports 'ens*' 'profile: lossless'
systemctl reload roced
count 'a stray write and its repair' dcb pfc set dev "$P0" prio-pfc 3:off
configure 10-poll <<<'daemon: {poll-interval: 10s}'
systemctl reload roced
count 'a poll with health' one_poll
configure 10-poll <<<'daemon: {poll-interval: 10s, metrics-file: /run/roced/bench.prom}'
systemctl reload roced
count 'with metrics too' one_poll
configure 10-poll <<END
daemon: {poll-interval: 10s}
health: {pause-storm: off, lossless-drops: off, rdma-on-lossy: off, link-errors: off, link-slow: off}
END
systemctl reload roced
count 'with neither' one_poll
