# D-Bus is absent, late, restarted or stalled, and clients never read: repairs go on. Under ASan.
# shellcheck shell=bash
# lab-tier: long
# lab-prepare: tests/lab/host/build-sanitized-daemon
# lab-dirty: the bus is restarted

# Each call spoils another file, so that none becomes contested.
assert_repairs() {
    local files=(roce_np/cnp_dscp roce_np/cnp_802p_prio roce_rp/enable/3) file right
    file=/sys/class/net/$P0/ecn/${files[repairs++ % 3]} right=$(<"$file")
    echo 0 >"$file"
    wait_eq "$right" cat "$file"
    assert_exit 0 rocectl wait
}

assert_on_bus() {
    wait_eq 's "in-sync"' busctl get-property "${MANAGER[@]}" State
}

repairs=0
nic_add mlx5 ports=1
configure_no_poll
configure_ports 'ens*' 'profile: lossless'
sanitize_daemon

step absent
systemctl stop dbus.socket dbus.service
rm -f /run/dbus/system_bus_socket
systemctl start roced
assert_lossless "$P0"
assert_repairs
systemctl reload roced

step late
systemctl start dbus.socket dbus.service
assert_on_bus

step "restarted: the name and the signals come back"
systemctl restart dbus.service
assert_on_bus
busctl monitor --json=short --match type=signal,interface=org.roced.Agent1.Manager >/tmp/signals 2>/tmp/ready &
wait_for test -s /tmp/ready
assert_repairs
wait_for grep -q DriftResolved /tmp/signals

step stalled
bus=$(systemctl show --property MainPID --value dbus)
kill -STOP "$bus"
assert_repairs
kill -CONT "$bus"
assert_on_bus

for socket in system private; do
    step "a client on the $socket socket that never reads"
    /opt/lab/guest/tools/deaf-client $socket 200 >/tmp/sent &
    WAIT=60 wait_for test -s /tmp/sent
    assert_repairs
    assert_on_bus
    kill $!
    rm /tmp/sent
done
assert_repairs
assert_count 1 "$P0" flaps
assert_clean_stop
