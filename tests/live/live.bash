# shellcheck shell=bash
# What the tests that load BPF programs share.

# shellcheck source=tests/common.bash
source "$BATS_TEST_DIRNAME/../common.bash"

started=()

# A test may fail with its background processes still running.
teardown() {
    local pid
    for pid in $(jobs -p); do
        [[ " ${started[*]} " == *" $pid "* ]] || continue
        # `timeout` leads a process group, and its command would outlive it.
        kill -KILL -- "-$pid" "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
}

# Starts a command in the background, with its output in ./log. Its id is left in $!.
in_background() {
    "$@" >>log 2>&1 3>&- &
    started+=("$!")
}

# Usage: eventually SECONDS COMMAND...
eventually() {
    local deadline=$((${EPOCHREALTIME/./} + $1 * 1000000))
    until "${@:2}"; do
        ((${EPOCHREALTIME/./} < deadline)) || return 1
        sleep 0.05
    done
}

# One short accuracy round for each variant, into ./out.
score() {
    switchmark run --passes accuracy --rounds 1 --out out --overwrite "$@"
}

# One round in all, for a test that compares variants on the same processes or acts during the round.
score_together() {
    score --side-by-side "$@"
}

emulated() {
    [[ $(switchmark doctor) == *emulated* ]]
}

only_on_real_cpus() {
    ! emulated || skip "costs mean nothing under emulation"
}

only_in_vm() {
    [[ -n ${IN_DISPOSABLE_VM:-} ]] || skip "it would disturb this host; make test-kernels runs it in a VM"
}

own_cgroup() {
    local mount
    mount=$(awk '$3 == "cgroup2" {print $2; exit}' /proc/mounts)
    [[ -n $mount ]] && echo "$mount$(sed -n 's/^0:://p' /proc/self/cgroup)"
}

needs_cgroup_v2() {
    [[ -w $(own_cgroup) ]] || skip "this host has no writable cgroup v2"
}

needs_two_cpus() {
    (($(nproc) > 1)) || skip "it takes two CPUs"
}

# Everything that is started through this carries a mark by which it can be found.
marked() {
    exec env "TEST_MARK=$BATS_TEST_TMPDIR" "TMPDIR=$BATS_TEST_TMPDIR" "$@"
}

marked_processes() {
    grep -lszxF "TEST_MARK=$BATS_TEST_TMPDIR" /proc/[0-9]*/environ | cut -d/ -f3
}

# Usage: nothing_remains HARNESS_PID
nothing_remains() {
    [[ -z $(marked_processes) && $(tricks count-programs) == 0 && ! -e $(own_cgroup)/switchmark-$1 &&
        -z $(compgen -G 'switchmark-??????') ]]
}

# Usage: as_nobody COMMAND...
# The build may lie where that user cannot go, so the programs are copied to ./bin first.
as_nobody() {
    open_up
    setpriv --reuid 65534 --regid 65534 --clear-groups env "PATH=$PWD/bin:/usr/bin:/bin" "$@"
}

open_up() {
    mkdir -p bin
    cp -n "$BUILD"/switchmark{,-load} bin
    chmod a+rx "$BATS_RUN_TMPDIR" "$BATS_RUN_TMPDIR/test" bin bin/*
    chmod a+rwx .
}
