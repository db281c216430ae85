# shellcheck shell=bash
# Sourced by the scripts that need Debian packages.

PACKAGE_LISTS=$(cd "$(dirname "${BASH_SOURCE[0]}")/../packages" && pwd)

as_root() {
    if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

# Prints the names in a list file: one package a line, with # comments.
read_package_list() {
    awk '{ sub(/#.*/, "") } NF { print $1 }' "$@"
}

# need_packages LIST...: installs what is missing of scripts/packages/LIST.list.
need_packages() {
    local list names package plan missing=()
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)

    for list; do
        names=$(read_package_list "$PACKAGE_LISTS/$list.list") || return
        if ! command -v dpkg-query >/dev/null; then
            echo "This is not a Debian system. Install the equivalents of: ${names//$'\n'/ }" >&2
            continue
        fi
        for package in $names; do
            [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
                missing+=("$package")
        done
    done
    ((${#missing[@]})) || return 0

    echo "Installing ${missing[*]}" >&2
    # One unreachable third-party source fails the update, and need not stop the install.
    as_root "${apt[@]}" update >&2 || true
    plan=$(apt-get --simulate install --no-install-recommends "${missing[@]}") || return
    if grep '^Inst linux-image-' <<<"$plan" >&2; then
        echo "Refusing to install these packages: they would bring a new kernel to this host." >&2
        return 1
    fi
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}
