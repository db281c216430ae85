# repair-safe and apply --safe never interrupt a running port, and keep what depends on PFC back with it.
# shellcheck shell=bash

assert_held_back() {
    assert_eq "deferred deferred drifted" "$(setting_of "$1" pfc) $(setting_of "$1" tos) $(port_state "$1")"
    assert_count 0 "$1" flaps
    assert_count 0 "$1" requeues
}

nic_add mlx5 factory-ecn=off
link_up "$P0"
configure_no_poll
configure_ports 'ens*' 'profile: lossless' 'on-drift: repair-safe'
systemctl start roced
assert_exit 1 rocectl wait

step "the port that is down gets everything, the running one only ECN"
assert_lossless "$P1"
assert_held_back "$P0"
assert_eq "dcbx=host trust=pcp map=empty pfc=none pause=on np=all rp=all tos=0 force-tos=off" "$(qos_of "$P0")"

step "a restart of the daemon is no arrival, and apply --safe leaves it too"
nic zero all
systemctl restart roced
assert_exit 1 rocectl apply --safe
assert_held_back "$P0"
assert_untouched all

step "apply does it, with one flap"
assert_exit 0 rocectl apply
assert_exit 0 rocectl wait
assert_lossless "$P0"
assert_count 1 "$P0" flaps

step "harmless drift is repaired, and PFC's waits until the link is down"
echo 0 >"/sys/class/net/$P0/ecn/roce_rp/enable/3"
wait_eq all ecn_of "$P0" rp
dcb pfc set dev "$P0" prio-pfc 4:on
nic zero all
wait_eq deferred setting_of "$P0" pfc
wait_eq 1 cat "/sys/class/net/$P0/carrier"
assert_eq 3,4 "$(pfc_of "$P0")"
ip link set "$P0" down
WAIT=40 wait_eq 3 pfc_of "$P0"
assert_count 0 "$P0" outages

step "a port that has just arrived is written even if its link came up first"
pid=$(daemon_pid)
kill -STOP "$pid"
nic_reload
link_up "$P0"
kill -CONT "$pid"
wait_lossless "$P0" "$P1"
assert_exit 0 rocectl wait

step "apply --safe holds under on-drift: repair too, and over a restart"
nic zero all
configure_ports 'ens*' 'profile: lossless' 'tos: 162'
assert_exit 1 rocectl apply --safe
systemctl restart roced
assert_held_back "$P0"
assert_eq "3 106 5 162" "$(pfc_of "$P0") $(tos_of "$P0") $(pfc_of "$P1") $(tos_of "$P1")"
assert_exit 0 rocectl apply
assert_eq "5 162" "$(pfc_of "$P0") $(tos_of "$P0")"
