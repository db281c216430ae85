# An export takes over every other kind of port with no write, and restores what only OFED has.
# shellcheck shell=bash

ofed_state() {
    qos_of "$P0"
    ethtool --show-priv-flags "$P0"
    cat "/sys/class/net/$P0/ecn/roce_rp/rpg_ai_rate"
}

nic_add mlx5 ports=1
modprobe rdma_cm
echo 162 >/sys/class/infiniband/mlx5_0/tc/1/traffic_class
echo 0 >"/sys/class/net/$P0/ecn/roce_rp/enable/2"
echo 50 >"/sys/class/net/$P0/ecn/roce_rp/rpg_ai_rate"
ethtool --set-priv-flags "$P0" dropless_rq on
scripted=$(ofed_state)
rocectl export >/tmp/ofed.yaml
nic_reload
[[ $(ofed_state) != "$scripted" ]] || fail "the driver restart lost nothing"
assert_exit 0 rocectl apply --config /tmp/ofed.yaml
assert_eq "$scripted" "$(ofed_state)"

step "tuning"
tuning() {
    mstreg -d "$(pci_of "$P0")" --reg_name ROCE_ACCL --get | sort
    cat /proc/irq/*/mlx5_comp*@pci:"$(pci_of "$P0")"/../smp_affinity_list
    sysctl net.core.rmem_max net.ipv4.conf.all.arp_announce
}
mst_stand_in
untuned=$(tuning)
defer sysctl -w "net.core.rmem_max=$(sysctl -n net.core.rmem_max)" net.ipv4.conf.all.arp_announce=0
mstreg -d "$(pci_of "$P0")" --reg_name ROCE_ACCL --set roce_adp_retrans_en=1 --yes >/dev/null
mstconfig -d "$(pci_of "$P0")" -y set CNP_DSCP_P1=46 CNP_DSCP_P2=40 PCI_WR_ORDERING=force_relax >/dev/null
for irq in /proc/irq/*/mlx5_comp*@pci:"$(pci_of "$P0")"; do echo 1 >"${irq%/*}/smp_affinity_list"; done
sysctl -w net.core.rmem_max=4194304 net.ipv4.conf.all.arp_announce=2
scripted=$(tuning)
rocectl export | tee /tmp/tuned.yaml
takes_over /tmp/tuned.yaml
assert_silent mst_calls query

mstfwreset -d "$(pci_of "$P0")" --level 3 -y reset >/dev/null
nic_reload
sysctl -w net.core.rmem_max=212992 net.ipv4.conf.all.arp_announce=0
assert_eq "$untuned" "$(tuning)"
assert_exit 0 rocectl apply --config /tmp/tuned.yaml
assert_eq "$scripted" "$(tuning)"

rocectl export --firmware >/tmp/flash.yaml
assert_has "$(</tmp/flash.yaml)" 'CNP_DSCP_Pn: 46' 'PCI_WR_ORDERING: force_relax'
assert_lacks "$(</tmp/flash.yaml)" CNP_DSCP_P2 LLDP
takes_over /tmp/flash.yaml

mst_fault rubbish
assert_exit 1 rocectl export --firmware
assert_has "$OUT" "# $P0: accel is left out" "# $P0: firmware is left out"
mst_fault none

step "VFs, InfiniBand and other vendors"
nic_vfs "$P0" 2
for model in bnxt ice mlx4 ib acme; do
    nic_plug "$model"
done
nic_settle
echo 'ports: {all: {match.name: "*", profile: lossless}}' >/tmp/lossless.yaml
for state in fresh lossless; do
    [[ $state == fresh ]] || rocectl apply --config /tmp/lossless.yaml >/dev/null || true
    rocectl export | tee /tmp/short.yaml
    rocectl export --all >/tmp/all.yaml
    takes_over /tmp/short.yaml
    takes_over /tmp/all.yaml
done
