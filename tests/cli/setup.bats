#!/usr/bin/env bats
# Setup and the check of the toolchain, against stand-ins for a distribution's tools.
# The stand-ins' $ is their own.
# shellcheck disable=SC2016

load ../common

# Usage: stand_in NAME SCRIPT
stand_in() {
    mkdir -p bin
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

@test "with dnf, setup installs just what is missing, and names the repositories if that fails" {
    stand_in rpm 'case $3 in libmd-devel | clang) exit 1 ;; esac'
    stand_in dnf 'echo "$*" >asked'
    stand_in sudo 'exec "$@"'
    ln -s "$(command -v env)" "$(command -v bash)" bin
    PATH=$PWD/bin "$PROJECT/ci/setup"
    [[ $(<asked) == "install -y -q --setopt=obsoletes=0 clang libmd-devel" ]]
    stand_in dnf 'exit 1'
    run -1 env PATH="$PWD/bin" "$PROJECT/ci/setup"
    [[ $output == *"CRB and EPEL"* ]]
}

# Usage: apt_lacking PACKAGE
# As the real one does, this apt-get removes what conflicts with the package, unless it is told not to.
apt_lacking() {
    stand_in dpkg-query "[ \"\$4\" = $1 ] || echo installed"
    stand_in apt-get 'case $* in update*) ;; *--no-remove*) exit 100 ;; *) : >removed ;; esac'
    stand_in sudo 'exec "$@"'
    ln -s "$(command -v env)" "$(command -v bash)" "$(command -v grep)" bin
}

@test "setup stops where installing would remove a package" {
    apt_lacking gnuplot-nox
    run -1 env PATH="$PWD/bin" "$PROJECT/ci/setup"
    [[ $output == *"never removes a package"*gnuplot-nox* && ! -e removed ]]
}

@test "any gnuplot will do, with apt or dnf" {
    apt_lacking gnuplot-nox
    stand_in gnuplot :
    run -0 env PATH="$PWD/bin" "$PROJECT/ci/setup"
    [[ -z $output && ! -e removed ]]

    rm bin/apt-get
    stand_in rpm '[ "$3" != gnuplot-minimal ]'
    stand_in dnf ': >asked'
    PATH=$PWD/bin "$PROJECT/ci/setup"
    [[ ! -e asked ]]
}

@test "a toolchain that is too old is refused by name" {
    mkdir -p old/bpf
    printf '#define LIBBPF_MAJOR_VERSION 0\n#define LIBBPF_MINOR_VERSION 8\n' >old/bpf/libbpf_version.h
    printf '#define __GLIBC__ 2\n#define __GLIBC_MINOR__ 4\n' >old/features.h
    stand_in clang 'echo 9.0.1'
    "$PROJECT/ci/check-toolchain"
    run -1 env CC="cc -Iold" CLANG=bin/clang "$PROJECT/ci/check-toolchain"
    [[ $output == *"glibc 2.34 or later, but found 2.4"*"libbpf 1.1 or later, but found 0.8"*"clang 14 or later, but found 9.0.1"*"make static"* ]]
}

@test "the program needs nothing of a glibc newer than the oldest that is stated" {
    [[ $BUILD != */sanitize ]] || skip "a sanitizer build is not shipped"
    (($(getconf GNU_LIBC_VERSION | cut -d. -f2) < 38)) || skip "from 2.38 glibc renames functions such as strtol"
    # hypot is old, but has a new version.
    [[ $(objdump -T "$BUILD"/switchmark{,-load} | grep -v hypot | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -n 1) == GLIBC_2.34 ]]
}
