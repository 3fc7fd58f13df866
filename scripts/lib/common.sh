# shellcheck shell=bash
# What the scripts share: installing missing system packages, and building quietly. Works in macOS's bash 3.2.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
product_needs=(cc libc make cmake pkg-config libcjson yaml-0.1 libcrypto libdeflate zlib libutf8proc)

say() {
    printf 'ckptcheck: %s\n' "$*" >&2
}

# Exit 2 is "could not verify": a failed build must not read as a faulty release.
die() {
    say "$@"
    exit 2
}

has() {
    command -v "$1" >/dev/null
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) && return
    printf '%s\n' "$output" >&2
    die "this failed: $*"
}

# Each need, and its package for each manager. "-" is no package that we know of.
package_table() {
    cat <<'TABLE'
need         apt-get            dnf                apk              pacman             brew
cc           gcc                gcc                gcc              gcc                -
libc         libc6-dev          glibc-devel        musl-dev         glibc              -
make         make               make               make             make               -
cmake        cmake              cmake              cmake            cmake              cmake
pkg-config   pkg-config         pkgconf-pkg-config pkgconf          pkgconf            pkgconf
libcjson     libcjson-dev       cjson-devel        cjson-dev        cjson              cjson
yaml-0.1     libyaml-dev        libyaml-devel      yaml-dev         libyaml            libyaml
libcrypto    libssl-dev         openssl-devel      openssl-dev      openssl            openssl@3
libdeflate   libdeflate-dev     libdeflate-devel   libdeflate-dev   libdeflate         libdeflate
zlib         zlib1g-dev         zlib-devel         zlib-dev         zlib               zlib
libutf8proc  libutf8proc-dev    utf8proc-devel     utf8proc-dev     libutf8proc        utf8proc
cmocka       libcmocka-dev      libcmocka-devel    cmocka-dev       cmocka             cmocka
openssl      openssl            openssl            openssl          openssl            openssl@3
jsonschema   python3-jsonschema python3-jsonschema py3-jsonschema   python-jsonschema  -
git          git                git                git              git                git
python3      python3            python3            python3          python             python
venv         python3-venv       python3            python3          python             python
dpkg-source  dpkg-dev           -                  -                -                  -
file         file               file               file             file               -
patchelf     patchelf           patchelf           patchelf         patchelf           -
curl         curl               curl               curl             curl               curl
nginx        nginx-light        nginx              nginx            nginx              nginx
zsh          zsh                zsh                zsh              zsh                zsh
fish         fish               fish               fish             fish               fish
clang        clang              clang              clang            clang              -
libfuzzer    libclang-rt-dev    compiler-rt        compiler-rt      compiler-rt        -
clang-format clang-format       clang-tools-extra  -                clang              clang-format
clang-tidy   clang-tidy         clang-tools-extra  -                clang              -
shellcheck   shellcheck         ShellCheck         shellcheck       shellcheck         shellcheck
flake8       flake8             python3-flake8     py3-flake8       flake8             flake8
mypy         mypy               python3-mypy       py3-mypy         mypy               mypy
gcovr        gcovr              gcovr              gcovr            gcovr              gcovr
arm-cc       gcc-aarch64-linux-gnu  -              -                aarch64-linux-gnu-gcc -
arm-libc     libc6-dev-arm64-cross  -              -                aarch64-linux-gnu-glibc -
qemu-aarch64 qemu-user          qemu-user          qemu-aarch64     qemu-user          -
TABLE
}

has_header() {
    printf '#include <%s>\n' "$1" | "${CC:-cc}" -E - >/dev/null 2>&1
}

