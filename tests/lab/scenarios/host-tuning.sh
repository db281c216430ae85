# Tuning is written once and kept; expectations are watched like any drift.
# shellcheck shell=bash

queue_cpus() {
    local irq
    for irq in "/sys/class/net/$P0/device/msi_irqs/"*; do
        ! compgen -G "/proc/irq/${irq##*/}/mlx5_comp*" >/dev/null || echo "$(<"/proc/irq/${irq##*/}/smp_affinity_list")"
    done | sort -u
}

read_request() {
    lspci -vv -s "$(pci_of "$P0")" | grep -o 'MaxReadReq [0-9]*'
}

governors() {
    sort -u /sys/devices/system/cpu/cpufreq/policy*/scaling_governor
}

# Every setting that is not ok, with what the host has.
differences() {
    status_json '[.ports[], .host | .settings[] | select(.status != "ok") | "\(.key)=\(.have)"] | sort | join(" ")'
}

nic_add mlx5
nic_add ib ports=1
modprobe lab_cpufreq
defer rmmod lab_cpufreq
link_up "$P0"
printf '[Service]\nExecStart=sleep infinity\nLimitMEMLOCK=infinity\n[Install]\nWantedBy=multi-user.target\n' \
    >/etc/systemd/system/jobs.service
systemctl enable --now jobs

configure <<END
ports:
  tuned:
    match: {name: $P0}
    irq-affinity: 1
    max-read-request: 4096
  all:
    match: {name: [$P0, ibs2f0]}
    expect: {state: active, rate: 100Gbit, pcie: full, firmware: ">=16.27.1016", psid: mt_0000000013}
host:
  cpu-governor: performance
  expect:
    driver: ofed >=24.10
    memlock: {jobs: unlimited, logins: 4M}
    modules: [mlx5-core, ib_core]
    module-params: {printk: {time: on}}
    services: {jobs: [enabled, active], opensmd: [disabled, inactive]}
daemon: {poll-interval: 1s}
END

step 'tuning is written'
assert_eq '0-1 MaxReadReq 512 powersave' "$(queue_cpus) $(read_request) $(governors)"
systemctl start roced
wait_eq '' differences
assert_eq '1 MaxReadReq 4096 performance' "$(queue_cpus) $(read_request) $(governors)"

step 'and not again'
nic zero all
systemctl restart roced
rocectl apply
assert_untouched all

step 'and kept'
for irq in /proc/irq/*/mlx5_comp1@pci:"$(pci_of "$P0")"; do echo 0 >"${irq%/*}/smp_affinity_list"; done
echo powersave >/sys/devices/system/cpu/cpufreq/policy1/scaling_governor
wait_eq 1 queue_cpus
wait_eq performance governors
setpci -s "$(pci_of "$P0")" CAP_EXP+8.w=2000:7000
nic_reload
link_up "$P0"
wait_eq 'MaxReadReq 4096' read_request
wait_eq 1 queue_cpus
wait_eq '' differences

step 'the host departs from what is expected'
systemctl disable jobs
prlimit --pid "$(systemctl show --property MainPID --value jobs)" --memlock=65536
echo N >/sys/module/printk/parameters/time
defer bash -c 'echo Y >/sys/module/printk/parameters/time'
wait_eq 'host.expect.memlock.jobs=65536 host.expect.module-params.printk.time=N host.expect.services.jobs=["disabled","active"]' differences
assert_eq 1 "$(journal_count ROCE_EVENT=drift ROCE_KEY=host.expect.services.jobs)"
systemctl stop jobs
wait_eq '["disabled","inactive"]' status_json '.host.settings[] | select(.key == "host.expect.services.jobs") | .have'

step 'and so do the ports'
nic set "$P0" speed=25000 pcie-width=8 firmware=16.25.1020 psid=DEL0000000001
nic set ibs2f0 subnet-manager=off
wait_eq drifted setting_of ibs2f0 expect.state
wait_eq drifted setting_of "$P0" expect.psid
assert_has "$(differences)" expect.rate=25Gbit 'expect.pcie=16 GT/s x8' expect.firmware=16.25.1020 expect.state=init
nic_stack inbox
rmmod mlx5_ib
configure_ports "$P0" 'irq-affinity: local'
echo 'host.expect: {driver: ofed, modules: [mlx5_core, mlx5_ib]}' | configure 60-host
assert_exit 1 rocectl diff
assert_has "$OUT" "inbox $(uname -r)" 'not loaded: mlx5_ib'
assert_lacks "$OUT" irq-affinity

step 'a link that trained low above a PCIe switch'
systemctl stop roced
rm /etc/roce/60-host.yaml
nic set "$P0" pcie-width=16
configure_ports "$P0" 'expect.pcie: full'
# diff_behind_switch WIDTH: of the switch's own link, which can do 16 lanes.
diff_behind_switch() {
    local folder=/tmp/pci0000:00 address card
    card=$(realpath "/sys/class/net/$P0/device")
    mount -t tmpfs none /sys/bus/pci/devices
    for address in 0000:00:01.0 0000:01:00.0 0000:02:00.0 "${card##*/}"; do
        mkdir -p "$folder/$address" && folder+=/$address
        ln -s "$folder" /sys/bus/pci/devices/
        echo '16.0 GT/s PCIe' | tee "$folder"/{max,current}_link_speed >/dev/null
        echo 16 | tee "$folder"/{max,current}_link_width >/dev/null
    done
    mount --bind "$card" "$folder"
    echo "$1" >/sys/bus/pci/devices/0000:01:00.0/current_link_width
    rocectl diff
}
export -f diff_behind_switch
assert_exit 0 env "P0=$P0" unshare --mount bash -ec 'diff_behind_switch 16'
assert_exit 1 env "P0=$P0" unshare --mount bash -ec 'diff_behind_switch 4'
assert_has "$OUT" '16 GT/s x4' 0000:01:00.0

step 'newer kernels make the file of an interrupt that they manage read-only'
configure_ports "$P0" 'irq-affinity: 1'
irq=$(dirname /proc/irq/*/mlx5_comp1@pci:"$(pci_of "$P0")")
echo 0 >"$irq/smp_affinity_list"
chmod 444 "$irq/smp_affinity_list"
assert_exit 1 setpriv --bounding-set -dac_override rocectl apply
assert_has "$OUT" 'the kernel manages'
