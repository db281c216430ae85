# The watchdog spares a daemon whose driver takes seconds to answer, and still ends one that hangs.
# shellcheck shell=bash
# lab-tier: long

WATCHDOG=6

nic_add mlx5 ports=1
configure_no_poll
configure_ports 'ens*' 'profile: lossless'
# The lab takes the usual SIGABRT for a crash.
override_service watchdog "WatchdogSec=$WATCHDOG" WatchdogSignal=SIGKILL
systemctl start roced
assert_exit 0 rocectl wait
pid=$(daemon_pid)

step "each ECN file takes 100 ms, and each PFC call a second"
nic zero all
nic fault "$P0" pfc delay 1000000
nic fault "$P0" ecn delay 100000
configure_ports 'ens*' 'profile: lossless' 'tos: 162' 'ets.max-rate: [1Gbit, 0, 0, 0, 0, 0, 0, 0]'
started=$SECONDS
assert_exit 0 rocectl apply
step "the apply took $((SECONDS - started)) s"
((SECONDS - started > WATCHDOG)) || fail "the driver was not slow enough to matter"
nic fault all all none
assert_eq "$pid 5 162" "$(daemon_pid) $(pfc_of "$P0") $(tos_of "$P0")"
assert_count 1 "$P0" flaps

step "a daemon that hangs is replaced, with no write"
nic zero all
kill -STOP "$pid"
wait_eq 1 systemctl show --property NRestarts --value roced
wait_eq active systemctl is-active roced
assert_exit 0 rocectl wait
assert_untouched all
