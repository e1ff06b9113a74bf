#!/usr/bin/env bats
# Objects on timelines: replayed, and gated.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load ../common

setup_file() {
    export HOST=$BATS_FILE_TMPDIR/host.timeline
    "$BUILD/switchmark" generate --cpus 16 --duration 2s --varied --seed 1 -o "$HOST" >/dev/null
}

# Without figures, which take most of the time.
replay() {
    PATH=$BUILD switchmark replay "$HOST" --seed 1 --out out --overwrite "$@" >report 2>log || { cat log && false; }
}

# Usage: gate STATUS BASE CANDIDATE OPTION...
gate() {
    local status=0
    PATH=$BUILD switchmark gate --timeline "$HOST" --base "$OBJECTS/$2" --candidate "$OBJECTS/$3" --out out --overwrite "${@:4}" >report 2>&1 || status=$?
    [[ $status == "$1" ]] || { cat report && false; }
}

layout() {
    echo "layout: {$1}" >layout.yaml
}

@test "the objects of our models bill what the models do, at every rate and in every counter" {
    local counters=settings.counter_count=3
    layout 'map: sm_processes, time: time_us, unit: us, cgroup: cgroup_id, counters: [counter0, counter1, counter2],
        events: [sm_events0, sm_events1, sm_events2], cpu_arrays: [sm_previous0, sm_previous1, sm_previous2], rate: settings.value'
    replay --layout layout.yaml --rates 0,10 --program-cost 1us --variant "a=$BUILD/bpf/variants/probe.o:$counters" \
        --variant "b=$BUILD/bpf/variants/sampled.o:$counters,settings.value=10"
    matches_schema out/result.json
    holds 'all(s.processes[], s.cgroups[]; .attributed | .[0] == .[2] and .[1] == .[3]), (s.processes | length) > 200,
        v("a").work.counter_reads == 3 * s.timeline.switches, v("b").scale == 11'
}

@test "typed, raw and classic programs, subprograms and task storage all bill exactly" {
    layout 'map: by_process, unit: ns'
    replay --layout layout.yaml --variant="$OBJECTS/routes.o:program=through_"{leader,probe,storage}
    holds 'all(s.variants[0:3][]; .error.time | .wape.value == 0 and .coverage.value == 1)'
    layout 'map: by_thread, key: thread, key_field: tid, unit: ns'
    replay --layout layout.yaml --variant "$OBJECTS/routes.o:program=through_record"
    holds 's.variants[0] | .error.time.wape.value == 0 and .error_by_thread.time.wape.value == 0'
    layout 'map: by_thread, key: thread, unit: ns'
    refuses 2 '"key_field" must name a field' replay "$HOST" --layout layout.yaml --variant "$OBJECTS/routes.o"
}

@test "fork, exec and exit programs run for each short life, and know its parent" {
    layout 'map: at_exit, unit: ns'
    replay --layout layout.yaml --variant "$OBJECTS/lives.o"
    holds '(s.variants[0] | p("on_fork").work.runs) as $forks | $forks > 100 and (s.variants[0] | p("on_exit").work.runs) == $forks
        and ([s.processes[] | select(.attributed[0][0] == .true[0] and .comm == "short")] | length) == $forks - 2'
}

@test "work is counted as on paper, through loops, callbacks and tail calls" {
    echo 'maps: {later_stages: {entries: [{key: 1, program: third_stage}]}}' >layout.yaml
    replay --layout layout.yaml --variant "hand=$OBJECTS/counted.o:program=by_hand" --variant "tails=$OBJECTS/tail_calls.o:STEPS=2,LATER_STEPS=5"
    holds '(v("hand").work | [.instructions, .helper_calls, .moved_lines]) == [12, 3, 0],
        (v("tails") | [p("first_stage", "second_stage", "third_stage").work.helper_calls]) == [1, 3, 5]'
}

@test "a variable that every CPU writes is blamed for its line, and per-CPU maps for none" {
    replay --variant "shared=$OBJECTS/routes.o:program=through_leader" --variant "apart=$OBJECTS/routes.o:program=through_probe"
    holds '(v("shared").moves | length == 1 and .[0].name == "switches_seen" and .[0].lines > 0.7 and .[0].lines < 1), v("apart").work.moved_lines == 0'
    grep -q switches_seen report
}

