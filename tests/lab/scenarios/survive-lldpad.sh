# The real lldpad fights over PFC: roced flaps the link twice at most, backs off, and names it.
# shellcheck shell=bash
# lab-tier: long

nic_add mlx5 ports=1
link_up "$P0"
defer rm -f /var/lib/lldpad/lldpad.conf /dev/shm/lldpad.state
defer systemctl -q stop lldpad.socket lldpad
systemctl start lldpad
wait_for lldptool -L -i "$P0" adminStatus=rxtx
lldptool -T -i "$P0" -V PFC enableTx=yes
nic zero all

configure_ports 'ens*' 'profile: lossless'
systemctl start roced
WAIT=150 wait_eq 1 journal_count ROCE_EVENT=contested ROCE_KEY=pfc
journal -u roced -o short-precise
assert_eq contested "$(setting_of "$P0" pfc)"
assert_exit 1 rocectl status
assert_has "$OUT" "lldpad is running"
assert_has "$(journal -o cat ROCE_EVENT=contested ROCE_KEY=pfc)" lldpad

step "lldpad has the last word, also after a restart of the daemon"
systemctl restart roced
assert_exit 1 rocectl wait
assert_eq none "$(pfc_of "$P0")"
at_most 2 "$(journal_count ROCE_EVENT=applied ROCE_KEY=pfc)" "PFC writes of ours"
at_most 4 "$(nic get "$P0" flaps)" "flaps of both sides"

step "once it is stopped, apply ends the back-off"
systemctl stop lldpad.socket lldpad
assert_exit 0 rocectl apply
assert_lossless "$P0"
