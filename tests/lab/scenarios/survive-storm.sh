# An event storm overflows the netlink and udev sockets, and the changes whose events were lost are still repaired.
# shellcheck shell=bash
# lab-tier: long

sockets() {
    /opt/lab/guest/tools/netlink-sockets "$pid" "$@"
}

link_noise() {
    local i
    for ((i = 0; i < $1; i++)); do
        echo "link set dev $P1 alias noise$i"
    done | ip -batch -
}

udev_noise() {
    local i
    for ((i = 0; i < $1; i++)); do
        echo change >/sys/class/net/lo/uevent
    done
    udevadm settle
}

# lose SOCKET NOISE COMMAND...: the command's event finds the socket full.
lose() {
    local before
    sockets "$1" shrink
    kill -STOP "$pid"
    "$2" 12
    before=$(sockets "$1" drops)
    "${@:3}"
    (($(sockets "$1" drops) > before)) || fail "the event was not lost"
    kill -CONT "$pid"
}

restart_rdma_driver() {
    rmmod mlx5_ib
    modprobe mlx5_ib
    udevadm settle
}

add_card() {
    udev_noise 12
    nic_add mlx5 ports=1
    ip link set "${PORTS[2]}" name ens-new
}

nic_add mlx5
lean_udev
link_up "$P1"
configure_no_poll
configure_ports 'ens*' 'profile: lossless'
systemctl start roced
assert_exit 0 rocectl wait
pid=$(daemon_pid)

step "a storm on one port writes nothing there, and does not starve the other"
nic zero all
while :; do link_noise 500; done &
storm=$!
wait_for grep -q noise "/sys/class/net/$P1/ifalias"
echo 0 >"/sys/class/net/$P0/ecn/roce_rp/enable/3"
wait_eq all ecn_of "$P0" rp
assert_exit 0 rocectl status "$P0"
kill "$storm"
udevadm settle
assert_exit 0 rocectl wait
assert_untouched "$P1"

step "udev: new RDMA devices"
lose udev udev_noise restart_rdma_driver
wait_lossless "$P0" "$P1"
assert_count 0 all flaps

step "rtnetlink: a PFC change"
lose route link_noise dcb pfc set dev "$P0" prio-pfc 3:off
wait_lossless "$P0"
assert_count 2 all flaps

step "both: a new card"
lose route link_noise add_card
wait_lossless ens-new
assert_exit 0 rocectl wait
assert_clean_stop
