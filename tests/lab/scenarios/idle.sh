# With eight ports in sync the daemon sleeps, logs nothing, and has under 2 MiB of private memory.
# shellcheck shell=bash
# lab-tier: long

# process_status FIELD: its number in /proc/PID/status, summed over the daemon's threads.
process_status() {
    awk -v field="$1:" '$1 == field { sum += $2 } END { print sum }' "/proc/$pid"/task/*/status
}

for _ in 1 2 3 4; do
    nic_plug mlx5
done
nic_settle
link_up "${PORTS[@]}"
configure_no_poll
cp /src/conf/examples/lossless.yaml /etc/roce/
systemctl start roced
assert_exit 0 rocectl wait
assert_count 8 all flaps
pid=$(daemon_pid)
# This does what a first poll would: it reads the counters, and the keys that are not declared.
systemctl reload roced

# IPv6 announces each link-local address for a few seconds after carrier returns.
wait_eq "" ip -6 -o address show tentative
nap 2
nic zero all
journal_mark
before=$(process_status voluntary_ctxt_switches)
nap 10
wakeups=$(($(process_status voluntary_ctxt_switches) - before))
private_kib=$(process_status RssAnon)
step "$wakeups wake-ups in 10 s, $private_kib KiB of private memory"

((wakeups <= 1)) || fail "more wake-ups than the watchdog's one"
assert_count 0 all reads
assert_silent journal -u roced
[[ $LAB_ASAN == ON ]] || ((private_kib < 2048)) || fail "too much memory"
