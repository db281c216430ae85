#!/bin/bash
# rocectl qos --emit-config, which needs no port.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

emit() {
    "$ROCECTL" qos -i no-such-port --emit-config "$@"
}

emit -d os --dscp2prio set,26,3 --dscp2prio=set,46,6 -f 0,0,0,1,0,0,0,0 --cable_len=30 -p 0,0,0,1,0,0,2,0 \
    --tsa ets,ets,strict,strict,strict,strict,strict,vendor --tcbw 10,90,0,0,0,0,0,0 -r 0,25,2.5,0,0,0,0,0 \
    --prio2buffer 0,0,0,1,0,0,0,0 --buffer_size 30848,230912,0,0,0,0,0,0 >"$scratch/all.yaml"
diff - "$scratch/all.yaml" <<'END'
version: 1
ports:
  no-such-port:
    match:
      name: no-such-port
    dcbx: host
    dscp-map: {26: 3, 46: 6}
    pfc: [3]
    ets:
      max-rate: [0, 25Gbit, 2500Mbit, 0, 0, 0, 0, 0]
      prio-tc: [0, 0, 0, 1, 0, 0, 2, 0]
      share: [10, 90, 0, 0, 0, 0, 0, 0]
      tsa: [ets, ets, strict, strict, strict, strict, strict, vendor]
    buffers:
      prio-buffer: [0, 0, 0, 1, 0, 0, 0, 0]
      size: [30848, 230912, 0, 0, 0, 0, 0, 0]
    cable-length: 30
END
"$ROCECTL" validate --strict "$scratch/all.yaml"
[[ $(emit --dscp2prio flush) == *'trust: pcp' ]]

while IFS='|' read -r text flags; do
    status=0
    # shellcheck disable=SC2086 # several flags
    output=$(emit $flags 2>&1) || status=$?
    if ((status != 2)) || [[ $output != *"$text"* ]]; then
        echo "qos $flags: wanted status 2 and \"$text\", got $status: $output" >&2
        exit 1
    fi
done <<'END'
must have 8 items|--pfc 3
is not 0 or 1|--pfc 0,0,0,2,0,0,0,0
x on a port that is here|-F x,x,x,1,x,x,x,x
did you mean "dscp"|--trust dcsp
together with --trust|--trust dscp --dscp2prio set,1,1
DSCP up to 63|--dscp2prio set,64,1
not os, fw or get|-d host
from 1 to 999|--cable_len 1000
class 1 is not ets|--tsa ets,strict,ets,ets,ets,ets,ets,ets --tcbw 50,50,0,0,0,0,0,0
is not a list|--prio_tc 0,0,0,0,0,0,0,[0]
rocectl export|-a
END

[[ $("$ROCECTL" qos --version) == "$("$ROCECTL" --version)" ]]
