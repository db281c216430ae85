# The on-ready unit starts once for each arrival, and only when the port has converged.
# shellcheck shell=bash

# runs_of PORT: the PFC setting that each run saw.
runs_of() {
    grep -o '3:o[nf]*' "/tmp/ran-$1" | paste -sd ' '
}

cat >/run/systemd/system/hook@.service <<END
[Service]
Type=oneshot
ExecStart=dcb pfc show dev %I prio-pfc
StandardOutput=append:/tmp/ran-%I
END
systemctl daemon-reload
nic_add mlx5
nic fault "$P1" pfc EIO
configure_no_poll
configure_ports 'ens*' 'profile: lossless' 'on-ready: hook@.service'
systemctl start roced
wait_eq 3:on runs_of "$P0"
assert_eq failed "$(setting_of "$P1" pfc)"
[[ ! -e /tmp/ran-$P1 ]] || fail "the hook ran on a port that has not converged"
nic fault "$P1" pfc none
wait_eq 3:on runs_of "$P1"

step "not again for a repair, a reload or a restart"
dcb pfc set dev "$P0" prio-pfc 3:off
wait_eq 3 pfc_of "$P0"
systemctl reload roced
systemctl restart roced
assert_exit 0 rocectl wait

step "again after a driver restart"
assert_eq "3:on 3:on" "$(runs_of "$P0") $(runs_of "$P1")"
nic_reload
wait_eq "3:on 3:on" runs_of "$P0"
wait_eq "3:on 3:on" runs_of "$P1"
assert_eq 4 "$(journal_count -u roced --grep 'starting hook@')"
