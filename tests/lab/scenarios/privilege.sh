# The sandbox is tight, anyone may read, only root may change, and only root's files are obeyed.
# shellcheck shell=bash

if [[ $LAB_ASAN == OFF ]]; then
    systemd-analyze security --threshold=20 roced.service | tail -n 1
    ((PIPESTATUS[0] == 0)) || fail "the exposure is over 2.0"
fi

step "under the sandbox, one setting for each way into the kernel"
nic_add mlx5 ports=1 factory-ecn=off
modprobe lab_cpufreq
configure_no_poll
configure_ports 'ens*' 'profile: lossless' 'mtu: 4200' 'ecn.params.rtt_resp_dscp: 10' 'irq-affinity: "1"' \
    'max-read-request: 4096'
configure 60-host <<<'host: {sysctl: {net.ipv4.tcp_ecn: 1}, cpu-governor: powersave}'
systemctl start roced
assert_exit 0 rocectl wait
assert_lossless "$P0"
irqs=("/sys/class/net/$P0/device/msi_irqs/"*)
assert_eq "4200 10 1 1 powersave" "$(cat "/sys/class/net/$P0/mtu" /sys/kernel/debug/mlx5/*/cc_params/rtt_resp_dscp \
    "/proc/irq/${irqs[-1]##*/}/smp_affinity_list" /proc/sys/net/ipv4/tcp_ecn \
    /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor | paste -sd ' ')"
assert_has "$(lspci -vvs "$(pci_of "$P0")")" "MaxReadReq 4096"
assert_has "$(<"/proc/$(daemon_pid)/status")" $'CapBnd:\t0000000000001000' $'NoNewPrivs:\t1'

step "anyone reads, also what only root could read from the device"
nic zero all
journal_mark
assert_exit 0 as_nobody rocectl status --json
assert_eq true "$(jq .daemon <<<"$OUT")"
assert_exit 0 as_nobody rocectl diff
assert_exit 0 as_nobody rocectl show
assert_has "$OUT" 106
assert_exit 0 as_nobody busctl get-property "${MANAGER[@]}" State

step "each changing call is refused and logged"
for verb in apply reload hold release; do
    assert_exit 3 as_nobody rocectl "$verb"
    assert_has "$OUT" "Only root"
done
assert_fails as_nobody busctl call "${MANAGER[@]}" Recheck as 0
assert_eq 5 "$(journal_count ROCE_CALLER_UID=65534)"
assert_eq null "$(status_json '.ports[0].hold')"
assert_eq "600 600 600" "$(stat -c %a /run/roced/{private,worker,lock} | paste -sd ' ')"

step "files that others can write are refused"
configure 70-other <<<'ports: {lab: {tos: 162}}'
assert_refused() {
    assert_exit 2 rocectl reload
    assert_has "$OUT" "$@"
}
chmod 664 /etc/roce/70-other.yaml
assert_refused /etc/roce/70-other.yaml "chmod go-w"
chmod 644 /etc/roce/70-other.yaml
chown nobody /etc/roce/70-other.yaml
assert_refused /etc/roce/70-other.yaml "chown root"
chown root /etc/roce/70-other.yaml
defer chmod 755 /etc/roce
chmod 777 /etc/roce
assert_refused /etc/roce "chmod go-w"
chmod 755 /etc/roce

step "so is a link into another user's folder, also at the start"
install -d -o nobody /var/tmp/theirs
mv /etc/roce/70-other.yaml /var/tmp/theirs/
ln -s /var/tmp/theirs/70-other.yaml /etc/roce/
assert_refused /var/tmp/theirs
systemctl restart roced
assert_eq config-refused "$(status_json '.problems[].code')"
assert_untouched all
