# shellcheck shell=bash
# Sourced after packages.sh by the scripts that build for use: the optional libraries' headers, as far as they can be had.

# try_apt MODULE...: another version of rdma-core's headers would bring its libraries, over NVIDIA's.
try_apt() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600) module version rdma_core
    rdma_core=$(dpkg-query -W -f '${db:Status-Status} ${Version}\n' libibverbs1 2>/dev/null |
        sed -n 's/^installed \(.*\)-[^-]*$/\1/p;T;q' || true)

    as_root "${apt[@]}" update || true
    for module; do
        version=
        [[ $module != libib* ]] || version=$rdma_core
        as_root "${apt[@]}" install -y --no-remove --no-install-recommends "$module-dev${version:+=$version-*}" ||
            echo "Going on without $module: its headers${version:+ for rdma-core $version} cannot be installed."
    done
}

# Without apt it only names them.
want_optional_headers() {
    local package missing=()
    for package in $(read_package_list "$PACKAGE_LISTS/optional.list"); do
        pkg-config --exists "${package%-dev}" || missing+=("${package%-dev}")
    done
    ((${#missing[@]})) || return 0

    if command -v apt-get >/dev/null; then
        try_apt "${missing[@]}" >&2
    else
        echo "Going on without ${missing[*]}. For the verbs that need them, have dnf or zypper install" \
            "$(printf "'pkgconfig(%s)' " "${missing[@]}")and build again. Beside NVIDIA's rdma-core, take its own rdma-core-devel." >&2
    fi
}
