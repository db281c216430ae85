# A script's state is exported, restored from that file after a driver restart, and undone with --original.
# shellcheck shell=bash
# lab-nic: connectx

# What a typical boot script does: old_script PORT PRIORITY TOS
old_script() {
    # shellcheck disable=SC2046 # one word for each entry
    dcb app add dev "$1" dscp-prio $(default_dscp_map)
    dcb pfc set dev "$1" prio-pfc "$2:on"
    cma_file "$1" tos "$3"
}

state_of() {
    qos_of "$1"
    dcb ets show dev "$1"
    dcb pfc show dev "$1" delay
    max_rates_of "$1"
    cat "/sys/class/net/$1/mtu"
    nic get "$1" rpg_ai_rate
}

nic_add mlx5
modprobe rdma_cm
fresh=$(state_of "$P1")

step "the common case is five lines"
old_script "$P0" 3 106
old_script "$P1" 3 106
nic zero all
assert_exit 0 rocectl export
assert_eq "version: 1
ports:
  lossless:
    match:
      name: [$P0, $P1]
    min-ports: 2
    profile: lossless" "$OUT"
assert_untouched all

step "a port that differs"
dcb pfc set dev "$P1" prio-pfc 3:off delay 30
old_script "$P1" 5 162
dcb app replace dev "$P1" dscp-prio 10:5
dcb ets set dev "$P1" tc-tsa all:strict 0:ets 5:ets tc-bw all:0 0:20 5:80
dcb maxrate set dev "$P1" tc-maxrate 6:10000000bps
ip link set "$P1" mtu 4200
echo 50 >/sys/kernel/debug/mlx5/0000:10:00.1/cc_params/rp_ai_rate
echo 1 >/proc/sys/net/ipv4/tcp_ecn
scripted=$(state_of "$P1")

rocectl export >/tmp/short.yaml
rocectl export --all >/tmp/all.yaml
rocectl export --json >/tmp/short.json
cat /tmp/short.yaml
assert_has "$(</tmp/short.yaml)" "tos: 162" "dscp-map: {10: 5}" "net.ipv4.tcp_ecn: 1"
assert_lacks "$(</tmp/short.yaml)" buffers pfc: rpg_gd
assert_has "$(</tmp/all.yaml)" buffers pfc: rpg_gd
assert_eq "$(</tmp/short.yaml)" "$(rocectl validate --print /tmp/short.json)"
takes_over /tmp/short.yaml
takes_over /tmp/all.yaml

step "after a driver restart the file gives the same state"
nic_reload
echo 2 >/proc/sys/net/ipv4/tcp_ecn
assert_eq "$fresh" "$(state_of "$P1")"
configure </tmp/short.yaml
systemctl start roced
wait_eq "$scripted" state_of "$P1"
wait_lossless "$P0"
assert_exit 0 runuser -u nobody -- rocectl export
assert_eq "$(</tmp/short.yaml)" "$OUT"

step "the undo"
rocectl export --original >/tmp/undo.yaml
systemctl stop roced
rocectl apply --config /tmp/undo.yaml
assert_eq "$fresh" "$(state_of "$P1")"
assert_eq 2 "$(</proc/sys/net/ipv4/tcp_ecn)"

step "a state that no file can express"
ethtool -A "$P0" rx on tx off
assert_exit 1 rocectl export "$P0"
assert_has "$OUT" "# $P0: pause is left out"
