#!/usr/bin/env bats
# What would disturb a real host.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

# bats test_tags=core
@test "a CPU that goes offline in mid-run is reported, and time is still right" {
    only_in_vm
    last=$(sed 's/.*[-,]//' /sys/devices/system/cpu/online)
    run score --variant exact --variant probe -- \
        bash -c 'switchmark-load churn 4 100 & sleep 0.2; echo 0 >"/sys/devices/system/cpu/cpu$0/online"; wait' "$last"
    echo 1 >"/sys/devices/system/cpu/cpu$last/online"
    ((status == 0))
    holds 'agrees, warned("online CPUs changed"), v("exact").error.time.wape.value < 0.001'
}

# bats test_tags=core
@test "statistics that were on stay on" {
    only_in_vm
    echo 1 >/proc/sys/kernel/bpf_stats_enabled
    run score idle --duration 100ms --variant exact
    after=$(</proc/sys/kernel/bpf_stats_enabled)
    echo 0 >/proc/sys/kernel/bpf_stats_enabled
    ((status == 0 && after == 1))
}

# bats test_tags=core
@test "a full disk fails the write, keeps the earlier scenario and still prints the table" {
    only_in_vm
    mkdir out
    mount -t tmpfs -o size=256k tmpfs out
    run score idle --duration 1s --variant exact -- bash -c 'cat /dev/zero >out/filler; sleep 100'
    cp out/result.json kept.json
    left=$(ls out)
    umount out
    [[ $status == 3 && $output == *"error on command"*"No space left on device"* && $left == $'filler\nresult.json' ]]
    holds '.complete == false, s.complete, s.name == "idle"' kept.json
}

@test "wherever the disk fills, the earlier result stays whole and the new one is saved" {
    only_in_vm
    mkdir out spare
    mount -t tmpfs -o size=1m tmpfs out
    switchmark replay "$SAMPLES/format-2.timeline" --rates 0,10 --label new --out sized
    result_kb=$(du -k sized/result.json | cut -f1)
    switchmark replay "$SAMPLES/format-1.timeline" --out out
    sha256sum out/re* out/figures/* >before
    used_kb=$(du -sk out | cut -f1)

    mount -o "remount,size=${used_kb}k" out
    TMPDIR=spare run -3 switchmark replay "$SAMPLES/format-2.timeline" --rates 0,10 --label new --out out --overwrite
    [[ $output == *"saved in spare/"*"No space left on device"* ]]
    holds '.label == "new", .complete' spare/*.json

    mount -o "remount,size=$((used_kb + result_kb + 4))k" out
    run -3 switchmark replay "$SAMPLES/format-2.timeline" --rates 0,10 --label new --out out --overwrite
    holds '.label == "new", .complete' out/unfinished/result.json
    sha256sum --quiet -c before
    umount out
}

@test "a recording that fills the disk can be read up to there" {
    only_in_vm
    mkdir small
    mount -t tmpfs -o size=64k tmpfs small
    run switchmark record pingpong --duration 100s -o small/cut.timeline
    cp small/cut.timeline .
    umount small
    [[ $status == 3 && $output == *"No space left on device"* ]]
    switchmark replay cut.timeline --variant exact --out out
    holds 'warned("cut off"), s.timeline.switches > 0'
}

@test "a cpuset confines the scenario's CPUs" {
    only_in_vm
    needs_cgroup_v2
    echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
    mkdir /sys/fs/cgroup/confined
    echo 0 >/sys/fs/cgroup/confined/cpuset.cpus
    (echo 0 >/sys/fs/cgroup/confined/cgroup.procs && score pinned --duration 500ms --variant exact)
    eventually 20 rmdir /sys/fs/cgroup/confined
    holds 'agrees, .host.cpus_allowed == "0", v("exact").error.time.wape.value < 0.001'
}
