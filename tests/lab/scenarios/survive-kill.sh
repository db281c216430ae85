# SIGKILL at random moments of an apply: the next start converges with no extra flap, and configfs is clean.
# shellcheck shell=bash
# lab-tier: long

RANDOM=${SEED:-4}
ROUNDS=8

# Each round changes PFC, the ToS, ECN and the DSCP map.
declare_round() {
    if (($1 % 2)); then tos=162 priority=5 ecn=none; else tos=106 priority=3 ecn=all; fi
    configure_ports 'ens*' 'profile: lossless' "tos: $tos" "ecn.rp: $ecn" "dscp-map: {1: $priority}"
}

assert_converged() {
    assert_exit 0 rocectl wait
    assert_eq "$priority $tos $tos $ecn $(default_dscp_map "1:$priority")" \
        "$(pfc_of "$P0") $(tos_of "$P0") $(force_tos_of "$P0") $(ecn_of "$P0" rp) $(dscp_map_of "$P0")"
    assert_configfs_empty
}

runs_anew() {
    [[ $(systemctl show --property MainPID,ActiveState --value roced) == [1-9]*$'\nactive' && ! -e /proc/$1 ]]
}

# The one moment that would leave something: the directory is made, and not yet removed.
kill_in_configfs=(strace -qq -o /tmp/trace -e trace=rmdir -e inject=rmdir:error=EINTR:signal=KILL)

nic_add mlx5 ports=1
link_up "$P0"
configure_no_poll
declare_round 0
systemctl start roced
assert_converged

for ((round = 1; round <= ROUNDS; round++)); do
    pid=$(daemon_pid) after=$((1 + RANDOM % 10))
    step "round $round: after write $after"
    declare_round "$round"
    nic zero all
    nic fault all all delay 20000
    rocectl apply >/dev/null 2>&1 &
    until counted "$after" "$P0" writes; do :; done
    kill -KILL "$pid"
    nic fault all all none
    wait $! && fail "the apply was over before the kill"
    wait_for runs_anew "$pid"
    assert_converged
    assert_count 1 "$P0" flaps
done

step "killed inside configfs and not restarted, the daemon still leaves nothing there"
override_service once Restart=no
pid=$(daemon_pid)
"${kill_in_configfs[@]}" -p "$pid" &
wait_for grep -q 'TracerPid:.[1-9]' "/proc/$pid/status"
assert_exit 3 rocectl apply
wait_eq failed systemctl is-active roced
assert_has "$(</tmp/trace)" /sys/kernel/config/rdma_cm/mlx5_0
assert_configfs_empty

step "what a killed rocectl leaves there, the next start removes"
declare_round 1
assert_fails "${kill_in_configfs[@]}" rocectl apply
assert_eq mlx5_0 "$(ls /sys/kernel/config/rdma_cm)"
systemctl start roced
assert_converged
rmmod rdma_cm
