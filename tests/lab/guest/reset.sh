# shellcheck shell=bash
# Puts the guest back as it booted, between two scenarios. Starting a process is slow under emulation, so
# this looks with shell builtins and starts one only where something changed.
shopt -s nullglob extglob

# A scenario may add files here. They are removed; changes to files that were there are not undone.
UNIT_FILES=('/etc/systemd/system/*' '/etc/systemd/system/*/*' '/run/systemd/system/*' '/run/systemd/system/*/*')
OTHER_FILES=(
    /{etc,run,usr/lib}/roce/'*' /{var/lib,run}/'@(roced)' /{tmp,var/tmp}/'!(systemd-private-*)'
    /{etc,run}/{udev/rules.d,systemd/network,modprobe.d,sysctl.d}/'*' /usr/local/{bin,sbin}/'*'
)
SYSCTLS=(/proc/sys/net/{core,ipv4,ipv4/conf/all,ipv4/conf/default,ipv6/conf/all,ipv6/conf/default})
MODULES=(rdma_rxe mlx5_ib mlx5_core mlx_compat bnxt_en ice mlx4_core acme_nic rdma_ucm rdma_cm lab_cpufreq)
# The real driver is slow to load, and keeps nothing once its cards are gone.
[[ ! -d /sys/module/connectx ]] || MODULES=(rdma_rxe rdma_ucm rdma_cm)
CLEAN_STATE=/var/lib/lab/clean-state
declare -A clean_files clean_sysctls clean_services

remember_clean_state() {
    local path value
    if [[ -e $CLEAN_STATE ]]; then
        # shellcheck source=/dev/null
        source "$CLEAN_STATE"
        return
    fi
    # shellcheck disable=SC2068 # the elements are globs
    for path in ${UNIT_FILES[@]} ${OTHER_FILES[@]}; do
        clean_files[$path]=1
    done
    for path in /sys/fs/cgroup/system.slice/*.service; do
        clean_services[$path]=1
    done
    while IFS=: read -r path value; do
        clean_sysctls[$path]=$value
    done < <(read_sysctls)
    declare -p clean_files clean_sysctls clean_services | sed 's/^declare -A/declare -gA/' >"$CLEAN_STATE"
}

read_sysctls() {
    # shellcheck disable=SC2068 # the elements are globs
    grep -s -d skip '' ${SYSCTLS[@]/%//!(netdev_rss_key|tcp_fastopen_key|tcp_available_*)}
}

# Also stops every other service that the scenario started.
stop_product() {
    local path name units=('roced*')
    for path in /sys/fs/cgroup/system.slice/*.service; do
        name=${path##*/}
        [[ ${clean_services[$path]-} || $name == dbus.service ]] || units+=("${name%.service}.*") # with its socket
    done
    # A slow or failing driver must not hold up the stop.
    echo "fault all all none" 2>/dev/null >/proc/nic
    systemctl -q stop "${units[@]}" 2>/dev/null
}

# Fails if there was nothing to remove.
remove_new_files() {
    local path new=()
    # shellcheck disable=SC2068 # the arguments are globs
    for path in $@; do
        [[ ${clean_files[$path]-} ]] || new+=("$path")
    done
    ((${#new[@]})) && rm -rf "${new[@]}"
}

reset_network() {
    local path value commands=
    for path in /run/netns/*; do
        commands+="netns delete ${path##*/}"$'\n'
    done
    for path in /sys/devices/virtual/net/!(lo); do
        commands+="link set dev ${path##*/} group 99"$'\n'
    done
    [[ $commands == *group* ]] && commands+=$'link delete group 99\n'
    # The kernel's own rule survives the flush. Under any other protocol, adding it again would double it.
    ip -force -batch - <<<"${commands}rule flush
rule add pref 32766 lookup main
rule add pref 0 lookup local protocol kernel" 2>/dev/null || true # it fails if that rule is there

    while IFS=: read -r path value; do
        [[ ${clean_sysctls[$path]-$value} == "$value" ]] || echo "${clean_sysctls[$path]}" >"$path"
    done < <(read_sysctls)
}

reset_nics() {
    local module loaded=() leftovers=(/sys/kernel/config/rdma_cm/*)
    ((${#leftovers[@]})) && rmdir "${leftovers[@]}"
    echo reset >/proc/nic
    : >/var/lib/lab/cards
    echo 'softdep mlx5_core pre: mlx_compat' >/etc/modprobe.d/lab-stack.conf
    touch /etc/modprobe.d
    udevadm control --reload
    udevadm settle
    for module in "${MODULES[@]}"; do
        [[ -d /sys/module/$module ]] && loaded+=("$module")
    done
    ((${#loaded[@]} == 0)) || rmmod "${loaded[@]}"
}

# Fails if the guest could not be put back.
reset_guest() {
    remove_new_files "${OTHER_FILES[@]}"
    remove_new_files "${UNIT_FILES[@]}" && systemctl daemon-reload
    systemctl reset-failed
    reset_network
    reset_nics && systemctl -q is-active dbus.socket && systemctl start dbus systemd-udevd
}
