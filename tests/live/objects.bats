#!/usr/bin/env bats
# Other people's objects, and the gate.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

exporter=$OBJECTS/exporter.o
fast=(--slot 10ms --interval 200ms --duration 200ms --out out --overwrite)

# bats test_tags=core
@test "an object with Kepler's names is read with no configuration, swept, and hashed" {
    score mixed --duration 500ms --counters software --object "$exporter" --rates 0,9
    hash=$(sha256sum "$exporter")
    holds "s.variants[] | .kind == \"object\" and .sha256 == \"${hash%% *}\""
    holds '[s.variants[].scale] == [1, 10], [s.variants[].kepler_rate] == [0, 9]'
    holds 's.variants[0].error | (.time.wape.value < 0.05) and (.["cpu-clock"].coverage.value | near(1; 0.5))'
}

# bats test_tags=core
@test "each kind of hook attaches, and a scenario can name any layout" {
    cat >layout.yaml <<'END'
layout: {map: by_thread, key: thread, time: busy_ns, unit: ns}
workloads: [{run: [switchmark-load, threads, "4"]}]
END
    hooks=(typed raw classic)
    score layout.yaml --duration 500ms "${hooks[@]/#/--variant=$OBJECTS/several.o:program=}"
    holds '(s.variants | length) == 3, (s.variants[] | .error.time.coverage.value > 0.3 and .error_by_thread.time != null)'
}

@test "an unknown layout still has a cost, and the report says why it has no error" {
    run -0 switchmark run pingpong --rounds 1 --passes cost,accuracy --variant "$OBJECTS/several.o:program=raw" "${fast[@]}"
    holds 's.variants[1] | .cost.run_cnt > 0 and .error == null'
    [[ $(tr -s ' \n' ' ' <<<"$output") == *"No error figures: its layout is not Kepler's"* ]]
}

@test "a program that the verifier refuses is bad input, with the end of the log" {
    refuses 2 "the verifier refused" run idle --variant "$OBJECTS/refused.o" --out out
    grep -q "invalid mem access" refused.err
    [[ ! -e out/result.json ]]
}

@test "identical sides pass, and the verdict says that they are identical" {
    only_on_real_cpus
    GITHUB_STEP_SUMMARY=summary.md run -0 switchmark gate pingpong --base "$exporter" --candidate "$exporter:SPIN=0" --margin 90% "${fast[@]}"
    [[ $output == *"PASS: "*"the same bytes with the same settings"* ]]
    holds '.gate.verdict == "pass", [.gate.checks[:3][].name] == ["cost", "wape", "share"]'
    grep -q PASS summary.md
    matches_schema out/result.json
}

@test "skipping late is a regression against skipping early" {
    only_on_real_cpus
    run -1 switchmark gate pingpong --base sampled:10 --candidate late-skip:10 --counters software --passes cost "${fast[@]}"
    holds '.gate.verdict == "regression", .gate.checks[0].low > 1.05'
    [[ $(switchmark report out --format junit) == *"<failure "* ]]
}

@test "a cheaper candidate that drops half its updates fails" {
    only_on_real_cpus
    run -1 switchmark gate --base "$exporter" --candidate "$exporter:DROP_ODD=true" --margin 90% "${fast[@]}"
    holds '.gate.checks[] | select(.name == "wape") | .verdict == "regression"'
}

@test "a cheaper candidate that stops reading its counters fails" {
    only_on_real_cpus
    run -1 switchmark gate --base "$exporter" --candidate "$exporter:HW=0" --events context-switches --margin 90% "${fast[@]}"
    holds '.gate.checks[] | select(.name == "wape in context-switches") | .verdict == "regression"'
}

@test "a candidate whose events nothing reads cannot pass on its cost" {
    only_on_real_cpus
    run -4 switchmark gate pingpong --base probe --candidate "$OBJECTS/several.o:program=streaming" --counters software "${fast[@]}"
    holds 'warned("nothing reads here"), (.gate.checks[0] | .high < 1 and (.note | contains("lower bound")))'
}

@test "a gate that runs out of time is inconclusive" {
    run -4 switchmark gate pingpong --base probe --candidate probe --time-limit 1ms "${fast[@]}"
    holds '.gate.verdict == "inconclusive", .gate.checks[0].low == null, (.gate.checks[1] | .advisory == false and (.note | contains("too few rounds")))'
}

budgets() {
    printf 'workloads: [{run: [switchmark-load, pingpong], cpus: last}]\nvariants: ["%s"]\n' "$1"
    printf 'budgets:\n'
    printf '  - {variant: "%s", metric: %s}\n' "$1" "$2" "$1" "$3"
}

@test "budgets alone decide a gate, and an object is set against its own rate 0" {
    only_on_real_cpus
    budgets exact 'wape, max: 10%' 'coverage, min: 0.9' >met.yaml
    switchmark gate met.yaml "${fast[@]}"
    holds '.gate.verdict == "pass", (.gate.checks | length) == 2, s.slots == []'
    budgets "$exporter:SAMPLE_RATE=9" 'cost_vs_probe, max: 0.001' 'ns_per_call, max: 1ms' >broken.yaml
    run -1 switchmark gate broken.yaml "${fast[@]}"
    holds '[.gate.checks[].verdict] == ["regression", "pass"], (s.variants[1].baseline | endswith("SAMPLE_RATE=0"))'
}

@test "a gate whose workload fails gives no verdict" {
    refuses 3 "exited with status 1" gate --base probe --candidate exact --out out -- false
}
