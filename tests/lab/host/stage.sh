# shellcheck shell=bash
# What is made anew for each run: the product, and the initramfs that carries it and the scenarios.

# stage_product DIR SANITIZE
stage_product() {
    local build
    {
        build=$("$LAB/host/build-product" "$2" all) &&
            flock "$build.lock" "$LAB/host/in-root" env DESTDIR="$1" cmake --install "$build"
    } >"$RUN/build.log" 2>&1 || {
        tail -n 60 "$RUN/build.log" >&2
        die "the product did not build"
    }

    # In the guest /lib is a link, which a folder of that name would replace.
    if [[ -d $1/lib ]]; then
        cp -a "$1/lib" "$1/usr/"
        rm -r "${1:?}/lib"
    fi
    if [[ $2 == ON ]]; then
        install -Dm644 "$LAB/guest/asan.conf" "$1/etc/systemd/system/roced.service.d/asan.conf"
    fi
}

stage_lab() {
    local masked
    mkdir -p "$1"/{opt/lab,var/lib/lab,etc/systemd/system-generators}
    cp -a "$LAB/guest/overlay/." "$1/"
    cp -a "$LAB/guest" "$LAB/scenarios" "$1/opt/lab/"
    for masked in $(read_package_list "$LAB/guest/masked.list"); do
        ln -s /dev/null "$1/etc/$masked"
    done
    echo lab >"$1/etc/hostname"
    echo '127.0.0.1 localhost lab' >"$1/etc/hosts"
    echo 1ab00000000040008000000000000001 >"$1/etc/machine-id"
    : >"$1/var/lib/lab/cards"
    ln -s /io/out "$1/out"
}

# make_initramfs OVERLAY
make_initramfs() {
    local tree=$RUN/initramfs
    rm -rf "$tree"
    mkdir -p "$tree/bin"
    cp "$LAB_TREE/bin/busybox" "$tree/bin/"
    install -m755 "$LAB/guest/init" "$tree/init"
    cp -r "$DRIVER/initramfs" "$tree/modules"
    tar -C "$1" --owner=0 --group=0 --mode=go-w,a+rX -cf "$tree/overlay.tar" .
    (cd "$tree" && find . | cpio --quiet -o -H newc -R 0:0) >"$RUN/initramfs.cpio"
}
