# shellcheck shell=bash disable=SC2034 # the variables are for scenarios
# On the emulated ConnectX these witnesses read the card's registers, where the driver cannot flatter them.

pfc_of() {
    local mask prio on=()
    mask=$(nic get "$1" pfc) || return
    for prio in {0..7}; do
        ((~mask >> prio & 1)) || on+=("$prio")
    done
    join_commas "${on[@]}"
}

pause_of() {
    local rx tx
    rx=$(nic get "$1" pause-rx) && tx=$(nic get "$1" pause-tx) || return
    if [[ $rx == "$tx" ]]; then echo "$rx"; else echo "$rx/$tx"; fi
}

dcbx_of() {
    nic get "$1" dcbx
}

# Empty while the card trusts PCP, as the kernel's list is.
dscp_map_of() {
    local trust digits dscp map=()
    trust=$(nic get "$1" trust) && digits=$(nic get "$1" dscp-map) || return
    [[ $trust == dscp ]] || return 0
    for dscp in {0..63}; do
        map+=("$dscp:${digits:dscp:1}")
    done
    echo "${map[*]}"
}

# One line with all that the lossless profile sets on an inbox port. The ToS is rdma_cm's, and never reaches a card.
qos_of() {
    local map
    [[ -e /sys/class/net/$1 ]] && map=$(dscp_map_of "$1") || return
    [[ $map != "$(default_dscp_map)" ]] || map=default
    echo "dcbx=$(dcbx_of "$1") map=${map:-empty} pfc=$(pfc_of "$1") pause=$(pause_of "$1")" \
        "cnp=$(nic get "$1" cnp-dscp):$(nic get "$1" cnp-priority) tos=$(tos_of "$1")"
}

LOSSLESS='dcbx=host map=default pfc=3 pause=off cnp=48:6 tos=106'
