#!/bin/bash
# The lab's assertions fail when the command under them does, and no scenario uses a form that would not.
set -euo pipefail

# expect pass|fail CODE: runs it with the lab's helpers.
expect() {
    local result=pass
    WAIT=0 bash -euc "source tests/lab/guest/helpers/check.sh; source tests/lab/guest/helpers/product.sh
        LAB_STARTED=0; $2" >/dev/null 2>&1 || result=fail
    [[ $result == "$1" ]] || { echo "should $1: $2" >&2 && exit 1; }
}

# shellcheck disable=SC2016 # for the inner shell
{
    expect pass 'assert_silent true'
    expect fail 'assert_silent false'
    expect fail 'assert_silent echo word'
    expect fail 'piped() { false | cat; }; assert_silent piped'
    expect pass 'wait_eq "" true'
    expect fail 'wait_eq "" false'
    expect pass 'assert_lacks text word'
    expect fail 'assert_lacks "$(false)" word'
    expect pass 'journalctl() { true; }; assert_eq 0 "$(journal_count)"'
    expect fail 'journalctl() { [[ $1 == --sync ]]; }; assert_eq 0 "$(journal_count)"'
}

status=0
grep -rnE "assert_eq (\"\"|'') |-z \"?\\$\\([^(<]" tests/lab tests/bench || status=$?
((status == 1)) || { echo "These pass when their command fails. Use assert_silent." >&2 && exit 1; }
