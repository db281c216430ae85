# shellcheck shell=bash
# Configuring the product, and reading what it says.

# configure [NAME]: standard input becomes /etc/roce/NAME.yaml.
configure() {
    [[ -d /etc/roce ]] || mkdir /etc/roce
    cat >"/etc/roce/${1:-50-lab}.yaml"
}

# configure_ports GLOB LINE...: one rule named "lab" in 50-lab.yaml. The first LINE is line 4 of that file.
configure_ports() {
    configure 50-lab <<END
ports:
  lab:
    match: {name: "$1"}
$(printf '    %s\n' "${@:2}")
END
}

# With the poll out of the way, only an event can explain a repair.
configure_no_poll() {
    configure 10-poll <<<'daemon: {poll-interval: 1h}'
}

# assert_converges: one apply succeeds, and a second finds nothing to write.
assert_converges() {
    assert_exit 0 rocectl apply
    nic zero all
    assert_exit 0 rocectl apply --json
    [[ $OUT =~ \"changed\":\ ?false ]] || fail "a second apply changed something: $OUT"
    assert_untouched all
}

# takes_over FILE: the file describes the ports as they are.
takes_over() {
    nic zero all
    assert_exit 0 rocectl diff --config "$1"
    assert_exit 0 rocectl apply --config "$1"
    assert_untouched all
}

daemon_pid() {
    systemctl show --property MainPID --value roced
}

# journal [MATCH|OPTION...]: journalctl, from the scenario's start or the last journal_mark.
journal() {
    journalctl --sync && journalctl -q --since "@${JOURNAL_MARK:-$LAB_STARTED}" "$@"
}

journal_mark() {
    JOURNAL_MARK=$EPOCHREALTIME
}

# Prints no number if journalctl fails. With --grep, finding nothing is such a failure.
journal_count() {
    local count
    count=$(set -o pipefail && journal -o json "$@" | wc -l) && echo "$count"
}

# status_json FILTER [JQ-OPTION...]: jq -rc on `rocectl status --json`, whatever its exit status.
status_json() {
    rocectl status --json | jq -rc "${@:2}" "$1"
}

# port_json PORT FILTER [JQ-OPTION...]: for the helpers that are polled. jq 1.6 takes five times as long to
# start as gojq, which sorts an object's keys and so cannot stand in for it everywhere.
port_json() {
    rocectl status --json | gojq -rc --arg port "$1" "${@:3}" ".ports[] | select(.name == \$port) | $2"
}

port_state() {
    port_json "$1" .state
}

# setting_of PORT KEY [FIELD]: one field of a setting in the status; "status" by default.
setting_of() {
    # shellcheck disable=SC2016 # jq's variables
    port_json "$1" '.settings[] | select(.key == $key) | .[$field]' --arg key "$2" --arg field "${3:-status}"
}
