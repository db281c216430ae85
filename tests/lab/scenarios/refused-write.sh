# A write that the driver refuses or ignores is failed, never ok, and causes no loop.
# shellcheck shell=bash

nic_plug mlx5
nic_add mlx5 factory-ecn=off
refusing=$P0 ignoring=$P1 deaf_ecn=${PORTS[2]} healthy=${PORTS[3]}
link_up "$refusing"
nic fault "$refusing" pfc EIO
nic fault "$ignoring" pfc ignore
nic fault "$deaf_ecn" ecn ignore
configure_ports 'ens*' 'profile: lossless'
systemctl start roced

wait_lossless "$healthy"
assert_eq "degraded degraded degraded in-sync" "$(status_json '[.ports[].state] | join(" ")')"
assert_eq "failed failed failed" "$(setting_of "$refusing" pfc) $(setting_of "$ignoring" pfc) $(setting_of "$deaf_ecn" ecn.rp)"
assert_has "$(setting_of "$refusing" pfc detail)" "Input/output error"
assert_exit 1 rocectl status
assert_eq "3 106" "$(pfc_of "$deaf_ecn") $(tos_of "$deaf_ecn")" "settings unrelated to the failed one"

step "a running port without its PFC keeps its pause, trust and ToS"
assert_has "$(qos_of "$refusing")" "trust=pcp map=empty pfc=none pause=on" "tos=0 force-tos=off"

step "each failed write sends a notification, which must not bring the next"
# The retries come after 2, 6 and 14 s, so at most two fall in any 5 s. One of ECN writes 16 files.
nic zero all
nap 5
for port in "$refusing" "$ignoring"; do
    (($(nic get "$port" writes.pfc) <= 2)) || fail "$(nic get "$port" writes.pfc) PFC writes to $port in 5 s"
    assert_eq 1 "$(journal_count ROCE_EVENT=failed "INTERFACE=$port" ROCE_KEY=pfc)" "entries for one lasting fault"
done
(($(nic get "$deaf_ecn" writes.ecn) <= 2 * 16)) || fail "$(nic get "$deaf_ecn" writes.ecn) ECN writes in 5 s"
assert_eq 0 "$(journal_count ROCE_EVENT=applied "INTERFACE=$ignoring" ROCE_KEY=pfc)"

step "a value that cannot be read is unknown, and is not written"
nic fault "$healthy" pfc unreadable
assert_exit 1 rocectl apply "$healthy"
assert_eq "unknown null" "$(setting_of "$healthy" pfc) $(setting_of "$healthy" pfc have)"
assert_untouched "$healthy"

step "when the driver recovers, so do the ports"
nic fault all all none
assert_exit 0 rocectl apply
assert_lossless "$refusing" "$ignoring" "$deaf_ecn"
