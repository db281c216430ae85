#!/bin/bash
# A glob in a sysctl's name, in a network namespace of the test's own.
set -euo pipefail

if [[ ${1-} != inside ]]; then
    unshare --user --map-root-user --net --mount true || exit 77
    exec unshare --user --map-root-user --net --mount bash "$0" inside
fi
mount -t tmpfs none /run
mount -t tmpfs none /var/lib
mount -t sysfs none /sys || exit 77
ip link add a.1 type veth peer name b || exit 77

values() {
    cat /proc/sys/net/ipv4/conf/{all,default,lo,a.1,b}/arp_ignore | xargs
}

cat >/run/roce.yaml <<END
host.sysctl:
  net.ipv4.conf.*.arp_ignore: 2
  net.ipv4.conf.a/*.arp_ignore: 1
  net.ipv4.conf.lo.arp_ignore: 0
END
"$ROCECTL" apply --config /run/roce.yaml
[[ $(values) == '2 2 0 1 2' ]]
"$ROCECTL" diff --config /run/roce.yaml

echo 0 >/proc/sys/net/ipv4/conf/b/arp_ignore
output=$("$ROCECTL" diff --config /run/roce.yaml) && exit 1
[[ $output == *conf/b/arp_ignore* ]]
