# Two ports on one function, InfiniBand, soft-RoCE, and RDMA devices that are renamed.
# shellcheck shell=bash

nic_plug mlx4
nic_plug ib ports=1
nic_plug mlx5 ports=1 rdma=soft
nic_add mlx5 ports=1
configure_no_poll
configure <<END
ports:
  first: {match: {name: ens1}, pfc: [3], tos: 106}
  second: {match: {name: ens1d1}, pfc: [5], tos: 162, roce-version: 1}
  infiniband: {match: {link-layer: infiniband}, profile: lossless}
  soft: {match: {name: "ens3*"}, profile: lossless}
  by-rdma-name: {match: {rdma: "roce*"}, profile: lossless}
END
systemctl start roced

step "each port of one function has its own values"
wait_eq 162 tos_of ens1d1
assert_eq "3 106 RoCE v2" "$(pfc_of ens1) $(tos_of ens1) $(cma_file ens1 mode)"
assert_eq "5 IB/RoCE v1" "$(pfc_of ens1d1) $(cma_file ens1d1 mode)"

step "on InfiniBand all of a profile is skipped"
assert_eq "in-sync skipped skipped" "$(port_state ibs2f0) $(setting_of ibs2f0 pfc) $(setting_of ibs2f0 tos)"
assert_untouched ibs2f0

step "soft-RoCE is found through its netdev"
soft_roce rxe0 ens3f0np0
wait_lossless ens3f0np0

step "an RDMA device is renamed into a rule"
assert_untouched ens4f0np0
rdma dev set "$(rdma_of ens4f0np0)" name rocep64s0f0
wait_lossless ens4f0np0
assert_exit 0 rocectl wait
echo 8 >/sys/class/infiniband/rocep64s0f0/tc/1/traffic_class
wait_eq 106 force_tos_of ens4f0np0

step "the match sticks while a restart hides that name, until rdma-core's rule brings it back"
cp /usr/lib/udev/rules.d/60-rdma-persistent-naming.rules /etc/udev/rules.d/61-rdma-names.rules
udevadm control --reload
nic set ens4f0np0 rdma-delay=4000
echo 0000:40:00.0 >/sys/bus/pci/drivers/mlx5_core/unbind
echo 0000:40:00.0 >/sys/bus/pci/drivers/mlx5_core/bind
wait_eq 3 pfc_of ens4f0np0
[[ ! -e /sys/class/net/ens4f0np0/device/infiniband ]] || fail "PFC waited for the RDMA device"
wait_lossless ens4f0np0
