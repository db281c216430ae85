# rocectl qos prints what the real mlnx_qos prints, and leaves the same state.
# shellcheck shell=bash
# lab-nic: connectx testnic

peer=/shared/peers/mlnx-tools/python
[[ -f $peer/mlnx_qos ]] || skip "needs a checkout of Mellanox/mlnx-tools in ../shared/peers/mlnx-tools"
cp -r "$peer" /tmp/mlnx-tools

state_of() {
    dcb dcbx show dev "$1" && dcb pfc show dev "$1" prio-pfc delay && dcb ets show dev "$1" &&
        dcb maxrate show dev "$1" && dcb buffer show dev "$1" && dscp_map_of "$1"
}

# The two ports of a card start alike. One gets each program.
both() {
    local theirs ours
    step "qos $*"
    theirs=$(PYTHONPATH=/tmp/mlnx-tools/Python python3 /tmp/mlnx-tools/mlnx_qos -i "$P0" "$@" && echo end)
    ours=$(rocectl qos -i "$P1" "$@" && echo end)
    assert_eq "$theirs" "$ours"
}

same_state() {
    local theirs ours
    theirs=$(state_of "$P0")
    ours=$(state_of "$P1")
    assert_has "$ours" prio-pfc tc-bw tc-maxrate buffer-size
    assert_eq "$theirs" "$ours"
}

nic_add mlx5
both
both --trust dscp --pfc 0,0,0,1,0,0,0,0 --cable_len 30
both --dscp2prio set,10,3 --dscp2prio set,46,6 --dscp2prio del,0,0
both -a -p 0,0,0,1,0,0,2,0 --tsa ets,ets,strict,strict,strict,strict,strict,vendor --tcbw 10,90,0,0,0,0,0,0 -r 0,25,3,0,0,0,0,0
same_state
both --buffer_size 30848,230912
both --prio2buffer 0,0,0,1,1
both -F x,x,x,x,1,x,x,x
both -P 4
both --tsa ets,ets,ets,ets,ets,ets,ets,ets --tcbw 0,100,0,0,0,0,0,0
both -d fw --dscp2prio flush
same_state

both -d os --trust dscp -p 0,0,0,1,0,0,0,0 --tsa ets,ets,strict,strict,strict,strict,strict,strict --tcbw 40,60,0,0,0,0,0,0
both --trust pcp
same_state
