#!/bin/bash
# conf/slurm under Debian's real slurmctld and slurmd, on loopback in namespaces of its own. It sees no NIC, so a
# host that is fit is played by a stand-in; the lab's rollout has the real rocectl on real ports.
set -euo pipefail

slurm=${XDG_CACHE_HOME:-$HOME/.cache}/roced-lab/slurm
if [[ ${1-} != --inside ]]; then
    [[ -e $slurm/complete ]] || { echo "No Slurm: run scripts/unpack-slurm" && exit 77; }
    # slurmd sets a job's groups, which a user namespace forbids.
    namespaces=(unshare --mount --net --uts --pid --fork --kill-child --mount-proc)
    "${namespaces[@]}" true || { echo "Skipped: needs root, for namespaces" && exit 77; }
    exec "${namespaces[@]}" bash "$0" --inside
fi

# What is written to /etc and /usr stays in this namespace. Slurm's programs are under no usual PATH.
mount -t tmpfs -o mode=755 none /run
mkdir -p /run/{etc,usr,slurm/{bin,sbin,state,spool},reports}
cp -r conf/slurm /run/scripts
cp "$ROCECTL" /run/rocectl
libraries=("$slurm"/usr/lib/*-linux-gnu)
mkdir -p "/run/usr/lib" && cp -a "${libraries[0]}" /run/usr/lib/
for program in slurmctld slurmd slurmstepd; do cp "$slurm/usr/sbin/$program"* /run/slurm/sbin/$program; done
cp "$slurm"/usr/bin/{sinfo,scontrol,srun} /run/slurm/bin/
mkdir -p /run/usr/{local/bin,sbin} /run/etc/{slurm,roce,default}
cp /run/slurm/sbin/slurmstepd /run/usr/sbin/
for folder in etc usr; do
    mount -t overlay -o "lowerdir=/run/$folder:/$folder" none /$folder || { echo "Skipped: no overlayfs" && exit 77; }
done
for folder in /etc/{slurm,roce,default} /usr/local/bin /var/lib /dev/shm; do mount -t tmpfs -o mode=755 none "$folder"; done
mount -t sysfs none /sys
echo node1 >/proc/sys/kernel/hostname
ip link set lo up
# Without an address besides 127.0.0.1, getaddrinfo() finds nothing for Slurm.
ip address add 192.0.2.1/32 dev lo
PATH+=:/run/slurm/bin

cat >/usr/local/bin/rocectl <<'END'
#!/bin/sh
[ "$1" != wait ] || exit 0
[ "$1" = health ] && [ -e /run/verdict ] || exec /run/rocectl "$@"
read -r status line </run/verdict
echo "$line"
exit "$status"
END
chmod +x /usr/local/bin/rocectl
echo JOB_REPORTS=/run/reports >/etc/default/roced-slurm
# This one touches no cgroup until a plugin asks it to.
echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
cat >/etc/slurm/slurm.conf <<'END'
ClusterName=test
SlurmctldHost=node1(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SlurmdParameters=config_overrides
HealthCheckProgram=/run/scripts/roced-health-check
HealthCheckInterval=1
Prolog=/run/scripts/roced-prolog
Epilog=/run/scripts/roced-epilog
NodeName=node1 NodeAddr=127.0.0.1 CPUs=1
PartitionName=one Nodes=node1 Default=YES
PartitionName=two Nodes=node1
END

fail() {
    tail -n 20 /run/*.log >&2
    echo "FAILED: $*" >&2
    exit 1
}

node() {
    sinfo --noheader --Node --partition=one --format='%T %E'
}

# becomes PATTERN: by slurmd's own runs of the check.
becomes() {
    for _ in {1..300}; do
        # shellcheck disable=SC2053 # a pattern
        [[ $(node 2>&1) != $1 ]] || return 0
        sleep 0.2
    done
    fail "the node is \"$(node)\", not \"$1\""
}

# stays: the check, run here and now, changes nothing.
stays() {
    local before
    before=$(node)
    env -i SLURMD_NODENAME=node1 PATH="$PATH" /run/scripts/roced-health-check
    [[ $(node) == "$before" ]] || fail "the node went from \"$before\" to \"$(node)\""
}

verdict() {
    echo "$*" >/run/verdict.new && mv /run/verdict.new /run/verdict
}

/run/slurm/sbin/slurmctld -D &>/run/slurmctld.log &
/run/slurm/sbin/slurmd -D &>/run/slurmd.log &

echo "A host that manages nothing, and one that lacks its ports"
becomes 'drained roced: unknown: no port is managed*'
echo 'ports: {rails: {match: {name: "ens*"}, profile: lossless}}' >/etc/roce/50.yaml
becomes 'drained roced: fail: missing (rule rails found 0 of 1 ports)*'

echo "A doubt changes nothing, and a warning is fit"
verdict 3 "unknown: ens1: pfc: it cannot be read"
stays
verdict 0 "warn: not-enforced (the configuration was refused)"
becomes 'idle none'
verdict 3 "unknown: ens1: pfc: it cannot be read"
stays

echo "A job's figures"
timeout 60 srun test -s /run/roced/jobs/1.json || fail "the prolog left no file"
becomes 'idle none'
[[ $(</run/reports/1.node1.txt) == "In the "*" s since "* && ! -e /run/roced/jobs/1.json ]] || fail "$(cat /run/reports/*)"

echo "Others' reasons"
scontrol update NodeName=node1 State=DRAIN Reason="nonexistent disk"
verdict 1 "fail: pause-storm on ens1"
stays
verdict 0 "ok: 8 ports are fit"
stays
scontrol update NodeName=node1 State=DRAIN Reason="roced: fail: lossy on ens1 : Reboot ASAP"
stays
scontrol update NodeName=node1 State=DOWN Reason="roced: fail: lossy on ens1"
stays
[[ $(node) == *"roced: fail: lossy on ens1" ]] || fail "a node that is down was resumed"
