#!/usr/bin/env bats
# Counting work: the counts themselves, explain, the gate by work, causes and reach.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

nested=$OBJECTS/counted.o:program=nested
needs_entry=$OBJECTS/stateful.o:program=needs_entry

count() {
    switchmark run "${SCENARIO:-pingpong}" --passes work --out out --overwrite --variant "$@"
}

gate() {
    switchmark gate --out out --overwrite "$@"
}

# Usage: calls_are PROGRAM JSON
# The JSON gives the calls for each run, by "helper" or "helper map".
calls_are() {
    holds "s.variants[-1] | p(\"$1\").work.calls | map(select(.calls != 0)) | group_by([.helper, .map])
        | map({key: ([.[0] | .helper, .map // empty] | join(\" \")), value: map(.calls) | add}) | from_entries == $2"
}

with_entry() {
    printf 'maps: {orders: {entries: [{key: 7, value: {wanted: 3}}]}}\nslot: 5ms\nworkloads: [{run: [switchmark-load, pingpong]}]\n' >entry.yaml
}

# bats test_tags=core
@test "counts are those worked out on paper, through subprograms and callbacks" {
    count "$OBJECTS/counted.o:program=by_hand"
    holds 's.variants[-1] | p("by_hand") | .work.instructions == 12, .work.helper_calls == 3, .size.instructions == 6, .size.stack_bytes == 0'
    count "$nested"
    calls_are nested '{"bpf_loop": 1, "bpf_map_lookup_elem table": 5, "bpf_map_lookup_elem tally": 2, "bpf_map_update_elem tally": 2}'
    holds 's.variants[-1] | (p("nested") | .size.stack_bytes > 0, .size.verified_instructions > 0,
        .size.jited_bytes > 0, all(.work.calls[]; .helper != "bpf_get_current_pid_tgid")),
        (.maps | named("tally") | .type == "hash" and .max_entries == 8 and .value_bytes == 8 and .bytes > 0)'
}

@test "tail-called programs are counted, each for its own runs" {
    printf 'maps: {later_stages: {entries: [{key: 1, program: third_stage}]}}\nworkloads: [{run: [switchmark-load, pingpong]}]\n' >stages.yaml
    SCENARIO=stages.yaml count "$OBJECTS/tail_calls.o:STEPS=3,LATER_STEPS=7"
    calls_are first_stage '{"bpf_tail_call stages": 1}'
    calls_are second_stage '{"bpf_ktime_get_ns": 3, "bpf_tail_call later_stages": 1}'
    calls_are third_stage '{"bpf_ktime_get_ns": 7}'
    holds '[s.variants[-1].programs[].work.runs] | unique | length == 1'
    matches_schema out/result.json
}

@test "a kfunc's calls are counted under its name" {
    count "$OBJECTS/kfunc.o"
    [[ $(jq -r '.scenarios[0].variants[-1].programs[1].state' out/result.json) != "left out" ]] || skip "this kernel has no bpf_task_from_pid"
    holds 's.variants[-1] | p("with_kfuncs").work.calls[1:] | map(.helper) == ["bpf_task_from_pid", "bpf_task_release"], .[0].calls == 1, .[1].calls > 0'
}

# bats test_tags=core
@test "a rewritten program leaves the same map contents as the original" {
    run -0 rewriting random 40
    [[ $output == "40 programs agree" ]]
    run -0 rewriting object "$OBJECTS/counted.o" nested
    [[ $output == *"original tally[7] = 100"* && $output == *"counted 100 runs of 10 helper calls" ]]
    [[ $(sed -n 's/^original //p' <<<"$output") == "$(sed -n 's/^rewritten //p' <<<"$output")" ]]
}

@test "every built-in variant that has a program is counted" {
    count probe --variant sampled:10 --variant late-skip:10 --variant skip:10 --variant exact --variant window:5/5 --variant tick
    holds 'all(s.variants[].programs[]; .not_counted == null), all(s.variants[]; any(.programs[]; .work.runs != null and .work.runs != 0))'
}

@test "a program that the verifier refuses once rewritten is still timed, and the report says why" {
    only_on_real_cpus
    run -0 switchmark run pingpong --variant "$OBJECTS/too_long.o" --passes cost --blocks 1 --interval 100ms --out out
    holds 's.variants[-1] | p("too_long") | .ns_per_call.value > 0, .work == null, (.not_counted | contains("the verifier refuses it with counts added"))'
    [[ $output == *"too_long"*"not counted"* ]]
}

@test "without line information, work is given by instruction offset" {
    run -0 switchmark explain "$OBJECTS/no_lines.o" --out out
    holds 's.variants[0] | p("on_wakeup").work | .helper_calls == 1, all(.lines[]; .file == null), .lines[0].line == 0'
    [[ $output == *"  instruction 0 "* ]]
}

@test "explain lists the hottest line first, and the source stays text in every format" {
    run -0 switchmark explain "$nested,EXTRA_CALLS=1" --out out
    hottest=bpf_map_update_elem
    # With no prices, it is the line with the most instructions.
    ! emulated || hottest='*entry * 3'
    [[ $(grep -m1 'counted\.c:' <<<"$output") == *"$hottest"* ]]
    [[ $output == *'/* <b>&amp; *not* | `markup`, 100%: "text" </b> */'* ]]
    grep -qF '&lt;b&gt;&amp;amp; *not* |' out/report.html
    grep -qF '\*not\* \| \`markup\`' out/report.md
    run -1 grep -F '<b>&amp;' out/report.html out/report.md
    matches_schema out/result.json
}

# bats test_tags=slow
@test "explain names the counter reads first" {
    only_on_real_cpus
    run -0 switchmark explain sampled:100 late-skip:100 --counters software --out out
    [[ $(grep -A1 "Likeliest causes" <<<"$output") =~ bpf_perf_event_read_value\ at\ counters.h:[0-9]+:\ 0\.0[0-9]+\ to\ 3\.000 ]]
}

# bats test_tags=core
@test "a gate by work passes identical sides and fails one more helper call, even under emulation" {
    run -0 gate pingpong --by work --margin 1% --base "$nested" --candidate "$nested"
    holds '.gate.by == "work", s.slots == [], c("work").verdict == "pass"'
    run -1 gate pingpong --by work --margin 1% --base "$nested" --candidate "$nested,EXTRA_CALLS=1"
    holds 'c("work").verdict == "regression", (.gate.causes[0] | .helper == "bpf_get_prandom_u32" and .before == 0 and .after == 1)'
}

@test "a timed regression ends with its causes, in each format and as annotations" {
    only_on_real_cpus
    GITHUB_ACTIONS=true run -1 gate pingpong --slot 5ms --interval 200ms --base "$OBJECTS/hooks.o" --candidate "$OBJECTS/hooks.o:SWITCH_STEPS=200"
    cause="bpf_ktime_get_ns at steps.h:13: 1.000 to 200.000 a call"
    [[ $output == *"  - $cause"* && $output == *$'\n'"::error file=tests/objects/steps.h,line=13,title=on_switch is dearer::$cause"* ]]
    holds '.gate.explanation | test("[0-9]% of the [+][0-9]+ ns that was measured")'
    grep -qF "$cause" out/report.html
    sed 's/&#8203;//g' out/report.md | grep -qF "$cause"
    matches_schema out/result.json
}

@test "budgets can name helper calls and instructions" {
    printf 'workloads: [{run: [switchmark-load, pingpong]}]\nvariants: ["%s"]\nbudgets:\n' "$nested" >work.yaml
    printf '  - {variant: "%s", metric: %s}\n' "$nested" 'helper_calls, max: 10.5' "$nested" 'instructions, max: 20' >>work.yaml
    run -1 gate work.yaml --by work --accept young
    holds '[.gate.checks[].verdict] == ["pass", "regression"], .gate.checks[0].value == 10'
}

# bats test_tags=slow
@test "a change whose main path never ran is inconclusive, and a regression once the map has its entry" {
    run -4 gate pingpong --by work --base "$needs_entry" --candidate "$needs_entry,STEPS=100"
    [[ $output == *"INCONCLUSIVE: the main path of needs_entry never ran: "*steps.h:1*'"maps"'* ]]
    with_entry
    run -1 gate entry.yaml --by work --base "$needs_entry" --candidate "$needs_entry,STEPS=100"
    holds 'c("work").verdict == "regression"'
}

@test "a helper's failure is followed out of a subprogram" {
    run -0 gate pingpong --by work --accept young --base "$nested" --candidate "$nested,ERROR_STEPS=9"
    holds 'c("lines of nested") | .excuse == "failure_path" and (.detail | contains("steps.h:1"))'
}

# bats test_tags=slow
@test "run warns of a program whose main path never ran, and only of that" {
    switchmark run pingpong --variant "$needs_entry" --passes cost --blocks 1 --interval 100ms --out out
    holds 'warned("main path")'
    with_entry
    SCENARIO=entry.yaml count "$needs_entry"
    holds '(warned("main path") | not), (s.variants[-1] | p("needs_entry").work.helper_calls == 2)'
}

@test "what follows a call that throws is not counted" {
    count "$OBJECTS/throws.o" 2>log || { grep -qE 'bpf_throw|exception' log && skip "this kernel has no exceptions"; }
    calls_are on_switch '{"bpf_ktime_get_ns": 1, "bpf_throw": 1}'
}
