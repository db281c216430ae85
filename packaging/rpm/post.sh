# shellcheck shell=sh
# $1 is 1 on a first install, and more on an upgrade.
if [ "$1" -eq 1 ]; then
    systemctl --quiet --no-reload enable roced.service || true
fi

if [ -d /run/systemd/system ]; then
    # The udev rule does this only for devices that appear from now on.
    if [ -n "$(ls /sys/class/infiniband 2>/dev/null)" ]; then
        modprobe --quiet --use-blacklist rdma_cm || true
    fi
    systemctl daemon-reload || true
    if [ "$1" -eq 1 ]; then
        systemctl start roced.service || true
    else
        systemctl try-restart roced.service || true
    fi
fi
