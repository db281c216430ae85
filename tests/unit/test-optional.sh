#!/bin/bash
# The programs link to the core libraries only, and a verb whose library is missing names the package.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

core='lib(c|dl|pthread|asan|ubsan|systemd|udev|nl-3|nl-genl-3|yaml-0|json-c)\.so|ld-linux'

# links_only PROGRAM PATTERN
links_only() {
    local needed
    needed=$(readelf --dynamic "$1" | grep NEEDED)
    if grep -vE "$2" <<<"$needed" >&2; then
        echo "$1 must start without that library. Load it on first use: see include/roced/cli/library.h." >&2
        exit 1
    fi
}
links_only "${ROCECTL%/*}/roced" "$core"
links_only "$ROCECTL" "$core|lib(m|smartcols)\.so"

# Empty files hide the real ones from the loader.
touch "$scratch"/lib{archive.so.13,pcap.so.1,pcap.so.0.8,kmod.so.2,ibverbs.so.1,ibnetdisc.so.5,ibmad.so.5,ibumad.so.3}

# check STATUS PATTERN ARGUMENT...
check() {
    local status=0 output
    output=$(LD_LIBRARY_PATH=$scratch "$ROCECTL" "${@:3}" 2>&1) || status=$?
    if ((status != $1)) || [[ ! $output =~ $2 ]]; then
        printf '%s: wanted status %s and "%s", got %s:\n%s\n' "${*:3}" "$1" "$2" "$status" "$output" >&2
        exit 1
    fi
}

check 0 Valid validate conf/examples/lossless.yaml
check 3 'install libarchive13 \(libarchive on|with libarchive-dev' bundle --output "$scratch/bundle.tar.gz"
[[ -z $(find "$scratch" -name 'bundle*') ]]
check 3 'install libpcap0.8 \(libpcap on|with libpcap-dev' neighbors --pcap /dev/null
check 3 'install libibnetdisc5 \(infiniband-diags on|with libibnetdisc-dev' fabric
