# shellcheck shell=bash
# What the benchmark's parts share. They run in the lab's guest; times are in microseconds.

ROUNDS=${ROUNDS:-5}
declare -A SAMPLES=()

cp /io/floor /usr/local/bin/floor
if [[ -d /io/mlnx-tools ]]; then
    cp -r /io/mlnx-tools/python /tmp/mlnx-tools
    # Its modules are compiled once, as in an installed copy.
    python3 -m compileall -q /tmp/mlnx-tools >/dev/null || true
fi

have_mlnx_qos() {
    [[ -d /tmp/mlnx-tools ]]
}

mlnx_qos() {
    PYTHONPATH=/tmp/mlnx-tools/Python:/tmp/mlnx-tools python3 /tmp/mlnx-tools/mlnx_qos "$@" >/dev/null
}

# The work that every contestant does.
configure_contest() {
    configure_no_poll
    configure_ports 'ens*' 'trust: dscp' 'pfc: [3]' 'ecn: {np: on, rp: all}'
}

plug_eight_ports() {
    for _ in 1 2 3 4; do
        nic_plug mlx5 factory-ecn=off
    done
    nic_settle
}

# sample NAME NUMBER
sample() {
    (($2 > 0)) || fail "$1: nothing was written after the clock started"
    SAMPLES[$1]+="$2 "
}

# sample_last_write NAME START: from START to the test NIC's last write.
sample_last_write() {
    sample "$1" $(($(nic get all last-write) - $2))
}

median_of() {
    tr ' ' '\n' <<<"${SAMPLES[$1]% }" | sort -n | awk '{ v[NR] = $1 } END { print int((v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2) }'
}

say() {
    echo "$*" | tee -a /out/bench.txt
}

# report NAME [BASE]: the median and the range, and the median's ratio to BASE's.
report() {
    [[ ${SAMPLES[$1]-} ]] || return 0
    say "$(tr ' ' '\n' <<<"${SAMPLES[$1]% }" | sort -n | awk -v name="$1" -v median="$(median_of "$1")" \
        -v base_name="${2-}" -v base="$(median_of "${2:-$1}")" '
        { v[NR] = $1 }
        END {
            printf "%-44s %9.1f ms  (%.1f to %.1f, n=%d)", name, median / 1000, v[1] / 1000, v[NR] / 1000, NR
            if (base_name != "")
                printf "  %.2f x %s", median / base, base_name
        }')"
}
