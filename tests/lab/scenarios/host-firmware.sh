# Firmware parameters are compared, written once and activated; the daemon only reports them, and keeps accel.
# shellcheck shell=bash

statuses() {
    { rocectl firmware diff --json || true; } | jq -r '[.parameters[] | "\(.name)=\(.status)"] | join(" ")'
}

lldp_check() {
    { rocectl doctor --json "$P0" || true; } | jq -r '.checks[] | select(.id == "firmware-lldp") | "\(.result): \(.detail)"'
}

accel_of() {
    mstreg -d "$(pci_of "$1")" --reg_name ROCE_ACCL --get | awk '$1 == "roce_adp_retrans_en" { print $3 }'
}

nic_add mlx5
declared=('profile: switch-managed' 'accel: {roce_adp_retrans_en: 1}' 'firmware:'
    '  {LLDP_NB_DCBX_Pn: true, LLDP_NB_RX_MODE_Pn: all, LLDP_NB_TX_MODE_Pn: 2, NUM_OF_VFS: 8, CNP_DSCP_Pn: 48}')
configure_ports 'ens*' "${declared[@]}"

step "Debian's mstconfig cannot open the test NIC"
assert_exit 3 rocectl firmware diff "$P0"
assert_has "$OUT" 'mstconfig failed with status 3: '

step 'the daemon reports firmware, and writes only the register'
mst_stand_in
systemctl start roced
wait_eq drifted setting_of "$P1" firmware.LLDP_NB_DCBX_Pn
assert_has "$(setting_of "$P1" firmware.NUM_OF_VFS detail)" 'rocectl firmware apply'
wait_eq 0x00000001 accel_of "$P0"
wait_eq ok setting_of "$P1" accel.roce_adp_retrans_en
assert_has "$(lldp_check)" 'fail: DCBX is left to the firmware'

step 'apply asks first, then writes what differs, once'
assert_exit 2 rocectl firmware apply </dev/null
assert_exit 1 script --quiet --return --command 'rocectl firmware apply' /dev/null <<<n
assert_silent mst_calls '-y set'
assert_exit 0 script --quiet --return --command 'rocectl firmware apply' /dev/null <<<y
assert_exit 0 rocectl firmware apply --yes
assert_has "$OUT" 'reset pending'
assert_eq "mstconfig -d 0000:10:00.0 -y set LLDP_NB_DCBX_P1=1 LLDP_NB_RX_MODE_P1=all LLDP_NB_TX_MODE_P1=2 NUM_OF_VFS=8
mstconfig -d 0000:10:00.1 -y set LLDP_NB_DCBX_P2=1 LLDP_NB_RX_MODE_P2=all LLDP_NB_TX_MODE_P2=2" "$(mst_calls '-y set')"
assert_eq 1 "$(journal_count ROCE_EVENT=applied ROCE_KEY=firmware.NUM_OF_VFS ROCE_OLD=0 ROCE_NEW=8 ROCE_CALLER_UID=0)"
assert_has "$(statuses)" LLDP_NB_DCBX_P2=reset-pending CNP_DSCP_P1=ok
assert_has "$(lldp_check)" 'wait for a reset'
wait_eq 'reset pending; run rocectl firmware activate, or reboot' setting_of "$P1" firmware.NUM_OF_VFS detail

step 'activate resets the card once, and the daemon restores its ports'
printf '#!/bin/sh\nrmmod mlx5_ib mlx5_core && modprobe -a mlx5_core mlx5_ib\n' >"$MST_STATE/on-reset"
chmod +x "$MST_STATE/on-reset"
assert_exit 2 rocectl firmware activate "$P0" </dev/null
assert_has "$OUT" "takes down $P0, $P1"
assert_exit 0 rocectl firmware activate --yes
nic_settle
assert_exit 0 rocectl firmware activate --yes
assert_eq 'mstfwreset -d 0000:10:00.0 --level 3 -y reset' "$(mst_calls mstfwreset)"
assert_has "$(journal ROCE_EVENT=applied SYSLOG_IDENTIFIER=rocectl)" 'resetting the card at 0000:10:00.0'
wait_eq ok setting_of "$P1" firmware.LLDP_NB_DCBX_Pn
wait_eq 0x00000001 accel_of "$P1"
wait_eq 106 tos_of "$P1"
assert_has "$(lldp_check)" 'pass: '

step 'a write that is refused or ignored fails, and is not repeated'
configure_ports "$P0" 'firmware: {"LANE[1]": 3, NUM_OF_PF: 4, NO_SUCH: 1}'
for fault in refuse:'The erase count exceeds its limit' ignore:'Next Boot did not change'; do
    mst_fault "${fault%%:*}"
    assert_exit 3 rocectl firmware apply --yes
    assert_has "$OUT" "${fault#*:}" 'read-only' 'no such parameter'
done
assert_eq 2 "$(mst_calls 'set LANE\[1\]=3$' | wc -l)"
assert_eq 2 "$(journal_count ROCE_EVENT=failed SYSLOG_IDENTIFIER=rocectl)"
mst_fault refuse
assert_exit 3 rocectl firmware activate --force --yes "$P0"
assert_has "$OUT" 'reset level is not supported'
mst_fault power-cycle
assert_exit 1 rocectl firmware apply --yes
assert_has "$OUT" 'switched off and on'

step 'two ports that disagree about their card'
configure_ports "$P0" 'firmware.NUM_OF_VFS: 4'
echo "ports.other: {match: {name: $P1}, firmware.NUM_OF_VFS: 8}" | configure 60-other
assert_exit 2 rocectl firmware apply --yes
assert_has "$OUT" 50-lab.yaml:4 60-other.yaml:1
assert_silent mst_calls NUM_OF_VFS=4
rm /etc/roce/60-other.yaml

step 'a tool that prints rubbish or hangs does not hold the daemon up'
configure_ports "$P0" 'profile: lossless' 'firmware.NUM_OF_VFS: 8'
mst_fault rubbish
systemctl reload roced
wait_eq unknown setting_of "$P0" firmware.NUM_OF_VFS
assert_has "$(setting_of "$P0" firmware.NUM_OF_VFS detail)" 'cannot understand the output of mstconfig'
wait_lossless "$P0"
mst_fault hang
systemctl reload roced
wait_for pgrep --exact --full 'sleep 3600'
dcb pfc set dev "$P0" prio-pfc 3:off
wait_eq 3 pfc_of "$P0"
pgrep --exact --full 'sleep 3600'
