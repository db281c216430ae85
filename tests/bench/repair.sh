# From a stray write to its repair: on a quiet host, and while 2,000 veth devices come and go.
# shellcheck shell=bash
# lab-timeout: 420
# lab-prepare: tests/bench/build-floor

# shellcheck source=common.sh
source /src/tests/bench/common.sh

# Each port in turn, because one setting is repaired only five times in ten minutes.
turn=0
next_port() {
    port=${PORTS[turn++ % 8]}
}

stray_pfc() {
    local start end
    next_port
    read -r start end < <(floor --stray "$port")
    sample "the stray PFC write itself$1" $((end - start))
    wait_eq 8 nic get "$port" pfc
    sample_last_write "PFC repair$1" "$start"
}

stray_ecn() {
    local start=${EPOCHREALTIME/./}
    echo 0 >"/sys/class/net/$port/ecn/roce_rp/enable/3"
    nap 0.3
    wait_eq 255 nic get "$port" ecn-rp
    sample_last_write "ECN repair$1" "$start"
}

cpu_time() {
    local nanoseconds
    read -r nanoseconds _ <"/proc/$pid/schedstat"
    echo $((nanoseconds / 1000))
}

# veth_pairs add|delete FIRST LAST
veth_pairs() {
    local i
    for ((i = $2; i <= $3; i++)); do
        if [[ $1 == add ]]; then
            echo "link add va$i group $2 type veth peer name vb$i"
        else
            echo "link delete va$i"
        fi
    done | ip -batch -
    udevadm settle --timeout 900
}

plug_eight_ports
configure_contest
systemctl start roced
rocectl wait
pid=$(daemon_pid)
nap 1

for ((round = 0; round < 16; round++)); do
    stray_pfc ''
    stray_ecn ''
done
if have_mlnx_qos; then
    for ((round = 0; round < ROUNDS; round++)); do
        start=${EPOCHREALTIME/./}
        mlnx_qos -i "$P0" --pfc 0,0,0,1,0,0,0,0
        sample 'one mlnx_qos call' $((${EPOCHREALTIME/./} - start))
    done
fi
report 'PFC repair'
report 'ECN repair'
report 'the stray PFC write itself'
report 'one mlnx_qos call' 'PFC repair'

# Four batches of 500 devices come, and then go.
lean_udev
for action in add delete; do
    for first in 1 251 501 751; do
        before=$(cpu_time)
        veth_pairs "$action" "$first" $((first + 249))
        say "daemon CPU time a veth device, $action $((first * 2 - 1)) to $((first * 2 + 498)): $((($(cpu_time) - before) / 500)) us"
    done
done

# Repairs would spoil those figures, so they get a run of their own.
(
    veth_pairs add 1 1000
    veth_pairs delete 1 1000
) &
churn=$!
for ((round = 0; round < 16; round++)); do
    nap 1
    kill -0 "$churn" 2>/dev/null || break
    stray_pfc ' among veths'
    stray_ecn ' among veths'
done
wait "$churn"
report 'PFC repair among veths' 'PFC repair'
report 'ECN repair among veths' 'ECN repair'
report 'the stray PFC write itself among veths' 'the stray PFC write itself'
