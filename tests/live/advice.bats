#!/usr/bin/env bats
# What a run with default settings measures, and the advice that it draws.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

brief=(--blocks 4 --slot 20ms --interval 200ms --duration 400ms --out out --overwrite)

@test "each variant is scored alone, unless side by side is asked for" {
    for choice in --rounds=2 --isolate; do
        score pingpong --duration 200ms --rounds 2 "$choice" --variant probe --variant exact
        holds '(s.rounds | length) == 4, v("exact").error_vs_probe == null, (v("exact").error.time.wape.samples | length) == 2'
        holds 's.processes[] | [.attributed[][0] | numbers] | length == 1'
        holds 'any(.caveats[]; .code == "side_by_side") | not'
    done
    score_together pingpong --duration 200ms --rounds 2 --variant probe --variant exact
    holds '(s.rounds | length) == 2, v("exact").error_vs_probe.time.wape.value > 0, any(.caveats[]; .code == "side_by_side")'
}

@test "without --rounds, a variant is measured until it is decided, or the time limit says that it is not" {
    only_on_real_cpus
    switchmark run mixed --counters none --variant exact "${brief[@]}" >report
    holds '.recommendation.variant == "exact", (s.rounds | length) <= 8'
    [[ $(head -n 1 report) == "Use exact"* ]]

    # No interval is narrow enough to fall on one side of a limit after one round.
    switchmark run mixed --counters none --variant exact "${brief[@]}" --time-limit 100ms >report
    holds '.complete, .recommendation.variant == null, .recommendation.overall.code == "undecided"'
    grep -q undecided report
}

@test "on a host that is mostly idle, probe's share among processes does not qualify it" {
    only_on_real_cpus
    cat >light.yaml <<'END'
workloads:
  - run: [switchmark-load, duty, "1000", "19000"]
  - run: [switchmark-load, duty, "2000", "18000"]
END
    switchmark run light.yaml --rounds 4 --counters none --variant probe --variant exact "${brief[@]}" --max-error 20% >report
    holds 'v("probe") | .error.time.share.value < 0.2 and .idle_share.value > 0.3'
    holds 'v("exact").idle_share.value == 0'
    holds '.recommendation.standings[] | select(.variant == "probe") | .code != "qualifies" or .needs_idle_setting'
    grep -q "idle share" report
}

@test "adaptive at a rate that never samples is not recommended, since it misses bursts of faults" {
    only_on_real_cpus
    switchmark run mixed --counters software --rounds 4 --variant adaptive:1000000 "${brief[@]}" --duration 1s
    holds '.recommendation.variant == null, any(s.judged_counters[]; . == "page-faults")'
    holds 'v("adaptive:1000000").error | .time.share.value < 0.01 and .["page-faults"].share.value > 0.02'
}

@test "without a PMU, Kepler's variants read no counters unless they are asked to" {
    score pingpong --duration 200ms --variant probe --variant exact
    ! holds 's.conditions.has_pmu' >/dev/null || skip "this host has a PMU"
    holds '(v("probe").error | keys) == ["time"], v("exact").error["page-faults"] != null'
    score pingpong --duration 200ms --variant probe --counters software
    holds 'v("probe").error["context-switches"].coverage.value > 0'
}

# bats test_tags=core
@test "an object that forgets a process at its exit is read before switchmark ends the workload" {
    cat >forgetful.yaml <<'END'
layout: {map: processes, key: process, time: busy_us, unit: us}
workloads: [{run: [switchmark-load, duty, "1000", "1000"]}, {run: [switchmark-load, pingpong, "1"]}]
END
    score forgetful.yaml --duration 1s --interval 1m --variant "$OBJECTS/forgetful.o"
    holds 'agrees, (s.variants[0].error.time.coverage.value | near(1; 0.2))'
}
