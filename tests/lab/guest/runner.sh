#!/bin/bash
# Runs the scenarios in /io/queue, one "NAME LIMIT DIRTY" a line, and reports to the host in /io/events.
# Its state is in /io, so that it outlives a reboot.
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 SYSTEMD_PAGER=
CGROUP=/sys/fs/cgroup/system.slice/lab.service/scenario
EXIT_REBOOT=75 EXIT_SKIP=77 EXIT_TIMEOUT=124

# shellcheck source=tests/lab/guest/reset.sh
source /opt/lab/guest/reset.sh
# shellcheck source=/dev/null
source /io/env

report() {
    echo "$*" >>/io/events
}

# The host starts a fresh guest for whatever has no result yet.
power_off() {
    echo o >/proc/sysrq-trigger
    sleep infinity
}

# A warning or an oops. Loading the test NIC sets other bits.
kernel_complained() {
    (($(</proc/sys/kernel/tainted) & (1 << 7 | 1 << 9)))
}

product_crashed() {
    journalctl -q --since "@$started" -o cat | grep -E 'Sanitizer|runtime error: |roced.*status=(4|6|7|8|11)/[A-Z]'
}

in_scenario_cgroup() {
    (
        echo 0 >"$CGROUP/cgroup.procs"
        cd /tmp && exec "$@"
    )
}

# Sets $result and $reason.
run_scenario() {
    local name=$1 limit=$2 boot=$3 status
    LAB_BOOT=$boot LAB_STARTED=$started in_scenario_cgroup \
        timeout -k 10 "$limit" bash /opt/lab/guest/scenario.sh "/opt/lab/scenarios/$name.sh" </dev/null
    status=$?
    echo 1 >"$CGROUP/cgroup.kill"

    result=fail reason=
    case $status in
    0) result=pass ;;
    "$EXIT_SKIP") result=skip reason=$(</run/lab-skip-reason) ;;
    "$EXIT_REBOOT") result=reboot ;;
    "$EXIT_TIMEOUT") reason="over its limit of $limit s" ;;
    esac
    [[ $result == reboot ]] && return

    stop_product
    if product_crashed; then
        result=fail reason="the product crashed, or a sanitizer spoke"
    elif kernel_complained; then
        result=fail reason="the kernel warned"
    fi
    if [[ $result == fail ]]; then
        echo "--- journal"
        journalctl -q --since "@$started" -o short-precise --no-hostname | tail -n 70
    fi
}

mkdir "$CGROUP"
mkfifo /run/lab-silence
remember_clean_state
if [[ -e /io/shell ]]; then
    LAB_BOOT=0 LAB_STARTED=$EPOCHREALTIME TERM=xterm in_scenario_cgroup \
        setsid -cw bash --rcfile /opt/lab/guest/helpers.sh <>/dev/ttyS1 >&0 2>&0
    power_off
fi

mapfile -t queue </io/queue
next=0 boot=0
[[ -e /io/position ]] && read -r next boot </io/position
while ((next < ${#queue[@]})); do
    read -r name limit dirty <<<"${queue[next]}"
    report "start $name $limit"
    started=$EPOCHREALTIME
    run_scenario "$name" "$limit" "$boot" >>"/io/logs/$name.log" 2>&1
    if [[ $result == reboot ]]; then
        echo "$next $((boot + 1))" >/io/position
        exec systemctl reboot
    fi

    report "$result $name $reason"
    next=$((next + 1)) boot=0
    if ((dirty || next == ${#queue[@]})) || kernel_complained || ! reset_guest; then
        break
    fi
done
power_off
