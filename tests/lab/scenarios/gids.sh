# The right GID index after addresses came and went under an open queue pair, with IPv6 only, and on a VLAN.
# shellcheck shell=bash

# index_of DEVICE ADDRESS: as ibv_devinfo has it.
index_of() {
    ibv_devinfo -v -d "$1" | sed -n "s/^.*GID\[ *\([0-9]*\)\]:\s*$2, RoCE v2$/\1/p"
}

has_gid() {
    [[ $(index_of "$@") ]]
}

has_connected_pair() {
    rdma resource show qp link rxe0/1 | grep -q 'type RC state RTS'
}

nic_add mlx5 rdma=soft
wire_up "$P0" 10.0.0.1 "$P1" 10.0.0.2
soft_roce rxe0 "$P0"
soft_roce rxe1 "$P1"

step "The first address"
assert_eq 1 "$(index_of rxe0 ::ffff:10.0.0.1)"
assert_eq 1 "$(rocectl gids --select v2,ipv4)"
assert_exit 1 rocectl gids "$P0" --select v1
assert_has "$OUT" "no RoCE v1 GID"

step "It goes and comes back while a queue pair holds its slot"
ibv_rc_pingpong -d rxe1 -g 1 -e -n 100000000 >/dev/null &
server=$!
wait_for sh -c 'ss -Hltn sport = 18515 | grep -q .'
ibv_rc_pingpong -d rxe0 -g 1 -e -n 100000000 10.0.0.2 >/dev/null &
client=$!
wait_for has_connected_pair
kill -STOP $client $server
ip address del 10.0.0.1/24 dev "$P0"
wait_eq "" index_of rxe0 ::ffff:10.0.0.1
assert_exit 1 rocectl gids "$P0" --select v2,ipv4
assert_eq "No such GID on rxe0 port 1: it has no IPv4 address" "$OUT"
ip address add 10.0.0.1/24 dev "$P0"
wait_eq 2 index_of rxe0 ::ffff:10.0.0.1
assert_eq 2 "$(rocectl gids "$P0" --select v2,ipv4)"
assert_has "$(rocectl env --for ceph "$P0" 2>/dev/null)" "ms_async_rdma_gid_idx = 2"
assert_exit 1 rocectl gids --select v2,ipv4
assert_has "$OUT" "it is 2 on rxe0 but 1 on rxe1"
kill -KILL $client $server
wait $client $server || true

step "IPv6 only"
ip address del 10.0.0.2/24 dev "$P1"
wait_eq "" index_of rxe1 ::ffff:10.0.0.2
assert_exit 0 rocectl gids "$P1" --select v2
assert_has "$OUT" "link-local"
ip address add fd00::2/64 dev "$P1" nodad
wait_for has_gid rxe1 fd00::2
assert_eq "$(index_of rxe1 fd00::2)" "$(rocectl gids "$P1" --select v2)"
assert_eq "$(index_of rxe1 fd00::2)" "$(rocectl gids --select fd00::/64)"
assert_has "$(rocectl env --for nccl "$P1" 2>/dev/null)" "export NCCL_IB_ADDR_FAMILY=AF_INET6"

step "A VLAN"
ip link add link "$P0" name storage up type vlan id 100
ip address add 10.100.0.1/24 dev storage
wait_for has_gid rxe0 ::ffff:10.100.0.1
index=$(index_of rxe0 ::ffff:10.100.0.1)
assert_eq "$index" "$(rocectl gids --select storage)"
assert_eq "$index" "$(rocectl gids storage --select v2,ipv4)"
assert_eq "$index" "$(rocectl gids "$P0" --select 10.100.0.0/16)"
assert_eq 2 "$(rocectl gids "$P0" --select v2,ipv4)"
assert_has "$(rocectl env --for libfabric storage 2>/dev/null)" "FI_VERBS_IFACE=storage" "FI_VERBS_GID_IDX=$index"

step "The whole table, also without root"
assert_eq "$(ibv_devinfo -v -d rxe0 | sed -n 's/^.*GID\[ *\([0-9]*\)\]:\s*\(::ffff:\)\?\(.*\), RoCE \(v.\)$/\1 \3 \4/p')" \
    "$(setpriv --reuid 65534 --regid 65534 --clear-groups rocectl gids rxe0 --json |
        jq -r '.gids[] | "\(.index) \(.address) \(.version)"')"

step "A device with both RoCE versions, which libibverbs does not list"
nic_add mlx5
port=${PORTS[2]}
link_up "$port"
ip address add 10.2.0.1/24 dev "$port"
wait_for grep -q 0a02:0001 "/sys/class/infiniband/$(rdma_of "$port")/ports/1/gids/3"
assert_eq 3 "$(rocectl gids "$port" --select v2,ipv4 2>/dev/null)"
assert_eq 2 "$(rocectl gids "$port" --select v1 2>/dev/null)"
