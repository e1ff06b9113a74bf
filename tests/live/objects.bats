#!/usr/bin/env bats
# Other people's objects: how they are loaded, and what is read from them.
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
    run -0 switchmark run pingpong --rounds 1 --blocks 1 --passes cost,accuracy --variant "$OBJECTS/several.o:program=raw" "${fast[@]}"
    holds 's.variants[1] | .cost.run_cnt > 0 and .error == null'
    [[ $(tr -s ' \n' ' ' <<<"$output") == *"No error figures: its layout is not Kepler's"* ]]
}

@test "a program that the verifier refuses is bad input, with the end of the log" {
    refuses 2 "the verifier refused" run idle --variant "$OBJECTS/refused.o" --out out
    grep -q "invalid mem access" refused.err
    [[ ! -e out/result.json ]]
}

# Usage: cost ARGUMENT...
cost() {
    switchmark run --passes cost --blocks 1 "${fast[@]}" --slot 200ms "$@"
}

# bats test_tags=core
@test "every program goes to its own hook, or is left out with the reason" {
    echo 'workloads: [{run: [switchmark-load, assorted, "2"]}]' >assorted.yaml
    run -0 cost assorted.yaml --variant "$OBJECTS/hooks.o"
    holds 's.variants[1] | p("on_switch", "on_wakeup", "on_softirq", "on_fork", "on_syscall") |
        .state == "measured" and .calls_per_s > 0 and .ns_per_call.value > 0 and .cpu_fraction.value > 0'
    holds 's.variants[1] | (.programs | length) == 9, p("on_rare").state == "never called", p("on_fork").hook == "tp/sched_process_fork"'
    holds 's.variants[1] | p("on_switch_twin", "on_packet", "on_missing").state == "left out"'
    holds 's.variants[1] | (p("on_packet").reason | contains("network device")), (p("on_missing").reason | contains("this kernel refuses"))'
    holds 's.variants[1] | .cost.ns_per_call.value == p("on_switch").ns_per_call.value'
    holds 's.variants[1] | .cost.cpu_fraction.value / ([.programs[].cpu_fraction.value] | add) | near(1; 1e-6)'
    [[ $(switchmark report out --full) == *on_syscall*tracepoint/raw_syscalls/sys_enter*measured* ]]
    grep -q "its twin on_switch serves the same event" out/report.{md,html}
    matches_schema out/result.json
}

# bats test_tags=core
@test "programs on kernel functions attach where the kernel allows, and else are left out" {
    cost pingpong --variant "$OBJECTS/functions.o"
    if [[ -n ${IN_DISPOSABLE_VM:-} ]]; then
        holds 's.variants[1] | p("read_begins", "read_ends", "write_begins", "write_ends").calls_per_s > 0, p("read_probed").role == "twin"'
    fi
    holds 's.variants[1] | all(.programs[]; .state == "measured" or (.reason | test("refuses|twin"))), p("on_wakeup").state == "measured"'
}

@test "program= measures that one alone" {
    cost pingpong --variant "$OBJECTS/hooks.o:program=on_wakeup"
    holds 's.variants[1] | [.programs[] | select(.state != "left out").name] == ["on_wakeup"], .cost.ns_per_call == null'
}

# bats test_tags=core
@test "maps with no size get a stated one, or the scenario's" {
    cost pingpong --variant "$OBJECTS/unsized.o"
    holds 's.variants[1] | .largest_map_entries == 10240, p("on_wakeup").calls_per_s > 0, any(.notes[]; contains("woken has no size, so max_entries is 10240"))'
    printf 'maps: {woken: {max_entries: 20000}}\nworkloads: [{run: [switchmark-load, pingpong]}]\n' >sized.yaml
    cost sized.yaml --variant "$OBJECTS/unsized.o"
    holds 's.variants[1] | .largest_map_entries == 20000, all(.notes[]; contains("woken") | not)'
}

@test "tail calls run, through the object's table and the scenario's, and are billed to their caller" {
    only_on_real_cpus
    cat >stages.yaml <<'END'
maps: {later_stages: {entries: [{key: 1, program: third_stage}]}}
workloads: [{run: [switchmark-load, pingpong]}]
END
    cost stages.yaml --variant="$OBJECTS/tail_calls.o"{,:STEPS=400,:LATER_STEPS=400}
    holds '[s.variants[1].programs[] | select(.role == "attached").name] == ["first_stage"]'
    holds 's.variants[2, 3].cost.ns_per_call.value > 5 * s.variants[1].cost.ns_per_call.value'
}

@test "an entry from the scenario reaches the program, member by member and on every CPU" {
    only_on_real_cpus
    for wanted in 2 3; do
        printf 'maps: {orders: {entries: [{key: 7, value: {wanted: %s}}]}}\nworkloads: [{run: [switchmark-load, pingpong], cpus: last}]\n' $wanted >orders.yaml
        cost orders.yaml --variant "$OBJECTS/stateful.o:program=needs_entry,STEPS=2000"
        holds "(s.variants[1].cost.ns_per_call.value > 20 * v(\"empty\").cost.ns_per_call.value) == ($wanted == 3)"
    done
}

# bats test_tags=core
@test "ring and perf buffers are drained, and that is the reader's cost" {
    local slot=200ms
    [[ $(uname -v) != *PREEMPT_RT* ]] || slot=3s
    cost pingpong --slot $slot --variant="$OBJECTS/buffers.o:program="{to_ring,to_perf_buffer}
    holds 's.slots[] | select(.variant != "empty") | .components[1] | .name == "buffer reader" and .ns > 0 and .calls > 0'
    holds 's.variants[1, 2] | .cost.reader_fraction.value > 0 and .cost.cpu_fraction.value > ([.programs[].cpu_fraction.value] | add)'
}

@test "the cgroup that an object bills is the one that is scored" {
    needs_cgroup_v2
    score mixed --duration 500ms --variant="$exporter"{,:ONE_CGROUP=true}
    # Not share, which takes in the background: this object bills the harness for its start.
    holds 's.variants[0].error_by_cgroup.time.wape.value < 0.1, s.variants[1].error_by_cgroup.time.wape.value > 0.9'
    holds 's.variants[1].error.time.wape.value < 0.1'
}

@test "a layout can give the nominal scale" {
    printf 'layout: {map: by_thread, key: thread, time: busy_ns, unit: ns, scale: 2.5}\nworkloads: [{run: [switchmark-load, pingpong]}]\n' >scaled.yaml
    score scaled.yaml --duration 200ms --variant "$OBJECTS/several.o"
    holds 's.variants[0] | .scale == 2.5, (.error.time | (.bias.value + 1) / .coverage.value | near(2.5; 1e-6))'
}

@test "buffers that name their record load, and a perf_event program runs on cpu-clock" {
    run -0 switchmark run pinned --variant "$OBJECTS/other_loaders.o" --passes cost --blocks 2 --out out
    [[ $output == *"on_sample runs on cpu-clock, at 997 Hz"* ]]
    holds 's.variants[-1] | .cost.lower_bound and (p("on_sample") | .calls_per_s > 100 and .work.helper_calls == 4)'
}

@test "an object that needs a newer libbpf says so" {
    score idle --variant totals --duration 100ms
    [[ $(jq -r .host.libbpf out/result.json) =~ ^v?1[.][1-3]($|[.]) ]] || skip "this libbpf is new enough"
    refuses 2 "it needs libbpf 1.4 or later, for 64-bit numbers" run idle --variant "$OBJECTS/wide_number.o"
}
