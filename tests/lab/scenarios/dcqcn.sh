# On the inbox driver DCQCN goes through debugfs, OFED's keys are skipped, and lockdown is explained.
# shellcheck shell=bash
# lab-nic: connectx
# lab-dirty: lockdown lasts until a reboot

dcqcn_of() {
    echo "$(nic get "$1" cnp-dscp) $(nic get "$1" rpg_ai_rate)"
}

cc=/sys/kernel/debug/mlx5/0000:10:00.0/cc_params
nic_add mlx5 ports=1
configure 10-poll <<<'daemon: {poll-interval: 1s}'
configure_ports 'ens*' 'profile: lossless' 'ecn.cnp-dscp: 46' 'ecn.params.rpg_ai_rate: 50'
systemctl start roced
assert_exit 0 rocectl wait
assert_eq "3 off 106 46 50" "$(pfc_of "$P0") $(pause_of "$P0") $(tos_of "$P0") $(dcqcn_of "$P0")"
assert_eq '["ecn.np","ecn.rp","force-tos"]' "$(status_json '[.ports[0].settings[] | select(.status == "skipped") | .key] | sort')"
assert_exit 0 rocectl status
assert_has "${OUT,,}" applications tos

step "drift, and a driver restart"
echo 7 >$cc/rp_ai_rate
wait_eq "46 50" dcqcn_of "$P0"
nic_reload
wait_eq "46 50" dcqcn_of "$P0"

step "a value and its switch share a field of firmware's"
pairs_of() {
    local name values=()
    for name in cnp_prio_mode cnp-priority rtt_resp_dscp_valid rtt_resp_dscp; do
        values+=("$(nic get "$1" $name)")
    done
    echo "${values[*]}"
}
nic set "$P0" cnp_prio_mode=1
configure 60-ecn <<<'ports: {lab: {ecn.cnp-priority: null, ecn.params: {np_cnp_prio_mode: 0, rtt_resp_dscp: 9}}}'
assert_exit 0 rocectl apply
assert_eq "0 5 1 9" "$(pairs_of "$P0")"
configure 60-ecn <<<'ports: {lab: {ecn.params: {np_cnp_prio_mode: 1, rtt_resp_dscp_valid: 0}}}'
assert_exit 1 rocectl apply
assert_has "$OUT" "write ecn.cnp-priority: 0" "write ecn.params.rtt_resp_dscp: 0"
assert_eq "0 5 1 9" "$(pairs_of "$P0")"
configure 60-ecn <<<'ports: {lab: {ecn.cnp-priority: 0, ecn.params.np_cnp_prio_mode: 1}}'
assert_exit 0 rocectl apply
assert_eq "1 0 1 9" "$(pairs_of "$P0")"

step "a rate that an older kernel could wrap is left to a newer one's driver, and this one refuses it"
configure 60-ecn <<<'ports: {lab: {ets.max-rate: [0, 0, 0, 400Gbit, 0, 0, 0, 0]}}'
systemctl stop roced
assert_exit 1 rocectl apply
assert_has "$OUT" wrap
echo 7.0.1 >/tmp/release
assert_exit 1 unshare --mount bash -c 'mount --bind /tmp/release /proc/sys/kernel/osrelease && rocectl apply'
assert_has "$OUT" "Invalid argument"
assert_eq 0,0,0,0,0,0,0,0 "$(max_rates_of "$P0")"
systemctl start roced

step "a key that the user wrote is not skipped"
configure 60-ecn <<<'ports: {lab: {ecn.rp: all}}'
systemctl reload roced
assert_eq unsupported "$(setting_of "$P0" ecn.rp)"

step lockdown
[[ -e /sys/kernel/security/lockdown ]] || mount -t securityfs none /sys/kernel/security
echo integrity >/sys/kernel/security/lockdown
wait_eq unknown setting_of "$P0" ecn.params.rpg_ai_rate
assert_has "$(setting_of "$P0" ecn.params.rpg_ai_rate detail)" lockdown
dcb app del dev "$P0" dscp-prio 26:3
wait_eq "$(default_dscp_map)" dscp_map_of "$P0"

step "what only a profile implies is skipped, and the kernel has no refusal to log"
rm /etc/roce/60-ecn.yaml
configure_ports 'ens*' 'profile: lossless'
dmesg -C
assert_exit 0 rocectl apply
assert_has "$(setting_of "$P0" ecn.cnp-dscp detail)" "Secure Boot"
assert_lacks "log: $(dmesg)" Lockdown
