# A value or key that does not fit a port is named with its line, and the port's other settings are applied.
# shellcheck shell=bash

# assert_told PORT KEY STATUS LINE: in the text and the JSON that apply gave.
assert_told() {
    assert_has "$text" "$1" "$2" "50-lab.yaml:$4"
    assert_eq "$3 /etc/roce/50-lab.yaml:$4" "$(jq -r --arg port "$1" --arg key "$2" \
        '.ports[] | select(.name == $port) | .settings[] | select(.key == $key and .detail != "") | "\(.status) \(.source)"' <<<"$json")" "$1 $2"
}

nic_plug mlx5 ports=1
nic_add ice ports=1
configure_ports 'ens*' 'profile: lossless' 'ets.max-rate: [0, 0, 0, 400Gbit, 0, 0, 0, 0]' \
    'priv-flags.no_such_flag: on' 'ecn.params.rpg_ai_rate: 50' 'pfc-stall-timeout: 500ms'
assert_exit 1 rocectl apply
text=$OUT
assert_exit 1 rocectl apply --json
json=$OUT

step "OFED would wrap 400 Gbit/s to 144"
assert_told "$P0" ets.max-rate failed 5
assert_count 0 "$P0" writes.maxrate
assert_told "$P0" priv-flags.no_such_flag unsupported 6
assert_lossless "$P0"
assert_eq "50 500" "$(<"/sys/class/net/$P0/ecn/roce_rp/rpg_ai_rate") $(nic get "$P0" stall)"

step "ice has none of these"
assert_told "$P1" ets.max-rate unsupported 5
assert_told "$P1" ecn.params.rpg_ai_rate unsupported 7
assert_told "$P1" pfc-stall-timeout unsupported 8
assert_eq "3 106" "$(pfc_of "$P1") $(tos_of "$P1")"

step "an MTU above the port's"
configure_ports "$P0" 'mtu: 16000' 'cable-length: 20'
assert_exit 1 rocectl apply
assert_has "$OUT" "$P0" mtu 50-lab.yaml:4 9978
assert_eq 20 "$(dcb_json "$P0" .delay pfc)"

step "what the driver would cut short without a word is refused with the file"
nic zero all
for line in 'ecn.cnp-dscp: 64' 'ecn.params.dce_tcp_g: 1024' 'cable-length: 1000'; do
    configure_ports 'ens*' "$line"
    assert_exit 2 rocectl apply
    assert_has "$OUT" 50-lab.yaml:4 "${line%:*}"
done
assert_untouched all
