# With broken files at boot the last good configuration rules, and network-online.target waits for late ports.
# shellcheck shell=bash
# lab-tier: long

if ((LAB_BOOT == 0)); then
    nic_add mlx5 ports=1
    configure_ports 'ens*' 'min-ports: 2' 'profile: lossless' 'tos: 162'

    step "with no last good one, broken files manage nothing"
    configure 60-broken <<<'ports: {lab: {pcf: [3]}}'
    systemctl start roced
    assert_exit 1 rocectl status
    assert_has "$OUT" "nothing is managed" 60-broken.yaml:1
    assert_untouched all

    mv /etc/roce/60-broken.yaml /tmp/
    systemctl reload roced
    mv /tmp/60-broken.yaml /etc/roce/
    assert_exit 0 rocectl validate /var/lib/roced/last-good.yaml

    cat >/etc/systemd/system/job.service <<END
[Unit]
DefaultDependencies=no
Wants=network-online.target
After=network-online.target
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=dcb pfc show dev ens2f0np0 prio-pfc
StandardOutput=file:/run/job-saw
[Install]
WantedBy=multi-user.target
END
    systemctl -q --no-reload enable roced roced-wait-online job
    lab_reboot
fi

WAIT=60 wait_eq active systemctl is-active roced
find_ports
assert_eq "5 162" "$(pfc_of "$P0") $(tos_of "$P0")"
assert_exit 1 rocectl status --brief
assert_has "$OUT" "the last good one is in force" 60-broken.yaml:1

step "the job waits for the second card"
wait_eq activating systemctl is-active roced-wait-online
assert_eq inactive "$(systemctl is-active job || true)"
nic_add mlx5 ports=1
wait_eq active systemctl is-active job
assert_has "$(</run/job-saw)" 5:on
assert_lacks "$(journalctl -qb -o cat)" "ordering cycle"

step "the wait fails while the files are broken, and passes once they are mended"
assert_eq failed "$(systemctl is-active roced-wait-online || true)"
rm /etc/roce/60-broken.yaml
nic zero all
systemctl reload roced
systemctl start roced-wait-online
assert_untouched all
