# doctor finds what makes traffic go astray on a host whose ports look right, and its fixes mend it.
# shellcheck shell=bash
# lab-timeout: 200

examine() {
    REPORT=$({ rocectl doctor --json || true; } | jq -r '.checks[] | "\(.id) \(.subject) \(.result): \(.detail); \(.fix)"')
}

nic_add mlx5 factory-ecn=off
modprobe rdma_cm
link_up "$P0" "$P1"
ip address add 192.0.2.1/24 dev "$P0"
ip address add 192.0.2.2/24 dev "$P1"
configure <<END
ports:
  a: {match.name: $P0, trust: dscp, pfc: [3], tos: 106}
  b: {match.name: $P1, trust: dscp, pfc: [3], tos: 106, roce-version: 1}
END
rocectl apply
wait_eq 1 cat "/sys/class/net/$P1/carrier"
sysctl -qw net.ipv4.conf.{all,"$P0","$P1"}.rp_filter=1
printf '%s\n' NCCL_IB_GID_INDEX=1 NCCL_IB_TC=26 >/etc/nccl.conf
defer rm /etc/nccl.conf
nic counter "$P0" tx_prio3_pause_duration 0 990000
nic counter "$P1" rx_prio3_discards 5000
examine
assert_has "$REPORT" "subnet $P0 warn" arp_ignore arp_announce rp_filter "leave through another interface" \
    "ecn $P0 warn" "lossless $P0 pass" "lossless $P1 fail: rdma_cm uses RoCE v1" 'daemon host warn' \
    "nccl-conf $P0 fail: /etc/nccl.conf pins NCCL_IB_GID_INDEX to 1 " "is 26: ToS 26 > DSCP 6 > priority 0, which has no PFC" \
    "counters $P0 fail: now: pause storm" "counters $P1 warn: since the driver started: drops"

step "mended"
configure <<END
ports.a: {match.name: "ens*", profile: lossless, roce-version: 2, cable-length: 30}
host.sysctl: {"net.ipv4.conf.ens*.arp_ignore": 1, "net.ipv4.conf.ens*.arp_announce": 2}
END
rocectl apply
ip -batch - <<END
rule add from 192.0.2.1 table 101
route add 192.0.2.0/24 dev $P0 table 101
rule add from 192.0.2.2 table 102
route add 192.0.2.0/24 dev $P1 table 102
END
printf '%s\n' NCCL_IB_GID_INDEX=3 NCCL_IB_TC=106 >/etc/nccl.conf
examine
assert_has "$REPORT" "subnet $P0 pass" "subnet $P1 pass" "ecn $P0 pass" "lossless $P1 pass" "nccl-conf $P0 pass"
assert_lacks "$REPORT" "nccl-conf $P0 fail"
assert_has "$(rocectl export)" "net.ipv4.conf.$P0.arp_ignore: 1"

step "a value that is no longer declared"
configure_ports 'ens*' 'profile: lossless'
assert_exit 0 rocectl diff
assert_has "$OUT" "cable-length is no longer declared, and stays at 30; it was 7" "arp_ignore is no longer declared"
dcb pfc set dev "$P0" delay 7
assert_exit 0 rocectl status --json "$P0"
assert_lacks "$OUT" "cable-length is no longer"

step "with DCBX in the firmware, no fix takes it away"
rm /etc/roce/50-lab.yaml
rocectl qos -i "$P1" --pfc 0,0,0,0,0,0,0,0 >/dev/null
rocectl qos -i "$P1" -d fw >/dev/null
examine
REPORT=$(grep -E "^(lossless|pause) $P1" <<<"$REPORT")
assert_has "$REPORT" switch-managed
assert_lacks "$REPORT" 'profile: lossless'
