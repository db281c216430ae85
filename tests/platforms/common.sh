# shellcheck shell=bash
# Sourced by each check, which scripts/platforms starts in the repository. The last line of output is its result.

# shellcheck source=scripts/lib/packages.sh
source scripts/lib/packages.sh
LAB=$PWD/tests/lab
# shellcheck source=tests/lab/host/cache.sh
source tests/lab/host/cache.sh

WORK=$PWD/build-platforms/${0##*/}
mkdir -p "$WORK"

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

skip() {
    echo "$1"
    exit 77
}

# conda_packages NAME ARGUMENT...: sets PREFIX to a folder that holds these packages of conda-forge.
conda_packages() {
    local arguments=("${@:2}")
    command -v micromamba >/dev/null || skip "needs micromamba, for ${arguments[*]}"
    # shellcheck disable=SC2317 # called by cached
    install_them() {
        # micromamba's own lock on its cache gives up after a while.
        flock "$CACHE/conda.lock" micromamba create --yes --quiet --prefix "$1/prefix" --channel conda-forge "${arguments[@]}"
    }
    # shellcheck disable=SC2034 # for the caller
    PREFIX=$(cached "$1" install_them <(echo "${arguments[@]}"))/prefix
}

kubernetes_programs() {
    conda_packages kubernetes kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm=4 etcd
    PATH=$PREFIX/bin:$PATH
}

# debian_tarball CODENAME: prints the path of a minimal system.
debian_tarball() {
    local codename=$1
    # shellcheck disable=SC2317 # called by cached
    bootstrap() {
        mmdebstrap --variant=minbase --dpkgopt=force-unsafe-io "$codename" "$1/root.tar"
    }
    cached "debian-$codename" bootstrap <(echo "$codename") | sed 's|$|/root.tar|'
}

# configure ARGUMENT...: for a quick build in $WORK.
configure() {
    cmake -B "$WORK" -G Ninja -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG= -DROCED_WERROR=ON --log-level=WARNING "$@" >/dev/null
}

C_TESTS=(tests/unit/test-*.c)
C_TESTS=("${C_TESTS[@]##*/}")
C_TESTS=("${C_TESTS[@]%.c}")

# The compiler's messages, without its long command lines.
build() {
    cmake --build "$WORK" --target roced rocectl "${C_TESTS[@]}" -- --quiet -k 10 | sed '/^FAILED: /,+1d'
}

# run_tests NAME...
run_tests() {
    local IFS='|'
    (cd "$WORK" && ctest --output-on-failure --no-tests=error --parallel "$(nproc)" -R "^($*)\$")
}
