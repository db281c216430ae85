#!/bin/bash
# Each folder includes only those above it, and no tool includes another.
set -euo pipefail

layers=(base kernel device host settings config engine health report bus daemon cli tools generate)
declare -A rank
for i in "${!layers[@]}"; do rank[${layers[i]}]=$i; done

# Sets PART to the part of a path that counts: its folder, and for a tool also the tool's name.
part_of() {
    [[ $1 =~ ^(tools/[^/]+|[^/]+)/ ]] && PART=${BASH_REMATCH[1]}
}

# may_include PART PART
may_include() {
    local own=${rank[${1%/*}]-} other=${rank[${2%/*}]-}
    [[ $own && $other ]] || return 1
    [[ $1 == "$2" ]] && return 0
    # The daemon is a program of its own, which rocectl does not link.
    [[ $2 != daemon ]] && ((other < own))
}

may_include tools/qos cli
for pair in 'base kernel' 'tools/qos tools/env' 'cli daemon' 'new base'; do
    if may_include "${pair% *}" "${pair#* }"; then exit 1; fi
done

count=0 status=0
while IFS=: read -r file line header; do
    relative=${file#src/}
    part_of "${relative#include/roced/}"
    own=$PART
    part_of "${header#*roced/}"
    if [[ $header == *..* ]] || ! may_include "$own" "$PART"; then
        echo "$file:$line: $own may not include $PART" >&2
        status=1
    fi
    count=$((count + 1))
done < <(grep -rnE '^#\s*include\s*["<](roced|\.\.)/' src include)

((count > 0))
exit "$status"
