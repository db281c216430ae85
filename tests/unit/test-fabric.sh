#!/bin/bash
# rocectl fabric and doctor's InfiniBand checks, against ibsim and a real opensm.
set -euo pipefail

PATH=$PATH:/usr/sbin:${XDG_CACHE_HOME:-$HOME/.cache}/roced-lab/opensm/usr/sbin
preload=(/usr/lib/*/umad2sim/libumad2sim.so)
skip() {
    echo "Skipped: $*"
    exit 77
}
for program in ibsim opensm sminfo iblinkinfo jq dot; do
    command -v "$program" >/dev/null || skip "no $program; see scripts/packages/test.list"
done
[[ -e ${preload[0]} ]] || skip 'no libumad2sim'

# The simulator's sockets are abstract ones, which a network namespace keeps to this test.
if [[ ${1-} != inside ]]; then
    unshare --map-root-user --net true || skip 'cannot make a network namespace'
    exec unshare --map-root-user --net bash "$0" inside
fi

scratch=$(mktemp -d)
simulator='' manager=''
clean_up() {
    local pid
    for pid in $manager $simulator; do kill -KILL "$pid" && wait "$pid"; done 2>/dev/null || true
    rm -rf "$scratch"
}
trap clean_up EXIT
cd "$scratch"
export OSM_CACHE_DIR=$scratch OSM_TMP_DIR=$scratch
# The simulator's library must load first, and reads past its own buffers.
echo interceptor_via_lib:libumad2sim.so >suppressions
export ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0:suppressions=$scratch/suppressions
# ibnd_destroy_fabric() keeps a little for each LID.
echo leak:libibnetdisc.so >leaks
export LSAN_OPTIONS=suppressions=$scratch/leaks:print_suppressions=0

fail() {
    echo "line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

expect() {
    [[ $2 == "$1" ]] || fail "want $1, have $2"
}

wait_for() {
    local deadline=$((SECONDS + 30))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "timed out: $*"
        sleep 0.05
    done
}

on() {
    SIM_HOST=$1 LD_PRELOAD=${preload[0]} "${@:2}"
}

# run STATUS HOST ARGUMENT...: leaves rocectl's output in the file "out".
run() {
    local status=0
    on "$2" "$ROCECTL" "${@:3}" >out 2>&1 || status=$?
    ((status == $1)) || fail "rocectl ${*:3}: want status $1, have $status: $(<out)"
}

printed() {
    grep -qF -- "$1" out || fail "no \"$1\" in: $(<out)"
}

problems() {
    jq -r '[.links[] | select(.problems != []) | "\(.a.name)/\(.a.port):\(.problems | join("+"))"] | join(" ")' out
}

# The results of the InfiniBand checks. Those of this machine itself do not matter.
doctor() {
    { on "$1" "$ROCECTL" doctor --json --config "$scratch/no-configuration" || true; } >out
    jq -r '[.checks[] | select(.subject == "ibsim0:1") | "\(.id)=\(.result)"] | join(" ")' out
}

# Returns once the simulator has read the command.
simulate() {
    marks=$((${marks-0} + 1))
    printf '%s\n#mark-%d\n' "$1" "$marks" >&9
    wait_for grep -q "mark-$marks" simulator.log
}

all_active() {
    local links
    links=$(on node1 iblinkinfo -l) && [[ $links == *Active* && $links != *Init* && $links != *Armed* ]]
}

# Every simulated port supports the fastest speed that this ibsim knows, so only that one is healthy.
best=HDR lesser=EDR best_rate=200Gbit
! grep -q NDR "$(command -v ibsim)" || best=NDR lesser=HDR best_rate=400Gbit

# One host has a name that would break out of a label or a terminal's line.
odd=$'odd\\ &lt; \e[31m'
cat >subnet <<END
Switch 4 "leaf"
[1] "node1"[1] # "node1" lid 0 4x$best
[2] "node2"[1] # "node2" lid 0 4x$best
[3] "spine"[1] # "spine" lid 0 4x$best

Switch 8 "spine"
[1] "leaf"[3] # "leaf" lid 0 4x$best
[2] "narrow"[1] # "narrow" lid 0 1x$best
[3] "slow"[1] # "slow" lid 0 4x$lesser
[4] "$odd"[1] # "odd" lid 0 2x$best

Hca 1 "node1"
[1] "leaf"[1] # lid 0 lmc 0 "leaf" lid 0 4x$best

Hca 1 "node2"
[1] "leaf"[2] # lid 0 lmc 0 "leaf" lid 0 4x$best

Hca 1 "narrow"
[1] "spine"[2] # lid 0 lmc 0 "spine" lid 0 1x$best

Hca 1 "slow"
[1] "spine"[3] # lid 0 lmc 0 "spine" lid 0 4x$lesser

Hca 1 "$odd"
[1] "spine"[4] # lid 0 lmc 0 "spine" lid 0 2x$best
END
mkdir no-configuration
mkfifo control
exec 9<>control
ibsim -s subnet <control >simulator.log 2>&1 &
simulator=$!
wait_for grep -q 'simulator ready' simulator.log

echo 'Before any subnet manager'
run 1 node2 fabric --json
expect 'false 6' "$(jq -r '"\(.subnet_manager.answers) \([.links[] | select(.problems[0] == "inactive")] | length)"' out)"
expect 'port-state=fail rate=pass error-counters=skip subnet-manager=fail' "$(doctor node2)"

echo 'With opensm: a narrow and a slow link'
SIM_HOST=node1 LD_PRELOAD=${preload[0]} opensm -f "$scratch/opensm.log" -s 0 >opensm.out 2>&1 &
manager=$!
wait_for all_active
run 1 node2 fabric --json
expect 'spine/2:narrow spine/3:slow' "$(problems)"
expect '2 5 node1' "$(jq -r '[(.nodes | group_by(.kind) | reverse[] | length), .subnet_manager.name] | join(" ")' out)"
[[ $(on node2 sminfo) == *"sm lid $(jq .subnet_manager.lid out) "*MASTER ]] || fail 'sminfo names another manager'
expect "$(on node2 iblinkinfo -l | grep -c LinkUp)" "$(jq '[.links[] | select(.b)] | length * 2' out)"
expect 'port-state=pass rate=pass error-counters=pass subnet-manager=pass' "$(doctor node2)"
expect 'port-state=pass rate=fail error-counters=pass subnet-manager=pass' "$(doctor narrow)"
expect 'port-state=pass rate=warn error-counters=pass subnet-manager=pass' "$(doctor slow)"

run 1 node2 fabric ibsim0:1
printed 'narrow: 1 of 4 lanes'
printed '5 hosts, 2 switches, 6 links up; 2 in trouble.'
printed 'odd\ &lt; \x1b[31m'
run 1 node2 fabric --dot
dot -Tsvg out >picture.svg
mv picture.svg out
printed 'odd\ &amp;lt; \x1b[31m'
printed '>narrow<'
run 2 node2 fabric mlx5_9
run 2 node2 fabric --min-rate fast
run 2 node2 fabric --baseline subnet

echo 'Unplugged links'
run 1 node2 fabric --json
mv out before.json
simulate 'Unlink "spine"[2]'
simulate 'Unlink "spine"[3]'
run 1 node2 fabric --json
expect 'spine/2:down spine/3:down' "$(problems)"
expect 'port-state=warn' "$(doctor narrow)"
run 3 narrow fabric

echo 'Once their counters are cleared, only a baseline tells them from unused ports'
spine=$(jq '.nodes[] | select(.name == "spine") | .lid' before.json)
on node2 perfquery --Reset_only "$spine" 2
on node2 perfquery --Reset_only "$spine" 3
run 0 node2 fabric --quiet
run 1 node2 fabric --json --baseline before.json
expect 'spine/2:down spine/3:down' "$(problems)"
run 1 node2 fabric --json --min-rate "$best_rate"
expect 'spine/4:slow' "$(problems)"

echo 'Errors'
simulate 'PerformanceSet "node2"[1] PortCounters.SymbolErrorCounter=42'
run 1 node1 fabric
printed 'errors at node2: symbol_error 42'
run 0 node1 fabric --tolerate 42
expect 'port-state=pass rate=pass error-counters=fail subnet-manager=pass' "$(doctor node2)"
simulate 'PerformanceSet "node2"[1] PortCounters.SymbolErrorCounter=0'

echo 'A dead subnet manager, with every port still active'
{ kill -KILL "$manager" && wait "$manager"; } 2>/dev/null || true
manager=
run 1 node2 fabric --json
expect 'false ' "$(jq .subnet_manager.answers out) $(problems)"
expect 'port-state=pass rate=pass error-counters=pass subnet-manager=fail' "$(doctor node2)"
