# shellcheck shell=bash
# Starting QEMU, and following a guest that runs scenarios.

BOOT_LIMIT=180 # seconds, also for the reset between two scenarios
BOOT_TRIES=3
VM_PID='' FAILED_BOOTS=0 RETRIED=''

# One VM at a time, whichever checkout starts it: an emulated guest keeps two cores busy.
# flock alone is not fair, so each run holds a ticket and first waits for the ticket of the run before it.
take_vm_lock() {
    local ahead
    {
        flock 9
        exec {ahead}>>"$CACHE/vm.ticket"
        rm "$CACHE/vm.ticket"
        exec {VM_TICKET}>"$CACHE/vm.ticket"
        flock "$VM_TICKET"
    } 9>"$CACHE/vm.ticket.lock"
    exec {VM_LOCK}>"$CACHE/vm.lock"
    flock -n "$ahead" && flock -n "$VM_LOCK" && return
    echo "Waiting for another run of the lab to end" >&2
    flock "$ahead"
    flock "$VM_LOCK"
}

# Becomes QEMU. The guest has no network but the lab's NIC, and its disks are thrown away.
# Its own hotplug slots are turned off, because they would take the names of that NIC's.
exec_qemu() {
    local shares=(-virtfs "local,path=${LAB_IO//,/,,},mount_tag=io,security_model=none"
        -virtfs "local,path=${ROOT//,/,,},mount_tag=src,security_model=none,readonly=on")
    local options=(console=ttyS0 quiet mitigations=off nokaslr norandmaps cryptomgr.notests audit=0
        init_on_alloc=0 tsc=reliable no_timer_check nowatchdog pcie_ports=compat pcie_aspm=off
        rcupdate.rcu_expedited=1 "lsm=lockdown,capability" systemd.show_status=error)
    local cpus=2

    # Its BARs are reserved RAM, and its firmware is written for one processor.
    if [[ $NIC == connectx ]]; then
        options+=("memmap=16M\$0x30000000" pci=no_e820) cpus=1
    fi
    if [[ -d $ROOT/../shared ]]; then
        shares+=(-virtfs "local,path=${ROOT//,/,,}/../shared/,mount_tag=shared,security_model=none,readonly=on")
    fi
    TMPDIR=$RUN exec qemu-system-x86_64 -accel tcg,thread=multi -machine pc,i8042=off -cpu Nehalem -smp "$cpus" -m 1536 \
        -global PIIX4_PM.acpi-root-pci-hotplug=off -global PIIX4_PM.acpi-pci-hotplug-with-bridge-support=off \
        -nodefaults -display none -kernel "$KERNEL/vmlinux" -initrd "$RUN/initramfs.cpio" -append "${options[*]}" \
        -drive "file=${ROOTFS//,/,,}/root.img,format=raw,if=virtio,snapshot=on" \
        -drive "file=${DRIVER//,/,,}/modules.img,format=raw,if=virtio,snapshot=on" \
        -chardev "file,id=console,path=${LAB_IO//,/,,}/logs/console.txt,append=on" -serial chardev:console \
        "${shares[@]}" "$@"
}

run_shell() {
    touch "$LAB_IO/shell"
    echo "Booting. Try: nic_add mlx5. Leave with: exit" >&2
    (exec_qemu -chardev stdio,id=shell,signal=off -serial chardev:shell)
}

stop_vm() {
    end_host_calls
    [[ $VM_PID ]] || return 0
    kill "$VM_PID" 2>/dev/null || true
    wait "$VM_PID" || true
    VM_PID=
}

# Prints what the scenario has logged since the last call.
follow_log() {
    local log=$LAB_IO/logs/$1.log size
    [[ $VERBOSE && -e $log ]] || return 0
    size=$(stat -c %s "$log")
    dd if="$log" iflag=skip_bytes,count_bytes skip="$LOG_SHOWN" count=$((size - LOG_SHOWN)) status=none
    LOG_SHOWN=$size
}

# record RESULT NAME [REASON]: the result of the first scenario in the queue.
record() {
    follow_log "$2"
    report_result "$1" "$2" $((SECONDS - ${STARTED:-$SECONDS})) "${3-}"
    end_host_calls
    QUEUE=("${QUEUE[@]:1}")
    STARTED='' LOG_SHOWN=0
}

# With a thread for each CPU, QEMU 7.2 now and then runs code that the kernel has already patched away. That
# shows as a breakpoint, or as any fault in the middle of an instruction. The real driver's guest has one CPU.
emulator_tripped() {
    [[ $NIC != connectx ]] && grep -q 'Oops: ' "$LAB_IO/logs/console.txt"
}

record_lost_guest() {
    {
        echo "--- console"
        tail -n 60 "$LAB_IO/logs/console.txt"
    } >>"$LAB_IO/logs/${QUEUE[0]%% *}.log"
    record fail "${QUEUE[0]%% *}" "the guest hung or died"
}

# Boots once, and takes from $QUEUE the scenarios that got a result. It may be none, a few times in a row.
run_guest() {
    local deadline=$((SECONDS + BOOT_LIMIT)) queued=${#QUEUE[@]} seen=0 alive=true events event kind name rest
    STARTED='' LOG_SHOWN=0
    printf '%s\n' "${QUEUE[@]}" >"$LAB_IO/queue"
    : >"$LAB_IO/events"
    : >"$LAB_IO/logs/console.txt"
    rm -f "$LAB_IO/position"
    exec_qemu </dev/null 2>>"$LAB_IO/logs/console.txt" &
    VM_PID=$!

    while $alive && ((${#QUEUE[@]} && SECONDS < deadline)); do
        sleep 0.1
        if ! kill -0 "$VM_PID" 2>/dev/null || [[ $(<"$LAB_IO/logs/console.txt") == *"end Kernel panic"* ]]; then
            alive=false
        fi
        serve_host_calls
        mapfile -t -s "$seen" events <"$LAB_IO/events"
        for event in "${events[@]}"; do
            read -r kind name rest <<<"$event"
            seen=$((seen + 1)) deadline=$((SECONDS + BOOT_LIMIT))
            if [[ $kind == start ]]; then
                FAILED_BOOTS=0
                STARTED=${STARTED:-$SECONDS} deadline=$((SECONDS + rest + 45))
            else
                record "$kind" "$name" "$rest"
            fi
        done
        [[ -z $STARTED ]] || follow_log "${QUEUE[0]%% *}"
    done
    stop_vm

    if [[ $STARTED && $RETRIED != "${QUEUE[0]}" ]] && emulator_tripped; then
        RETRIED=${QUEUE[0]}
        cat "$LAB_IO/logs/console.txt" >>"$LAB_IO/logs/failed-boots.txt"
        echo "The guest crashed; see build/lab/logs/failed-boots.txt. Running ${RETRIED%% *} once more." >&2
    elif [[ $STARTED ]]; then
        record_lost_guest
    elif ((${#QUEUE[@]} < queued)); then
        return 0
    elif ((++FAILED_BOOTS < BOOT_TRIES)); then
        cat "$LAB_IO/logs/console.txt" >>"$LAB_IO/logs/failed-boots.txt"
        echo "The guest did not boot; see build/lab/logs/failed-boots.txt. Trying again." >&2
    else
        tail -n 60 "$LAB_IO/logs/console.txt" >&2
        die "the guest did not boot in $BOOT_TRIES tries"
    fi
}
