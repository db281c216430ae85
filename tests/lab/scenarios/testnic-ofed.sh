# Where OFED differs from the inbox driver, the test NIC behaves as OFED's source says.
# shellcheck shell=bash

shares_of() {
    dcb_json "$1" .tc_bw ets
}

# stored_rate KBIT: what the port reads back after that is written.
stored_rate() {
    dcb maxrate set dev "$P0" tc-maxrate "0:$1bps" && max_rates_of "$P0" | cut -d, -f1
}

step "a fresh OFED port"
nic_add mlx5
modprobe rdma_cm
assert_eq "ens1f0np0 ens1f1np1" "${PORTS[*]}"
assert_eq "0000:10:00.1 mlx5_1" "$(pci_of "$P1") $(rdma_of "$P1")"
assert_has "$(ethtool -i "$P0")" "driver: mlx5_core" "16.35.4030 (MT_0000000013)"
[[ -d /sys/module/mlx_compat ]]
assert_eq "dcbx=host trust=pcp map=empty pfc=none pause=on np=all rp=all tos=0 force-tos=off" "$(qos_of "$P0")"
assert_eq '[1,0,2,3,4,5,6,7]' "$(dcb_json "$P0" .prio_tc ets)"
assert_untouched all

step "OFED restates shares and wraps rates"
dcb ets set dev "$P0" tc-tsa all:ets tc-bw all:0 0:100
assert_eq '[100,14,14,14,14,14,14,16]' "$(shares_of "$P0")"
dcb ets set dev "$P0" tc-tsa all:strict 0:ets 1:ets tc-bw all:0 0:60 1:40
assert_eq '[60,40,100,100,100,100,100,100]' "$(shares_of "$P0")"
assert_eq "100000 300000 144000000" "$(stored_rate 8) $(stored_rate 25900000) $(stored_rate 400000000)"

step "ECN files and traffic_class"
ecn=/sys/class/net/$P0/ecn
echo 64 >"$ecn/roce_np/cnp_dscp"
echo 2 >"$ecn/roce_rp/enable/3"
assert_eq "0 0" "$(<"$ecn/roce_np/cnp_dscp") $(</sys/kernel/debug/mlx5/0000:10:00.0/cc_params/np_cnp_dscp)"
echo 0 >"$ecn/roce_np/enable/3"
assert_eq "0,1,2,4,5,6,7 none" "$(ecn_of "$P0" rp) $(ecn_of "$P0" np)"
echo 106 >/sys/class/infiniband/mlx5_0/tc/1/traffic_class
assert_eq "Global tclass=106" "$(</sys/class/infiniband/mlx5_0/tc/1/traffic_class)"

step "as the inbox driver it has none of them"
nic_stack inbox
[[ ! -e $ecn && ! -e /sys/class/infiniband/mlx5_0/tc && ! -e /sys/module/mlx_compat ]]
