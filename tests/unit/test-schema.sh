#!/bin/bash
# An independent validator takes the examples under the generated schema, and refuses typical mistakes.
set -euo pipefail

if ! /usr/bin/python3 -c 'import jsonschema, yaml' 2>/dev/null; then
    echo "Skipped: needs python3-jsonschema and python3-yaml."
    exit 77
fi

exec /usr/bin/python3 - "$(dirname "$ROCECTL")/generated/roce.schema.json" conf/examples/*.yaml <<'END'
import json, sys
import jsonschema, yaml

with open(sys.argv[1]) as file:
    schema = json.load(file)
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)

def as_json(text):
    return json.loads(json.dumps(yaml.safe_load(text)))

def rule(line):
    return as_json("ports: {r: {match: {name: 'ens*'}, %s}}" % line)

for path in sys.argv[2:]:
    with open(path) as file:
        validator.validate(as_json(file.read()))

for line in ["pfc: 3", "pfc: '0,0,0,1,0,0,0,0'", "pfc: None", "trust: DSCP", "tos: '0x6a'", "force-tos: off",
             "ecn.rp: all", "ecn: null", "ecn: {params.rpg_gd: 10}", "priv-flags.dropless_rq: on",
             "dscp-map: {40-47: 5}", "ets.max-rate: [25Gbit, 0, 0, 0, 0, 0, 0, 0]", "pfc-stall-timeout: auto"]:
    validator.validate(rule(line))
validator.validate(as_json("host.sysctl.net.ipv4.tcp_ecn: 1\nhost: {sysctl: {net: {core: {rmem_max: 1}}}}"))

for line in ["pcf: 3", "pfc: 0", "pfc: [8]", "trust: dcsp", "tos: 256", "ecn: {rq: all}", "ets.share: [50, 50]",
             "priv-flags: {dropless_rq: maybe}", "dscp-map: {26: 8}", "exclude: {function: sf}",
             "pfc-stall-timeout: 100"]:
    assert not validator.is_valid(rule(line)), line
assert not validator.is_valid(as_json("port: {}"))
END
