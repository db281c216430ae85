# rocectl list agrees with lspci and ethtool, and doctor finds the faults that are planted for it.
# shellcheck shell=bash

# examine [COMMAND...]: runs doctor, under COMMAND if there is one.
examine() {
    REPORT=$({ "$@" rocectl doctor --json || true; } | jq -r '.checks[] | "\(.id) \(.subject) \(.result): \(.detail)"')
}

nic_add mlx5
nic_stack inbox
nic_add ib pcie-width=8 subnet-manager=off
nic_add mlx5 ports=1 rdma=soft slot-gen=3
soft=ens3f0np0
soft_roce rxe0 "$soft"
link_up "$P0" "$P1" "$soft"

step 'list'
listed=$(rocectl list --json "$P0" | jq -r '.ports[] | .part_number, .serial_number, .model, .firmware, .psid')
mapfile -t listed <<<"$listed"
assert_has "$(lspci -vv -s "$(pci_of "$P0")")" "Part number: ${listed[0]}" "Serial number: ${listed[1]}" "Name: ${listed[2]}"
assert_has "$(ethtool -i "$P0")" "firmware-version: ${listed[3]} (${listed[4]})"
assert_has "$(rocectl list ibs2f0)" 'infiniband  init' '16 GT/s x8 (reduced)' "mlx5_core (inbox $(uname -r))"
assert_has "$(rocectl list --ibdev2netdev)" "mlx5_0 port 1 ==> $P0 (Up)" 'mlx5_2 port 1 ==> ibs2f0 (Down)' "rxe0 port 1 ==> $soft (Up)"

step 'a host as it comes'
nic counter ibs2f1 symbol_error 21
nic zero all
assert_exit 1 rocectl doctor --quiet
assert_has "$OUT" 'fix: put "* - memlock unlimited"'
examine
assert_untouched all
assert_has "$REPORT" 'driver mlx5_core pass' 'verbs rxe pass' 'memlock logins fail' 'modules host fail: not loaded: ib_umad' \
    "pcie $P0 pass" 'pcie ibs2f0 fail: 16 GT/s x8: a bad link' "pcie $soft warn: 8 GT/s x16: the card takes 16 GT/s x16, but the slot" \
    "port-state $P0 pass" "gid $P0 fail" "mtu $P0 warn" "lossless $P0 warn" "pause $P0 warn" 'lldpad host pass' 'kernel-log host pass' \
    'port-state ibs2f0 fail: init' 'error-counters ibs2f0 pass' 'error-counters ibs2f1 fail: symbol_error 21' 'subnet-manager ibs2f0 skip'

step 'mended as the fixes say'
echo '* - memlock unlimited' >/etc/security/limits.d/rdma.conf
defer rm /etc/security/limits.d/rdma.conf
assert_eq unlimited "$(su nobody -s /bin/bash -c 'ulimit -l')"
configure_ports 'ens1*' 'profile: lossless' 'mtu: 4200'
systemctl start roced
ip address add 10.0.0.1/24 dev "$P0"
wait_for rocectl doctor --strict "$P0"
assert_exit 0 rocectl wait
systemctl stop roced
examine
assert_has "$REPORT" "gid $P0 pass" "mtu $P0 pass" "pause $P0 pass" 'memlock logins pass' 'configuration host pass' \
    "lossless $P0 pass: default ToS 106 > DSCP 26 > priority 3 > PFC > buffer 1"

step 'what a user cannot read is skipped'
examine setpriv --reuid nobody
assert_has "$REPORT" "lossless $P0 skip" 'kernel-log host skip' "gid $P0 pass"

step 'a broken chain, pause beside PFC, rivals, and a port without its link'
dcb app replace dev "$P0" dscp-prio 26:5
nic set "$P1" pause-rx=on
nic set "$soft" cable=off
systemctl start lldpad
echo 'ports: [' | configure 90-broken
examine
assert_has "$REPORT" "lossless $P0 fail: default ToS 106 > DSCP 26 > priority 5, which has no PFC" "pause $P1 fail" \
    "port-state $soft warn" 'lldpad host warn' 'configuration host fail: /etc/roce/90-broken.yaml'
systemctl stop lldpad.socket lldpad
rm /etc/roce/90-broken.yaml

step 'bond legs'
rocectl apply
ip -batch - <<END
link add bond0 mtu 4200 type bond mode active-backup
link set $P0 down
link set $P1 down
link set $P0 master bond0
link set $P1 master bond0
END
examine
assert_has "$REPORT" "bond $P1 pass"
dcb pfc set dev "$P1" prio-pfc 4:on
examine
assert_has "$REPORT" "bond $P1 fail: differs from its fellow leg $P0: pfc is [3, 4], not [3]"

step 'a loaded driver that is not the installed one'
nic_stack ofed
examine
assert_has "$REPORT" 'driver mlx5_core fail: the loaded module has version'
