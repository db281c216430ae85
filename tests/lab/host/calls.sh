# shellcheck shell=bash
# Lets a program on the host take part in a scenario. Calls travel as files in the shared folder.

HOST_CALLS=()

# Starts the commands that the guest has asked for with on_host. Each gets a process group of its own.
serve_host_calls() {
    local request call
    for request in "$LAB_IO"/calls/*.host; do
        [[ -e $request ]] || continue
        call=${request%.host}
        mv "$request" "$call.command"
        # shellcheck disable=SC2016 # for the inner shell
        setsid bash -c 'bash "$0.command" >"$0.out" 2>&1; echo $? >"$0.done"; mv "$0.done" "$0.status"' "$call" \
            </dev/null {VM_LOCK}>&- {VM_TICKET}>&- &
        HOST_CALLS+=($!)
    done
}

end_host_calls() {
    local pid
    for pid in "${HOST_CALLS[@]}"; do
        if [[ $'\n'$(jobs -rp)$'\n' == *$'\n'$pid$'\n'* ]]; then
            kill -- "-$pid"
        fi
    done
    HOST_CALLS=()
}
