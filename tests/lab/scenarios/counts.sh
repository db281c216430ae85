# The driver is called no more than it must be: for a fresh port, for an event, and for a poll.
# shellcheck shell=bash
# lab-prepare: tests/bench/build-floor

reads_have_stopped() {
    local before
    before=$(nic get all reads)
    nap 1
    [[ $(nic get all reads) == "$before" ]]
}

nic_add mlx5 factory-ecn=off
step "a fresh port gets the writes of a minimal program, and its DSCP entries in one message"
/io/floor "$P1" >/dev/null
floor_writes=$(nic get "$P1" writes)
configure_ports "$P0" 'trust: dscp' 'pfc: [3]' 'ecn: {np: on, rp: all}'
assert_exit 0 strace -o /tmp/trace -e trace=sendmsg,sendto rocectl apply
assert_count "$floor_writes" "$P0" writes
assert_eq 2 "$(grep -c 'RTM_SETDCB\|nlmsg_type=0x4f' /tmp/trace)" "DCB writes, for the entries and for PFC"

configure_no_poll
configure_ports 'ens*' 'profile: lossless'
systemctl start roced
assert_exit 0 rocectl wait
wait_for reads_have_stopped

step "an event on one port reads no other"
nic zero all
dcb pfc set dev "$P0" prio-pfc 3:off
echo 0 >"/sys/class/net/$P0/ecn/roce_rp/enable/3"
wait_eq 255 nic get "$P0" ecn-rp
wait_eq 8 nic get "$P0" pfc
wait_for reads_have_stopped
assert_count 0 "$P1" reads

step "unmanaged interfaces cost no read"
nic zero all
printf 'link add va%d type veth\n' {1..10} | ip -batch -
udevadm settle
assert_count 0 all reads

step "a poll reads each thing once, and leaves no trace"
configure 10-poll <<<'daemon: {poll-interval: 6s}'
rocectl reload
wait_for reads_have_stopped
busctl monitor --match "type=signal,sender=org.roced.Agent1" >/tmp/signals 2>/tmp/monitor &
wait_for grep -q Monitoring /tmp/monitor
nic zero all
wait_eq 1 nic get "$P1" reads.tclass
wait_for reads_have_stopped
nic zero all
journal_mark
wait_eq 1 nic get "$P1" reads.tclass
wait_for reads_have_stopped
assert_count 1 "$P1" reads.pfc
assert_count 1 "$P1" reads.pause
assert_count 1 "$P1" reads.tclass
# Sixteen switches, the DSCP and priority of CNPs, and the mode that puts that priority in force.
assert_count 19 "$P1" reads.ecn
assert_untouched all
assert_silent journal -u roced
assert_exit 1 grep org.roced /tmp/signals
