# The lab's reset removes new files from each folder that docs/lab.md names, and no file of the guest's own.
# shellcheck shell=bash

files=(/{etc,run,usr/lib}/roce/x /{var/lib,run}/roced/x /{tmp,var/tmp}/x /usr/local/{bin,sbin}/x
    /{etc,run}/{udev/rules.d,systemd/network,systemd/system,modprobe.d,sysctl.d}/x)
mkdir -p "${files[@]%/x}"
touch "${files[@]}"

# shellcheck source=tests/lab/guest/reset.sh
source /opt/lab/guest/reset.sh
remember_clean_state
remove_new_files "${OTHER_FILES[@]}" "${UNIT_FILES[@]}"

for file in "${files[@]}"; do
    [[ ! -e $file ]] || fail "$file is left"
done
[[ -e /etc/udev/rules.d/90-lab.rules && -e /usr/local/bin/dcb-status && -e /etc/systemd/system/lab.service ]]

step "one rule for local addresses is left, whether or not wire_up had moved it"
reset_network
assert_eq 1 "$(ip rule | grep -c 'lookup local')"
ip rule add pref 100 lookup local
ip rule del pref 0
reset_network
assert_eq $'0:\tfrom all lookup local' "$(ip rule | grep 'lookup local')"