@test "a sampler of one's own is swept over rates and phases, alike for one seed" {
    replay --object "own=$OBJECTS/sampler.o" --layout "$PROJECT/examples/sampler.yaml" --rates 0,10 --rounds 6
    holds 'v("own:0").error.time.wape.value == 0,
        (v("own:10").error.time | (.share.samples | unique | length) == 6 and (.bias.value | fabs) < 0.05)'
    mv out first
    replay --object "own=$OBJECTS/sampler.o" --layout "$PROJECT/examples/sampler.yaml" --rates 0,10 --rounds 6
    cmp <(jq .scenarios first/result.json) <(jq .scenarios out/result.json)
}

# Usage: line_of TEXT
line_of() {
    grep -n -F "$1" "$PROJECT/tests/objects/routes.c" | cut -d: -f1
}

@test "what a timeline lacks is named with its line, and a bad program is stopped" {
    local mistaken=$OBJECTS/routes.o:program=mistaken,MISTAKE
    refuses 2 "routes.c:$(line_of '/* a field */'): mistaken needs task_struct.__state" replay "$HOST" --variant "$mistaken=1"
    refuses 2 "routes.c:$(line_of '/* a helper */'): mistaken needs bpf_get_current_uid_gid" replay "$HOST" --variant "$mistaken=2"
    refuses 2 "needs the tracepoint's preempt" replay "$HOST" --variant "$mistaken=3"
    refuses 2 "without CO-RE" replay "$HOST" --variant "$mistaken=4"
    refuses 2 "routes.c:$(line_of '/* unchecked */'): mistaken cannot go on: it reads 4 bytes through a null pointer" replay "$HOST" --variant "$mistaken=5"
    refuses 2 "runs past the limit" replay "$HOST" --variant "$mistaken=6"
    refuses 2 "a timeline has no events of fentry/vfs_read (functions.c:" replay "$HOST" --variant "$OBJECTS/functions.o"
    [[ ! -e results ]]

    replay --variant "$OBJECTS/billing.o"
    grep -q "on_softirq is left out: a timeline has no events of tp_btf/softirq_entry" report
}

@test "a tracer's file serves an object's switch program, and has no forks to give it" {
    layout 'map: time_ns, unit: ns'
    switchmark replay "$SAMPLES/perf-script.txt" --variant "$OBJECTS/sampler.o" --layout layout.yaml --out out >/dev/null
    holds 's.variants[0].error.time.wape.value == 0'
    refuses 2 "a tracer's file has no events of tp_btf/sched_process_fork" replay "$SAMPLES/perf-script.txt" --variant "$OBJECTS/lives.o"
}

@test "a layout file is refused when it has no layout, or no object" {
    echo '{map: time_ns, unit: ns}' >layout.yaml
    refuses 2 'it has no "layout" or "maps"' replay "$HOST" --variant "$OBJECTS/sampler.o" --layout layout.yaml
    refuses 2 "none is given" replay "$HOST" --layout "$PROJECT/examples/sampler.yaml"
    refuses 2 'in SEC(".maps")' replay "$HOST" --variant "$OBJECTS/old_maps.o"
}

@test "a gate by replay passes what is harmless, as any user, and says the same each time" {
    local as_nobody=()
    ((EUID != 0)) || as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    cp "$BUILD/switchmark" "$OBJECTS"/billing{,-SPLIT}.o . && chmod a+rwx .
    for out in out again; do
        "${as_nobody[@]}" env PATH=. TMPDIR=. ./switchmark gate --by replay --base billing.o --candidate billing-SPLIT.o --out $out >report
    done
    matches_schema out/result.json
    holds '.gate.by == "replay", .gate.verdict == "pass", s.cpus == 64, all(every("work"); .high < 1.05), ([every("moved lines")] | length) == 2'
    [[ $(jq .gate out/result.json) == "$(jq .gate again/result.json)" ]]
}

@test "a gate by replay finds more work, error, memory and moved lines" {
    gate 1 billing.o billing.o:IDLE_STEPS=20 --rates 0
    holds 'c("work").verdict == "regression", .gate.causes[0].helper == "bpf_ktime_get_ns"'
    gate 1 billing.o billing.o:BY_THREAD=1 --rates 0
    holds '.gate.summary | test("bills threads")'
    gate 1 exporter.o exporter.o:ONE_CGROUP=1 --rates 0
    holds '.gate.summary | test("wrong cgroup|cgroup.s time")'
    gate 1 billing.o billing.o:KEEPS_STARTS=1 --rates 0
    holds 'c("growth of started_ns").verdict == "regression"'
    gate 1 billing.o billing-HUGE_MAP.o --rates 0
    holds 'c("memory of maps").verdict == "regression"'
    gate 1 routes.o:program=through_probe routes.o:program=through_leader --accept through_probe
    holds '.gate.losses | any(test("cache lines between CPUs.*switches_seen"))'
}

