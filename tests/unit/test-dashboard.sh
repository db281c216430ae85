#!/bin/bash
# Each of the dashboard's queries finds something, under promtool, in the metrics of a host in trouble.
set -euo pipefail

PATH+=:${XDG_CACHE_HOME:-$HOME/.cache}/roced-lab/prometheus/usr/bin
if ! command -v promtool >/dev/null; then
    echo "No promtool: run scripts/unpack-promtool"
    exit 77
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The daemon itself writes them, in the simulator.
"${ROCECTL%/*}/tests/sim/sim" run tests/unit/samples/troubled-host.sim | grep -E '^(# |roced_)' >"$work/metrics"
promtool check metrics <"$work/metrics"

# The counters go on rising.
jq -Rn --slurpfile dashboard conf/grafana/roced.json '{tests: [{
    interval: "1m",
    input_series: [inputs | capture("^(?<name>roced_[a-z_]+)(\\{(?<labels>.*)\\})? (?<value>[0-9.]+)$") | {
        series: "\(.name){instance=\"a\",\(.labels // "")}",
        values: "\(.value)+\(if .name | endswith("_total") then 60 else 0 end)x10"}],
    promql_expr_test: [$dashboard[0].panels[].targets[].expr |
        gsub("\\$instance"; ".*") | gsub("\\$__rate_interval"; "5m") |
        {expr: "count(\(.)) > bool 0", eval_time: "10m", exp_samples: [{labels: "{}", value: 1}]}]}]}' \
    "$work/metrics" >"$work/test.yml"
jq -e '.tests[0].promql_expr_test | length > 10' "$work/test.yml" >/dev/null
promtool test rules "$work/test.yml"

# Nor does an alert wait for a metric that the daemon does not write.
while read -r name; do
    grep -q "^${name}[ {]" "$work/metrics" || { echo "The daemon wrote no $name" >&2 && exit 1; }
done < <(grep -o 'roced_[a-z_]*' conf/prometheus/roced.rules.yml | sort -u)
