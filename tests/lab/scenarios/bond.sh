# A bond or VLAN stands for its ports: DCB on each leg, and the ToS on the bond's one RDMA device.
# shellcheck shell=bash
# lab-nic: connectx

nic_plug mlx5
nic_add mlx5 ports=1
under_vlan=${PORTS[2]}
nic zero all
configure_no_poll
configure <<END
ports:
  bonded: {match: {name: bond0}, min-ports: 2, profile: lossless}
  tagged: {match: {name: storage}, profile: lossless, tos: 162}
END
systemctl start roced
assert_untouched all

step "the bond and the VLAN are made under the running daemon"
ip -batch - <<END
link add bond0 up type bond mode active-backup miimon 100
link set $P0 master bond0
link set $P1 master bond0
link add storage link $under_vlan type vlan id 100
END
wait_eq 106 tos_of mlx5_bond_0
assert_exit 0 rocectl wait
assert_eq "3 3 5 162" "$(pfc_of "$P0") $(pfc_of "$P1") $(pfc_of "$under_vlan") $(tos_of "$under_vlan")"
assert_eq '["mlx5_bond_0"] ["mlx5_bond_0"]' "$(status_json '[.ports[0, 1].rdma | tojson] | join(" ")')"
assert_has "$(setting_of "$P1" ecn.cnp-dscp detail)" "first leg"

step "a failover writes nothing"
wait_carrier "$P0" "$P1"
nic zero all
active=$(</sys/class/net/bond0/bonding/active_slave)
nic set "$active" cable=off
failed_over() { [[ $(</sys/class/net/bond0/bonding/active_slave) != "$active" ]]; }
wait_for failed_over
assert_exit 0 rocectl wait
nic set "$active" cable=on
wait_carrier "$active"
assert_exit 0 rocectl apply
assert_untouched all

step "a new PFC mask never has both legs down"
nic set all link-delay=1500
nic zero all
configure 60-change <<<'ports: {bonded: {tos: 162}}'
systemctl reload roced
wait_eq 162 tos_of mlx5_bond_0
assert_exit 0 rocectl wait
assert_eq "5 5" "$(pfc_of "$P0") $(pfc_of "$P1")"
assert_count 2 all outages
assert_count 0 all overlaps

step "the MTU is the bond's to set"
configure 70-mtu <<<'ports: {bonded: {mtu: 9000}}'
systemctl reload roced
assert_eq drifted "$(setting_of "$P0" mtu)"
assert_count 0 all writes.mtu
ip link set bond0 mtu 9000
wait_eq ok setting_of "$P0" mtu

step "the match sticks while a driver restart has taken the legs out of the bond"
rm /etc/roce/70-mtu.yaml
systemctl reload roced
nic_reload
wait_eq 5 pfc_of "$P0"
wait_eq 162 tos_of "$P1"
ip link set "$P0" master bond0
ip link set "$P1" master bond0
wait_eq 162 tos_of mlx5_bond_0