is_met() {
    case $1 in
    cc) has "${CC:-cc}" ;;
    libc) has_header stdio.h ;;
    arm-cc) has aarch64-linux-gnu-gcc ;;
    arm-libc) CC=aarch64-linux-gnu-gcc has_header stdio.h ;;
    libdeflate) pkg-config --exists libdeflate || has_header libdeflate.h ;;
    libcjson | yaml-0.1 | libcrypto | zlib | libutf8proc | cmocka) pkg-config --exists "$1" ;;
    jsonschema) /usr/bin/python3 -c 'import jsonschema' || python3 -c 'import jsonschema' ;;
    venv) python3 -c 'import ensurepip' && { [ ! -x /usr/bin/python3 ] || /usr/bin/python3 -c 'import ensurepip'; } ;;
    libfuzzer) clang -fsanitize=fuzzer,address -x c - -o /dev/null <<<'int LLVMFuzzerTestOneInput(void) { return 0; }' ;;
    nginx) PATH=$PATH:/usr/sbin has nginx ;;
    # A pyenv shim is on PATH even when the program behind it is not there.
    flake8 | mypy | gcovr) "$1" --version ;;
    *) has "$1" ;;
    esac >/dev/null 2>&1
}

unmet() {
    local item
    for item; do
        is_met "$item" || printf '%s ' "$item"
    done
}

# packages MANAGER NEEDS: prints that manager's names for the needs.
packages() {
    package_table | awk -v manager="$1" -v needs=" $2" '
        NR == 1 { for (i = 2; i <= NF; i++) if ($i == manager) column = i }
        index(needs, " " $1 " ") && $column != "-" { printf "%s%s", gap, $column; gap = " " }'
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        quietly "$@"
    elif has sudo; then
        quietly sudo "$@"
    else
        die "that needs root, and there is no sudo: install them as root, then run this again"
    fi
}

install_packages() {
    local manager=$1
    shift
    say "installing with $manager: $*"
    case $manager in
    apt-get)
        # One unreachable third-party source fails the update, yet need not fail the install.
        (as_root apt-get update) || say "trying with the package lists as they are"
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
            -o DPkg::Lock::Timeout=120 "$@"
        ;;
    dnf) as_root dnf install -y "$@" ;;
    apk) as_root apk add "$@" ;;
    pacman) as_root pacman -S --needed --noconfirm "$@" ;;
    brew) quietly brew install "$@" ;;
    esac
}

# require NEED...: exits, naming those that are missing.
require() {
    local missing
    missing=$(unmet "$@")
    [ -z "$missing" ] ||
        die "please install these, then run this again: $missing(on Debian: $(packages apt-get "$missing"))"
}

# need NEED...: installs those that are missing, or exits naming them.
need() {
    local missing manager names
    missing=$(unmet "$@")
    [ -n "$missing" ] || return 0
    for manager in apt-get dnf apk pacman brew; do
        has "$manager" || continue
        read -ra names <<<"$(packages "$manager" "$missing")"
        [ "${#names[@]}" = 0 ] || install_packages "$manager" "${names[@]}"
        break
    done
    require "$@"
}

# conda_create PREFIX PACKAGE...
conda_create() {
    local installer prefix=$1
    shift
    for installer in micromamba mamba conda; do
        has "$installer" || continue
        say "installing with $installer, into $prefix: $*"
        mkdir -p "$(dirname -- "$prefix")"
        quietly "$installer" create --yes --prefix "$prefix" --override-channels -c conda-forge "$@"
        return
    done
    die "install micromamba, mamba or conda, so that this script can get these from conda-forge: $*"
}

# need_from_conda PROGRAM [PACKAGE]: for a program that Debian does not package. Leaves it on PATH.
need_from_conda() {
    local prefix=$root/build-tools/$1
    PATH=$PATH:$prefix/bin
    has "$1" || conda_create "$prefix" "${2:-$1}"
}

need_to_build() {
    need "${product_needs[@]}"
}

need_to_test() {
    need "${product_needs[@]}" cmocka jsonschema openssl curl zsh fish git venv
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    quietly cmake -S "$root" -B "$@"
}

# build FOLDER [BUILD_OPTION...]
build() {
    quietly cmake --build "$@" --parallel "$cores"
}
