# shellcheck shell=bash
# Sourced after packages.sh by the scripts that build for use: the optional libraries' headers, as far as they can be had.

# Prints the version of the installed rdma-core, without the package's revision. Nothing if there is none.
rdma_core_version() {
    if command -v dpkg-query >/dev/null; then
        dpkg-query -W -f '${db:Status-Status} ${Version}\n' libibverbs1 2>/dev/null | sed -n 's/^installed \(.*\)-[^-]*$/\1/p;T;q'
    else
        rpm -q --qf 'installed %{VERSION}\n' --whatprovides 'libibverbs.so.1()(64bit)' 2>/dev/null | sed -n 's/^installed //p;T;q'
    fi
}

# try_headers MODULE [VERSION]: installs what provides a pkg-config module, if that removes nothing.
try_headers() {
    local version=${2-} package=${2:+rdma-core-devel}
    if command -v apt-get >/dev/null; then
        as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 install -y --no-remove \
            --no-install-recommends "$1-dev${version:+=$version-*}"
    elif command -v dnf >/dev/null; then
        as_root dnf -q -y install "${package:-pkgconfig($1)}${version:+-$version}"
    else
        as_root zypper --quiet --non-interactive install --no-recommends "${package:-pkgconfig($1)}${version:+=$version}"
    fi
}

want_optional_headers() {
    local module version installed
    installed=$(rdma_core_version || true)
    for module in $(read_package_list "$PACKAGE_LISTS/optional.list"); do
        module=${module%-dev} version=
        ! pkg-config --exists "$module" || continue
        # Another version's headers would bring its libraries, over NVIDIA's.
        [[ $module != libib* ]] || version=$installed
        try_headers "$module" "$version" >&2 ||
            echo "Going on without $module: its headers${version:+ for rdma-core $version} cannot be installed." >&2
    done
}
