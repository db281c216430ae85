# 100 driver restarts in a row: one flap each, and flat memory and descriptors. Five more run under ASan.
# shellcheck shell=bash
# lab-tier: long
# lab-prepare: tests/lab/host/build-sanitized-daemon
# lab-timeout: 600

PORT=0000:10:00.0

# restart_driver TIMES. traffic_class is the profile's last write.
restart_driver() {
    local round
    for ((round = 0; round < $1; round++)); do
        nic zero all
        rmmod mlx5_ib mlx5_core
        modprobe -a mlx5_core mlx5_ib
        wait_for counted 1 "$PORT" writes.tclass
        wait_for counted 1 "$PORT" flaps
        assert_count 8 "$PORT" pfc
        assert_count 1 "$PORT" flaps
    done
    nic_settle
    assert_exit 0 rocectl wait
    assert_lossless "$P0"
    assert_configfs_empty
}

false_alarms() {
    journal -o cat ROCE_EVENT=contested ROCE_EVENT=failed | sed '/the port has vanished/d'
}

descriptors() {
    local all=("/proc/$pid/fd/"*)
    echo "${#all[@]} descriptors, $(cat "/proc/$pid/fdinfo/"* | grep -c ^inotify) watches"
}

lean_udev
nic_add mlx5 ports=1
configure_no_poll
configure_metrics
configure <<<"ports: {lab: {match: {pci: '$PORT'}, profile: lossless}}"
# glibc's caches of freed blocks fill slowly, which would look like a leak or hide one.
override_service malloc Environment=GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0
systemctl start roced
pid=$(daemon_pid)

restart_driver 25
memory=$(memory_of "$pid") open=$(descriptors)
step "after 25: $memory KiB, $open"
for total in 50 75 100; do
    restart_driver 25
    step "after $total: $(memory_of "$pid") KiB, $(descriptors)"
done
wait_eq "$open" descriptors
# ASan holds freed memory back.
[[ $LAB_ASAN == ON ]] || at_most $((memory + 12)) "$(memory_of "$pid")" "KiB of memory"
assert_silent false_alarms
assert_clean_stop

step "under ASan"
sanitize_daemon
systemctl start roced
restart_driver 5
assert_clean_stop
