#!/bin/bash
# rocectl history on a real journal: times, ports, folding, and whom it believes.
set -euo pipefail
# shellcheck source=tests/unit/support/journal.sh
source tests/unit/support/journal.sh
install -m 755 "$ROCECTL" /run/rocectl
nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# entry EVENT PORT MESSAGE [FIELD...]
entry() {
    printf '%s\n' "ROCE_EVENT=$1" "INTERFACE=$2" "MESSAGE=$2: $3" "${@:4}" | "${as[@]}" logger --journald
}

# tells ARGUMENT... <<<LINES: without the dates and times.
tells() {
    journalctl --sync
    diff - <(/run/rocectl history "$@" | sed -E '/^--/d; s/^[0-9:]{8} //; s/until [0-9:]{8}/until T/') || fail "history $*"
}

# refuses STATUS TEXT COMMAND...
refuses() {
    local status=0 said
    said=$("${@:3}" 2>&1) || status=$?
    [[ $status == "$1" && $said == *"$2"* ]] || fail "${*:3} gave $status: $said"
}

as=()
tells <<<'The journal has no events of roced.'
for key in trust pfc tos; do
    entry applied a "set $key" ROCE_KEY=$key ROCE_CAUSE=hotplug
done
journalctl --sync
middle=@$EPOCHREALTIME
for _ in {1..5}; do
    entry drift b "pfc is []" ROCE_KEY=pfc ROCE_NEW=3 ROCE_BY_COMM=dcb ROCE_BY_PID=7
    entry applied b "set pfc" ROCE_KEY=pfc ROCE_NEW=3 ROCE_CAUSE=drift
    entry resolved b "pfc is no longer drifted" ROCE_KEY=pfc
done
entry drift b "pfc is [4]" ROCE_KEY=pfc ROCE_NEW=3 ROCE_BY_COMM=lldpad
entry drift b "expect.rate is down" ROCE_KEY=expect.rate ROCE_OLD=down
entry hold a $'held: \e[2J' ROCE_CALLER_LOGIN=alice
as=("${nobody[@]}")
entry link a "not from roced"

tells <<'END'
applied   a: at hotplug, set trust, pfc, tos
drift     b: pfc is []
applied   b: set pfc
drift     b: pfc is []
applied   b: set pfc
drift     b: pfc is [] [and 2 more like it, until T]
applied   b: set pfc [and 2 more like it, until T]
drift     b: pfc is [4]
hold      a: held: \x1b[2J; asked by alice
END
tells --until "$middle" --since -1h <<<'applied   a: at hotplug, set trust, pfc, tos'
tells a --since "$middle" <<<'hold      a: held: \x1b[2J; asked by alice'
tells --until yesterday <<<'The journal has no events of roced from that time.'
[[ $(/run/rocectl history --all | grep -vc '^--') == 21 ]] || fail "--all folds"
[[ $(/run/rocectl history --directory /run/log/journal --json | jq -c '.events | [length, .[3].by, .[3].old]') == \
    '[21,{"pid":7,"comm":"dcb"},null]' ]] || fail "the JSON"

refuses 2 'not "teatime"' /run/rocectl history --since teatime
refuses 2 "later than" /run/rocectl history --since today --until yesterday
refuses 2 "No port is called c" /run/rocectl history c
refuses 3 "no journal in" /run/rocectl history --directory /var/log
refuses 3 "may not read" "${nobody[@]}" /run/rocectl history
