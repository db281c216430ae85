# The .deb and the .rpm are installed, upgraded and removed, with no write to a NIC in sync.
# shellcheck shell=bash
# lab-tier: long
# lab-prepare: tests/lab/host/build-packages
# lab-prepare: tests/lab/host/check-packages
# lab-dirty: dpkg
# lab-timeout: 300

assert_service() {
    assert_eq "$1" "$(systemctl is-enabled roced 2>/dev/null || true) $(systemctl is-active roced || true)"
}

assert_gone_but_for_settings() {
    assert_service " inactive"
    assert_silent find /etc/systemd /var/lib /run -ignore_readdir_race \( -path /run/systemd -o -path /run/udev \) -prune \
        -o -name 'roced*' -print
    assert_eq "$mine" "$(</etc/roce/50-lab.yaml)"
    assert_untouched all
    assert_lossless "$P0"
}

remove_staged_product
nic_add mlx5 ports=1
link_up "$P0"

step "installing starts the service and changes no NIC"
dpkg -i /io/packages/*-1_*.deb
assert_service "enabled active"
assert_eq 's "unmanaged"' "$(busctl get-property "${MANAGER[@]}" State)"
assert_untouched all
assert_silent dpkg --verify roced

step "a first configuration works on the running host"
configure_ports 'ens*' 'profile: lossless'
mine=$(</etc/roce/50-lab.yaml)
systemctl reload roced
assert_exit 0 rocectl wait
assert_lossless "$P0"
assert_has "$(journal -x ROCE_EVENT=applied ROCE_KEY=pfc)" Subject:
systemctl -q --no-reload enable roced-wait-online

step "an upgrade restarts the daemon, keeps a hold, and writes nothing"
assert_exit 0 rocectl hold --reason upgrade "$P0"
pid=$(daemon_pid)
dpkg -i /io/packages/*-2_*.deb
assert_service "enabled active"
[[ $(daemon_pid) != "$pid" ]] || fail "the old daemon is still running"
assert_eq upgrade "$(status_json '.ports[0].hold.reason')"
assert_exit 0 rocectl release
nic zero all
dpkg -i /io/packages/*-2_*.deb
assert_exit 0 rocectl wait
assert_untouched all

step "a purge keeps the user's files and the NIC's settings"
dpkg --purge roced
for file in "${PACKAGED[@]}"; do
    [[ ! -e $file ]] || fail "$file is left"
done
assert_gone_but_for_settings

# rpm knows of none of this system's libraries, hence --nodeps.
step "rpm installs and starts it"
rpm --install --nodeps /io/packages/roced-1.rpm
assert_service "enabled active"
pid=$(daemon_pid)

step "rpm upgrades it"
rpm --upgrade --nodeps /io/packages/roced-2.rpm
assert_eq 2 "$(rpm -q --qf '%{RELEASE}' roced)"
assert_service "enabled active"
[[ $(daemon_pid) != "$pid" ]] || fail "the old daemon is still running"
assert_exit 0 rocectl wait

step "rpm erases it"
rpm --erase roced
[[ ! -e /usr/sbin/roced && ! -e /usr/share/doc/roced ]] || fail "its files are left"
assert_gone_but_for_settings
