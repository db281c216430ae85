# The whole RDMA stack unloads under the running daemon, and all is back after the load.
# shellcheck shell=bash

nic_add mlx5
configure 10-poll <<<'daemon: {poll-interval: 1s}'
configure_ports 'ens*' 'profile: lossless' 'ecn.params.rtt_resp_dscp: 10'
systemctl start roced
wait_lossless "$P0" "$P1"
pid=$(daemon_pid)

for round in 1 2; do
    step "stop, as openibd does it: round $round"
    modprobe -a rdma_ucm ib_umad
    udevadm settle
    assert_lacks "$(ls -l "/proc/$pid/fd")" /dev/infiniband /sys/kernel/config /sys/kernel/debug
    for module in mlx5_ib mlx5_core rdma_ucm rdma_cm iw_cm ib_cm ib_umad ib_uverbs ib_core mlx_compat; do
        rmmod "$module"
    done

    wait_eq '["missing","missing"]' status_json '[.ports[].state]'
    assert_exit 1 rocectl apply
    [[ ! -e /sys/module/ib_core ]] || fail "something loaded ib_core again"

    step start
    modprobe -a mlx_compat mlx5_core mlx5_ib
    nic_settle
    wait_lossless "$P0" "$P1"
    wait_eq 10 cat /sys/kernel/debug/mlx5/0000:10:00.1/cc_params/rtt_resp_dscp
done
assert_eq "$pid" "$(daemon_pid)"
