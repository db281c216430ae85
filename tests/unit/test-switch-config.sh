#!/bin/bash
# rocectl switch-config: each vendor's lines follow the configuration, and say how sure they are.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    printf '%s, in:\n%s\n' "$*" "$output" >&2
    exit 1
}

# declare_rule KEYS: a rule that matches no port of this machine.
declare_rule() {
    echo "ports: {rails: {match: {name: no-such-port${2-}}, $1}}" >"$scratch/roce.yaml"
}

# run STATUS VENDOR [ARGUMENT...]
run() {
    local status=0
    output=$("$ROCECTL" switch-config --config "$scratch/roce.yaml" --vendor "${@:2}" 2>&1) || status=$?
    ((status == $1)) || fail "status $status"
}

has_lines() {
    for line; do
        grep -qxF -- "$line" <<<"$output" || fail "no line '$line'"
    done
}

says() {
    [[ $output == *"$1"* ]] || fail "no '$1'"
}

lacks() {
    [[ $(grep -v '^[!#]' <<<"$output") != *"$1"* ]] || fail "'$1'"
}

declare_rule 'profile: lossless'
for vendor in eos cumulus onyx nxos sonic; do
    run 0 $vendor
    says 'not tried on a switch'
    says 'Syntax unconfirmed: '
done
run 0 nxos
has_lines '  priority-flow-control mode on send-tlv' 'priority-flow-control watch-dog-interval on'
run 0 sonic -i Ethernet8
says '{"AZURE":{"24":"3","25":"3","26":"3","27":"3","28":"3","29":"3","30":"3","31":"3","48":"6"}}'
says '{"QUEUE":{"Ethernet8|3":{"wred_profile":"AZURE_LOSSLESS"}}}'
[[ $output != *'rocectl neighbors'* ]] || fail 'advice to listen to a silent switch'
run 0 eos -i Ethernet1/1-32 -i Ethernet49
has_lines 'qos map dscp 26 to traffic-class 3' '   priority-flow-control priority 3 no-drop' '   tx-queue 6' \
    'interface Ethernet1/1-32' 'interface Ethernet49'
run 0 cumulus
has_lines 'nv set qos roce mode lossless' 'nv set interface swp1 lldp dcbx-pfc-tlv on' 'nv config apply'
lacks default-global
lacks dcbx-ets
says 'rocectl neighbors'

declare_rule 'profile: lossless, tos: 106, dscp-map: {26: 5}, mtu: 9000'
run 0 eos
has_lines 'qos map dscp 26 to traffic-class 5' '   priority-flow-control priority 5 no-drop' '   tx-queue 5'
run 0 cumulus
has_lines 'nv set qos pfc default-global switch-priority 5' 'nv set qos mapping default-global dscp 26 switch-priority 5'
run 0 onyx -i 'ethernet 1/7'
has_lines 'dcb priority-flow-control priority 5 enable' 'interface ethernet 1/7 qos map dscp 26 to switch-priority 5' \
    'interface ethernet 1/7 mtu 9216 force'
run 0 nxos
has_lines '  match dscp 26,40-47' '    pause pfc-cos 5' '    set qos-group 7' '  mtu 9216'
run 0 sonic
has_lines 'sudo config interface pfc priority Ethernet0 5 on' 'sudo config interface pfc priority Ethernet0 3 off'
says '"26":"5"'
says 'lossless buffers only for priorities 3 and 4'

declare_rule 'profile: lossless, ets: {prio-tc: [0,0,0,1,0,0,2,0], tsa: [ets,ets,strict,strict,strict,strict,strict,strict], share: [30,70,0,0,0,0,0,0]}'
run 0 nxos
has_lines '    bandwidth remaining percent 70' '    bandwidth remaining percent 30'

declare_rule 'profile: lossy'
for vendor in eos onyx nxos; do
    run 0 $vendor
    lacks priority-flow-control
    says ' ecn'
done
run 0 cumulus
has_lines 'nv set qos roce mode lossy'
lacks lldp
declare_rule 'profile: lossy, tos: 130'
run 0 cumulus
has_lines 'nv set qos traffic-pool roce-lossy switch-priority 4' 'nv set qos traffic-pool default-lossy switch-priority 0,1,2,3,5,6,7'

declare_rule 'profile: switch-managed'
run 0 eos
[[ $output != *'rocectl neighbors'* ]] || fail 'advice to listen for frames that the firmware keeps'
has_lines 'lldp run' '   priority-flow-control mode on' '   dcbx mode ieee' '   priority-flow-control priority 3 no-drop' \
    'qos random-detect ecn global-buffer minimum-threshold 100 segments maximum-threshold 1000 segments'
run 0 sonic
says 'No DCBX'

declare_rule 'pfc: [4], trust: dscp'
run 0 eos
says 'RoCE on DSCP 32 and priority 4'
declare_rule 'pfc: [3], trust: pcp'
run 0 onyx
has_lines 'interface ethernet 1/1 qos trust L2'

declare_rule 'expect.state: active' ', link-layer: infiniband'
run 0 onyx --switch-name switch-sb7800
has_lines 'ib smnode switch-sb7800 enable'
run 2 eos
says 'does not switch InfiniBand'

declare_rule 'mtu: 9000'
run 2 eos
says 'Nothing is declared that concerns a switch'
run 2 juniper
run 2 sonic -i 'Ethernet0; reboot'
says '--interface takes letters'

echo 'ports: {a: {match: {name: no-a}, profile: lossless}, b: {match: {name: no-b}, profile: lossy}}' >"$scratch/roce.yaml"
run 2 eos
says 'rule a and rule b differ in their PFC priorities'
run 0 cumulus --rule b
has_lines 'nv set qos roce mode lossy'

echo 'ports: {a: {match: {name: no-a}, profile: lossless}, b: {match: {name: no-b}, profile: lossless,
    ets: {prio-tc: [0,0,0,1,0,0,0,0], tsa: [ets,ets,strict,strict,strict,strict,strict,strict], share: [50,50,0,0,0,0,0,0]}}}' >"$scratch/roce.yaml"
run 2 eos
says 'differ in their ETS share'
run 0 nxos
has_lines '    bandwidth remaining percent 50'
