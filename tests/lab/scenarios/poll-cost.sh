# On the real driver, a poll with health and metrics stays within 100 firmware commands.
# shellcheck shell=bash
# lab-tier: long
# lab-nic: connectx

# assert_poll_costs LIMIT
assert_poll_costs() {
    wait_for nic_is_quiet 1
    nic zero all
    wait_for counted 1 "$P0" commands
    wait_for nic_is_quiet 1
    step "$(nic get all commands) commands"
    at_most "$1" "$(nic get all commands)" "firmware commands of a poll"
}

nic_add mlx5 ports=1
link_up "$P0"
wait_carrier "$P0"
configure_ports 'ens*' 'profile: lossless'
configure 10-poll <<<'daemon: {poll-interval: 5s}'
systemctl start roced
assert_exit 0 rocectl wait

step "with health"
systemctl reload roced
assert_poll_costs 100

step "with metrics too, in both turns"
configure_metrics
systemctl reload roced
assert_poll_costs 100
assert_poll_costs 100
assert_has "$(<"$METRICS_FILE")" "roced_link_errors_total{port=\"$P0\",kind=\"fec\"} 0" "roced_out_of_buffer_total{" \
    "roced_port_speed_bytes{port=\"$P0\"} 12500000000" 'driver="mlx5_core",firmware="22.'

step "with neither"
configure 15-metrics <<<'health: {pause-storm: off, lossless-drops: off, rdma-on-lossy: off, link-errors: off, link-slow: off}'
systemctl reload roced
assert_poll_costs 40
