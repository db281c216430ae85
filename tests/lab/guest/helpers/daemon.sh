# shellcheck shell=bash disable=SC2034 # the variables are for scenarios
# Running the daemon in unusual ways, and looking at it from outside.

MANAGER=(org.roced.Agent1 /org/roced/Agent1 org.roced.Agent1.Manager)
METRICS_FILE=/var/lib/prometheus/node-exporter/roced.prom

# override_service NAME LINE...: a drop-in for the [Service] section of roced.service.
override_service() {
    mkdir -p /run/systemd/system/roced.service.d
    printf '%s\n' '[Service]' "${@:2}" >"/run/systemd/system/roced.service.d/$1.conf"
    systemctl daemon-reload
}

# From its next start the daemon runs under ASan and UBSan. The scenario needs the header
# "lab-prepare: tests/lab/host/build-sanitized-daemon".
sanitize_daemon() {
    cp /io/sanitized/roced /usr/local/sbin/roced
    override_service sanitized "$(</opt/lab/guest/asan.conf)" ExecStart= ExecStart=/usr/local/sbin/roced
}

# A leak shows in the exit status of a sanitized daemon.
assert_clean_stop() {
    assert_eq 0 "$(systemctl show --property NRestarts --value roced)" "restarts of the daemon"
    systemctl stop roced
    assert_eq success "$(systemctl show --property Result --value roced)" "how the daemon ended"
}

as_nobody() {
    setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# at_most LIMIT NUMBER WHAT
at_most() {
    (($2 <= $1)) || fail "$3: want at most $1, have $2"
}

# counted AT-LEAST PORT COUNTER: for wait_for.
counted() {
    (($(nic get "$2" "$3") >= $1))
}

# The process's own memory, in KiB.
memory_of() {
    [[ $(<"/proc/$1/status") =~ RssAnon:[[:space:]]+([0-9]+) ]]
    echo "${BASH_REMATCH[1]}"
}

assert_configfs_empty() {
    assert_silent ls /sys/kernel/config/rdma_cm
}

configure_metrics() {
    configure 15-metrics <<<"daemon: {metrics-file: $METRICS_FILE}"
    defer rm -f "$METRICS_FILE"
}

# Debian's build reads the folder of $METRICS_FILE by default. The other collectors only cost time.
start_node_exporter() {
    prometheus-node-exporter --web.listen-address=127.0.0.1:9100 --collector.disable-defaults \
        --collector.textfile --web.disable-exporter-metrics 2>/tmp/node-exporter.log &
    WAIT=60 wait_for curl -sfo /dev/null http://127.0.0.1:9100/metrics
}

# Leaves what node_exporter serves in $SCRAPE.
scrape() {
    SCRAPE=$(curl -sf http://127.0.0.1:9100/metrics)$'\n'
    [[ $SCRAPE == *$'\nnode_textfile_scrape_error 0\n'* ]] || fail "node_exporter: $(</tmp/node-exporter.log)"
}

# serves LINE: for wait_for.
serves() {
    scrape
    [[ $SCRAPE == *$'\n'"$1"$'\n'* ]]
}

# For the scenarios that install a package. Lists the files of the .deb in $PACKAGED.
remove_staged_product() {
    [[ -e /io/packages ]] || skip "the packages are built from a git clone, and this is no git repository"
    mapfile -t PACKAGED < <(dpkg-deb --fsys-tarfile /io/packages/*-1_*.deb | tar -t | sed -n 's|^\.\(.*[^/]\)$|\1|p')
    rm -f "${PACKAGED[@]}"
    rm -r /etc/roce /usr/share/doc/roced
    systemctl daemon-reload
}
