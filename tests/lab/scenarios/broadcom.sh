# Broadcom's congestion control and APP entry on both builds, through a refused entry and a firmware reset.
# shellcheck shell=bash

engine_of() {
    local name values=()
    for name in trust pfc roce-priority cc-enable cc-cnp-dscp cc-cnp-priority cc-mode; do
        values+=("$(nic get "$1" $name)")
    done
    echo "${values[*]}"
}

step "an entry that firmware refuses does not stay listed"
nic_add bnxt ports=1 knobs=mainline factory-ecn=off
configure_ports 'ens*' 'profile: lossless'
nic fault "$P0" app EIO 1 1
assert_exit 1 rocectl apply
assert_lacks "listed: $(dscp_map_of "$P0")" 48:

step "the profile leaves congestion control alone"
assert_exit 0 rocectl apply
assert_eq "dscp 8 8 0 0 0 0" "$(engine_of "$P0")"

step "written keys reach mainline's read-only files, from the daemon's sandbox"
configure_no_poll
configure_ports 'ens*' 'profile: lossless' 'on-drift: repair-safe' 'dscp-map: {48: 7}' 'roce-priority: 3' \
    'ecn: {np: on, rp: all, cnp-dscp: 48, cnp-priority: 7, params.cc_mode: 1}' 'pfc-stall-timeout: 500ms'
systemctl start roced
assert_exit 0 rocectl wait
assert_has "$(ethtool --get-tunable "$P0" pfc-prevention-tout)" 500
assert_eq "dscp 8 3 1 48 7 1" "$(engine_of "$P0")"
assert_eq 400 "$(stat -c %a /sys/kernel/debug/bnxt_re/*/cc_config/enable_cc)"

step "a firmware reset keeps the interface and the kernel's list, and is an arrival"
link_up "$P0"
dcb app add dev "$P0" dscp-prio 10:1
assert_exit 0 rocectl wait
nic crash "$P0"
wait_eq "dscp 8 3 1 48 7 1" engine_of "$P0"
assert_exit 0 rocectl wait
assert_eq "10:1 26:3 48:7" "$(dscp_map_of "$P0")"

step "the vendor's configfs, which takes hexadecimal and needs apply"
nic_remove_all
nic_add bnxt ports=1 knobs=vendor factory-ecn=off
wait_eq "dscp 8 3 1 48 7 1" engine_of "$P0"
systemctl stop roced
assert_silent ls /sys/kernel/config/bnxt_re

step "a value that apply refuses does not read back"
configure_ports 'ens*' 'ecn.cnp-dscp: 46'
nic fault "$P0" ecn EIO
assert_exit 1 rocectl apply
assert_exit 1 rocectl diff
nic fault "$P0" ecn none
configure_ports 'ens*' 'ecn: {np: off, rp: all}'
assert_exit 1 rocectl apply
assert_has "$OUT" "one switch"

step "firmware DCBX is never written, and under it the driver is asked for nothing that it would keep"
nic_add bnxt ports=1 factory-dcbx=firmware
configure_ports 'ens*' 'profile: switch-managed'
nic zero all
assert_exit 1 rocectl apply
assert_has "$OUT" NVRAM
assert_untouched all
assert_count 0 "$P1" reads.pfc
assert_eq 106 "$(tos_of "$P1")"
assert_exit 0 rocectl diff "$P1"
