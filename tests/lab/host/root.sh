# shellcheck shell=bash disable=SC2034 # the variables are for scripts/lab
# Entering the guest's root on the host, where all that runs in the guest is built.

# Finds the least privileged way to get a mount namespace. Debian 12 can do without, as in a container.
choose_entry() {
    export LAB_ENTRY LAB_CACHE=$CACHE LAB_REPOSITORY=$ROOT
    local try=(--mount mount --no-mtab --rbind /dev /dev)
    if ((EUID == 0)) && unshare "${try[@]}" 2>/dev/null; then
        LAB_ENTRY=root
    elif unshare --map-root-user "${try[@]}" 2>/dev/null; then
        LAB_ENTRY=namespace
    elif grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
        LAB_ENTRY=none
        need_packages build optional modules
    elif ((EUID != 0)) && sudo unshare "${try[@]}"; then
        LAB_ENTRY=sudo
    else
        die "cannot make a mount namespace to build in; in a container, use Debian 12 or allow CAP_SYS_ADMIN"
    fi
}

# use_root DIR: of cached_rootfs. Builds are kept apart for each root, whose compiler and headers they remember.
use_root() {
    ROOTFS=$1
    export LAB_TREE=$1/tree LAB_BUILDS=$WORK/${1##*/}
    mkdir -p "$LAB_BUILDS" "$LAB_TREE$CACHE" "$LAB_TREE$ROOT"
}
