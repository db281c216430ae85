# What only OFED has is kept too: ECN's files and traffic_class, also on a bond. A rate that would wrap is refused.
# shellcheck shell=bash

nic_add mlx5 factory-ecn=off
configure_no_poll
configure <<<'ports: {lab: {match: {driver: mlx5_core}, profile: lossless, ecn.cnp-dscp: 46}}'
systemctl start roced
assert_exit 0 rocectl wait
assert_lossless "$P0" "$P1"

step "a restart and an apply write nothing"
nic zero all
systemctl restart roced
assert_exit 0 rocectl apply
assert_untouched all

step "a write to the files is seen at once, also after a rename"
ip link set "$P0" name renamed
wait_eq in-sync port_state renamed
echo 0 >/sys/class/net/renamed/ecn/roce_rp/enable/3
wait_eq all ecn_of renamed rp
echo 10 >/sys/class/net/renamed/ecn/roce_np/cnp_dscp
wait_eq 46 nic get renamed cnp-dscp
echo -1 >/sys/class/infiniband/mlx5_0/tc/1/traffic_class
wait_eq 106 force_tos_of renamed
for key in ecn.rp ecn.cnp-dscp force-tos; do
    wait_eq 1 journal_count ROCE_EVENT=applied ROCE_CAUSE=drift INTERFACE=renamed "ROCE_KEY=$key"
done
assert_count 0 all flaps
assert_untouched "$P1"

step "a bond's RDMA device"
ip -batch - <<END
link add bond0 up type bond mode active-backup miimon 100
link set renamed master bond0
link set $P1 master bond0
END
wait_eq 106 force_tos_of mlx5_bond_0

step "rocectl qos"
assert_exit 3 rocectl qos -i "$P1" -r 400,0,0,0,0,0,0,0
assert_has "$OUT" wrap
assert_count 0 "$P1" writes.maxrate
