# Every verb gives the same GID, MTU and verdict for a port, a VLAN, a bond, a bridge, a VF and a pod.
# shellcheck shell=bash
# lab-timeout: 400

# index_of DEVICE ADDRESS: by sysfs.
index_of() {
    local index gid folder=/sys/class/infiniband/$1/ports/1
    # shellcheck disable=SC2086 # one word for each byte
    printf -v gid '0000:0000:0000:0000:0000:ffff:%02x%02x:%02x%02x' ${2//./ }
    for index in {0..31}; do
        [[ $(<"$folder/gids/$index") == "$gid" && $(<"$folder/gid_attrs/types/$index") == 'RoCE v2' ]] &&
            echo "$index" && return
    done
    return 1
}

# The kernel fills the tables in the background, and again when a bond picks its leg.
gids_are_steady() {
    local before
    before=$(cat /sys/class/infiniband/*/ports/1/gids/?)
    nap 1
    [[ $before == "$(cat /sys/class/infiniband/*/ports/1/gids/?)" ]]
}

# from_file RULE NAME
from_file() {
    (
        # shellcheck source=/dev/null
        . "/run/roced/env.d/$1" && echo "${!2-unset}"
    )
}

checks_of() {
    { "$@" || true; } | jq -r '.checks[] | "\(.id) \(.subject) \(.result): \(.detail)"'
}

# agree NAME VERDICT: asks about the interface NAME, whose rule has the same name.
agree() {
    local port=${BELOW[$1]} index=${INDEX[$1]} report settings
    step "$1 is $2"
    assert_eq "$index" "$(rocectl gids "$1" --select v2,ipv4 2>/dev/null)" gids
    settings=$(rocectl env --for perftest "$1" 2>/tmp/warnings)
    assert_has "$settings" "--ib-dev=$(rdma_of "$port") " "--gid-index=$index "
    report=$(checks_of rocectl doctor --json "$1")
    assert_has "$report" "gid $port pass: index $index " "MTU of ${MTU[$1]} gives"
    assert_lacks "$report" "gid $standby fail"
    wait_eq "$index" from_file "$1" ROCE_GID_INDEX

    if [[ $2 == lossless ]]; then
        assert_has "$report" "lossless $port pass"
        assert_silent cat /tmp/warnings
    else
        assert_has "$report" "lossless $port fail"
        assert_has "$(</tmp/warnings)" "$port is lossy"
    fi
}

# expectations: each port's status of expect.gid-index and expect.lossless.
expectations() {
    { rocectl diff --json || true; } |
        jq -r '.ports[] | .name as $port | .settings[] | select(.key | startswith("expect.")) | "\($port) \(.key) \(.status)"'
}

for _ in 1 2; do nic_plug mlx5; done
nic_add mlx5
plain=${PORTS[0]} tagged=${PORTS[1]} active=${PORTS[2]} bridged=${PORTS[3]} standby=${PORTS[4]} pf=${PORTS[5]}
nic_vfs "$pf" 1
vf=${VFS[0]}
ip netns add pod
# A failover, which the first PFC write causes too, refills the GID table with IPv4 first. So the bond gets no
# link-local address, which could come before its IPv4 address at first and behind it later.
ip -batch - <<END
link set $plain up mtu 4200
address add 10.0.0.1/24 dev $plain
link add net1 link $plain netns pod mtu 2200 type macvlan mode bridge
link set $tagged up mtu 4200
address add 10.1.0.1/24 dev $tagged
link add rail link $tagged up mtu 1400 type vlan id 30
address add 10.30.0.1/24 dev rail
link add bond0 mtu 3000 type bond mode active-backup miimon 100 primary $active
link set bond0 addrgenmode none
link set bond0 up
link set $active master bond0
link set $standby master bond0
address add 10.2.0.1/24 dev bond0
link set $bridged up mtu 4200
address add 10.3.9.1/24 dev $bridged
link add br0 up type bridge
link set $bridged master br0
link set br0 mtu 2000
address add 10.3.0.1/24 dev br0
link set $pf up
link set $vf up
address add 10.4.0.1/24 dev $vf
END
ip -n pod link set net1 up
ip -n pod address add 10.0.0.50/24 dev net1

for port in "${PORTS[@]}"; do wait_eq 1 cat "/sys/class/net/$port/carrier"; done
wait_for gids_are_steady

declare -A BELOW=([$plain]=$plain [rail]=$tagged [bond0]=$active [br0]=$bridged [$vf]=$vf)
declare -A ADDRESS=([$plain]=10.0.0.1 [rail]=10.30.0.1 [bond0]=10.2.0.1 [br0]=10.3.0.1 [$vf]=10.4.0.1)
declare -A MTU=([$plain]=4200 [rail]=1400 [bond0]=3000 [br0]=2000 [$vf]=1500) INDEX
rules=("$pf: {match.name: $pf, profile: lossless}")
for name in "${!BELOW[@]}"; do
    wait_for index_of "$(rdma_of "${BELOW[$name]}")" "${ADDRESS[$name]}"
    INDEX[$name]=$(index_of "$(rdma_of "${BELOW[$name]}")" "${ADDRESS[$name]}")
    [[ $name == "$vf" ]] && lossless=null || lossless=true
    rules+=("$name: {match.name: $name, profile: lossless, expect: {lossless: $lossless, gid-index: ${INDEX[$name]}}}")
done
{ echo ports: && printf '  %s\n' "${rules[@]}"; } | configure
systemctl start roced
assert_exit 0 rocectl wait

for name in "${!BELOW[@]}"; do agree "$name" lossless; done
assert_lacks "$(expectations)" drifted unknown unsupported
assert_has "$(rocectl env --for nccl --rule rail)" NCCL_IB_ADDR_RANGE=10.30.0.0/24
assert_eq 10.30.0.0/24 "$(from_file rail NCCL_IB_ADDR_RANGE)"

step "the pod"
index=$(index_of "$(rdma_of "$plain")" 10.0.0.50)
assert_eq "$index" "$(ip netns exec pod rocectl gids net1 --select v2,ipv4 2>/dev/null)"
assert_exit 0 ip netns exec pod rocectl env --for nccl
assert_has "$OUT" "NCCL_IB_HCA='=$(rdma_of "$plain"):1'" "NCCL_IB_GID_INDEX=$index"
assert_has "$(checks_of ip netns exec pod rocectl doctor --json)" "gid net1 pass: index $index " "MTU of 2200" "lossless net1 skip"

step "a failover moves the bond's GID to the other device"
echo "$standby" >/sys/class/net/bond0/bonding/primary
wait_eq "$(rdma_of "$standby"):1" from_file bond0 ROCE_DEVICES
echo "$active" >/sys/class/net/bond0/bonding/primary
wait_eq "$(rdma_of "$active"):1" from_file bond0 ROCE_DEVICES

step "the DSCP leads to a priority without PFC"
rocectl hold --for 10min
for port in "${PORTS[@]}"; do dcb app replace dev "$port" dscp-prio 26:5; done
for name in "${!BELOW[@]}"; do agree "$name" lossy; done
OUT=$(expectations)
for port in "${BELOW[@]}"; do
    assert_has "$OUT" "$port expect.gid-index ok"
    [[ $port == "$vf" ]] || assert_has "$OUT" "$port expect.lossless drifted"
done
assert_has "$(checks_of rocectl doctor --json "$pf")" "lossless $vf fail"

step "a VF in a container keeps its name"
ip link set "$vf" netns pod
wait_eq 0 status_json ".ports[] | select(.name == \"$vf\") | .ifindex"
assert_exit 0 rocectl list "$vf"
