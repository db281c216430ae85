#!/bin/bash
# The alert rules, under Prometheus's own promtool.
set -euo pipefail

PATH+=:${XDG_CACHE_HOME:-$HOME/.cache}/roced-lab/prometheus/usr/bin
if ! command -v promtool >/dev/null; then
    echo "No promtool: run scripts/unpack-promtool"
    exit 77
fi

promtool check rules --lint-fatal conf/prometheus/roced.rules.yml
promtool test rules tests/unit/alerts.yml

# No alert without a test.
diff <(sed -n 's/.*- alert: //p' conf/prometheus/roced.rules.yml | sort) \
    <(sed -n 's/.*- alertname: //p' tests/unit/alerts.yml | sort)
