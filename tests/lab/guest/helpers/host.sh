# shellcheck shell=bash
# The guest's half of tests/lab/host/calls.sh.

# on_host COMMAND...: runs it on the host, in the repository, and returns its output and status. Meanwhile
# runs in the guest whatever it asks for through $LAB_GUEST_RUN.
on_host() {
    local call=/io/calls/$BASHPID-$EPOCHREALTIME request
    printf '%q ' "$@" >"$call.host-new"
    mv "$call.host-new" "$call.host"
    until [[ -e $call.status ]]; do
        for request in /io/calls/*.guest; do
            [[ -e $request ]] && serve_guest_call "${request%.guest}"
        done
        nap 0.05
    done
    cat "$call.out"
    return "$(<"$call.status")"
}

serve_guest_call() {
    local status=0
    sh -c "$(<"$1.guest")" <"$1.in" >"$1.out" 2>"$1.err" || status=$?
    echo "$status" >"$1.guest"
    mv "$1.guest" "$1.status"
}
