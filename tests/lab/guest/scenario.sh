#!/bin/bash
# scenario.sh FILE: runs one scenario. Any command that fails, fails it.
set -eEu
shopt -s inherit_errexit

# shellcheck source=tests/lab/guest/helpers.sh
source /opt/lab/guest/helpers.sh

# Inside $(...) a failure is the caller's to judge.
trap '((BASH_SUBSHELL)) || fail "status $? from: $BASH_COMMAND"' ERR
trap 'fail "stopped while running: $BASH_COMMAND"' TERM
trap run_deferred EXIT

# shellcheck source=/dev/null
source "$1"
