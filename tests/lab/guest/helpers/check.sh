# shellcheck shell=bash
# Assertions, waiting, and the ways in which a scenario ends.

DEFERRED=()

step() {
    printf '[%3d s] %s\n' "$SECONDS" "$*"
}

fail() {
    local frame
    echo "FAILED: $*" >&2
    for ((frame = 1; frame < ${#BASH_SOURCE[@]} - 1; frame++)); do
        [[ ${BASH_SOURCE[frame]} == /opt/lab/guest/* ]] ||
            echo "    at ${BASH_SOURCE[frame]#/opt/lab/}:${BASH_LINENO[frame - 1]}" >&2
    done
    [[ $- == *i* ]] || exit 1
}

skip() {
    echo "$*" >/run/lab-skip-reason
    exit 77
}

# Reboots, and runs the scenario again from the top with $LAB_BOOT one higher.
lab_reboot() {
    DEFERRED=()
    exit 75
}

# defer COMMAND...: runs when the scenario ends, however it ends. The latest runs first.
defer() {
    DEFERRED=("${*@Q}" "${DEFERRED[@]}")
}

run_deferred() {
    local command
    for command in "${DEFERRED[@]}"; do
        eval "$command" || true
    done
}

# assert_eq WANT HAVE [WHAT]
assert_eq() {
    [[ $1 == "$2" ]] || fail "${3:+$3: }want '$1', have '$2'"
}

# assert_silent COMMAND...: it succeeds and prints nothing. Comparing "$(COMMAND)" would pass if it failed.
assert_silent() {
    local output
    output=$(set -o pipefail && "$@") || fail "status $? from: $*"
    [[ -z $output ]] || fail "want no output, have '$output' from: $*"
}

# assert_has TEXT PART...
assert_has() {
    local part
    for part in "${@:2}"; do
        [[ $1 == *"$part"* ]] || fail "no '$part' in: $1"
    done
}

# assert_lacks TEXT PART...
assert_lacks() {
    local part
    [[ $1 ]] || fail "no text in which to look for '$2'"
    for part in "${@:2}"; do
        [[ $1 != *"$part"* ]] || fail "'$part' in: $1"
    done
}

# assert_exit STATUS COMMAND...: leaves its output, with standard error, in $OUT.
assert_exit() {
    local status=0
    OUT=$("${@:2}" 2>&1) || status=$?
    [[ $status == "$1" ]] || fail "want status $1, have $status from: ${*:2}"$'\n'"$OUT"
}

# assert_fails COMMAND...: because `! COMMAND` never ends a script. Sets $OUT too.
assert_fails() {
    if OUT=$("$@" 2>&1); then
        fail "should have failed: $*"$'\n'"$OUT"
    fi
}

# nap SECONDS: sleep, without the cost of a process.
nap() {
    read -rt "$1" <>/run/lab-silence || true
}

# Polls COMMAND until it succeeds, or fails after $WAIT seconds.
poll() {
    local deadline=$((SECONDS + ${WAIT:-20}))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        nap 0.1
    done
}

wait_for() {
    poll "$@" || fail "waited ${WAIT:-20} s for: $*"
}

# prints WANT COMMAND...: whether that is its output, which is left in $OUT. Only a command that
# succeeds can print nothing.
prints() {
    OUT=$(set -o pipefail && "${@:2}" 2>&1) || [[ $1 ]] || return
    [[ $OUT == "$1" ]]
}

# wait_eq WANT COMMAND...
wait_eq() {
    poll prints "$@" || fail "waited ${WAIT:-20} s for '$1', have '$OUT' from: ${*:2}"
}
