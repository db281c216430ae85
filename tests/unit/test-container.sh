#!/bin/bash
# The daemon as a pod has it: no systemd or bus, a ConfigMap, and a /run/roced that others share. It sees no NIC.
set -euo pipefail

if [[ ${1-} != --inside ]]; then
    unshare --map-root-user --mount --net true || { echo "Skipped: cannot make namespaces" && exit 77; }
    exec unshare --map-root-user --mount --net bash "$0" --inside
fi

roced=${ROCECTL%/*}/roced
mount -t sysfs none /sys || { echo "Skipped: cannot hide this host's devices" && exit 77; }
mount -t tmpfs -o mode=755 none /run
mount -t tmpfs -o mode=755 none /var/lib
volume=/run/kubelet log=/run/log
mkdir -m 777 $volume /run/config
# shellcheck disable=SC2046 # one word a process
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT

fail() {
    cat $log >&2
    echo "FAILED: $*" >&2
    exit 1
}

wait_for() {
    for _ in {1..1200}; do
        ! "$@" &>/dev/null || return 0
        sleep 0.05
    done
    fail "$*"
}

# swap RULE...: the kubelet's update, up to the rename. Each rule gets a file; "broken" gets a bad one.
swap() {
    local rule folder
    folder=$(mktemp -d $volume/..XXXXXX)
    chmod 755 "$folder"
    for rule; do
        echo "ports: {$rule: {match: {name: $rule}, profile: ${rule/#[!b]*/lossless}}}" >"$folder/$rule.yaml"
    done
    ln -s "${folder##*/}" $volume/..data_tmp
    mv -T $volume/..data_tmp $volume/..data
}

loads() {
    (($(grep -c 'loaded the configuration' $log) == $1))
}

# in_force RULE...
in_force() {
    [[ $(sed -n 's/^  \([a-z]*\):$/\1/p' /var/lib/roced/last-good.yaml | xargs) == "$*" ]]
}

swap one two
ln -s ..data/one.yaml ..data/two.yaml $volume/
mount --bind -o ro $volume /run/config

status=0
"$ROCECTL" ping || status=$?
((status == 3)) || fail "ping gave $status with no daemon"
"$roced" --config /run/config 2>$log &
daemon=$!
wait_for "$ROCECTL" ping
in_force one two || fail "the volume was not loaded"

echo "A swap is loaded whole, before the files' own links have followed"
swap one three
wait_for in_force one three
loads 2 || fail "one swap is one reload"

echo "A broken one changes nothing, and the next good one is taken"
swap four broken
wait_for grep -q 'the previous one stays in force.*broken.yaml:1' $log
in_force one three || fail "a part of the broken one was taken"
"$ROCECTL" ping
swap five
wait_for in_force five

echo "While swaps come one after another, no reader gets parts of two"
swap left port
until [[ -e /run/enough ]]; do swap right starboard && swap left port; done &
swapper=$!
for _ in {1..40}; do
    rules=$("$ROCECTL" validate --print /run/config | sed -n 's/^  \([a-z]*\):$/\1/p' | xargs)
    [[ $rules == 'left port' || $rules == 'right starboard' ]] || fail "read: $rules"
done
# Killed, it could leave ..data_tmp behind, and the next swap would publish that.
touch /run/enough
wait $swapper

echo "A second daemon leaves the first alone"
status=0
"$roced" --config /run/config 2>/run/second || status=$?
[[ $status == 3 && $(</run/second) == *'Another roced'* ]] || fail "a second daemon gave $status"
"$ROCECTL" ping

echo "The verdict reaches node-feature-discovery and node-problem-detector, until it expires"
# detects STATUS TEXT
detects() {
    local status=0 said
    said=$(conf/kubernetes/roced-npd-check) || status=$?
    [[ $status == "$1" && $said == *"$2"* ]]
}
mkdir /run/features.d
conf/kubernetes/roced-publish-features /run/features.d &
wait_for grep -qx feature.node.kubernetes.io/roce.failing.missing=true /run/features.d/roced
grep -qx feature.node.kubernetes.io/roce.fit=false /run/features.d/roced
left=$(($(date -d "$(sed -n 's/^# +expiry-time=//p' /run/features.d/roced)" +%s) - $(date +%s)))
((left > 90 && left <= 270)) || fail "the labels expire in $left s"
detects 1 "fail: missing" || fail "a host without its ports is no problem"
swap
wait_for detects 2 "no port is managed"

kill $daemon
wait $daemon
sed -i 's/^# unknown/# warn/' /run/roced/features
detects 0 warn || fail "a warning is a problem"
sed -i 's/=2[0-9]*-/=2001-/' /run/roced/features
detects 2 expired || fail "an old verdict is believed"
