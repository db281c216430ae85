# A fresh port gets one flap. After that nothing writes, and a port that no rule matches is never written.
# shellcheck shell=bash
# lab-nic: connectx

nic_plug mlx5
nic_add mlx5 ports=1
link_up "${PORTS[@]}"
wait_carrier "${PORTS[@]}"
nic zero all
other=${PORTS[2]}
configure_ports 'ens1*' 'profile: lossless'
configure 60-host <<<'host: {sysctl: {net.ipv4.tcp_ecn: 1}}'

step "diff tells, and does not write"
assert_exit 1 rocectl diff
assert_has "$OUT" "$P0" pfc 50-lab.yaml:4
assert_untouched all

step "the first start"
systemctl start roced
assert_exit 0 rocectl wait
assert_lossless "$P0" "$P1"
assert_eq "1 RoCE v2" "$(</proc/sys/net/ipv4/tcp_ecn) $(cma_file "$P0" mode)"
assert_count 1 "$P0" flaps
assert_count 1 "$P1" flaps
assert_untouched "$other"
assert_eq 0 "$(tos_of "$other")"
assert_has "$(systemctl show -P StatusText roced)" "2 "

nic zero all
journal_mark
for command in "systemctl restart roced" "systemctl reload roced" "rocectl reload" "rocectl apply" "rocectl diff" \
    "rocectl status" "rocectl show" "rocectl explain" "systemctl stop roced" "rocectl apply"; do
    step "$command"
    # shellcheck disable=SC2086 # a command line
    assert_exit 0 $command
    assert_untouched all
done
assert_eq 0 "$(journal_count ROCE_EVENT=applied)" "writes in the journal"
assert_lossless "$P0"

step "a key that is taken out of the file stays as it is on the port"
configure_ports 'ens1*' 'tos: 106'
systemctl start roced
assert_untouched all
assert_configfs_empty
