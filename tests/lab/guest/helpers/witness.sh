# shellcheck shell=bash
# A port's state, from dcb, ethtool, sysfs and configfs. None of this asks the product.

# Debian 12's dcb now and then reports a protocol error when it sends a second request. The request is still
# carried out, so only a read, or a command of several writes, needs another try.
dcb() {
    local errors status=0
    { errors=$(command dcb "$@" 2>&1 >&3) || status=$?; } 3>&1
    case $errors in
    'Attribute write: Protocol error'*) [[ $* != *replace* && $* != *flush* ]] || dcb "$@" ;;
    'Attribute read: Protocol error'*) dcb "$@" ;;
    *)
        [[ -z $errors ]] || echo "$errors" >&2
        return "$status"
        ;;
    esac
}

join_commas() {
    local IFS=,
    echo "${*:-none}"
}

pci_of() {
    (cd -P "/sys/class/net/$1/device" && echo "${PWD##*/}")
}

# The RDMA device on the port's PCI function, or soft-RoCE's on the port.
rdma_of() {
    local path
    for path in "/sys/class/net/$1/device/infiniband/"* /sys/class/infiniband/*; do
        if [[ -e $path && ($path == /sys/class/net/* || (-e $path/parent && $(<"$path/parent") == "$1")) ]]; then
            echo "${path##*/}"
            return
        fi
    done
    return 1
}

# Priorities as "3,5", or "none".
pfc_of() {
    local text word on=()
    text=$(dcb pfc show dev "$1" prio-pfc) || return
    for word in $text; do
        [[ $word != ?:on ]] || on+=("${word%:on}")
    done
    join_commas "${on[@]}"
}

# The DSCP entries as "0:0 1:0 ... 63:7".
dscp_map_of() {
    local text
    text=$(dcb -N app show dev "$1" dscp-prio) || return
    text=${text#dscp-prio }
    echo "${text% }"
}

# default_dscp_map [DSCP:PRIORITY...]: what dscp_map_of prints for the default map with these changes.
default_dscp_map() {
    local dscp change map=()
    for ((dscp = 0; dscp < 64; dscp++)); do
        map[dscp]=$dscp:$((dscp / 8))
    done
    for change; do
        map[${change%:*}]=$change
    done
    echo "${map[*]}"
}

# In kbit/s. Debian 12's dcb takes the kernel's kbit/s for bytes a second, so to it 25 Gbit/s is "25000000bps".
max_rates_of() {
    dcb_json "$1" '.tc_maxrate | join(",")' maxrate
}

# dcb_json PORT FILTER [OBJECT...]: jq -rc on what dcb shows of these objects; of all four by default.
dcb_json() {
    local object objects=("${@:3}")
    ((${#objects[@]})) || objects=(pfc ets maxrate buffer)
    for object in "${objects[@]}"; do
        dcb -j "$object" show dev "$1"
    done | jq -src "add | $2"
}

# "host" or "firmware".
dcbx_of() {
    local text
    text=$(dcb dcbx show dev "$1") || return
    if [[ $text == *host* ]]; then echo host; else echo firmware; fi
}

# "on", "off", or "rx/tx" if they differ.
pause_of() {
    local text
    text=$(ethtool -a "$1") && [[ $text =~ RX:[[:space:]]+(on|off).*TX:[[:space:]]+(on|off) ]] || return
    if [[ ${BASH_REMATCH[1]} == "${BASH_REMATCH[2]}" ]]; then
        echo "${BASH_REMATCH[1]}"
    else
        echo "${BASH_REMATCH[1]}/${BASH_REMATCH[2]}"
    fi
}

# ecn_of PORT np|rp: priorities as "3,5", "all" or "none".
ecn_of() {
    local prio value on=()
    for prio in {0..7}; do
        read -r value <"/sys/class/net/$1/ecn/roce_$2/enable/$prio" || return
        ((value == 0)) || on+=("$prio")
    done
    if ((${#on[@]} == 8)); then echo all; else join_commas "${on[@]}"; fi
}

# OFED's traffic_class as a number, or "off". This and those below take a port or an RDMA device.
force_tos_of() {
    local text
    text=$(<"/sys/class/infiniband/$(rdma_of "$1" || echo "$1")/tc/1/traffic_class") || return
    text=${text#Global tclass=}
    echo "${text:-off}"
}

# cma_file PORT FILE [VALUE]: reads or writes rdma_cm's default_roce_FILE, the way cma_roce_tos does. The
# daemon makes and removes the same folder, so a try can lose it midway.
cma_file() {
    local dir file number=0 try made status
    dir=/sys/kernel/config/rdma_cm/$(rdma_of "$1" || echo "$1")
    [[ ! -e /sys/class/net/$1 ]] || number=$(<"/sys/class/net/$1/dev_port")
    file=$dir/ports/$((number + 1))/default_roce_$2
    for try in 1 2 3; do
        made=false status=0
        mkdir "$dir" 2>/dev/null && made=true
        if (($# > 2)); then echo "$3" >"$file"; else cat "$file"; fi 2>/dev/null || status=$?
        ! $made || rmdir "$dir" 2>/dev/null || true
        ((status)) || return 0
    done
    echo "no access to $file in $try tries" >&2
    return 1
}

tos_of() {
    cma_file "$1" tos
}

# One line with all that the lossless profile sets on an OFED port.
qos_of() {
    local map
    map=$(dscp_map_of "$1") || return
    [[ $map != "$(default_dscp_map)" ]] || map=default
    echo "dcbx=$(dcbx_of "$1") trust=$(nic get "$1" trust) map=${map:-empty} pfc=$(pfc_of "$1")" \
        "pause=$(pause_of "$1") np=$(ecn_of "$1" np) rp=$(ecn_of "$1" rp) tos=$(tos_of "$1")" \
        "force-tos=$(force_tos_of "$1")"
}

LOSSLESS='dcbx=host trust=dscp map=default pfc=3 pause=off np=all rp=all tos=106 force-tos=106'

assert_lossless() {
    local port
    for port; do
        assert_eq "$LOSSLESS" "$(qos_of "$port")" "$port"
    done
}

wait_lossless() {
    local port
    for port; do
        wait_eq "$LOSSLESS" qos_of "$port"
    done
}
