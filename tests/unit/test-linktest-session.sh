#!/bin/bash
# Both ends of rocectl test, over the loopback of a network namespace of its own: the real iperf and qperf,
# programs that fail or hang, and peers that break the rules.
set -euo pipefail

if [[ ${1-} != inside ]]; then
    if ! unshare -rn true 2>/dev/null || ! type iperf qperf jq ip ss >/dev/null; then
        echo "Skipped: needs a network namespace, iperf, qperf, jq and iproute2."
        exit 77
    fi
    exec unshare -rn bash "$0" inside
fi

ip link set lo up
scratch=$(mktemp -d)
listener=
trap '[[ -z $listener ]] || kill -KILL "$listener"; rm -rf "$scratch"' EXIT

fail() {
    printf '%s\n--- the listener said:\n%s\n' "$*" "$(<"$scratch/log")" >&2
    exit 1
}

wait_for() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || fail "waited for: $*"
        sleep 0.02
    done
}

# listen PATH [OPTION...]
listen() {
    [[ -z $listener ]] || { kill "$listener" && wait "$listener"; } || true
    : >"$scratch/log"
    PATH=$1 "$ROCECTL" test --listen "${@:2}" 2>"$scratch/log" &
    listener=$!
    wait_for grep -q Listening "$scratch/log"
}

# expect STATUS TEXT COMMAND...
expect() {
    local status=0
    output=$("${@:3}" 2>&1) || status=$?
    [[ $status == "$1" && $output == *"$2"* ]] || fail "${*:3}: wanted $1 and '$2', got $status:"$'\n'"$output"
}

# Whether no program is left in this namespace.
is_clean() {
    local pid
    for pid in $(pgrep -x 'iperf|qperf|sleep'); do
        [[ $(readlink "/proc/$pid/ns/net") != "$(readlink /proc/$$/ns/net)" ]] || return 1
    done
}

# fake NAME SCRIPT: a folder for $PATH with another iperf.
fake() {
    mkdir "$scratch/$1"
    printf '#!/bin/sh\nPATH=%s\n%s\n' "$PATH" "$2" >"$scratch/$1/iperf"
    chmod +x "$scratch/$1/iperf"
}

# tell LINE...: what the listener answers.
tell() {
    exec 3<>/dev/tcp/127.0.0.1/18514
    (printf '%s\n' "$@" >&3) 2>/dev/null || true
    cat <&3 2>/dev/null || true
    exec 3>&-
}

touch "$scratch/log"
call=("$ROCECTL" test 127.0.0.1 --type tcp --duration 1 --size 64K)
expect 3 'Is "rocectl test --listen" running there' "${call[@]}"
expect 3 'iperf is not installed; it is in the package iperf' env PATH="$scratch" "${call[@]}"
expect 3 'Nobody called for 100ms' "$ROCECTL" test --listen --idle 100ms
for usage in '' 'h --type x' 'h --size 9M' 'h --size 4X' 'h --min 90' 'h --min 101%' 'h --latency --min 9%' \
    'h --type atomic --size 64' 'h --type iperf --latency' 'h --tos 256' 'h --once' '--listen --size 4K'; do
    # shellcheck disable=SC2086 # words
    expect 2 '' "$ROCECTL" test $usage
done

listen "$PATH" --timeout 5s
expect 3 'Address already in use' "$ROCECTL" test --listen
expect 0 PASS "${call[@]}" --min 1Mbit --streams 2 --size 4K,1M
expect 1 FAIL "$ROCECTL" test ::1 --type qperf --duration 1 --size 64K --min 99999Gbit
expect 3 'the line rate is unknown' "${call[@]}" --min 90%
output=$("${call[@]}" --latency --size 64K,8 --json) || fail "the latency test exited with $?"
jq -e '.program == "qperf" and .results[0].size == 65536 and .results[1].average_usec > 0' \
    <<<"$output" >/dev/null || fail "the latency test gave: $output"
wait_for is_clean

hello='"say": "hello", "version": 1, "iterations": 5, "streams": 1'
expect 0 'does not speak like rocectl test' tell 'GET / HTTP/1.0'
expect 0 'versions of rocectl do not fit' tell '{"say": "hello", "version": 2}'
expect 0 'no such test' tell "{$hello, \"seconds\": 1, \"type\": \"touch $scratch/ran\"}"
expect 0 'duration must be' tell "{$hello, \"seconds\": \"1; touch $scratch/ran\", \"type\": \"iperf\"}"
expect 0 'a message has from 1 byte' tell "{$hello, \"seconds\": 1, \"type\": \"iperf\"}" '{"say": "start", "size": -1}'
expect 0 'no such request' tell "{$hello, \"seconds\": 1, \"type\": \"iperf\"}" '{"say": "run"}'
tell "$(printf '%99999s' '')" >/dev/null
tell '{"say": "error", "text": "\u001b[2J"}' >/dev/null
wait_for grep -qF '\x1b[2J' "$scratch/log"
[[ ! -e $scratch/ran ]] || fail "the listener ran what a peer named"

# The caller is killed in the middle of a run.
for type in iperf qperf; do
    "$ROCECTL" test 127.0.0.1 --type $type --duration 1min --size 1 >/dev/null 2>&1 &
    caller=$!
    wait_for sh -c 'ss -Htn state established "dport = 18515" | grep -q .'
    kill -KILL $caller
    wait $caller 2>/dev/null || true
    wait_for is_clean
done

fake failing 'echo "no luck" >&2; exit 4'
fake hanging 'sleep 600 & sleep 600'
fake mute 'exit 0'
expect 3 'iperf failed with status 4: no luck' env PATH="$scratch/failing" "${call[@]}"
expect 3 'iperf gave no result' env PATH="$scratch/mute" "${call[@]}"
expect 3 'iperf was stopped, 1s after' env PATH="$scratch/hanging" "${call[@]}" --timeout 1s
wait_for is_clean

kill -STOP "$listener"
expect 3 '127.0.0.1 was silent for 1s' "${call[@]}" --timeout 1s
kill -CONT "$listener"

listen "$scratch/failing"
expect 3 'on 127.0.0.1: iperf failed with status 4: no luck' "${call[@]}"
listen "$scratch/hanging" --timeout 1s
expect 3 'on 127.0.0.1: iperf did not get ready' "${call[@]}"
expect 0 'was silent for 1s' bash -c 'cat </dev/tcp/127.0.0.1/18514'
wait_for is_clean

listen "$scratch" --once
expect 3 'on 127.0.0.1: iperf is not installed' "${call[@]}"
status=0
wait "$listener" || status=$?
listener=
((status == 3)) || fail "--once exited with $status after a failed test"