@test "a gate by replay judges a sampler's errors, however wrong the base is" {
    gate 1 billing.o billing.o:NS_PER_UNIT=100 --rates 1000
    holds 'c("wape").verdict == "regression", s.variants[0].error.time.share.low > 0.2'
}

@test "a gate by replay is inconclusive about what a timeline cannot reach" {
    gate 4 routes.o:program=mistaken routes.o:program=mistaken,MISTAKE=1
    matches_schema out/result.json
    holds '.gate.undecided[0] | test("needs task_struct.__state")'
    gate 4 hooks.o hooks.o:SOFTIRQ_STEPS=50
    holds 'c("on_softirq").cause == "left out"'
    gate 4 billing.o:UNSEEN_STEPS=5 billing.o --rates 0
    holds 'c("lines removed from on_switch").verdict == "inconclusive"'
    gate 4 billing.o billing-SPLIT.o --timeline "$SAMPLES/format-2.timeline"
    holds '.gate.summary | test("too few switches")'
    refuses 2 "takes objects" gate --by replay --base probe --candidate exact
    refuses 2 "goes with --by replay" gate --by work --timeline "$HOST" --base probe --candidate exact
    refuses 2 "null pointer" gate --by replay --base "$OBJECTS/routes.o:program=mistaken" --candidate "$OBJECTS/routes.o:program=mistaken,MISTAKE=5"
}

@test "a stored timeline of each version serves an object, and from version 3 its fork program" {
    for version in 1 2 3; do
        switchmark replay "$SAMPLES/format-$version.timeline" --variant "$OBJECTS/billing.o" --out out --overwrite >/dev/null
        holds '(s.variants[0] | p("on_switch").work.runs) == s.timeline.switches, s.variants[0].error.time.coverage.value > 0'
    done
    switchmark replay "$SAMPLES/format-3.timeline" --variant "$OBJECTS/lives.o" --out out --overwrite >/dev/null
    holds 's.variants[0] | p("on_fork").work | .runs > 2 and .helper_calls == 3'
    refuses 2 "needs the tracepoint's parent" replay "$SAMPLES/format-2.timeline" --variant "$OBJECTS/lives.o"
}

@test "the drop-in and adaptive follow counters with phases and heavy tails, and the drop-in ignores a low rate" {
    replay --variant "ours=$BUILD/dropin/kepler.bpf.o:SAMPLE_RATE=99" --variant adaptive --rounds 3
    holds 'v("ours", "adaptive").error | keys == ["cache-misses", "cycles", "instructions", "time"] and all(.[]; .share.value < 0.01 and (.bias.value | fabs) < 0.01)'
    holds 'v("ours").work.moved_lines < 0.4'
}

@test "at a high rate the drop-in seldom reads, and still bills all the time and counts, unscaled" {
    replay --variant={"low=$BUILD/dropin/kepler.bpf.o","high=$BUILD/dropin/kepler.bpf.o:SAMPLE_RATE=1000"} --rounds 1
    holds 'v("high").work.counter_reads < v("low").work.counter_reads / 4'
    holds 'v("high") | .scale == 1 and any(.notes[]; test("sets BILLS_IN_FULL"))'
    holds 'v("high").error | .time.share.value < 0.05 and all(.time, .cycles; .coverage.value | near(1; 0.1))'
    # Short slices share each CPU with long ones, which pass most of the grains.
    holds '[s.processes[] | select(.comm == "slice-40us")] | (map(.attributed[1][1]) | add) / (map(.true[1]) | add) | near(1; 0.25)'
}

@test "the drop-in bills a task once, though a lost switch leaves it listed on an idle CPU" {
    awk 'function change(cpu, ms, from, to) {
            printf "x-1 [%03d] %.6f: sched_switch: t:%d [1] S ==> t:%d [1]\n", cpu, 100 + ms / 1000, from, to
        }
        BEGIN {
            change(0, 0, 0, 41)
            for (ms = 1; ms < 2000; ms += 2) { change(1, ms, 0, 41); change(1, ms + 1, 41, 0) }
        }' >lost.txt
    HOST=lost.txt replay --variant "$BUILD/dropin/kepler.bpf.o" --rounds 1
    holds 's.variants[0].error.time.coverage.value | near(1; 0.01)'
}

@test "a rate that an object never reads scales nothing" {
    echo 'layout: {map: processes, time: process_run_time, unit: us, rate: TEST}' >unread.yaml
    replay --variant "$BUILD/dropin/kepler.bpf.o:TEST=9" --layout unread.yaml --rounds 1
    holds 's.variants[0] | .rate == 9 and .scale == 1 and any(.notes[]; test("never reads TEST"))'
}
