# From udev's events for eight fresh ports to the last write, beside the scripts and the floor.
# shellcheck shell=bash
# lab-timeout: 420
# lab-prepare: tests/bench/build-floor

# shellcheck source=common.sh
source /src/tests/bench/common.sh

echo_ecn() {
    local file
    for file in "/sys/class/net/$1"/ecn/roce_{np,rp}/enable/?; do
        echo 1 >"$file"
    done
}

read -ra dscp_map <<<"$(default_dscp_map)"

# Debian 12's dcb now and then reports an error for a write that it made. The result is checked afterwards.
script_dcb() {
    local port
    for port in "${PORTS[@]}"; do
        command dcb app add dev "$port" dscp-prio "${dscp_map[@]}" 2>/dev/null || true
        command dcb pfc set dev "$port" prio-pfc all:off 3:on 2>/dev/null || true
        echo_ecn "$port"
    done
}

script_mlnx_qos() {
    local port
    for port in "${PORTS[@]}"; do
        mlnx_qos -i "$port" --trust dscp --pfc 0,0,0,1,0,0,0,0
        echo_ecn "$port"
    done
}

unload() {
    unload_modules mlx5_ib mlx5_core mlx_compat
    udevadm settle
}

load() {
    modprobe -a mlx5_core mlx5_ib
    nic_settle
    nap 1
    nic zero all
}

# contest NAME: one run on fresh ports. The daemon is stopped by a signal until udev has settled.
contest() {
    local start end port
    kill -STOP "$pid"
    unload
    kill -CONT "$pid"
    nap 0.5
    kill -STOP "$pid"
    load

    start=${EPOCHREALTIME/./}
    case $1 in
    roced) kill -CONT "$pid" && nap 1 ;;
    floor) read -r start end < <(floor "${PORTS[@]}") ;;
    *) "script_$1" ;;
    esac
    if [[ $1 == floor ]]; then
        sample floor $((end - start))
    else
        sample_last_write "$1" "$start"
    fi

    [[ $1 != roced ]] || sample "roced, until PFC" $(($(nic get all last-write.pfc) - start))

    assert_count 8 all flaps
    for port in "${PORTS[@]}"; do
        assert_eq "dscp 8 255 255" "$(for name in trust pfc ecn-np ecn-rp; do nic get "$port" "$name"; done | paste -sd ' ')" "$1"
    done
    writes[$1]=$(nic get all writes)
}

declare -A writes
contestants=(roced floor dcb)
! have_mlnx_qos || contestants+=(mlnx_qos)

plug_eight_ports
configure_contest
systemctl start roced
pid=$(daemon_pid)
defer kill -CONT "$pid"

for ((round = 0; round < ROUNDS; round++)); do
    for name in "${contestants[@]}"; do
        contest "$name"
    done
done

report roced floor
report "roced, until PFC"
for name in "${contestants[@]:1}"; do
    report "$name" roced
done
for name in "${contestants[@]}"; do
    say "driver writes a port, $name: $((writes[$name] / 8))"
done

# The profile: each system call of one more run, up to the last write.
kill -STOP "$pid"
unload
kill -CONT "$pid"
nap 0.5
kill -STOP "$pid"
load
strace -T -y -s 40 -o /tmp/trace -p "$pid" 2>/tmp/attached &
wait_for grep -q attached /tmp/attached
kill -CONT "$pid"
wait_eq 255 nic get "${PORTS[7]}" ecn-rp
nap 2
kill $!
wait $! || true
last=$(grep -n '^write(.*enable' /tmp/trace | tail -n 1)
head -n "${last%%:*}" /tmp/trace >/out/roced.strace
say "system calls up to the last write: $(wc -l </out/roced.strace), $(grep -c /enable/ /out/roced.strace) of them on ECN files"
