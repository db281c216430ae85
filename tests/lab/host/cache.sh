# shellcheck shell=bash
# The parts of the guest that are built once and kept, each under a hash of its inputs.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/roced-lab
declare -A NIC_SOURCES=([testnic]=$LAB/driver [connectx]=$LAB/connectx)

# cached NAME BUILDER INPUT...: prints the folder that `BUILDER DIR` filled from these input files.
cached() {
    local name=$1 builder=$2 dir
    shift 2
    dir=$CACHE/$name-$(cat "$@" | sha256sum | cut -c1-12)
    mkdir -p "$CACHE"
    (
        flock 9
        [[ -e $dir/complete ]] && exit
        echo "Building the lab's $name, once, in $dir" >&2
        rm -rf "$dir"
        mkdir "$dir"
        if ! "$builder" "$dir" >"$dir.log" 2>&1; then
            tail -n 60 "$dir.log" >&2
            exit 1
        fi
        touch "$dir/complete"
    ) 9>"$dir.lock" && echo "$dir"
}

build_rootfs() {
    local packages
    mapfile -t packages < <(read_package_list "$LAB/guest/packages.list")
    as_root "$LAB/host/build-rootfs" "$1" "${packages[@]}"
}

build_driver() {
    "$LAB/host/build-driver" "$1" "$KERNEL" "${NIC_SOURCES[$NIC]}" "$NIC"
}

cached_rootfs() {
    cached rootfs build_rootfs "$LAB/host/build-rootfs" <(read_package_list "$LAB/guest/packages.list")
}

cached_kernel() {
    cached kernel "$LAB/host/build-kernel" "$LAB/host/build-kernel"
}

# Of the guest with $NIC.
cached_driver() {
    cached "$NIC" build_driver "$LAB"/host/build-{kernel,driver} "$KERNEL/release" \
        "${NIC_SOURCES[$NIC]}"/{Kbuild,*.[ch]} "$LAB"/common/*.[ch]
}
