#!/bin/bash
# roced's units make no ordering cycle with those of drivers, network managers and cloud-init.
set -euo pipefail

for system_units in /usr/lib/systemd/system /lib/systemd/system; do
    [[ ! -e $system_units/sysinit.target ]] || break
done
if ! command -v systemd-analyze >/dev/null || [[ ! -e $system_units/systemd-networkd.service ]]; then
    echo "Skipped: needs systemd, with networkd."
    exit 77
fi

build=${ROCECTL%/*}
units=$(mktemp -d)
trap 'rm -rf "$units"' EXIT

fail() {
    echo "$*" >&2
    exit 1
}

enable() {
    mkdir -p "$units/$2.wants"
    ln -sf "../$1" "$units/$2.wants/"
}

# service NAME WANTED-BY LINE...: a stand-in with the real unit's place in the order, and nothing else.
service() {
    printf '%s\n' '[Unit]' "${@:3}" '[Service]' ExecStart=/bin/true >"$units/$1.service"
    enable "$1.service" "$2"
}

# order UNIT LINE
order() {
    mkdir -p "$units/$1.d"
    printf '[Unit]\n%s\n' "$2" >>"$units/$1.d/order.conf"
}

with_roced() {
    local unit
    for unit in "$build"/systemd/*; do
        sed -E "s,=/[^ ]*/(roced|rocectl)( |$),=$build/\1\2,; s,\+mkdir ,+$(command -v mkdir) ," "$unit" >"$units/${unit##*/}"
    done
    enable roced.service multi-user.target
    enable roced-wait-online.service network-online.target
    service job multi-user.target Wants=network-online.target After=network-online.target
}

with_openibd() {
    service openibd sysinit.target DefaultDependencies=no 'After=local-fs.target wickedd.service wickedd-nanny.service' \
        'Before=network.target networking.service remote-fs-pre.target'
}

with_networkd() {
    enable systemd-networkd.service multi-user.target
    enable systemd-networkd-wait-online.service network-online.target
}

with_NetworkManager() {
    service NetworkManager multi-user.target Wants=network.target 'After=network-pre.target dbus.service' Before=network.target
    service NetworkManager-wait-online network-online.target After=NetworkManager.service Before=network-online.target
}

with_wicked() {
    service wickedd multi-user.target 'After=local-fs.target dbus.service network-pre.target' Before=network.target
    service wickedd-nanny multi-user.target 'After=network-pre.target wickedd.service' Before=network.target
    service wicked multi-user.target Wants=network.target 'After=wickedd.service wickedd-nanny.service' \
        'Before=network.target network-online.target'
}

with_ifupdown() {
    service networking multi-user.target DefaultDependencies=no Wants=network.target \
        'After=local-fs.target network-pre.target systemd-sysctl.service' 'Before=network.target network-online.target'
}

# Debian's form, which brings the network up before sysinit.target.
with_cloud-init() {
    service cloud-init-local multi-user.target DefaultDependencies=no Wants=network-pre.target \
        After=systemd-remount-fs.service 'Before=NetworkManager.service network-pre.target sysinit.target'
    service cloud-init multi-user.target DefaultDependencies=no 'Before=network-online.target sysinit.target' \
        'After=cloud-init-local.service systemd-networkd-wait-online.service networking.service'
}

with_nfs-logs() {
    printf '%s\n' '[Mount]' What=server:/log Where=/var/log Type=nfs >"$units/var-log.mount"
    enable var-log.mount remote-fs.target
    enable remote-fs.target multi-user.target
}

# If the network waited for openibd, this would close a cycle.
with_openibd-after-network() {
    with_openibd
    order openibd.service 'After=systemd-networkd.service NetworkManager.service'
}

# The two orders that roced must not have. They show that this test can fail.
with_roced-after-openibd() {
    order roced.service After=openibd.service
}

with_roced-after-tmpfiles() {
    order roced.service After=systemd-tmpfiles-setup.service
}

# boot PART...: what systemd says of a boot with roced and these.
boot() {
    local part
    rm -rf "${units:?}"/*
    for part in roced "$@"; do
        "with_$part"
    done
    said=$(SYSTEMD_UNIT_PATH=$units:$system_units systemd-analyze verify --man=no multi-user.target 2>&1) || true
}

expect_cycle() {
    boot "$@"
    [[ $said == *"ordering cycle"* ]] || fail "no cycle was found with: $*"$'\n'"$said"
}

expect_none() {
    boot "$@"
    [[ $said != *"ordering cycle"* && $said != *"Failed to create"* ]] || fail "with $*:"$'\n'"$said"
}

expect_cycle openibd wicked roced-after-openibd
expect_cycle networkd nfs-logs roced-after-tmpfiles
expect_cycle networkd openibd-after-network roced-after-openibd

for manager in networkd NetworkManager wicked ifupdown; do
    expect_none "$manager"
    expect_none "$manager" openibd
    expect_none "$manager" openibd cloud-init
done
# The other managers start after the journal is flushed, so they cannot serve /var/log with or without roced.
for manager in networkd ifupdown; do
    expect_none "$manager" nfs-logs
    expect_none "$manager" nfs-logs openibd cloud-init
done
expect_none networkd openibd-after-network
expect_none NetworkManager openibd-after-network

# An older systemd ignores the sandbox settings that it lacks. Anything else about these units is a fault.
boot
said=$(SYSTEMD_UNIT_PATH=$units:$system_units systemd-analyze verify --man=no "$units"/roced*.{service,socket} 2>&1) ||
    fail "$said"
said=$(sed -E '/roced/!d; /Unknown (key|lvalue).*(Protect|Private)/d' <<<"$said")
[[ -z $said ]] || fail "$said"
