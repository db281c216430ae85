# shellcheck shell=sh
# The files in /etc/roce are the administrator's, and stay.
if [ "$1" -eq 0 ]; then
    rm -rf /var/lib/roced /run/roced
    if [ -d /run/systemd/system ]; then
        systemctl daemon-reload || true
    fi
fi
