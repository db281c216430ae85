# Each kind of write fails in turn with EIO, EBUSY and ENOMEM, under ASan: failed, never ok, and then recovered.
# shellcheck shell=bash
# lab-tier: long
# lab-prepare: tests/lab/host/build-sanitized-daemon
# lab-timeout: 300

# The test NIC's kind, the key, and two values.
CASES=(
    'dcbx|dcbx|firmware|host'
    'app|dscp-map|{1: 2}|{1: 3}'
    'ets|ets.prio-tc|[0, 0, 0, 1, 0, 0, 0, 0]|[0, 0, 0, 2, 0, 0, 0, 0]'
    'maxrate|ets.max-rate|[1Gbit, 0, 0, 0, 0, 0, 0, 0]|[2Gbit, 0, 0, 0, 0, 0, 0, 0]'
    'pause|pause|on|off'
    'pfc|pfc|[3]|[5]'
    'buffer|buffers.prio-buffer|[1, 0, 0, 0, 0, 0, 0, 0]|[0, 1, 0, 0, 0, 0, 0, 0]'
    'stall|pfc-stall-timeout|200ms|300ms'
    'priv-flags|priv-flags.hw_lro|on|off'
    'mtu|mtu|4200|9000'
    'ecn|ecn.cnp-dscp|40|46'
    'tclass|force-tos|106|162'
)

witness() {
    case $1 in
    dcbx) dcbx_of "$P0" ;;
    app) dscp_map_of "$P0" ;;
    ets) dcb ets show dev "$P0" prio-tc ;;
    maxrate) dcb maxrate show dev "$P0" ;;
    pause) pause_of "$P0" ;;
    pfc) pfc_of "$P0" ;;
    buffer) dcb buffer show dev "$P0" prio-buffer ;;
    stall) nic get "$P0" stall ;;
    priv-flags) ethtool --show-priv-flags "$P0" ;;
    mtu) echo "$(<"/sys/class/net/$P0/mtu")" ;;
    ecn) echo "$(<"/sys/class/net/$P0/ecn/roce_np/cnp_dscp")" ;;
    tclass) force_tos_of "$P0" ;;
    esac
}

# The unrelated setting must get through whatever fails.
declare_value() {
    bystander=$((${bystander:-0} % 7 + 1))
    printf 'ports: {lab: {match: {name: "%s"}, %s: %s, tos: %d}}\n' "$P0" "$1" "$2" $((bystander * 32)) >/etc/roce/50-lab.yaml
}

nic_add mlx5 ports=1
configure_no_poll
sanitize_daemon
systemctl start roced

for line in "${CASES[@]}"; do
    IFS='|' read -r kind key first second <<<"$line"
    step "$key"
    declare_value "$key" "$first"
    assert_exit 0 rocectl apply
    before=$(witness "$kind")
    nic zero all

    for error in EIO:Input/output EBUSY:busy ENOMEM:memory; do
        nic fault "$P0" "$kind" "${error%:*}"
        declare_value "$key" "$second"
        assert_exit 1 rocectl apply
        assert_has "$OUT" "$key failed" degraded "set tos to $((bystander * 32))"
        case $kind:$error in
        dcbx:*) ;; # the kernel passes on no cause
        pfc:ENOMEM* | buffer:ENOMEM*) assert_has "$OUT" ENOMEM ;;
        *) assert_has "$OUT" "${error#*:}" ;;
        esac
    done
    assert_eq "$before" "$(witness "$kind")"
    assert_count 0 "$P0" flaps

    nic fault all all none
    assert_exit 0 rocectl apply
    [[ $(witness "$kind") != "$before" ]] || fail "$key is called ok, but has not changed"
done
assert_clean_stop
