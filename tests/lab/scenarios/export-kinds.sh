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
