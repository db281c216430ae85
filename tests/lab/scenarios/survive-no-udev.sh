# Without udev, as in a container, ports are found through rtnetlink and the poll.
# shellcheck shell=bash
# lab-tier: long

UDEV=(systemd-udevd-control.socket systemd-udevd-kernel.socket systemd-udevd.service)

defer systemctl start "${UDEV[@]}"
systemctl stop "${UDEV[@]}"
modprobe -a mlx5_core mlx5_ib rdma_cm
configure 10-poll <<<'daemon: {poll-interval: 1s}'
configure_ports 'eth*' 'profile: lossless'

step "udev is stopped, and its socket is still there"
nic_plug mlx5 ports=1
systemctl start roced
wait_lossless eth0
assert_count 1 all flaps

step "there is no trace of udev"
systemctl stop roced
rm -f /run/udev/control
nic zero all
systemctl start roced
assert_exit 0 rocectl wait
assert_untouched all

step "a driver restart, one of only the RDMA driver, and a rename"
rmmod mlx5_ib mlx5_core
modprobe -a mlx5_core mlx5_ib
wait_lossless eth0
rmmod mlx5_ib
modprobe mlx5_ib
wait_lossless eth0
ip link set eth0 name eth7
wait_eq in-sync port_state eth7
assert_count 1 all flaps
assert_clean_stop
