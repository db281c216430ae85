# The test NIC's other vendors, VFs, representors, bonds, InfiniBand and cable.
# shellcheck shell=bash

rdma_devices() {
    (cd /sys/class/infiniband && echo *)
}

nic_plug bnxt ports=1
nic_plug ice ports=1
nic_plug mlx4
nic_plug ib ports=1
nic_add acme ports=1
assert_eq "ens1f0np0 ens2f0np0 ens3 ens3d1 ibs4f0 ens5f0np0" "${PORTS[*]}"
assert_eq "acme_0 bnxt_re0 irdma0 mlx4_0 mlx5_0" "$(rdma_devices)"

step "bnxt_en wants ETS before PFC, and keeps two priorities for one DSCP"
assert_eq EINVAL "$(dcb-status ens1f0np0 pfc 8)"
dcb ets set dev ens1f0np0 prio-tc 3:1
dcb pfc set dev ens1f0np0 prio-pfc 3:on
dcb app add dev ens1f0np0 dscp-prio 26:3 26:4
assert_eq "26:3 26:4" "$(dscp_map_of ens1f0np0)"

step "ice reopens the port for each change, and refuses pause with PFC"
dcb app add dev ens2f0np0 dscp-prio 26:3 48:6
dcb pfc set dev ens2f0np0 prio-pfc 3:on
assert_count 3 ens2f0np0 flaps
wait_eq up cat /sys/class/net/ens2f0np0/operstate
assert_fails ethtool -A ens2f0np0 rx off
ethtool --set-priv-flags ens2f0np0 fw-lldp-agent on
assert_eq EINVAL "$(dcb-status ens2f0np0 pfc 8)"

step "mlx4 has two ports on one function, and rounds rates up"
assert_eq ens3d1 "$(</sys/class/infiniband/mlx4_0/ports/2/gid_attrs/ndevs/0)"
dcb maxrate set dev ens3 tc-maxrate 0:150000bps
assert_eq 200000,0,0,0,0,0,0,0 "$(max_rates_of ens3)"

step "InfiniBand"
ib=/sys/class/infiniband/mlx5_0
nic set ibs4f0 subnet-manager=off pcie-width=8
nic counter ibs4f0 symbol_error 42
assert_eq "InfiniBand 2: INIT 42" "$(<$ib/ports/1/link_layer) $(<$ib/ports/1/state) $(<$ib/ports/1/counters/symbol_error)"
assert_eq "MT4119 8 16" "$(<$ib/hca_type) $(<$ib/device/current_link_width) $(<$ib/device/max_link_width)"
assert_has "$(lspci -vvs 40:00.0 2>&1)" MCX556A-EDAT "checksum good"

step "VFs and representors have no DCB"
nic_remove_all
nic_add mlx5 representors=1
nic_vfs "$P1" 2
assert_eq "ens1f1v0 ens1f1v1" "${VFS[*]}"
[[ /sys/class/net/ens1f1v1/device/physfn -ef /sys/class/net/$P1/device ]]
assert_fails dcb pfc show dev ens1f1v1
assert_has "$(cat /sys/class/net/"$P1"/device/net/*/phys_port_name)" pf1vf0
echo 0 >"/sys/class/net/$P1/device/sriov_numvfs"

step "a bond replaces two RDMA devices with one, which follows the active leg"
ip link add bond0 up type bond mode active-backup miimon 100
ip link set "$P0" master bond0
ip link set "$P1" master bond0
wait_eq mlx5_bond_0 rdma_devices
ip link del bond0
wait_eq "mlx5_0 mlx5_1" rdma_devices

step "frames cross the cable, and are counted by priority"
nic_remove_all
nic_add mlx5 rdma=soft
wire_up "$P0" 10.0.0.1 "$P1" 10.0.0.2
dcb app add dev "$P1" dscp-prio 26:3
ping -qc1 -W5 -Q 106 -I 10.0.0.1 10.0.0.2
assert_has "$(ethtool -S "$P1")" "rx_prio3_packets: 1"
soft_roce rxe0 "$P0"
assert_eq off "$(force_tos_of "$P0")"
assert_has "$(ibv_devinfo)" PORT_ACTIVE
