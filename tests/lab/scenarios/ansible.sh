# Debian's ansible-core runs the role: it installs, configures and waits, is idempotent, and refuses harm.
# shellcheck shell=bash
# lab-tier: long
# lab-prepare: tests/lab/host/build-packages
# lab-dirty: dpkg
# lab-timeout: 600

# play STATUS RULE-KEYS [OPTION...]
play() {
    echo "roced_config: {ports: {rails: {match: {name: 'ens*'}, profile: lossless, $2}}}" >/io/variables.yml
    assert_exit "$1" on_host tests/lab/host/run-playbook "${@:3}"
}

# The later runs leave out the package, which costs the most time.
configure_only=(--skip-tags roced_install)

remove_staged_product
nic_add mlx5 ports=1

step "check mode on a bare host"
play 0 'tos: 106' --check
assert_has "$OUT" changed=1
[[ ! -e /usr/bin/rocectl ]] || fail "check mode installed the package"

step "the first run"
play 0 'tos: 106, pause: off'
assert_lossless "$P0"
assert_eq "enabled active" "$(systemctl is-enabled roced) $(systemctl is-active roced)"
placed=$(</etc/roce/50-ansible.yaml)

step "the second changes nothing"
link_up "$P0"
nic zero all
journal_mark
play 0 'tos: 106, pause: off'
assert_has "$OUT" changed=0

step "check mode shows what would change on the devices"
play 0 'tos: 162' --check -e roced_allow_interruptions=true "${configure_only[@]}"
assert_has "$OUT" "$P0: pfc is [3], declared [5] (interrupts traffic)" changed=2

step "an interruption needs leave, and a bad file is never placed"
play 2 'tos: 162' "${configure_only[@]}"
assert_has "$OUT" "would interrupt traffic on $P0"
play 2 'pcf: [3]' "${configure_only[@]}"
assert_has "$OUT" 50-ansible.yaml: pcf
assert_eq "$placed" "$(</etc/roce/50-ansible.yaml)"
assert_silent find /tmp -maxdepth 1 -name 'roced.*'
assert_eq 0 "$(journal_count ROCE_EVENT=config)" reloads
assert_untouched all

step "a write that fails, fails the play; what repair-safe defers does not"
nic fault "$P0" ecn EIO
play 2 'tos: 162, on-drift: repair-safe, ecn.cnp-dscp: 46' "${configure_only[@]}"
assert_has "${OUT##*Fail if the ports}" "$P0: ecn.cnp-dscp failed"
assert_lacks "${OUT##*Fail if the ports}" deferred
assert_eq deferred "$(setting_of "$P0" pfc)"
assert_count 0 all flaps
