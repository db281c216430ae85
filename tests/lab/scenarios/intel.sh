# An ice port that is down stays down, diff says what a write costs, and Intel's irdma gets DCQCN.
# shellcheck shell=bash

is_up() {
    (($(<"/sys/class/net/$1/flags") & 1))
}

nic_add ice ports=1 knobs=vendor factory-ecn=off
configure_ports 'ens*' 'pause: off'
assert_exit 0 rocectl apply

step "an entry that firmware refuses is a failure, though ice lists it"
configure_ports 'ens*' 'profile: lossless'
nic fault "$P0" app EIO 1
assert_exit 1 rocectl apply
assert_exit 1 rocectl diff

assert_exit 0 rocectl apply
assert_eq "dscp 8 0" "$(nic get "$P0" trust) $(nic get "$P0" pfc) $(nic get "$P0" cc-enable)"
assert_fails is_up "$P0"

link_up "$P0"
configure_ports 'ens*' 'profile: lossless' 'pfc: [3, 4]' 'ecn: {np: on, rp: all}' 'ets.share: [50, 0, 0, 50, 0, 0, 0, 0]'
assert_exit 1 rocectl diff
assert_has "$OUT" "static routes"
assert_converges
is_up "$P0"
assert_count 1 "$P0" cc-enable
assert_silent ls /sys/kernel/config/irdma
