# The same lossless rule works on bnxt_en, ice, mlx4 and an unknown driver, each by its own rules.
# shellcheck shell=bash

nic_plug bnxt ports=1
nic_plug ice ports=1
nic_plug mlx4 ports=1
nic_add acme ports=1
bnxt=${PORTS[0]} ice=${PORTS[1]} mlx4=${PORTS[2]} unknown=${PORTS[3]}

configure_ports 'ens*' 'profile: lossless'
assert_exit 0 rocectl apply
(($(nic get "$ice" flaps) <= 3)) || fail "ice was reopened $(nic get "$ice" flaps) times for two entries and PFC"
assert_converges
for port in "${PORTS[@]}"; do
    assert_eq "3 off 106" "$(pfc_of "$port") $(pause_of "$port") $(tos_of "$port")" "$port"
done
assert_eq "26:3 48:6" "$(dscp_map_of "$bnxt")"
assert_eq "26:3 48:6" "$(dscp_map_of "$ice")"
assert_silent dscp_map_of "$mlx4" # it would store entries and ignore them
assert_eq "$(default_dscp_map)" "$(dscp_map_of "$unknown")"

step "a DSCP moves to another priority, which these drivers do not do by themselves"
configure_ports 'ens*' 'profile: lossless' 'dscp-map: {26: 5}' "exclude: {name: $mlx4}"
assert_converges
assert_eq "26:5 48:6 5" "$(dscp_map_of "$bnxt") $(pfc_of "$bnxt")"
assert_eq "26:5 48:6 5" "$(dscp_map_of "$ice") $(pfc_of "$ice")"
assert_eq "$(default_dscp_map 26:5)" "$(dscp_map_of "$unknown")"

step "mlx4 rounds a rate up"
configure_ports "$mlx4" 'ets.max-rate: [150Mbit, 0, 0, 0, 0, 0, 0, 0]'
assert_converges
assert_eq 200000,0,0,0,0,0,0,0 "$(max_rates_of "$mlx4")"

step "rocectl qos on a driver without buffers or rate limits"
rm /etc/roce/50-lab.yaml
assert_exit 0 rocectl qos -i "$bnxt" -p 0,0,0,1,0,0,0,0 --tsa ets,ets,strict,strict,strict,strict,strict,strict \
    --tcbw 50,50,0,0,0,0,0,0 --pfc 0,0,0,1,0,0,0,0
assert_has "$OUT" "Buffers commands are not supported" "tc: 1 ratelimit: unlimited, tsa: ets, bw: 50%"
assert_eq 3 "$(pfc_of "$bnxt")"
assert_exit 3 rocectl qos -i "$bnxt" --buffer_size 32768
assert_has "$OUT" "no buffer control"

step "firmware agents: ice's is switched off by a flag, and bnxt's is explained"
nic_remove_all
nic_plug bnxt ports=1 factory-dcbx=firmware
nic_add ice ports=1 factory-dcbx=firmware
configure_ports "$P1" 'profile: lossless' 'priv-flags.fw-lldp-agent: off'
assert_converges
assert_eq "host 3" "$(dcbx_of "$P1") $(pfc_of "$P1")"
configure_ports "$P0" 'profile: lossless'
assert_exit 1 rocectl apply
assert_has "$OUT" dcbx NVRAM
