#!/bin/bash
# counters --since takes only a reading of this boot. The lab's incident has the figures.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$ROCECTL" counters --json >"$work/before" 2>/dev/null || true

# answers STATUS TEXT FILTER: to the reading as jq has changed it.
answers() {
    local status=0 said
    said=$(jq -r "$3" "$work/before" | "$ROCECTL" counters --since - 2>&1) || status=$?
    [[ $status == "$1" && $said == *"$2"* ]] || { echo "With $3 it gave $status: $said" >&2 && exit 1; }
}

answers 0 "s since" '.hostname = "renamed"'
answers 1 "ens9 is gone" '.ports += [{name: "ens9", id: "ffff:00:00.0-1"}]'
answers 2 "from the host gpu017" '.hostname = "gpu017" | .boot_id = "other"'
answers 2 "before this boot" '.boot_id = "other"'
answers 2 "not the output" '.ports += [{span_usec: 5}]'
answers 2 "not the output" '"rubbish"'
answers 2 "not the output" '[.]'
