# Time and memory for 8, 64 and 512 managed VFs: a reload that changes the ToS of each.
# shellcheck shell=bash
# lab-timeout: 420
# lab-prepare: tests/bench/build-floor

# shellcheck source=common.sh
source /src/tests/bench/common.sh

declare_tos() {
    configure <<<"ports: {vfs: {match: {function: vf}, profile: lossless, tos: $1}}"
}

nic_add mlx5
lean_udev
configure_no_poll

for count in ${COUNTS:-8 64 512}; do
    nic_vfs "$P0" 0
    nic_vfs "$P0" "$count"
    rm -rf /run/roced/memory
    declare_tos 106
    systemctl start roced
    rocectl wait --timeout 10min
    pid=$(daemon_pid)

    for ((round = 1; round <= ROUNDS; round++)); do
        declare_tos $((106 + round % 2 * 56))
        # What follows the last passes must be over first.
        nap $((1 + count / 64))
        nic zero all
        start=${EPOCHREALTIME/./}
        kill -HUP "$pid"
        until (($(nic get all writes.tclass) == count)); do
            nap 0.5
        done
        sample_last_write "$count ports" "$start"
    done

    nap $((1 + count / 64))
    report "$count ports"
    say "private memory with $count ports: $(awk '$1 == "RssAnon:" { print $2 }' "/proc/$pid/status") KiB"
    systemctl stop roced
done
