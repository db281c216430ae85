# rocectl bundle makes one private archive, says what it lacks, and changes nothing.
# shellcheck shell=bash

member() {
    tar -xzOf /tmp/case.tar.gz --wildcards "*/$1"
}

nic_add mlx5 ports=1
configure_ports 'ens*' 'profile: lossless'
systemctl start roced
wait_lossless "$P0"
nic zero all

step 'with the real tools'
umask 0
assert_exit 3 rocectl bundle --output /tmp
assert_exit 3 rocectl bundle --output /tmp/no/such/folder.tar.gz
assert_exit 0 rocectl bundle --dumps --output /tmp/case.tar.gz
assert_has "$OUT" 'steering.txt: mlxdump is not installed' 'ethtool-dump.bin: ethtool failed' 'registers.txt: mstregdump failed'
assert_eq 600 "$(stat -c %a /tmp/case.tar.gz)"
assert_eq 3 "$(member manifest.json | jq '.missing | length')"
assert_eq "$(</etc/roce/50-lab.yaml)" "$(member files/etc/roce/50-lab.yaml)"
assert_eq in-sync "$(member status.json | jq -r .state)"
assert_eq pass "$(member doctor.json | jq -r '.checks[] | select(.id == "lossless") | .result')"
assert_has "$(member counters.json)" "$P0"
assert_has "$(member journal-roced.txt)" "$P0: set pfc"
assert_has "$(member files/proc/modules)" mlx5_core
assert_untouched all

step 'with stand-ins for what the test NIC lacks, and a broken configuration'
cat >/usr/local/bin/stand-in <<'END'
#!/bin/sh
echo "${0##*/} $*" | tee -a /tmp/calls | grep -v 'health show' ||
    echo '{"health": {"pci/0000:10:00.0": [{"reporter": "fw"}, {"reporter": "fw_fatal", "last_dump_date": "2024-01-01"}]}}'
END
chmod +x /usr/local/bin/stand-in
for tool in devlink ethtool mstregdump mlxdump; do ln -s stand-in "/usr/local/bin/$tool"; done
echo 'ports: [' | configure 90-broken
assert_exit 0 rocectl bundle --dumps --output /tmp/case.tar.gz
assert_has "$OUT" 'configuration.yaml: rocectl failed with status 2'
assert_eq 'ports: [' "$(member files/etc/roce/90-broken.yaml)"
assert_has "$(member health-fw_fatal-dump.json)" 'health dump show pci/0000:10:00.0 reporter fw_fatal'
assert_has "$(member steering.txt)" 'fsdump --type FT --no_zero --gvmi 0'
assert_has "$(member ethtool-dump.bin)" "-w $P0 data"
assert_lacks "$(</tmp/calls)"$'\n' recover clear -full $'dump show pci/0000:10:00.0 reporter fw\n'
