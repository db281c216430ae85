# shellcheck shell=bash
# For a script that needs a journal: it starts again in namespaces of its own, with a real journald.

if [[ ${1-} != --inside ]]; then
    namespaces=(unshare --mount --net --pid --fork --kill-child --mount-proc)
    if [[ ! -x /lib/systemd/systemd-journald ]] || ! "${namespaces[@]}" true; then
        echo "Skipped: needs journald, and root for namespaces"
        exit 77
    fi
    exec "${namespaces[@]}" bash "$0" --inside
fi

mount -t tmpfs -o mode=755 none /run
mount -t tmpfs none /var/log
echo 0123456789abcdef0123456789abcdef >/run/machine-id
mount --bind /run/machine-id /etc/machine-id
mkdir -p /run/systemd/journald.conf.d
printf '%s\n' '[Journal]' ReadKMsg=no Audit= RateLimitBurst=0 RuntimeMaxUse=400M ForwardToWall=no \
    >/run/systemd/journald.conf.d/test.conf
SYSTEMD_LOG_TARGET=null /lib/systemd/systemd-journald &
for _ in {1..200}; do
    ! journalctl --sync 2>/dev/null || break
    sleep 0.05
done
