# How long rocectl status takes while 64 ports are being set through a driver that takes 1 ms a call.
# shellcheck shell=bash
# lab-timeout: 200
# lab-prepare: tests/bench/build-floor

# shellcheck source=common.sh
source /src/tests/bench/common.sh

time_status() {
    local start=${EPOCHREALTIME/./}
    OUT=$(rocectl status --brief) || true
    took=$((${EPOCHREALTIME/./} - start))
}

# The test NIC's slots hold 30 PFs; the rest are VFs.
modprobe -a mlx5_core mlx5_ib
lean_udev
for _ in {1..15}; do
    nic_plug mlx5 factory-ecn=off
done
nic_settle
nic_vfs "$P0" 34
nic fault all all delay 1000
configure_no_poll
systemctl start roced
pid=$(daemon_pid)

for ((round = 0; round < ROUNDS; round++)); do
    configure <<END
ports:
  all:
    match: {driver: mlx5_core}
    min-ports: 64
    profile: lossless
    tos: $((106 + round % 2 * 56))
  pfs:
    match: {driver: mlx5_core, function: pf}
    dscp-map: {0-23: $((round % 2 + 1))}
END
    start=${EPOCHREALTIME/./}
    kill -HUP "$pid"
    while time_status && [[ $OUT != in-sync* ]]; do
        sample 'status meanwhile' "$took"
        ((${EPOCHREALTIME/./} - start < 30000000)) || fail "no end in sight: $(rocectl status)"
    done
    sample_last_write 'setting 64 ports' "$start"
    nap 4
    time_status
    sample 'status at rest' "$took"
done

report 'setting 64 ports'
report 'status at rest'
report 'status meanwhile' 'setting 64 ports'
