# Each example in conf/examples converges to the state that it describes.
# shellcheck shell=bash

# example NAME QOS [DSCP:PRIORITY...]: QOS is how qos_of reads afterwards, with the map that the rest describes.
example() {
    local map=default
    step "$1"
    cp "/src/conf/examples/$1.yaml" /etc/roce/50-example.yaml
    assert_converges
    (($# == 2)) || map=$(default_dscp_map "${@:3}")
    assert_eq "${2/MAP/$map}" "$(qos_of "$P0")"
}

fresh_port() {
    nic_remove_all
    nic_add mlx5 ports=1 factory-ecn=off
}

mkdir -p /etc/roce
for _ in 1 2 3 4; do
    nic_plug mlx5
done
nic_settle
example lossless "$LOSSLESS"

fresh_port
example lossy "dcbx=host trust=dscp map=MAP pfc=none pause=on np=all rp=all tos=106 force-tos=106"
example priority-5 "dcbx=host trust=dscp map=MAP pfc=5 pause=off np=all rp=all tos=162 force-tos=162"

example ets-90 "dcbx=host trust=dscp map=MAP pfc=3 pause=off np=all rp=all tos=104 force-tos=104"
assert_eq '[[0,0,0,3,0,0,6,0],"ets","strict",10,90]' "$(dcb_json "$P0" '[.prio_tc, .tc_tsa[3,6], .tc_bw[0,3]]' ets)"

example buffers "$LOSSLESS"
assert_eq '[30,1,30848,230912,0]' "$(dcb_json "$P0" '[.delay, .prio_buffer[3], .buffer_size[0,1,2]]' pfc buffer)"
assert_eq 4200 "$(<"/sys/class/net/$P0/mtu")"

fresh_port
example oracle-oci "dcbx=host trust=dscp map=MAP pfc=none pause=on np=none rp=none tos=41 force-tos=off"

fresh_port
example amd-pollara "dcbx=host trust=dscp map=MAP pfc=0 pause=off np=none rp=none tos=0 force-tos=off" {0..9}:1 10:0 46:6
assert_eq '[[0,1,1,1,1,1,6,1],99,1,10000000]' "$(dcb_json "$P0" '[.prio_tc, .tc_bw[0,1], .tc_maxrate[6]]' ets maxrate)"
assert_count 46 "$P0" cnp-dscp

fresh_port
example firmware-dcbx "dcbx=firmware trust=dscp map=MAP pfc=none pause=on np=all rp=all tos=0 force-tos=off"
assert_eq 1 "$(</proc/sys/net/ipv4/tcp_ecn)"

# The switch has given the port PFC on priority 3.
nic set "$P0" pfc=8 pause-rx=off pause-tx=off
link_up "$P0"
example switch-managed "${LOSSLESS/host/firmware}"
nic set "$P0" pfc=16
assert_exit 1 rocectl apply
assert_has "$OUT" switch
assert_untouched all

fresh_port
nic_vfs "$P0" 1
example spectrum-x "dcbx=host trust=dscp map=MAP pfc=3 pause=off np=all rp=all tos=96 force-tos=96"
assert_eq 96 "$(tos_of "${VFS[0]}")"

step broadcom
nic_remove_all
nic_add bnxt ports=1
cp /src/conf/examples/broadcom.yaml /etc/roce/50-example.yaml
assert_converges
assert_eq "3 104" "$(pfc_of "$P0") $(tos_of "$P0")"
assert_has " $(dscp_map_of "$P0") " " 26:3 " " 48:7 "
assert_eq '[1,2,"strict"]' "$(dcb_json "$P0" '[.prio_tc[3,7], .tc_tsa[2]]' ets)"
