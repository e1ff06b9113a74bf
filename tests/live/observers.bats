#!/usr/bin/env bats
# The unclaimed, frequency and rstat observers.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

# bats test_tags=core
@test "threads held to one CPU leave the others unclaimed, by both methods" {
    needs_two_cpus
    score pinned --duration 2s --variant exact --observe unclaimed
    # Eight threads wait on one CPU, so each idle CPU is unclaimed, up to seven of them.
    expected='([s.cpus - 1, 7] | min) / s.cpus'
    holds "([1 - s.observers.unclaimed.utilisation, $expected] | min) as \$idle | s.observers.unclaimed | .traced, .sampled | (. - \$idle | fabs) < 0.1"
    holds 's.observers.unclaimed | (.difference | fabs) < 0.1 and .missing == [] and all(.costs[]; .calls > 0)'
    [[ $(<out/report.md) == *"Unclaimed idle"* ]]
}

@test "an observer alone prints a line for each interval" {
    switchmark observe unclaimed --json 200ms 2 >lines.json
    jq -es 'length == 2 and all(.observer == "unclaimed" and .traced >= 0 and .utilisation <= 1.001)' lines.json
    run -0 switchmark observe unclaimed -T 0.1 2
    [[ ${#lines[@]} == 3 && ${lines[0]} == TIME* && ${lines[2]} == ??:??:??\ * ]]
}

supply_frequencies() {
    local cpu=sys/devices/system/cpu/cpu0/cpufreq msr=sys/bus/event_source/devices/msr
    mkdir -p "$cpu" "$msr/events"
    echo 2400000 >"$cpu/base_frequency"
    echo 1200000 >"$cpu/scaling_cur_freq"
    echo performance >"$cpu/scaling_governor"
    # Both stand for the software clock, so their ratio is 1.
    echo 1 >"$msr/type"
    echo event=0x00 | tee "$msr/events/aperf" >"$msr/events/mperf"
    export SWITCHMARK_SYSFS=$PWD/sys
}

@test "supplied frequency sources stand side by side, and a silent tracepoint is no data" {
    supply_frequencies
    switchmark observe frequency --json 500ms 1 >line.json
    holds '.base_khz == 2400000, (.cpus[0] | .sysfs_khz == 1200000 and (.aperf_khz | near(2400000; 0.2)) and .disagreement > 0.4)' line.json
    holds '.cpus[0].tracepoint_khz != null or any(.missing[]; contains("no data") and contains("performance governor"))' line.json
    holds 'any(.costs[]; .source == "sysfs" and .calls >= 1 and .ns_per_call > 0)' line.json
}

@test "the frequency tracepoint's program passes on what it is given, and a run warns of movement" {
    [[ ! -e /sys/devices/system/cpu/cpu0/cpufreq ]] || skip "this host's own frequency changes would mix with the supplied ones"
    score --rounds 2 --variant exact --observe frequency -- \
        bash -c 'echo >>count; sleep 0.3; tricks change-frequency "$(($(wc -l <count) * 1000000))" 0; sleep 0.1'
    holds 's.observers.frequency.cpus[0].tracepoint_khz | . > 1000000 and . < 2000000'
    holds '(s.observers.frequency.cpus[0].cycles_khz != null) or warned("moved between rounds, from 1000 to 2000 MHz")'
}

has_rstat_locks() {
    grep -q btf_trace_cgroup_rstat_locked /sys/kernel/btf/vmlinux
}

# bats test_tags=core
@test "each read of a busy cgroup's cpu.stat takes the lock, or the missing hook is named" {
    needs_cgroup_v2
    score --variant exact --observe rstat -- bash -c 'sleep 0.2
        for _ in {1..50}; do switchmark-load loop 1; read -r _ <"$SWITCHMARK_CGROUP/cpu.stat"; done'
    if has_rstat_locks; then
        holds 's.observers.rstat | .locks >= 50 and ([.levels[] | select(.level > 0).locks] | add) >= 50 and .hold_ns > 0'
        holds 's.observers.rstat | if .yielded then .yielded < .locks / 2 else any(.missing[]; startswith("yields: ")) end'
    else
        holds 's.observers.rstat | .locks == null and any(.missing[]; contains("no cgroup_rstat_locked tracepoint"))'
    fi
    holds 's.observers.rstat | any(.missing[]; startswith("flushes: ")) or .flushes >= 50'
}

@test "concurrent readers contend for the lock" {
    needs_cgroup_v2
    needs_two_cpus
    has_rstat_locks || skip "the lock tracepoints came with Linux 6.10"
    score --variant exact --observe rstat --duration 3s -- switchmark-load cgroup-poll 4 4 0
    holds 's.observers.rstat | .contended > 0 and .wait_ns > 0 and (.wait_log2_counts | add) > 0'
}

@test "a source that opens only in part leaves no counter open" {
    supply_frequencies
    open_counters() {
        score --counters none --variant exact --observe frequency -- \
            bash -c 'read -ra keeper </proc/$PPID/stat; ls -l "/proc/${keeper[3]}/fd" | grep -c perf_event >"$0" || true' "$1"
    }
    open_counters both
    # No software event has this number.
    echo event=0x7f >sys/bus/event_source/devices/msr/events/mperf
    open_counters neither
    (($(<both) - $(<neither) == 2 * $(getconf _NPROCESSORS_ONLN)))
}
