# shellcheck shell=bash
# Sourced by the scripts that need the system's packages.

PACKAGE_LISTS=$(cd "$(dirname "${BASH_SOURCE[0]}")/../packages" && pwd)

as_root() {
    if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

# apt, dnf or zypper; nothing for any other system.
package_manager() {
    case " $(sed -n 's/^ID\(_LIKE\)\?=//p' /etc/os-release 2>/dev/null | tr -s '"\n' '  ')" in
    *' debian '* | *' ubuntu '*) echo apt ;;
    *' fedora '* | *' rhel '*) echo dnf ;;
    *suse*) echo zypper ;;
    esac
}

# Why this host cannot run the lab; nothing if it can.
lab_obstacle() {
    if [[ $(uname -m) != x86_64 ]]; then
        echo "the lab needs an x86-64 host, and this is $(uname -m)"
    elif [[ $(package_manager) != apt ]]; then
        echo "the lab needs Debian or Ubuntu to make its guest; a Debian 12 container will do"
    fi
}

# names_for MANAGER FILE...: a list has one package a line, with a column for each manager and # comments.
names_for() {
    awk -v manager="$1" '
        BEGIN { column = manager == "zypper" ? 3 : manager == "dnf" ? 2 : 1 }
        { sub(/#.*/, ""); name = $(NF < column ? NF : column) }
        NF && name != "-" && !seen[name]++ { print name }' "${@:2}"
}

read_package_list() {
    names_for apt "$@"
}

install_with_apt() {
    local package plan missing=()
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)

    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$package")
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

# name_missing_rpms MANAGER NAME...: which repositories to enable is the administrator's choice.
name_missing_rpms() {
    local package missing=()
    for package in "${@:2}"; do
        rpm --quiet -q --whatprovides "$package" || missing+=("'$package'")
    done
    ((${#missing[@]})) || return 0
    echo "Some packages are missing. To install them: sudo $1 install ${missing[*]}" >&2
    [[ $1 != dnf ]] || echo "On RHEL and its relatives, some are in CodeReady Builder (CRB or PowerTools) or EPEL." >&2
}

# need_packages LIST...: installs, or without apt names, what is missing of scripts/packages/LIST.list.
need_packages() {
    local manager text names lists=("${@/%/.list}")
    manager=$(package_manager)
    text=$(cd "$PACKAGE_LISTS" && names_for "$manager" "${lists[@]}") || return
    mapfile -t names <<<"$text"
    case $manager in
    apt) install_with_apt "${names[@]}" ;;
    dnf | zypper) name_missing_rpms "$manager" "${names[@]}" ;;
    *) echo "Install this system's equivalents of Debian's: ${names[*]}" >&2 ;;
    esac
}
