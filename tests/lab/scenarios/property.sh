# From a random state a random configuration converges in one pass, and its export restores it.
# shellcheck shell=bash
# lab-tier: long
# lab-nic: connectx testnic
# lab-timeout: 900
#
# The real driver is the inbox one, and the test NIC is OFED. For other cases:
# scripts/lab --env SEED=7 --env ROUNDS=10 property

RANDOM=${SEED:-1}
declare -A EXPECTED SHARED_CLASSES
POOLS=1 # the buffers' pool, in MB
[[ $LAB_NIC == testnic ]] || POOLS=4

# These leave their result in $R, because a subshell would not advance $RANDOM.
pick() {
    local choices=("$@")
    R=${choices[RANDOM % $#]}
}

pick_eight() {
    local all=()
    while ((${#all[@]} < 8)); do
        pick "$@"
        all+=("$R")
    done
    R=${all[*]}
    R=${R// /,}
}

priorities_in() {
    local prio all=()
    for prio in {0..7}; do
        (($1 >> prio & 1)) && all+=("$prio")
    done
    join_commas "${all[@]}"
}

yaml_priorities() {
    if (($1)); then echo "[$(priorities_in "$1")]"; else echo none; fi
}

# Four buffers that are each large enough to be lossless. Two such sets seldom fit the pool together.
random_sizes() {
    SIZES=()
    while ((${#SIZES[@]} < 4)); do
        SIZES+=($((80000 + RANDOM * 5 * POOLS)))
    done
}

scramble() {
    local port=$1
    random_sizes
    dcb buffer set dev "$port" buffer-size "0:${SIZES[0]}" "$((RANDOM % 7 + 1)):$((SIZES[1] * 3))"
    dcb pfc set dev "$port" prio-pfc "$((RANDOM % 8)):on" "$((RANDOM % 8)):on" delay $((RANDOM % 50 + 1))
    dcb ets set dev "$port" tc-tsa all:ets tc-bw all:0 "$((RANDOM % 8)):100" prio-tc "$((RANDOM % 8)):$((RANDOM % 8))"
    if ((RANDOM % 2)); then
        dcb app add dev "$port" dscp-prio "$((RANDOM % 32)):$((RANDOM % 8))" "$((RANDOM % 32 + 32)):$((RANDOM % 8))"
    fi
    nic set "$port" pause-rx=on cnp-dscp=$((RANDOM % 64))
}

# Sets $TSA and $SHARE, and lists in $WITH_SHARE the classes whose share reads back on every stack.
random_scheduler() {
    local tc left=100 last='' tsa=() share=()
    WITH_SHARE=()
    for tc in {0..7}; do
        pick ets ets strict vendor
        tsa[tc]=$R share[tc]=0
        [[ $R == ets ]] || continue
        pick 0 $((RANDOM % (left + 1)))
        share[tc]=$R left=$((left - R)) last=$tc
    done
    [[ -z $last ]] || share[last]=$((share[last] + left))
    for tc in {0..7}; do
        ((share[tc] == 0)) || WITH_SHARE+=("$tc")
    done
    TSA=$(join_commas "${tsa[@]}") SHARE=$(join_commas "${share[@]}")
    R=${share[*]/#0/}
    read -ra SHARES <<<"$R"
}

# Prints a rule for the port, and notes what state_of must then say.
random_rule() {
    local port=$1 cell pfc=$((RANDOM % 3 ? RANDOM % 256 : 0)) pause=off map=() line=trust:\ pcp dscp_map=
    local tos=$((RANDOM % 256)) cnp=$((RANDOM % 64)) metres=$((RANDOM % 100 + 1)) prio_tc prio_buffer rates size stored=()
    cell=$(nic get "$port" cell)
    ((pfc || RANDOM % 2)) || pause=on
    if ((RANDOM % 4)); then
        map=("$((RANDOM % 32)):$((RANDOM % 8))" "$((RANDOM % 32 + 32)):$((RANDOM % 8))")
        line="dscp-map: {${map[0]/:/: }, ${map[1]/:/: }}" dscp_map=$(default_dscp_map "${map[@]}")
    fi
    pick_eight {0..7} && prio_tc=$R
    pick_eight {0..3} && prio_buffer=$R
    pick_eight 0 0 100 2500 25000 100000 && rates=$R
    random_scheduler
    random_sizes
    for size in "${SIZES[@]}"; do
        stored+=($((size / cell * cell)))
    done

    cat <<END
  $port:
    match: {name: $port}
    $line
    pfc: $(yaml_priorities "$pfc")
    pause: $pause
    cable-length: $metres
    tos: $tos
    ecn.cnp-dscp: $cnp
    ets: {prio-tc: [$prio_tc], tsa: [$TSA], share: [$SHARE], max-rate: [${rates//,/Mbit,}Mbit]}
    buffers: {prio-buffer: [$prio_buffer], size: [$(join_commas "${SIZES[@]}"),0,0,0,0]}
END
    SHARED_CLASSES[$port]=${WITH_SHARE[*]}
    EXPECTED[$port]="pfc=$(priorities_in "$pfc") cable=$metres prio-tc=$prio_tc tsa=$TSA shares=${SHARES[*]} rates=$rates"
    EXPECTED[$port]+=" prio-buffer=$prio_buffer sizes=$(join_commas "${stored[@]}"),0,0,0,0"
    EXPECTED[$port]+=" pause=$pause tos=$tos cnp=$cnp map=$dscp_map"
}

state_of() {
    local filter='def list: map(tostring) | join(",");
        "pfc=\([.prio_pfc | indices(true)[]] | list | sub("^$"; "none")) cable=\(.delay) prio-tc=\(.prio_tc | list)" +
        " tsa=\(.tc_tsa | list) shares=\([.tc_bw[[CLASSES][]] | tostring] | join(" "))" +
        " rates=\(.tc_maxrate | map(. / 1000) | list) prio-buffer=\(.prio_buffer | list) sizes=\(.buffer_size | list)"'
    echo "$(dcb_json "$1" "${filter/CLASSES/${SHARED_CLASSES[$1]// /,}}") pause=$(pause_of "$1") tos=$(tos_of "$1")" \
        "cnp=$(nic get "$1" cnp-dscp) map=$(dscp_map_of "$1")"
}

# Also, every buffer that a priority with PFC uses must really be lossless. dcbnl cannot show that.
assert_expected() {
    local port prio buffers pfc lossless
    for port in "${PORTS[@]}"; do
        assert_eq "${EXPECTED[$port]}" "$(state_of "$port")" "$port"
        [[ ${EXPECTED[$port]} =~ prio-buffer=([^ ]*) ]] && IFS=, read -ra buffers <<<"${BASH_REMATCH[1]}"
        [[ $LAB_NIC == testnic ]] || assert_has "${EXPECTED[$port]}" "pfc=$(pfc_of "$port") " \
            "prio-tc=$(nic get "$port" prio-tc) " "prio-buffer=$(nic get "$port" prio-buffer) " \
            "sizes=$(nic get "$port" buffer-sizes) "
        pfc=$(nic get "$port" pfc) lossless=$(nic get "$port" lossless-buffers)
        for prio in {0..7}; do
            ((~pfc >> prio & 1 || lossless >> buffers[prio] & 1)) || fail "$port: priority $prio has a lossy buffer"
        done
    done
}

mkdir -p /etc/roce
defer cat /etc/roce/50-lab.yaml
nic_plug mlx5 cell=128
nic_plug mlx5 cell=144
nic_add mlx5 cell=$((RANDOM % 200 + 64))
for ((round = 0; round < ${ROUNDS:-1}; round++)); do
    step "seed ${SEED:-1}, round $round"
    echo ports: >/etc/roce/50-lab.yaml
    for port in "${PORTS[@]}"; do
        scramble "$port"
        random_rule "$port" >>/etc/roce/50-lab.yaml
    done
    assert_converges
    assert_expected

    step "export, restart the driver, apply"
    rocectl export >/tmp/exported.yaml
    nic_reload
    assert_exit 0 rocectl apply --config /tmp/exported.yaml
    assert_expected
done
