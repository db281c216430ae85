#!/bin/bash
# Every verb, option, bus member, journal field and metric of the agent is in a manual.
set -euo pipefail

missing=0

# documented WORD PAGE...
documented() {
    local text
    text=$(sed 's/\\-/-/g' "${@:2}")
    grep -qwF -e "$1" <<<"$text" && return
    echo "$1 is not in ${*:2}" >&2
    missing=$((missing + 1))
}

mapfile -t verbs < <("$ROCECTL" --help | sed -n 's/^  \([a-z-]*\) .*/\1/p')
sources=(src/cli/verb-*.c src/tools/*/verb-*.c)
[[ ${#verbs[@]} == "${#sources[@]}" ]]

for verb in "${verbs[@]}"; do
    grep -qE "^\.BR? ${verb//-/\\\\-}( |$)" man/rocectl.8 || documented "an entry for $verb" man/rocectl.8
    pages=(man/rocectl.8)
    if [[ -e man/rocectl-$verb.8 ]] || grep -qF "rocectl\\-${verb//-/\\-} (8)" man/rocectl.8; then
        pages+=("man/rocectl-$verb.8")
    fi
    while read -r option; do
        documented "$option" "${pages[@]}"
    done < <("$ROCECTL" "$verb" --help | sed -n 's/^  *\(-., \)\?\(--[a-z0-9_-]*\).*/\2/p')
done

# each_in PAGE: the words on standard input, of which there must be some.
each_in() {
    local word count=0
    while read -r word; do
        documented "$word" "$1"
        count=$((count + 1))
    done
    ((count > 0))
}

each_in man/org.roced.Agent1.5 < <(sed -n 's/.*SD_BUS_\(METHOD\|SIGNAL\|PROPERTY\)[A-Z_]*("\([A-Za-z]*\)".*/\2/p' src/daemon/bus-*.c)
each_in man/roced.8 < <(grep -oh 'ROCE_[A-Z_]*' src/report/journal.c)
each_in man/roced.8 < <(grep -oh 'roced_[a-z_]*' src/report/metrics.c)
each_in systemd/roced.catalog < <(grep -ohE '[0-9a-f]{32}' src/report/journal.c)

((missing == 0))
