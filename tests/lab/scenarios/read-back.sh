# Values that the driver rounds or restates are in sync, on OFED and inbox and for any buffer cell.
# shellcheck shell=bash

nic_plug mlx5 cell=144 keep=on
nic_add mlx5 cell=208 ecn-params-folder=on
configure <<END
ports:
  all:
    match: {name: "ens*"}
    trust: dscp
    pfc: [3]
    cable-length: 100
    pfc-stall-timeout: auto
    priv-flags: {rx_cqe_compress: on, rx_striding_rq: off}
    mtu: 9000
    buffers: {prio-buffer: [0, 0, 0, 1, 0, 0, 0, 0], size: [100001, 200003, 0, 0, 0, 0, 0, 0]}
    ets:
      max-rate: [1Mbit, 150Mbit, 25499Mbit, 25550Mbit, 26500Mbit, 255Gbit, 0, 0]
    ecn: {cnp-priority: 5, params: {rpg_ai_rate: 50, clamp_tgt_rate_after_time_inc: 0, rpg_byte_reset: 4294967295}}
  one-share:
    match: {name: ens1f0np0}
    ets: {tsa: [ets, ets, ets, ets, ets, ets, ets, ets], share: [100, 0, 0, 0, 0, 0, 0, 0]}
  two-classes:
    match: {name: ens1f1np1}
    ets: {tsa: [ets, strict, vendor, ets, strict, strict, strict, strict], share: [0, 0, 0, 100, 0, 0, 0, 0]}
    dscp-map: {26: 5, 3: 1}
  two-shares:
    match: {name: ens2f0np0}
    ets: {tsa: [ets, ets, ets, strict, vendor, strict, strict, strict], share: [30, 70, 0, 0, 0, 0, 0, 0]}
    force-tos: off
  by-firmware:
    match: {name: ens2f1np1}
    dcbx: firmware
END

check_all() {
    local cc=/sys/kernel/debug/mlx5/0000:20:00.0/cc_params
    assert_converges
    assert_exit 0 rocectl diff
    assert_eq "[100,99936,199872]" "$(dcb_json "$P0" '[.delay, .buffer_size[0,1]]' pfc buffer)"
    assert_eq "[99840,199888,30,70]" "$(dcb_json ens2f0np0 '[.buffer_size[0,1], .tc_bw[0,1]]' buffer ets)"
    assert_eq "100000,100000,25400000,$1,26000000,255000000,0,0" "$(max_rates_of ens2f0np0)"
    assert_eq "5 50 0 -1" "$(<$cc/np_cnp_prio) $(<$cc/rp_ai_rate) $(<$cc/rp_clamp_tgt_rate_ati) $(<$cc/rp_byte_reset)"
    assert_eq "9000 firmware" "$(<"/sys/class/net/$P0/mtu") $(dcbx_of ens2f1np1)"
    assert_has "$(ethtool --get-tunable "$P0" pfc-prevention-tout)" 100
    assert_has "$(ethtool --show-priv-flags "$P0" | tr -s ' ')" "rx_cqe_compress : on" "rx_striding_rq : off"
}

step OFED
check_all 25500000
assert_eq '[100,14,14,14,14,14,14,16]' "$(dcb_json "$P0" .tc_bw ets)"

step "inbox, where one card has kept its firmware's state"
sed -i /force-tos/d /etc/roce/50-lab.yaml
nic_stack inbox
check_all 25000000
assert_eq '[100,0,0,0,0,0,0,0]' "$(dcb_json "$P0" .tc_bw ets)"
