# The chart's pod keeps a port lossless on the real driver. `scripts/platforms image` runs this.
# shellcheck shell=bash
# lab-nic: connectx
# lab-timeout: 900
# lab-dirty: containers

POD=/var/lib/pod
VOLUME=$POD/volumes/config
LOG=/out/pod.log

crun() {
    command crun --cgroup-manager=disabled "$@"
}

annotation() {
    jq -r --arg key "$2" '.annotations[$key]' "/io/pod/$1.json"
}

# probe KIND
probe() {
    eval "crun exec roced $(annotation roced "$1Probe")"
}

# run CONTAINER
run() {
    # shellcheck disable=SC2046 # one word a folder
    mkdir -p $POD $(annotation "$1" folders)
    crun run --bundle $POD --config "/io/pod/$1.json" "$1" </dev/null
}

start_pod() {
    run roced &>>$LOG &
    POD_JOB=$!
    WAIT=60 wait_for probe readiness
}

stop_pod() {
    crun kill roced TERM
    wait "$POD_JOB"
}

wait_set() {
    WAIT=60 wait_eq 106 tos_of "$P0"
    wait_eq 3 pfc_of "$P0"
    wait_eq off pause_of "$P0"
    assert_eq dscp "$(nic get "$P0" trust)"
}

# config_map LINE...: updates the volume in the kubelet's order.
config_map() {
    local old new=..$EPOCHREALTIME
    old=$(readlink $VOLUME/..data || true)
    mkdir "$VOLUME/$new"
    printf '%s\n' 'daemon: {poll-interval: 1h}' ports: '  lab:' '    match: {name: "ens*"}' "${@/#/    }" >"$VOLUME/$new/50-values.yaml"
    ln -s "$new" $VOLUME/..data_tmp
    mv -T $VOLUME/..data_tmp $VOLUME/..data
    ln -sf ..data/50-values.yaml $VOLUME/
    rm -rf "${VOLUME:?}/${old:-none}"
}

dpkg -i /io/pod/*.deb
mkdir -p $POD/root $VOLUME
chmod 777 $VOLUME
tar -C $POD/root -xf /io/pod/root.tar --exclude=usr/share/{doc,locale,man} --exclude=var/cache
nic_add mlx5 ports=1
link_up "$P0"

step "a fresh port"
config_map 'profile: lossless' 'ecn: {cnp-dscp: 46}'
start_pod
wait_set
wait_eq 46 cat "/sys/kernel/debug/mlx5/$(pci_of "$P0")/cc_params/np_cnp_dscp"
probe liveness
assert_exit 0 crun exec roced rocectl wait
assert_has "$(crun exec roced cat /proc/1/status)" $'CapEff:\t0000000000001000' $'Seccomp:\t2' $'NoNewPrivs:\t1'
crun exec roced test ! -e /run/systemd/system -a ! -e /run/dbus

step "a driver restart"
nic_reload
wait_set
link_up "$P0"

step "a stray command"
dcb pfc set dev "$P0" prio-pfc 3:off
wait_eq 3 pfc_of "$P0"

step "a swapped ConfigMap"
config_map 'profile: lossless' 'pfc: [3, 5]'
wait_eq 3,5 pfc_of "$P0"
assert_exit 0 crun exec roced rocectl wait

step "a broken one changes nothing, also when the pod is replaced"
nic zero all
config_map 'profile: lossless' 'pfc: [9]'
wait_for grep -q 'the previous one stays in force' $LOG
stop_pod
start_pod
assert_has "$(<$LOG)" 'the last good one is in force'
config_map 'profile: lossless' 'pfc: [3, 5]'
wait_for crun exec roced rocectl wait
assert_untouched all

step "a rolling update writes nothing, and keeps a hold"
assert_exit 0 crun exec roced rocectl hold --reason update "$P0"
stop_pod
assert_fails probe liveness
start_pod
assert_eq update "$(crun exec roced rocectl status --json | jq -r '.ports[0].hold.reason')"
assert_exit 0 crun exec roced rocectl release
assert_exit 0 crun exec roced rocectl wait
assert_untouched all

step "a job gets the variables"
wait_for grep -q ROCE_TOS=106 /run/roced/env
assert_has "$(run job)" NCCL_IB_TC=106 "ROCE_DEVICES=$(rdma_of "$P0")"

step "the host's service does not write beside the pod, nor the pod beside it"
configure_ports 'ens*' 'profile: lossless'
assert_fails systemctl start roced
systemctl stop roced
probe liveness
assert_untouched all
stop_pod
systemctl start roced
wait_eq 3 pfc_of "$P0"
assert_exit 0 rocectl wait
nic zero all
assert_exit 3 run roced
assert_has "$OUT" 'Another roced is running'
assert_untouched all
