# At a real boot the ports are set before their links come up, and the network does not wait for openibd.
# shellcheck shell=bash
# lab-tier: long
# lab-nic: connectx

if ((LAB_BOOT == 0)); then
    nic_plug mlx5 factory-dcbx=firmware
    configure_ports 'ens*' 'min-ports: 2' 'profile: lossless'
    # A network manager in short: it starts where they all do.
    cat >/etc/systemd/system/links.service <<END
[Unit]
After=network-pre.target
[Service]
Type=oneshot
ExecStart=ip link set ens1f0np0 up
ExecStart=ip link set ens1f1np1 up
[Install]
WantedBy=multi-user.target
END
    # It ends only after the network is up.
    cat >/etc/systemd/system/openibd.service <<END
[Unit]
DefaultDependencies=no
After=local-fs.target
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=sh -c 'until grep -qs up /sys/class/net/ens1f1np1/operstate; do sleep 1; done'
[Install]
WantedBy=sysinit.target
END
    systemctl -q --no-reload enable roced links openibd
    lab_reboot
fi

assert_eq running "$(systemctl is-system-running --wait)"
assert_eq active "$(systemctl is-active openibd)"
find_ports
assert_lossless "$P0" "$P1"
wait_carrier "$P0" "$P1"
assert_count 1 "$P0" flaps
assert_count 1 "$P1" flaps
assert_count 0 all outages
assert_lacks "$(journalctl -qb -o cat)" "ordering cycle"
assert_silent journalctl -qb -u roced -p warning

step "the bus came later than the daemon, which joined it"
wait_eq 's "in-sync"' busctl get-property org.roced.Agent1 /org/roced/Agent1 org.roced.Agent1.Manager State
assert_exit 0 rocectl status
