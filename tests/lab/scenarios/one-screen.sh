# Eight alike ports fit one screen in each everyday verb, which says what it means.
# shellcheck shell=bash

# screen STATUS COMMAND...: shows the output, which must fit 24 lines of 100 columns.
screen() {
    assert_exit "$@"
    printf '\n$ %s\n%s\n' "${*:2}" "$OUT"
    (($(wc -l <<<"$OUT") <= 24)) || fail "more than 24 lines"
    (($(wc -L <<<"$OUT") <= 100)) || fail "more than 100 columns"
}

# on_terminal COMMAND...
on_terminal() {
    TERM=xterm script -qec "$*" /dev/null </dev/null
}

for _ in 1 2 3; do nic_plug mlx5; done
nic_add mlx5
link_up "${PORTS[@]}"
for i in "${!PORTS[@]}"; do echo "address add 10.$i.0.1/24 dev ${PORTS[i]}"; done | ip -batch -
wait_carrier "${PORTS[@]}"
all='ens[1-4]f[0-1]np*'

step "a host without a configuration"
screen 0 rocectl diff
assert_has "$OUT" "nothing is declared" "rocectl init"
rocectl init >/tmp/first.yaml
cat /tmp/first.yaml
assert_exit 0 rocectl validate --strict --config /tmp/first.yaml

step "the first file"
configure <<<'ports: {rails: {match.name: "ens*", profile: lossless}}'
screen 1 rocectl diff
assert_has "$OUT" "$all: pfc [] -> [3], interrupts traffic" "dscp-map empty -> the default map"
screen 1 rocectl status
screen 1 rocectl doctor
[[ $OUT == fail* ]] || fail "doctor does not begin with what failed"
assert_has "$(rocectl doctor --all || true)" $'\npass  '
nic set all link-delay=60000
screen 0 rocectl apply
assert_has "$OUT" "$all: set pfc to [3], was []" "$all: the link is coming back"
assert_lossless "${PORTS[@]}"
nic set all link-delay=300
for port in "${PORTS[@]}"; do printf 'link set %s down\nlink set %s up\n' "$port" "$port"; done | ip -batch -
wait_carrier "${PORTS[@]}"

step "with the daemon"
systemctl start roced
wait_for rocectl health
screen 0 rocectl status
assert_has "$OUT" "ToS 106 > DSCP 26 > priority 3 > PFC > buffer 1" "Health: "
ip link set "$P1" mtu 4200
assert_exit 0 rocectl show
echo "$OUT"
assert_has "$(head -n 2 <<<"$OUT")" "$all" "tos"
assert_has "$OUT" "$P1: 4200"
rocectl counters "$P0"

step "a reload says what it changed, and what it left"
configure <<<'ports: {rails: {match.name: "ens*", profile: lossless, on-drift: repair-safe, pfc: [3, 4], cable-length: 30}}'
screen 0 rocectl reload
assert_has "$OUT" "$all: pfc deferred"
assert_silent rocectl reload --quiet
configure <<<'ports: {rails: {match.name: "ens*", profile: lossless, on-drift: repair-safe, pfc: [3, 4], tos: 104}}'
screen 0 rocectl reload
assert_has "$OUT" "$all: set tos to 104, was 106"

step "a closed pipe changes no exit status"
for verb in show:0 status:1 "counters --interval 100ms":0; do
    assert_exit "${verb#*:}" bash -c "exec > >(:); wait \$!; rocectl ${verb%:*}"
    [[ -z $OUT ]] || fail "it complained: $OUT"
done

step "a bond's turns show on a terminal, and status names the bond"
ip link add bond0 up type bond mode active-backup miimon 100
for port in "$P0" "${PORTS[2]}"; do ip link set "$port" down && ip link set "$port" master bond0; done
wait_carrier "$P0" "${PORTS[2]}"
configure <<<'ports: {rails: {match.name: "ens*", profile: lossless, pfc: [3, 5]}}'
for port in "$P0" "${PORTS[2]}"; do nic set "$port" link-delay=5000; done
assert_exit 0 on_terminal rocectl apply
assert_has "$OUT" " s  " "drifted (pfc)"
assert_exit 0 on_terminal rocectl wait
assert_has "$OUT" "waiting for the link of"
screen 0 rocectl status
assert_has "$OUT" "under bond0: "
