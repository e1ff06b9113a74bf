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
