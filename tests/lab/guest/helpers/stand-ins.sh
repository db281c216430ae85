# shellcheck shell=bash
# The stand-in for NVIDIA's firmware tools, which cannot talk to the test NIC.

MST_STATE=/tmp/mst-stand-in

mst_stand_in() {
    local tool
    mkdir "$MST_STATE"
    : >"$MST_STATE/calls"
    for tool in mstconfig mstreg mstfwreset; do
        cp /src/tests/stand-ins/mst-tool "/usr/local/bin/$tool"
    done
    hash -r
}

# mst_fault hang|rubbish|refuse|ignore|power-cycle|none
mst_fault() {
    echo "$1" >"$MST_STATE/fault"
}

# mst_calls PATTERN: the command lines so far that match.
mst_calls() {
    grep -e "$1" "$MST_STATE/calls" || (($? == 1))
}
