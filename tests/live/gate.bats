#!/usr/bin/env bats
# The timed gate, on differences so large that no host's noise hides them, and budgets.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

exporter=$OBJECTS/exporter.o
hooks=$OBJECTS/hooks.o

# Options that come later override these.
gate() {
    switchmark gate --slot 5ms --interval 200ms --duration 200ms --out out --overwrite "$@"
}

@test "identical sides pass, and the verdict says that they are identical" {
    only_on_real_cpus
    GITHUB_STEP_SUMMARY=summary.md run -0 gate pingpong --base "$exporter" --candidate "$exporter:SPIN=0" --margin 25%
    [[ $output == *"PASS: "*"the same bytes with the same settings"* ]]
    holds '.gate.verdict == "pass", [every("cost") | .verdict, .where] == ["pass", "at rate 0", "pass", "at rate 1000"]'
    grep -q PASS summary.md
    matches_schema out/result.json
}

# bats test_tags=slow
@test "skipping late is a regression against skipping early" {
    only_on_real_cpus
    run -1 gate pingpong --base sampled:10 --candidate late-skip:10 --counters software --passes cost
    holds '.gate.verdict == "regression", c("cost").value > 1.05'
    [[ $(switchmark report out --format junit) == *"<failure "* ]]
}

# bats test_tags=slow
@test "a candidate that overflows its buffer cannot pass on its cost" {
    only_on_real_cpus
    printf 'maps: {ring: {max_entries: %s}}\nworkloads: [{run: [switchmark-load, pingpong]}]\n' "$(getconf PAGESIZE)" >small.yaml
    run -4 gate small.yaml --base padded:20000 --candidate "$OBJECTS/buffers.o:program=to_ring,RECORDS=50" --accept totals,ring --passes cost
    holds 'warned("faster than they can be read"), c("cost").cause == "lower bound"'
}

@test "a gate that runs out of time is inconclusive" {
    run -4 gate pingpong --base probe --candidate probe --time-limit 1ms
    holds '.gate.verdict == "inconclusive", .gate.checks[0].low == null, c("share").cause == "too few rounds"'
}

budgets() {
    printf 'workloads: [{run: [switchmark-load, pingpong], cpus: last}]\nvariants: ["%s"]\n' "$1"
    printf 'budgets:\n'
    printf '  - {variant: "%s", metric: %s}\n' "$1" "$2" "$1" "$3"
}

# bats test_tags=slow
@test "budgets alone decide a gate, and an object is set against its own rate 0" {
    only_on_real_cpus
    budgets exact 'wape, max: 10%' 'coverage, min: 0.9' >met.yaml
    gate met.yaml
    holds '.gate.verdict == "pass", (.gate.checks | length) == 2, s.slots == []'
    budgets "$exporter:SAMPLE_RATE=9" 'cost_vs_probe, max: 0.001' 'ns_per_call, max: 1ms' >broken.yaml
    run -1 gate broken.yaml
    holds '[.gate.checks[].verdict] == ["regression", "pass"], (s.variants[0].baseline | endswith("SAMPLE_RATE=0"))'
}

@test "a gate whose workload fails gives no verdict" {
    refuses 3 "exited with status 1" gate --base probe --candidate exact --out out -- false
}

@test "a dearer program on another hook is a regression, even if the total hardly moves" {
    only_on_real_cpus
    run -1 gate --base "$hooks" --candidate "$hooks:SOFTIRQ_STEPS=30"
    holds 'c("cost of on_softirq").verdict == "regression", c("cost of on_switch").verdict != "regression"'
    [[ $output == *"on_softirq is "*" times as dear a call"* && $output != *ecommend* && $output != *"Use "* ]]
}

# bats test_tags=slow
@test "a switch program that works only once a sibling has armed it is measured at work" {
    only_on_real_cpus
    run -1 gate pingpong --base "$hooks" --candidate "$hooks:SWITCH_STEPS=200"
    holds 'c("cost of on_switch", "cost of on_switch_twin").value > 3, (.scenarios | length) == 2'
    [[ $(switchmark report out --full) =~ SWITCH_STEPS=200[^$'\n']*\ ([2-9]|[1-9][0-9]+)\.[0-9]+\ (±|\() ]]
}

# bats test_tags=slow
@test "a cheaper candidate passes, and the verdict says how much cheaper" {
    only_on_real_cpus
    run -0 gate pingpong --base "$hooks:SWITCH_STEPS=200" --candidate "$hooks" --margin 25%
    [[ $output == *"PASS: "*"the candidate is "[5-9]?"% cheaper"* ]]
}

# bats test_tags=slow
@test "a cost that starts once a map is full is a regression" {
    only_on_real_cpus
    full=$OBJECTS/stateful.o:program=slow_when_full
    run -1 gate pingpong --base "$full" --candidate "$full,STEPS=100" --margin 50% --time-limit 30s
    holds 'c("cost, long-lived").value > 1.5, c("cost").verdict != "regression"'
    [[ $output == *"REGRESSION: after "*" calls"* ]]
}

# bats test_tags=slow
@test "the verdict says when the attach kinds differ, and bounds what that costs" {
    only_on_real_cpus
    run gate pingpong --base "$OBJECTS/several.o:program=typed" --candidate "$OBJECTS/several.o:program=classic" --time-limit 8s
    holds 'c("cost with hooks") | .change_ns.high > .change_ns.low and .verdict != "excused"'
    [[ $output == *"tp_btf/sched_switch became tracepoint/sched/sched_switch"* ]]
}

# bats test_tags=slow
@test "a budget can name a counter, and one on the CPU fraction is decided" {
    only_on_real_cpus
    budgets exact 'cpu_fraction, max: 50%' 'wape, counter: context-switches, max: 30%' >met.yaml
    gate met.yaml --counters software --time-limit 20s
    holds '[.gate.checks[] | .name, .verdict] == ["cpu_fraction of exact", "pass", "wape in context-switches of exact", "pass"]'
    refuses 2 "exact bills no context-switches in this run" gate met.yaml --counters none --out other
}

@test "the time limit holds with a workload that never ends, or never gets ready" {
    echo 'workloads: [{prepare: [sleep, "300"], run: [sleep, "300"]}]' >slow.yaml
    for workload in slow.yaml "-- sleep 300"; do
        read -ra words <<<"$workload"
        run -4 timeout 100 switchmark gate --base probe --candidate probe --time-limit 2s --out out --overwrite "${words[@]}"
        holds '.complete, c("wape").cause == "too few rounds"'
    done
}

# bats test_tags=slow
@test "the self-check passes identical programs, and finds a regression that it resolves" {
    only_on_real_cpus
    run -0 gate pingpong --self-check --margin 30% --time-limit 40s
    holds 'c("identical").verdict == "pass", .gate.resolves > 0.3, .gate.checks[-1].note == "caught"'
    [[ $output == *"identical programs pass; the smallest regression resolved was"* ]]
}

# bats test_tags=slow
@test "a dear timer, which no statistic has, is a regression by its slowdown even if accepted" {
    only_on_real_cpus
    run -1 --separate-stderr switchmark gate --base "$OBJECTS/billing.o" --candidate "$OBJECTS/billing-TIMER.o:TIMER_STEPS=100000" \
        --rates 0 --passes cost --accept timers --out out
    holds 'c("cost by slowdown") | .verdict == "regression" and .value > 1.2'
    [[ $output == *"on_fork starts a timer or queues work, and with that the candidate is"* ]]
}
