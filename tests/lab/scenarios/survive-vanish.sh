# A port vanishes in mid-write, under ASan: it is missing, never in sync, and right again when it returns.
# shellcheck shell=bash
# lab-tier: long
# lab-prepare: tests/lab/host/build-sanitized-daemon

PORT=0000:10:00.0 DRIVER=/sys/bus/pci/drivers/mlx5_core

state() {
    status_json '.ports[] | select(.pci == "'$PORT'") | .state'
}

lean_udev
nic_add mlx5 factory-ecn=off
configure_no_poll
configure <<<"ports: {lab: {match: {driver: mlx5_core}, profile: lossless}}"
sanitize_daemon
systemctl start roced
assert_exit 0 rocectl wait
echo $PORT >$DRIVER/unbind

for kind in pause pfc app ecn tclass; do
    step "during a write of $kind"
    nic zero all
    nic fault $PORT "$kind" delay "$([[ $kind == ecn ]] && echo 15000 || echo 200000)"
    echo $PORT >$DRIVER/bind
    until counted 1 $PORT "writes.$kind"; do :; done
    echo $PORT >$DRIVER/unbind
    nic fault all all none
    wait_eq missing state
    assert_exit 1 rocectl status
    assert_configfs_empty
    at_most 1 "$(nic get $PORT flaps)" flaps
    assert_untouched 0000:10:00.1
done

nic zero all
echo $PORT >$DRIVER/bind
nic_settle
wait_lossless "$P0" "$P1"
assert_exit 0 rocectl wait
assert_count 1 all flaps
assert_clean_stop
