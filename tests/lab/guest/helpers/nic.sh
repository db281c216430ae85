# shellcheck shell=bash disable=SC2034 # the variables are for scenarios
# The controls of the lab's NIC, whichever it is.

if [[ -d /sys/module/connectx ]]; then LAB_NIC=connectx; else LAB_NIC=testnic; fi

# nic COMMAND...: one command to the NIC. Prints its answer, if it has one.
nic() {
    local answer=
    {
        echo "$*" >&3 || fail "the NIC refused: $*"
        read -r answer <&3 || true
    } 3<>/proc/nic
    [[ -z $answer ]] || echo "$answer"
}

# assert_count WANT PORT|all COUNTER
assert_count() {
    local have kind detail=
    have=$(nic get "$2" "$3")
    [[ $have == "$1" ]] && return
    if [[ $3 == reads || $3 == writes ]]; then
        for kind in dcbx app ets maxrate pfc buffer pause stall priv-flags mtu ecn tclass stats pci irq; do
            detail+=" $kind=$(nic get "$2" "$3.$kind")"
        done
    fi
    fail "$3 of $2: want $1, have $have$detail"
}

# assert_untouched PORT|all: no write and no flap since it was plugged in, or since `nic zero`.
assert_untouched() {
    assert_count 0 "$1" writes
    assert_count 0 "$1" flaps
}

# trace_commands: on connectx, logs each firmware command from now on, for commands_until_read_back.
trace_commands() {
    echo 'module connectx +p' >/proc/dynamic_debug/control
    defer eval "echo 'module connectx -p' >/proc/dynamic_debug/control"
    dmesg -C
}

# The commands until the first GET after the last write has ended, which is with the buffers' register.
commands_until_read_back() {
    dmesg | awk '/ (command|register) 0x/ { count++ } /write register/ { written = 1 }
        written && /read register 0x500c/ { result = count; written = 0 } END { print result }'
}

# Lists the physical ports in $PORTS, in the order of their slots. The first two are also $P0 and $P1.
find_ports() {
    local path address
    PORTS=()
    for path in /sys/bus/pci/devices/0000:[1-9a-f]0:00.[01]/net/*; do
        # Just after a boot, udev may rename it under our hands.
        read -r address 2>/dev/null <"$path/address" || continue
        # Representors have local addresses.
        [[ $address == 06:* ]] || PORTS+=("${path##*/}")
    done
    P0=${PORTS[0]-} P1=${PORTS[1]-}
}

nic_settle() {
    udevadm settle
    find_ports
}

# nic_plug MODEL [OPTION=VALUE...]: plugs in a card, and does not wait for udev.
nic_plug() {
    nic add "$@"
    echo "$*" >>/var/lib/lab/cards
}

nic_add() {
    nic_plug "$@"
    nic_settle
}

nic_remove_all() {
    nic reset
    : >/var/lib/lab/cards
    nic_settle
}

# nic_vfs PORT COUNT: lists their names in $VFS.
nic_vfs() {
    local i path
    echo "$2" >"/sys/class/net/$1/device/sriov_numvfs"
    udevadm settle --timeout 900
    VFS=()
    for ((i = 0; i < $2; i++)); do
        path=("/sys/class/net/$1/device/virtfn$i/net/"*)
        VFS+=("${path##*/}")
    done
}

# For hundreds of devices: leaves out the udev rules that start a process or make a systemd unit for each.
# New netdevs also keep names like eth0: to name a VF, udev looks at all the others.
lean_udev() {
    local rules
    mkdir -p /run/udev/rules.d
    for rules in 75-net-description 75-rdma-description 80-debian-compat 99-systemd; do
        ln -sf /dev/null "/run/udev/rules.d/$rules.rules"
    done
    udevadm control --reload
}

# unload_modules MODULE...: those of them that are loaded.
unload_modules() {
    local module loaded=()
    for module; do
        [[ ! -d /sys/module/$module ]] || loaded+=("$module")
    done
    ((${#loaded[@]} == 0)) || rmmod "${loaded[@]}"
}

# A driver restart of mlx5.
nic_reload() {
    unload_modules mlx5_ib mlx5_core mlx_compat
    modprobe -a mlx5_core mlx5_ib
    nic_settle
}

# nic_stack ofed|inbox: restarts mlx5 if it is loaded.
nic_stack() {
    [[ $LAB_NIC == testnic ]] || fail "only the test NIC has a choice of stacks"
    case $1 in
    ofed) echo 'softdep mlx5_core pre: mlx_compat' ;;
    inbox) ;;
    *) fail "no such stack: $1" ;;
    esac >/etc/modprobe.d/lab-stack.conf
    touch /etc/modprobe.d # udev rereads the files only if their folder has changed
    udevadm control --reload
    [[ ! -d /sys/module/mlx5_core ]] || nic_reload
}

link_up() {
    printf 'link set dev %s up\n' "$@" | ip -batch -
}

# wait_carrier PORT...
wait_carrier() {
    local port
    for port; do
        wait_eq 1 cat "/sys/class/net/$port/carrier"
    done
}

# soft_roce NAME PORT: for traffic and libibverbs. Make the card with rdma=soft.
soft_roce() {
    modprobe -a rdma_rxe rdma_ucm
    rdma link add "$1" type rxe netdev "$2"
    udevadm settle
}

# wire_up PORT ADDRESS PORT ADDRESS: IPv4 between two cabled ports that really crosses the cable. The kernel
# would deliver it locally, so what this host sends is routed before the local table is asked.
wire_up() {
    local port
    for port in all "$1" "$3"; do
        echo 1 >"/proc/sys/net/ipv4/conf/$port/accept_local"
        echo 1 >"/proc/sys/net/ipv4/conf/$port/arp_ignore"
        echo 0 >"/proc/sys/net/ipv4/conf/$port/rp_filter"
    done
    ip rule add pref 100 lookup local 2>/dev/null && ip rule del pref 0
    ip -batch - <<END
link set dev $1 up
link set dev $3 up
address add $2/24 dev $1
address add $4/24 dev $3
route add $4 dev $1 src $2 table 100
route add $2 dev $3 src $4 table 100
rule add pref 10 iif lo to $4 lookup 100
rule add pref 11 iif lo to $2 lookup 100
END
}

find_ports

# nic_is_quiet SECONDS: whether the emulated ConnectX gets no firmware command for that long.
nic_is_quiet() {
    local before
    before=$(nic get all commands)
    nap "$1"
    [[ $(nic get all commands) == "$before" ]]
}
