# A stranger's write is logged with its process, user and unit, also when it has exited; firmware's with none.
# shellcheck shell=bash
# lab-nic: connectx

# writer_of EVENT KEY: "COMM UID UNIT" of the latest such entry, with - for what it lacks.
writer_of() {
    journal -o json -n 1 "ROCE_EVENT=$1" "ROCE_KEY=$2" |
        jq -r '[.ROCE_BY_COMM, .ROCE_BY_UID, .ROCE_BY_POD // .ROCE_BY_UNIT] | map(. // "-") | join(" ")'
}

# stray UNIT ARGUMENT...: it has ended, and so has its unit, before the daemon can look.
stray() {
    kill -STOP "$pid"
    systemd-run --quiet --wait --collect --unit "$@" || true
    kill -CONT "$pid"
}

can_name_writers() {
    [[ $(ls -l "/proc/$(daemon_pid)/fd") == *bpf-map* ]]
}

nic_add mlx5 ports=1
link_up "$P0"
configure_no_poll
configure_ports 'ens*' 'profile: lossless'
systemctl start roced
assert_exit 0 rocectl wait
wait_for can_name_writers
pid=$(daemon_pid)
assert_has "$(<"/proc/$pid/status")" $'CapPrm:\t0000000000001000'

step "a reload says what changed, and who asked"
configure 60-more <<<'ports: {lab: {ecn.cnp-dscp: 46}}'
SUDO_USER=alice rocectl apply >/dev/null
assert_has "$(journal -o cat ROCE_EVENT=config ROCE_CALLER_LOGIN=alice)" "added lab.ecn.cnp-dscp: 46"
assert_eq 1 "$(journal_count ROCE_KEY=ecn.cnp-dscp ROCE_CALLER_LOGIN=alice)"

step "netlink"
stray old-qos --uid nobody -p AmbientCapabilities=CAP_NET_ADMIN dcb app del dev "$P0" dscp-prio 26:3
wait_eq "dcb 65534 old-qos.service" writer_of drift dscp-map
stray flags ethtool --set-priv-flags "$P0" rx_no_csum_complete on
wait_eq "ethtool 0 flags.service" writer_of changed priv-flags.rx_no_csum_complete
stray container --slice kubepods-pod0a1b2c3d_0000_4000_8000_123456789abc.slice ip link set "$P0" mtu 4200
wait_eq "ip 0 0a1b2c3d-0000-4000-8000-123456789abc" writer_of changed mtu

step "of two writers, only what they share"
stray twice sh -c "dcb ets set dev $P0 prio-tc 7:6; dcb maxrate set dev $P0 tc-maxrate 0:0; true"
wait_eq "dcb 0 twice.service" writer_of changed ets.prio-tc
assert_eq null "$(journal -o json ROCE_KEY=ets.prio-tc | jq .ROCE_BY_PID)"

step "files, declared and not"
parameters=/sys/kernel/debug/mlx5/$(pci_of "$P0")/cc_params
systemd-run --quiet --unit tuner sh -c "echo 40 >$parameters/np_cnp_dscp; echo 7 >$parameters/rp_ai_rate; sleep 60; true"
wait_eq "sh 0 tuner.service" writer_of drift ecn.cnp-dscp
wait_eq "sh 0 tuner.service" writer_of changed ecn.params.rpg_ai_rate
systemctl stop tuner

step "firmware's change names nobody, whoever writes something else"
nic set "$P0" pfc=0
ip link set "$P0" mtu 4000
wait_eq "- - -" writer_of drift pfc
assert_exit 0 rocectl wait

step "nor does a change by firmware's DCBX agent, whoever writes another part of DCB"
journal_mark
assert_eq ok "$(dcb-status "$P0" dcbx 0)"
nic set "$P0" pfc=0
stray other-part dcb app del dev "$P0" dscp-prio 26:3
wait_eq "dcb 0 other-part.service" writer_of drift dscp-map
wait_eq "- - -" writer_of drift pfc
assert_exit 0 rocectl wait

step "a rival is named"
until (($(journal_count ROCE_EVENT=contested) > 0)); do
    stray rival dcb pfc set dev "$P0" prio-pfc 3:off
    rocectl wait >/dev/null || true
done
assert_eq "dcb 0 rival.service" "$(writer_of contested pfc)"

step "the driver still unloads"
rm /etc/roce/60-more.yaml
systemctl reload roced
nic_reload
wait_lossless "$P0"

step "where the helper is refused, repairs go on"
mkdir /run/systemd/system/roced-witness@.service.d
printf '[Service]\nCapabilityBoundingSet=\n' >/run/systemd/system/roced-witness@.service.d/refused.conf
systemctl daemon-reload
systemctl restart roced
wait_eq "" systemctl list-units --no-legend 'roced-witness@*'
journal_mark
dcb app del dev "$P0" dscp-prio 26:3
wait_eq "- - -" writer_of drift dscp-map
wait_lossless "$P0"
