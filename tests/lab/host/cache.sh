# shellcheck shell=bash
# The parts of the guest that are built once and kept, each under a hash of its inputs.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/roced-lab
declare -A NIC_SOURCES=([testnic]=$LAB/driver [connectx]=$LAB/connectx)

# cache_folder NAME INPUT...
cache_folder() {
    echo "$CACHE/$1-$(cat "${@:2}" | sha256sum | cut -c1-12)"
}

# cached NAME BUILDER INPUT...: prints the folder that `BUILDER DIR` filled from these input files.
cached() {
    local name=$1 builder=$2 dir
    shift 2
    dir=$(cache_folder "$name" "$@")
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
    mapfile -t packages < <(read_package_list "${ROOT_LISTS[@]}")
    as_root "$LAB/host/build-rootfs" "$1" "$(id -u):$(id -g)" "${packages[@]}"
}

build_kernel() {
    "$LAB/host/in-root" "$LAB/host/build-kernel" "$1" "$ROOTFS/kernel"
}

build_driver() {
    "$LAB/host/in-root" "$LAB/host/build-driver" "$1" "$KERNEL" "${NIC_SOURCES[$NIC]}" "$NIC"
}

rootfs_inputs() {
    cat "$LAB"/host/{build-rootfs,download-kernel}
    read_package_list "${ROOT_LISTS[@]}"
}

# cached_rootfs full|small: the full one serves for both once it is there.
cached_rootfs() {
    local small=("$LAB/guest/packages.list" "$PACKAGE_LISTS"/{build,optional,modules}.list)
    local ROOT_LISTS=("${small[@]}" "$LAB/guest/tools.list" "$PACKAGE_LISTS"/{deb,rpm}.list)
    [[ $1 == full || -e $(cache_folder rootfs <(rootfs_inputs))/complete ]] || ROOT_LISTS=("${small[@]}")
    cached rootfs build_rootfs <(rootfs_inputs)
}

cached_kernel() {
    cached kernel build_kernel "$LAB/host/build-kernel" "$ROOTFS/kernel/release"
}

# Of the guest with $NIC.
cached_driver() {
    cached "$NIC" build_driver "$LAB"/host/build-{kernel,driver} "$KERNEL/release" \
        "${NIC_SOURCES[$NIC]}"/{Kbuild,*.[ch]} "$LAB"/common/*.[ch]
}
