# Eight fresh ports on the real mlx5 driver, with 200 microseconds for each firmware command.
# shellcheck shell=bash
# lab-nic: connectx
# lab-timeout: 900
# lab-prepare: tests/bench/build-floor

# shellcheck source=common.sh
source /src/tests/bench/common.sh

read -ra dscp_map <<<"$(default_dscp_map)"

script_dcb() {
    local port
    for port in "${PORTS[@]}"; do
        command dcb app add dev "$port" dscp-prio "${dscp_map[@]}" 2>/dev/null || true
        command dcb pfc set dev "$port" prio-pfc all:off 3:on 2>/dev/null || true
    done
}

# contest NAME: one run on fresh ports. The daemon is stopped by a signal until udev has settled.
contest() {
    local start port
    nic fault all all none
    unload_modules mlx5_ib mlx5_core
    udevadm settle
    kill -CONT "$pid"
    nap 0.5
    kill -STOP "$pid"
    modprobe -a mlx5_core mlx5_ib
    nic_settle
    nap 1
    nic fault all all delay 200
    nic zero all

    start=${EPOCHREALTIME/./}
    if [[ $1 == roced ]]; then kill -CONT "$pid" && nap 3; else script_dcb; fi
    sample_last_write "$1" "$start"
    kill -STOP "$pid"
    for port in "${PORTS[@]}"; do
        assert_eq "dscp 8" "$(nic get "$port" trust) $(nic get "$port" pfc)" "$1"
    done
    commands[$1]=$(nic get all commands)
}

declare -A commands
for _ in 1 2 3 4; do
    nic_plug mlx5
done
nic_settle
configure_no_poll
configure_ports 'ens*' 'trust: dscp' 'pfc: [3]'
systemctl start roced
pid=$(daemon_pid)
defer kill -CONT "$pid"
kill -STOP "$pid"

for ((round = 0; round < ROUNDS; round++)); do
    contest roced
    contest dcb
done
report roced
report dcb roced
say "firmware commands a port: roced $((commands[roced] / 8)), dcb $((commands[dcb] / 8))"
