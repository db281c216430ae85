# A change by hand is seen at once, repaired, signalled, and logged with both values and its source line.
# shellcheck shell=bash
# lab-nic: connectx

# assert_repair_told KEY WRONG RIGHT SOURCE: the values are globs.
assert_repair_told() {
    local entry pattern="$2 > $3 drift /etc/roce/$4 32"
    # The card has the value before the daemon has read it back.
    wait_eq 1 journal_count ROCE_EVENT=applied "INTERFACE=$P0" "ROCE_KEY=$1"
    entry=$(journal -o json ROCE_EVENT=applied "INTERFACE=$P0" "ROCE_KEY=$1" |
        jq -r '"\(.ROCE_OLD) > \(.ROCE_NEW) \(.ROCE_CAUSE) \(.ROCE_SOURCE) \(.MESSAGE_ID | length)"')
    # shellcheck disable=SC2053
    [[ $entry == $pattern ]] || fail "the journal has, for $1: $entry"
    assert_eq 1 "$(journal_count ROCE_EVENT=drift "INTERFACE=$P0" "ROCE_KEY=$1")" "drift entries for $1"
    wait_for grep -q "DriftDetected.*\[\"$P0\",\"$1\"," /tmp/signals
    wait_for grep -q "DriftResolved.*\[\"$P0\",\"$1\"\]" /tmp/signals
}

nic_add mlx5
link_up "$P0"
wait_carrier "$P0"
configure_no_poll
configure_ports 'ens*' 'profile: lossless' 'pfc: [3]' 'ecn.cnp-dscp: 46'
systemctl start roced
assert_exit 0 rocectl wait
busctl monitor --json=short --match "type=signal,interface=org.roced.Agent1.Manager" >/tmp/signals 2>/tmp/ready &
rocectl monitor >/tmp/monitor &
wait_for test -s /tmp/ready
nic zero all
journal_mark

step PFC
dcb pfc set dev "$P0" prio-pfc 3:off 4:on
wait_eq 3 pfc_of "$P0"
assert_repair_told pfc '?4?' '?3?' 50-lab.yaml:5
assert_count 2 "$P0" flaps
wait_for grep -q pfc /tmp/monitor

step "one DSCP entry"
nic zero "$P0"
dcb app del dev "$P0" dscp-prio 26:3
wait_eq "$(default_dscp_map)" dscp_map_of "$P0"
assert_repair_told dscp-map '*26*' '*' 50-lab.yaml:4
assert_count 2 "$P0" writes

step DCQCN
echo 10 >/sys/kernel/debug/mlx5/0000:10:00.0/cc_params/np_cnp_dscp
wait_eq 46 nic get "$P0" cnp-dscp
assert_repair_told ecn.cnp-dscp 10 46 50-lab.yaml:6

step "pause, which on this card also clears PFC"
ethtool -A "$P0" rx on tx on
wait_eq off pause_of "$P0"
wait_eq 3 pfc_of "$P0"
wait_eq 1 nic get "$P0" flaps
assert_untouched "$P1"

step "the poll finds what sends no event: the ToS, and a change by firmware"
configure 10-poll <<<'daemon: {poll-interval: 1s}'
systemctl reload roced
cma_file "$P0" tos 8
nic set "$P1" pfc=0 cnp-dscp=10
LOSSLESS=${LOSSLESS/cnp=48:6/cnp=46:5} wait_lossless "$P0" "$P1"
assert_repair_told tos 8 106 50-lab.yaml:4

step "the journal's catalog explains the entries"
journalctl --update-catalog
assert_has "$(journal -x ROCE_EVENT=drift ROCE_KEY=tos)" Subject:
