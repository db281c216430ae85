#!/bin/bash
# rocectl neighbors --pcap decodes each frame as tcpdump does: of our own samples, and of outside captures.
set -euo pipefail

if ! type tcpdump jq >/dev/null; then
    echo "Skipped: needs tcpdump and jq."
    exit 77
fi

samples=$(mktemp -d)
trap 'rm -rf "$samples"' EXIT
# shellcheck source=samples/lldp.sh
source tests/unit/samples/lldp.sh
write_lldp_samples "$samples"
captures=("$samples"/*.pcap)

outside=../shared/captures/lldp
if [[ -d $outside ]]; then
    captures+=("$outside"/*.pcap)
else
    echo "Only our own samples are read: there is no $outside"
fi

fail() {
    echo "$*" >&2
    exit 1
}

# Both decodings are brought into one form: a line for each fact.
by_tcpdump() {
    tcpdump -r - <"$1" -c "$2" -vvn 'ether proto 0x88cc' 2>/dev/null | awk '
        / LLDP, length / { facts = "" }
        /Chassis ID TLV/ { field = "chassis" }
        /Port ID TLV/ { field = "port" }
        /^\t  Subtype / { facts = facts field " " $NF "\n" }
        /Time to Live/ { facts = facts "ttl " $NF "\n" }
        /System Name TLV/ { facts = facts "system " $NF "\n" }
        /Organization specific/ { field = "" }
        /ETS Configuration Subtype/ { field = "ets" }
        /ETS Recommendation Subtype/ { field = "recommendation" }
        /Priority Flow Control Configuration/ { field = "pfc" }
        /PFC cap:/ { facts = facts "pfc-willing " $2 + 0 "\npfc-capability " substr($NF, 5) "\n" }
        field && /Value +:/ { sub(/.*: */, ""); $1 = $1; facts = facts field " " $0 "\n" }
        /Protocol ID:/ { facts = facts "app " $2 + 0 " " $6 + 0 " " $NF "\n" }
        END { printf "%s", facts }' | sort
}

by_rocectl() {
    tcpdump -r - <"$1" -c "$2" -w - 'ether proto 0x88cc' 2>/dev/null | "$ROCECTL" neighbors --pcap - --json |
        jq -r --arg chassis "$3" '
            def tables($name): values | .["prio-tc"], .share, (.tsa | map({strict: 0, ets: 2}[.])) |
                "\($name) \(map(tostring) | join(" "))";
            .neighbors[] | select(.chassis == $chassis) |
            "chassis \(.chassis)", "port \(.port_id)", "ttl \(.ttl)s", (.system | values | "system \(.)"),
            (.ets | tables("ets")), (.ets_recommendation | tables("recommendation")),
            (select(.pfc) | "pfc-willing \(if .pfc_willing then 1 else 0 end)", "pfc-capability \(.pfc_capability)",
                (.pfc as $on | "pfc \([range(8) | if IN($on[]) then "1" else "0" end] | join(" "))")),
            (.apps[] | "app \(.priority) \({port: 4}[.selector]) \(.protocol)")' | sort
}

compared=0
for capture in "${captures[@]}"; do
    frames=$(tcpdump -r - <"$capture" -n 'ether proto 0x88cc' 2>/dev/null | wc -l)
    for ((frame = 1; frame <= frames; frame++, compared++)); do
        theirs=$(by_tcpdump "$capture" "$frame")
        ours=$(by_rocectl "$capture" "$frame" "$(sed -n 's/^chassis //p' <<<"$theirs")")
        [[ $theirs == *chassis* && $ours == "$theirs" ]] || fail "$capture, frame $frame:"$'\n'"$theirs"$'\n\n'"$ours"
    done
done
((compared >= 7)) || fail "only $compared frames"
echo "$compared frames agree."

# expect STATUS TEXT ARGUMENT...
expect() {
    local status=0 output
    output=$("$ROCECTL" neighbors "${@:3}" 2>&1) || status=$?
    [[ $status == "$1" && $output == *"$2"* ]] || fail "neighbors ${*:3}: status $status:"$'\n'"$output"
}

expect 0 'Priority 4  port 3260' --pcap "$samples/app.pcap"
expect 0 'only its beginning was read' --pcap <(head -c -10 "$samples/pfc.pcap")
expect 0 'unknown: the file has no LLDP' --pcap <(head -c 24 "$samples/pfc.pcap")
expect 1 'unknown' --strict --pcap <(head -c 24 "$samples/pfc.pcap")
expect 3 'Cannot read CMakeLists.txt: unknown file format' --pcap CMakeLists.txt
expect 3 'Cannot read absent.pcap: No such file' --pcap absent.pcap
