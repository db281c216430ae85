# The procedures of docs/fleet.md: the rollout, a ToS change in three steps, the Slurm check and the journal recipes.
# shellcheck shell=bash

# declare_step LINE...
declare_step() {
    nic zero all
    configure_ports 'ens*' 'profile: lossless' "$@"
    systemctl reload roced
}

# assert_port PFC TOS FLAPS
assert_port() {
    assert_exit 0 rocectl wait
    assert_eq "$1 $2 $2 $3" "$(pfc_of "$P0") $(tos_of "$P0") $(force_tos_of "$P0") $(nic get "$P0" flaps)"
    wait_for grep -q "=$2\$" /run/roced/env
}

# Stand-ins for Slurm's two commands, which keep the node's reason in a file.
echo none >/tmp/reason
printf '#!/bin/sh\ncat /tmp/reason\n' >/usr/local/bin/sinfo
cat >/usr/local/bin/scontrol <<'END'
#!/bin/sh
case $3 in
State=DRAIN) echo "${4#Reason=}" ;;
State=RESUME) echo none ;;
esac >/tmp/reason
END
chmod +x /usr/local/bin/{sinfo,scontrol}

reason_after_check() {
    SLURMD_NODENAME=lab /usr/share/roced/roced-health-check
    cat /tmp/reason
}

nic_add mlx5 ports=1 factory-ecn=off
link_up "$P0"
systemctl start roced

step "report, repair-safe, a drained apply, repair"
declare_step 'on-drift: report'
assert_exit 1 rocectl wait
assert_untouched all
declare_step 'on-drift: repair-safe'
assert_eq "all none" "$(ecn_of "$P0" rp) $(pfc_of "$P0")"
assert_has "$(reason_after_check)" "roced: fail: lossy on $P0"
assert_count 0 all flaps
assert_exit 0 rocectl apply
assert_eq none "$(reason_after_check)"
assert_port 3 106 1
declare_step
assert_untouched all

step "a typo drains nothing"
configure 60-typo <<<'ports: {lab: {pcf: [3]}}'
assert_exit 2 rocectl reload
assert_eq none "$(reason_after_check)"
systemctl stop roced
assert_eq none "$(reason_after_check)"
rm /etc/roce/60-typo.yaml
systemctl start roced

step "the check leaves another's drain alone"
echo "bad memory" >/tmp/reason
assert_eq "bad memory" "$(reason_after_check)"

step "the ToS in three steps: its priority has PFC throughout"
declare_step 'pfc: [3, 5]'
assert_port 3,5 106 1
declare_step 'pfc: [3, 5]' 'tos: 162'
assert_port 3,5 162 0
assert_count 0 "$P0" requeues
declare_step 'pfc: [5]' 'tos: 162'
assert_port 5 162 1

step "each journal recipe finds something"
assert_exit 0 rocectl hold "$P0"
assert_exit 0 rocectl release
nic fault "$P0" ecn EIO 1
dcb app del dev "$P0" dscp-prio 26:3
configure 60-ecn <<<'ports: {lab: {ecn.cnp-dscp: 46}}'
systemctl reload roced
assert_exit 0 rocectl apply
journalctl --sync
mapfile -t recipes < <(grep '^journalctl ' /src/docs/fleet.md)
((${#recipes[@]} > 0))
for recipe in "${recipes[@]}"; do
    assert_has "$(bash -c "$recipe")" "$([[ $recipe == *=config* ]] && echo hash || echo "$P0")"
done
