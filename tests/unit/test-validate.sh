#!/bin/bash
# rocectl validate: its exit statuses and output, and every example.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# check STATUS TEXT ARGUMENT...
check() {
    local wanted=$1 text=$2 status=0 output
    shift 2
    output=$("$ROCECTL" validate "$@" 2>&1) || status=$?
    if ((status != wanted)) || [[ $output != *"$text"* ]]; then
        printf 'validate %s: wanted status %s and "%s", got %s:\n%s\n' "$*" "$wanted" "$text" "$status" "$output" >&2
        exit 1
    fi
}

for example in conf/examples/*.yaml; do
    check 0 Valid --strict --config "$example"
    "$ROCECTL" validate --print "$example" >"$scratch/printed"
    "$ROCECTL" validate --print "$scratch/printed" | diff "$scratch/printed" -
done

mkdir "$scratch/empty"
check 0 'no configuration files' "$scratch/empty"
check 2 'No such file' "$scratch/absent.yaml"

base=conf/examples/lossless.yaml
echo 'ports.rails.tos: 26' >"$scratch/odd.yaml"
check 0 'with 1 warning' --config "$base" --with "$scratch/odd.yaml"
check 2 'looks like a DSCP' --strict --config "$base" --with "$scratch/odd.yaml"
check 0 '    tos: 26' --print "$base" "$scratch/odd.yaml"
check 0 '"warning"' --json "$base" "$scratch/odd.yaml"

echo 'ports.rails.pfc: 0' >"$scratch/wrong.yaml"
check 2 'wrong.yaml:1:18: error: pfc' "$base" "$scratch/wrong.yaml"
check 2 '"error"' --json "$base" "$scratch/wrong.yaml"

# libyaml 0.1 refuses the first of these, and must then say what to do.
echo 'ports: {r: {match: {pci: 0000:3b:00.0}, profile: lossless}}' >"$scratch/bare.yaml"
"$ROCECTL" validate "$scratch/bare.yaml" &>/dev/null || check 2 'bare.yaml:1:26: error: this host' "$scratch/bare.yaml"
sed 's/0000:3b:00.0/"&"/' "$scratch/bare.yaml" >"$scratch/quoted.yaml"
check 0 Valid "$scratch/quoted.yaml"

# Each "key: value" in the last column of the migration table.
count=0
while read -r line; do
    if [[ $line == host.* ]]; then echo "$line"; else echo "ports: {r: {match.name: a, $line}}"; fi >"$scratch/line.yaml"
    check 0 Valid "$scratch/line.yaml"
    count=$((count + 1))
done < <(awk -F '|' '/^\| `/ && NF == 4 { print $3 }' docs/commands.md | tr '`' '\n' | grep '^[^ ]*: ')
((count >= 30))
