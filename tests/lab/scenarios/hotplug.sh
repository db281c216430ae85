# Ports are right again after every way of going and coming, with one flap each time.
# shellcheck shell=bash
# lab-nic: connectx

# assert_back PORT...: with no word to the daemon.
assert_back() {
    local port
    nic_settle
    wait_lossless "$@"
    for port; do
        wait_for counted 1 "$port" flaps
        assert_count 1 "$port" flaps
    done
    nic zero all
}

configure_no_poll
configure_ports 'ens*' 'profile: lossless' 'exclude: {name: other}'
systemctl start roced
assert_eq too-few-ports "$(status_json '.problems[].code')"

step "a card is plugged in"
nic_add mlx5
assert_back "$P0" "$P1"
wait_eq 1 journal_count ROCE_EVENT=applied ROCE_CAUSE=hotplug "INTERFACE=$P0" ROCE_KEY=pfc

step "rmmod and modprobe"
rmmod mlx5_ib mlx5_core
wait_eq '["missing","missing"]' status_json '[.ports[].state]'
assert_exit 1 rocectl status
modprobe mlx5_core
assert_back ens1f0np0 ens1f1np1

step "unbind and bind"
echo 0000:10:00.0 >/sys/bus/pci/drivers/mlx5_core/unbind
wait_eq missing port_state ens1f0np0
echo 0000:10:00.0 >/sys/bus/pci/drivers/mlx5_core/bind
assert_untouched ens1f1np1
assert_back ens1f0np0

step "PCI remove and rescan"
echo 1 >/sys/bus/pci/devices/0000:10:00.1/remove
echo 1 >/sys/bus/pci/devices/0000:0f:01.0/rescan
assert_back ens1f1np1

step "devlink dev reload"
devlink dev reload pci/0000:10:00.0
assert_untouched ens1f1np1
assert_back ens1f0np0

step "the firmware crashes, and the driver's health recovery rebuilds the port"
link_up "$P1"
nic crash "$P1"
assert_eq none "$(pfc_of "$P1")"
WAIT=60 wait_eq 3 pfc_of "$P1"
assert_untouched "$P0"
assert_back "$P1"
recoveries() { devlink -j health show pci/0000:10:00.1 reporter fw_fatal | jq '.health[][].recover'; }
wait_eq 1 recoveries

step "a rename writes nothing, and the port is watched under its new name"
ip link set "$P1" name ens-renamed
wait_eq in-sync port_state ens-renamed
assert_untouched all
dcb pfc set dev ens-renamed prio-pfc 3:off
wait_lossless ens-renamed

step "a port is renamed out of its rule, and back in"
ip link set ens-renamed name other
wait_eq '["ens1f0np0"]' status_json '[.ports[] | select(.state != "unmanaged") | .name]'
dcb pfc set dev other prio-pfc 3:off
ip link set other name ens-again
wait_lossless ens-again

step "firmware that keeps its state needs no flap, only the ToS"
nic set all keep=on
nic zero all
nic_reload
wait_lossless "$P0" "$P1"
assert_count 0 all flaps
assert_count 0 all writes.app
assert_count 0 all writes.pause
assert_exit 0 rocectl wait
