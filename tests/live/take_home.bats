#!/usr/bin/env bats
# The header, its example and the drop-in for Kepler.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016
load live

needs_read_value() {
    score idle --duration 1ms --variant exact
    ! holds 'warned("lacks bpf_perf_event_read_value")' >/dev/null || skip "this kernel lacks bpf_perf_event_read_value"
}

# bats test_tags=core
@test "the drop-in has Kepler's layout, and bills even short processes their time and faults" {
    needs_read_value
    cp "$BUILD/dropin/kepler.bpf.o" .
    score --counters software --variant kepler.bpf.o -- switchmark-load churn 2 100
    holds 'v("kepler.bpf.o") | .kepler_rate == 0 and .bills == ["time", "cpu-clock", "page-faults", "context-switches", "cgroup"]'
    holds '[v("kepler.bpf.o").programs[].name] | sort ==
        ["kepler_irq_trace", "kepler_read_page_trace", "kepler_sched_switch_trace", "kepler_write_page_trace"]'
    holds 'v("kepler.bpf.o").error | .time.wape.value < 0.1 and .time.missed.value < 0.1 and .["page-faults"].wape.value < 0.2'
}

@test "the header works with vmlinux.h, and in a raw tracepoint" {
    needs_read_value
    workloads='workloads: [{run: [switchmark-load, pingpong]}, {run: [switchmark-load, duty]}]'
    printf '%s\n' "$workloads" 'layout: {map: processes, time: time_ns, unit: ns, counters: [cycles], events: [cycles]}' >typed.yaml
    score typed.yaml --duration 500ms --events context-switches --variant "$OBJECTS/example.o"
    holds 's.variants[0].error | .time.wape.value < 0.05 and .["context-switches"].wape.value < 0.1'
    printf '%s\n' "$workloads" 'layout: {map: processes, unit: ns}' >raw.yaml
    score raw.yaml --duration 500ms --variant "$OBJECTS/raw_adaptive.o"
    holds 's.variants[0].error.time.wape.value < 0.05'
}

@test "the drop-in bills a task that never leaves its CPU, even without its softirq program" {
    needs_two_cpus
    only_on_real_cpus
    echo 'workloads: [{run: [switchmark-load, hog], cpus: last}, {run: [switchmark-load, duty, "10", "1000"], cpus: first}]' >hog.yaml
    score hog.yaml --duration 2s --interval 400ms --variant "$BUILD/dropin/kepler.bpf.o:program=kepler_sched_switch_trace"
    holds '(s.rounds[0].load | length >= 4 and all(.[:4][]; .attributed_ns[0] / .true_ns | near(1; 0.75))), s.variants[0].error.time.wape.value < 0.2'
}

@test "busy tasks whose ids share adaptive's slots lose no faults" {
    only_on_real_cpus
    echo 'workloads: [{run: [tricks, take-turns, "256"], cpus: last}]' >shared.yaml
    score shared.yaml --counters software --duration 1500ms --variant adaptive
    holds '[s.processes[] | select(.comm == "relay")] | length == 3 and all(.[]; .attributed[0][2] / .true[2] | near(1; 0.1))'
}

@test "the header bills the slice in which a thread calls exec" {
    needs_read_value
    score --counters software --by-thread --variant adaptive -- tricks exec-from-thread
    holds 'v("adaptive").error.time.coverage.value | near(1; 0.2)'
}
