# Through switchdev, RoCE switched off and the unloading of mlx5, the port is in sync and no error is logged.
# shellcheck shell=bash
# lab-nic: connectx

DEVICE=pci/0000:10:00.0

nic_add mlx5 ports=1
link_up "$P0"
configure 10-poll <<<'daemon: {poll-interval: 1s}'
configure <<<'ports: {rails: {match: {name: "ens*", function: pf}, profile: lossless}}'
systemctl start roced
assert_exit 0 rocectl wait

step "switchdev detaches the interface for a while"
nic zero all
devlink dev eswitch set $DEVICE mode switchdev
wait_eq skipped setting_of "$P0" tos
assert_exit 0 rocectl wait
assert_has "$(setting_of "$P0" tos detail)" switchdev
devlink dev eswitch set $DEVICE mode legacy
wait_eq ok setting_of "$P0" tos
wait_lossless "$P0"
assert_count 0 "$P0" flaps

step "mlx5_ib goes and comes"
rmmod mlx5_ib
wait_eq pending setting_of "$P0" tos
modprobe mlx5_ib
assert_exit 0 rocectl wait

step "RoCE is switched off"
devlink dev param set $DEVICE name enable_roce value false cmode driverinit
devlink dev reload $DEVICE
wait_eq skipped setting_of "$P0" tos
assert_exit 0 rocectl wait
assert_silent journal -u roced -p err
assert_silent journal ROCE_EVENT=contested
