# The same checks pass on the real mlx5 driver and on the test NIC, which stands in for it.
# shellcheck shell=bash
# lab-nic: connectx testnic

# stored_rate KBIT: what the port reads back after that is written.
stored_rate() {
    dcb maxrate set dev "$P0" tc-maxrate "0:$1bps" && max_rates_of "$P0" | cut -d, -f1
}

# What the kernel lists, which a driver keeps apart from the card's map.
entries_of() {
    local text
    text=$(dcb -N app show dev "$1" dscp-prio) && text=${text#dscp-prio } && echo "${text% }"
}

# cc_params NAME...
cc_params() {
    local name values=()
    for name; do
        values+=("$(<"$CC/$name")")
    done
    echo "${values[*]}"
}

has_new_netdev() {
    local ifindex
    read -r ifindex 2>/dev/null <"/sys/class/net/$1/ifindex" && [[ $ifindex != "$2" ]]
}

CC=/sys/kernel/debug/mlx5/0000:10:00.0/cc_params
[[ $LAB_NIC == connectx ]] || nic_stack inbox

step "a fresh port"
nic_add mlx5 cell=128
modprobe rdma_cm
assert_eq "ens1f0np0 ens1f1np1" "${PORTS[*]}"
assert_eq "0000:10:00.1 mlx5_1" "$(pci_of "$P1") $(rdma_of "$P1")"
assert_has "$(ethtool -i "$P0")" "driver: mlx5_core"
assert_eq "host pcp none on 0" "$(dcbx_of "$P0") $(nic get "$P0" trust) $(pfc_of "$P0") $(pause_of "$P0") $(tos_of "$P0")"
assert_eq '[1,0,2,3,4,5,6,7]' "$(dcb_json "$P0" .prio_tc ets)"

step "a PFC change flaps the link and clears pause; an equal mask does neither"
link_up "$P0"
wait_carrier "$P0"
nic zero all
losses=$(<"/sys/class/net/$P0/carrier_down_count")
nic set "$P0" link-delay=1000
dcb pfc set dev "$P0" prio-pfc 3:on
wait_eq $((losses + 1)) cat "/sys/class/net/$P0/carrier_down_count"
wait_carrier "$P0"
dcb pfc set dev "$P0" prio-pfc 3:on delay 1000
assert_count 1 "$P0" flaps
assert_count 1 "$P0" outages
assert_eq off "$(pause_of "$P0")"
assert_has "$(dcb pfc show dev "$P0")" "delay 7" 3:on
OUT=$(ethtool -S "$P0")
assert_has "$OUT" "rx_prio3_pause: "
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
assert_eq "26:5 dscp" "$(entries_of "$P0") $(nic get "$P0" trust)"
assert_fails dcb app add dev "$P0" ethtype-prio 0x8915:3

step "an entry that the firmware's map has already is not sent to it"
nic fault "$P0" app EIO
dcb app add dev "$P0" dscp-prio 48:6
nic fault "$P0" app none
assert_eq "26:5 48:6 dscp" "$(entries_of "$P0") $(nic get "$P0" trust)"
dcb app del dev "$P0" dscp-prio 26:5 48:6
assert_eq pcp "$(nic get "$P0" trust)"

step "shares and rates"
dcb ets set dev "$P0" tc-tsa all:ets 7:strict tc-bw all:0 0:100
assert_eq '[100,0,0,0,0,0,0]' "$(dcb_json "$P0" '.tc_bw[:7]' ets)"
assert_eq "100000 25500000 25000000" "$(stored_rate 8) $(stored_rate 25500000) $(stored_rate 25900000)"
assert_eq EINVAL "$(dcb-status "$P0" maxrate 400000000)"

step "buffers: the least lossless size, cells, and the order of changes"
assert_eq ENOMEM "$(dcb-status "$P0" buffer 0,0,0,1 130944,45785)"
dcb buffer set dev "$P0" buffer-size 0:130944 1:45786
assert_eq '[1,[130944,45696,0]]' "$(dcb_json "$P0" '[.prio_buffer[3], .buffer_size[:3]]' buffer)"
dcb buffer set dev "$P0" buffer-size 1:130944
assert_eq EINVAL "$(dcb-status "$P0" buffer 0,0,0,1 130944,130944,5000000)"
assert_eq ENOMEM "$(dcb-status "$P0" buffer 0,0,0,2 130944,130944,130944)"

step "the headroom follows the MTU only at the next PFC write, which needs no flap"
assert_count 35712 "$P0" headroom
ip link set "$P0" mtu 9000
assert_count 35712 "$P0" headroom
wait_carrier "$P0"
dcb pfc set dev "$P0" prio-pfc 3:on
assert_count 56192 "$P0" headroom
assert_count 1 "$P0" flaps

step "ENOMEM comes with PFC already on, and a retry hides it"
dcb buffer set dev "$P0" prio-buffer 5:2
assert_eq ENOMEM "$(dcb-status "$P0" pfc 0x28)"
assert_eq 3,5 "$(pfc_of "$P0")"
assert_eq ok "$(dcb-status "$P0" pfc 0x28)"
assert_count 2 "$P0" lossless-buffers

step "two pairs of DCQCN parameters are written as one"
echo 0 >$CC/np_cnp_prio_mode
assert_eq "0 0" "$(cc_params np_cnp_prio_mode np_cnp_prio)"
echo 1 >$CC/np_cnp_prio_mode
echo 5 >$CC/np_cnp_prio
assert_eq "0 5" "$(cc_params np_cnp_prio_mode np_cnp_prio)"
echo 10 >$CC/rtt_resp_dscp
assert_eq "1 10" "$(cc_params rtt_resp_dscp_valid rtt_resp_dscp)"
echo 0 >$CC/rtt_resp_dscp_valid
assert_eq "0 0" "$(cc_params rtt_resp_dscp_valid rtt_resp_dscp)"

step "the ToS and the stall timeout"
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

step "a restart loses one port's state, and keeps the other's"
nic set "$P1" keep=on
nic_reload
assert_eq "none pcp 0" "$(pfc_of "$P0") $(nic get "$P0" trust) $(tos_of "$P0")"
assert_eq "1 $(default_dscp_map 26:5)" "$(pfc_of "$P1") $(entries_of "$P1")"

step "health recovery makes a new netdev, which is down"
link_up "$P1"
ifindex=$(<"/sys/class/net/$P1/ifindex")
nic crash "$P1"
WAIT=60 wait_for has_new_netdev "$P1" "$ifindex"
assert_eq "down none" "$(<"/sys/class/net/$P1/operstate") $(pfc_of "$P1")"

step "where firmware does not say who owns the buffers, a PFC write leaves them as they are"
nic_add mlx5 ports=1 ownership=off
dcb pfc set dev "${PORTS[2]}" prio-pfc 3:on
dcb buffer set dev "${PORTS[2]}" buffer-size 0:144000 1:144000
dcb pfc set dev "${PORTS[2]}" prio-pfc 3:off 5:on
assert_count 2 "${PORTS[2]}" lossless-buffers
