# Ports in unusual places keep their ToS and raise no alarm: in a pod, on a multi-port card, inside a guest.
# shellcheck shell=bash

nic_add mlx5 ports=1
nic_vfs "$P0" 1
vf=${VFS[0]}
configure_no_poll
configure_ports 'ens*' 'profile: lossless'
systemctl start roced
assert_exit 0 rocectl wait
device=$(rdma_of "$vf") pf_device=$(rdma_of "$P0")

step "an RDMA device that moves into a pod loses its ToS, and gets it again"
rdma system set netns exclusive
ip netns add pod
leave() {
    [[ ! -e /run/netns/pod ]] || ip netns delete pod
    wait_for rdma system set netns shared
}
defer leave
ip link set "$vf" netns pod
rdma dev set "$device" netns pod
wait_eq 106 tos_of "$device"

step "a PF in a container is away, also for a daemon that starts meanwhile"
ip link set "$P0" netns pod
wait_eq away port_state "$P0"
systemctl stop roced
cma_file "$device" tos 0
cma_file "$pf_device" tos 0
systemctl start roced
assert_exit 0 rocectl wait
assert_eq "106 106" "$(tos_of "$device") $(tos_of "$pf_device")"
leave
wait_eq in-sync port_state "$P0"
wait_eq 106 tos_of "$device"
assert_silent journal -u roced -p warning

step "a guest has a VF, and no link to its PF"
systemctl stop roced
cma_file "$device" tos 0
folder=$(cd -P "/sys/class/net/$vf/device" && pwd)
mkdir /tmp/real
mount --bind --make-private "$folder" /tmp/real
mount -t tmpfs none "$folder"
unmount() {
    ! mountpoint -q /tmp/real || umount -R "$folder" /tmp/real
}
defer unmount
cp -P /tmp/real/{driver,subsystem} "$folder"
for name in vendor device class numa_node; do echo "$(<"/tmp/real/$name")" >"$folder/$name"; done
for name in net infiniband; do mount --mkdir --bind "/tmp/real/$name" "$folder/$name"; done
configure <<<"ports: {lab: {match: {name: $vf, function: pf}, profile: lossless}}"
assert_exit 0 rocectl apply
assert_eq 106 "$(tos_of "$device")"
unmount

step "the second port of a multi-port card is port 2 of the first one's RDMA device"
nic_remove_all
nic_stack inbox
nic_add mlx5 rdma=joined
configure_ports 'ens*' 'profile: lossless'
configure 60-second <<<"ports: {second: {match: {name: $P1}, tos: 162}}"
assert_exit 0 rocectl apply
folder=/sys/kernel/config/rdma_cm/$(rdma_of "$P0")
mkdir "$folder"
both=$(cat "$folder"/ports/{1,2}/default_roce_tos | paste -sd ' ')
rmdir "$folder"
assert_eq "106 162" "$both"

step "a subfunction is no port, and the PF's ToS says so"
nic_remove_all
rm /etc/roce/60-second.yaml
nic_add mlx5 ports=1 subfunction=on
assert_exit 0 rocectl apply
assert_has "$(setting_of "$P0" tos detail)" subfunctions

step "bnxt and ice with RoCE switched off are in sync, and a missing RDMA driver is not"
nic_remove_all
nic_plug bnxt ports=1 rdma=off
nic_plug ice ports=1 rdma=off
nic_add ice ports=1 rdma=none
rm -rf /var/lib/roced/names.json /run/roced/memory
systemctl start roced
assert_exit 0 rocectl wait "${PORTS[0]}" "${PORTS[1]}"
assert_has "$(setting_of "${PORTS[0]}" tos detail)" "switched off"
assert_eq "skipped pending" "$(setting_of "${PORTS[1]}" tos) $(setting_of "${PORTS[2]}" tos)"
