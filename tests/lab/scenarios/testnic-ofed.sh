# The test NIC behaves as mlx5 does, in both its OFED and its inbox form.
# shellcheck shell=bash

shares_of() {
    dcb_json "$1" .tc_bw ets
}

# stored_rate KBIT: what the port reads back after that is written.
stored_rate() {
    dcb maxrate set dev "$P0" tc-maxrate "0:$1bps" && max_rates_of "$P0" | cut -d, -f1
}

buffers_of() {
    dcb_json "$1" '[.prio_buffer[3], .buffer_size[:3]]' buffer
}

step "a fresh OFED port"
nic_add mlx5 max-mtu=9216
modprobe rdma_cm
assert_eq "ens1f0np0 ens1f1np1" "${PORTS[*]}"
assert_eq "0000:10:00.1 mlx5_1" "$(pci_of "$P1") $(rdma_of "$P1")"
assert_has "$(ethtool -i "$P0")" "driver: mlx5_core" "16.35.4030 (MT_0000000013)"
[[ -d /sys/module/mlx_compat ]]
assert_eq "dcbx=host trust=pcp map=empty pfc=none pause=on np=all rp=all tos=0 force-tos=off" "$(qos_of "$P0")"
assert_eq '[1,0,2,3,4,5,6,7]' "$(dcb_json "$P0" .prio_tc ets)"
assert_untouched all

step "a PFC change flaps the link and clears pause; an equal mask does neither"
link_up "$P0"
nic set "$P0" link-delay=700
dcb pfc set dev "$P0" prio-pfc 3:on
assert_eq 0 "$(<"/sys/class/net/$P0/carrier")" "carrier right after the write"
wait_eq 1 cat "/sys/class/net/$P0/carrier"
dcb pfc set dev "$P0" prio-pfc 3:on delay 1000
assert_count 1 "$P0" flaps
assert_count 2 "$P0" writes
assert_eq off "$(pause_of "$P0")"
assert_has "$(dcb pfc show dev "$P0")" "delay 7"
nic counter "$P0" rx_prio3_pause 42
OUT=$(ethtool -S "$P0")
assert_has "$OUT" "rx_prio3_pause: 42"
assert_lacks "$OUT" rx_prio4_pause rx_global_pause

step "DCBX"
assert_eq ok "$(dcb-status "$P1" dcbx 0)"
assert_eq "cee ieee " "$(dcb dcbx show dev "$P1")"
assert_fails dcb dcbx set dev "$P1" cee ieee
assert_fails dcb dcbx set dev "$P1" host lld-managed
dcb dcbx set dev "$P1" host ieee
assert_eq "host ieee " "$(dcb dcbx show dev "$P1")"

step "trust follows the DSCP entries, of which each DSCP has one"
dcb app add dev "$P0" dscp-prio 26:3
dcb app add dev "$P0" dscp-prio 26:5
assert_eq "26:5 dscp" "$(dscp_map_of "$P0") $(nic get "$P0" trust)"
assert_fails dcb app add dev "$P0" ethtype-prio 0x8915:3
dcb app del dev "$P0" dscp-prio 26:5
assert_eq pcp "$(nic get "$P0" trust)"

step "OFED restates shares and wraps rates"
dcb ets set dev "$P0" tc-tsa all:ets tc-bw all:0 0:100
assert_eq '[100,14,14,14,14,14,14,16]' "$(shares_of "$P0")"
dcb ets set dev "$P0" tc-tsa all:strict 0:ets 1:ets tc-bw all:0 0:60 1:40
assert_eq '[60,40,100,100,100,100,100,100]' "$(shares_of "$P0")"
assert_eq "100000 300000 144000000" "$(stored_rate 8) $(stored_rate 25900000) $(stored_rate 400000000)"

step "buffers: firmware's choice, the least lossless size, and the order of changes"
assert_eq '[1,[130944,130944,0]]' "$(buffers_of "$P0")"
assert_eq ENOMEM "$(dcb-status "$P0" buffer 0,0,0,1 130944,45023)"
dcb buffer set dev "$P0" buffer-size 1:45024
assert_eq '[1,[130944,44928,0]]' "$(buffers_of "$P0")"
dcb buffer set dev "$P0" buffer-size 1:130944
assert_eq EINVAL "$(dcb-status "$P0" buffer 0,0,0,1 130944,130944,1000000)"
assert_eq ENOMEM "$(dcb-status "$P0" buffer 0,0,0,2 130944,130944,130944)"

step "ENOMEM comes with PFC already on, and a retry hides it"
dcb buffer set dev "$P0" prio-buffer 5:2
assert_eq ENOMEM "$(dcb-status "$P0" pfc 0x28)"
assert_eq 3,5 "$(pfc_of "$P0")"
assert_eq ok "$(dcb-status "$P0" pfc 0x28)"
assert_count 2 "$P0" lossless-buffers

step "ECN files, traffic_class and the stall timeout"
ecn=/sys/class/net/$P0/ecn
echo 64 >"$ecn/roce_np/cnp_dscp"
echo 2 >"$ecn/roce_rp/enable/3"
assert_eq "0 0" "$(<"$ecn/roce_np/cnp_dscp") $(</sys/kernel/debug/mlx5/0000:10:00.0/cc_params/np_cnp_dscp)"
echo 0 >"$ecn/roce_np/enable/3"
assert_eq "0,1,2,4,5,6,7 none" "$(ecn_of "$P0" rp) $(ecn_of "$P0" np)"
echo 106 >/sys/class/infiniband/mlx5_0/tc/1/traffic_class
assert_eq "Global tclass=106" "$(</sys/class/infiniband/mlx5_0/tc/1/traffic_class)"
cma_file "$P0" tos 96
assert_eq "96 RoCE v2" "$(tos_of "$P0") $(cma_file "$P0" mode)"
ethtool --set-tunable "$P0" pfc-prevention-tout 65535
assert_count 100 "$P0" stall
assert_fails ethtool --set-tunable "$P0" pfc-prevention-tout 79

step "injected faults"
nic fault "$P1" pfc EBUSY 1
assert_eq EBUSY "$(dcb-status "$P1" pfc 2)"
nic fault "$P1" pfc ignore 1
dcb pfc set dev "$P1" prio-pfc 1:on
assert_eq none "$(pfc_of "$P1")"
dcb pfc set dev "$P1" prio-pfc 1:on
dcb app add dev "$P1" dscp-prio 26:5

step "a restart, as the inbox driver, loses one port's state and keeps the other's"
nic set "$P1" keep=on
nic_stack inbox
[[ ! -e $ecn && ! -e /sys/class/infiniband/mlx5_0/tc && ! -e /sys/module/mlx_compat ]]
assert_eq "none  0" "$(pfc_of "$P0") $(dscp_map_of "$P0") $(tos_of "$P0")"
assert_eq "1 $(default_dscp_map 26:5)" "$(pfc_of "$P1") $(dscp_map_of "$P1")"
dcb ets set dev "$P0" tc-tsa all:ets 7:strict tc-bw all:0 0:100
assert_eq '[100,0,0,0,0,0,0,0]' "$(shares_of "$P0")"
assert_eq "25500000 25000000" "$(stored_rate 25500000) $(stored_rate 25900000)"
assert_eq EINVAL "$(dcb-status "$P0" maxrate 400000000)"
