# shellcheck shell=sh
# $1 is 0 on removal, and more on an upgrade.
if [ "$1" -eq 0 ]; then
    systemctl --quiet --no-reload disable roced.service roced-wait-online.service || true
    if [ -d /run/systemd/system ]; then
        systemctl stop roced-wait-online.service roced.service roced-worker.socket || true
    fi
fi
