#!/usr/bin/env bats
# The passes that give each variant a slot.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

short=(--slot 20ms --interval 100ms --out out)

# bats test_tags=core
@test "the cost pass counts calls in balanced slots, and leaves the sysctl alone" {
    before=$(</proc/sys/kernel/bpf_stats_enabled)
    switchmark run pingpong --passes cost --blocks 2 --variant probe "${short[@]}"
    holds '[s.variants[].name] == ["empty", "probe"], (s.slots | length) == 4, v("probe").error == null'
    holds '[s.slots[] | [.variant, .position]] | unique | length == 4'
    holds 'v("probe").cost.run_cnt == ([s.slots[] | select(.variant == "probe").run_cnt] | add)'
    holds 'v("probe") | .cost.run_cnt > 0 and .cost.cpu_fraction.value > 0 and .map_bytes > 1000000'
    [[ $(</proc/sys/kernel/bpf_stats_enabled) == "$before" ]]
    if emulated; then
        holds 'warned("meaningless"), .recommendation.variant == null'
    fi
}

@test "probe costs more than exact and sampling, which cost more than nothing" {
    only_on_real_cpus
    switchmark run pingpong --passes cost --blocks 4 --counters none --rates 0,100 --variant exact "${short[@]}"
    holds 'v("probe").cost.ns_per_call.value > 1.5 * v("exact", "sampled:100", "empty").cost.ns_per_call.value'
    holds 'v("empty").cost.net_ns_per_call.value == 0, v("probe").cost.cost_vs_probe.value == 1'
}

@test "variants with no switch program still have a CPU fraction" {
    switchmark run mixed --passes cost --blocks 1 --variant tick:1000 --variant poll:10 "${short[@]}"
    holds 'v("tick:1000", "poll:10").cost | .ns_per_call == null and .cpu_fraction.value > 0'
    holds 'v("tick:1000").cost.lower_bound, v("empty").cost.ns_per_call.low == null'
}

@test "a slot with too few calls grows, and is then flagged" {
    switchmark run idle --passes cost --blocks 1 --variant sampled:1000000 "${short[@]}"
    holds 'warned("too few calls"), (s.slots[] | select(.variant != "empty") | .too_few_calls and .wall_ns >= 2e8)'
}

@test "slowdown and the histogram take slots of their own" {
    switchmark run pingpong --passes slowdown,histogram --blocks 1 --variant probe "${short[@]}"
    holds 's.slots == [], (s.slowdown_slots | length) == 4, all(s.slowdown_slots[]; .progress > 0)'
    holds 'v("probe") | .slowdown.fraction != null and .histogram.p99_ns >= .histogram.p50_ns and .cost == null'
    holds '[v("probe").histogram.cpus[].log2_counts[]] | add > 0'
}

@test "the environment's sample rate stands for --rates, and the result says so" {
    EXPERIMENTAL_BPF_SAMPLE_RATE=7 score pingpong --duration 100ms
    holds '[s.variants[].name] == ["probe", "sampled:7"], s.rates_from == "EXPERIMENTAL_BPF_SAMPLE_RATE"'
    holds '.command | contains("--rates=0,7")'
}

@test "a run leaves its reports and figures, in the documented schema" {
    needs gnuplot
    switchmark run mixed --duration 300ms --rounds 2 --blocks 2 --rates 0,10 --passes cost,accuracy,slowdown,histogram \
        --observe unclaimed,frequency,rstat "${short[@]}"
    matches_schema out/result.json
    [[ -s out/report.md && $(grep -c '<figure>' out/report.html) -ge 8 ]]
    for script in out/figures/*.gp; do
        [[ -s ${script%.gp}.dat && -s ${script%.gp}.svg ]]
    done
    refuses 2 "exists already" run idle --out out
}

@test "a busy workload cannot starve the harness between slots, and inherits none of its priority" {
    cat >watch <<'END'
read -ra keeper </proc/$PPID/stat
until read -ra harness <"/proc/${keeper[3]}/stat" && ((harness[18] == -20)); do sleep 0.05; done
nice >>seen
sleep 100
END
    switchmark run --passes cost,histogram --blocks 2 --slot 500ms --interval 100ms --out out --variant probe -- bash watch
    [[ $(<seen) == "$(nice)"$'\n'"$(nice)" ]]
}
