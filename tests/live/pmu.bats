#!/usr/bin/env bats
# The hardware-counter path, wherever cycles can be counted.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

needs_pmu() {
    [[ $(switchmark doctor) != *"PMU             none"* ]] || skip "this host has no PMU; the arm64 guest runs it"
}

two_loops() {
    echo 'workloads: [{run: [switchmark-load, loop, "150", "0", "20"]}, {run: [switchmark-load, loop, "50", "0", "20"]}]'
}

@test "hardware counters that do not open are a failure to measure, not zeroes" {
    [[ $(switchmark doctor) == *"PMU             none"* ]] || skip "this host has a PMU"
    refuses 3 "no counter opens" run idle --counters hardware --out out
    score idle --duration 100ms --events cycles,page-faults --variant exact
    holds 's.metrics == ["time", "page-faults"], warned("counter left out: cycles")'
}

@test "hardware counters are scored against exact, which agrees with an inherited counter" {
    needs_pmu
    two_loops >loops.yaml
    score loops.yaml --duration once --variant probe --variant paired:1
    holds 'agrees, s.counters == "hardware", s.metrics[1:3] == ["cycles", "instructions"], v("exact").error.cycles == null'
    holds 's.counter_details[0:2][] | .exact_total / .inherited_total | near(1; 0.1)'
    holds 'v("paired:1").error.cycles.wape.value < 0.1, v("probe").error.instructions.coverage.value > 0'
}

@test "adaptive estimates the instructions of tasks that switch fast and fault in bursts" {
    needs_pmu
    echo 'workloads: [{run: [switchmark-load, pingpong], cpus: first}, {run: [switchmark-load, bursts, "5", "50", "200"], cpus: first}]' >uneven.yaml
    score uneven.yaml --events instructions --duration 1s --rounds 3 --variant adaptive
    jq -r '.scenarios[0].variants[] | select(.name == "adaptive").error.instructions | "# share \(.share.value), bias \(.bias.value)"' out/result.json >&3
    holds 'v("adaptive").error.instructions | .share.value < 0.1 and (.coverage.value | near(1; 0.1))'
}

# With two busy CPUs, an emulated one misses overflows while the other has its turn.
@test "overflows add up to a lone loop's cycles" {
    needs_pmu
    score --variant overflow -- switchmark-load loop 300 0 20
    holds 'v("overflow").error.cycles.coverage.value | near(1; 0.1)'
}

@test "multiplexed counters are scaled, and their running fraction is reported" {
    needs_pmu
    in_background tricks hold-counters 8
    eventually 60 grep -q holding log
    two_loops >loops.yaml
    score loops.yaml --duration once --events cycles,instructions --variant exact
    holds 's.counter_details[].running_fraction < 0.95'
    holds 's.counter_details[] | select(.inherited_total) | .exact_total / .inherited_total | near(1; 0.25)'
    holds 'all(s.counter_details[]; .inherited_total) or warned("exact is unchecked")'
    holds 'warned("multiplexed")'
}

@test "a recording with cycles exports instructions per cycle and frequency" {
    needs_pmu
    switchmark record --events cycles,instructions -o loop.timeline -- switchmark-load loop 20 0 5
    switchmark export loop.timeline -o slices.csv
    [[ $(head -n 1 slices.csv) == *,cycles,instructions,instructions_per_cycle,effective_mhz ]]
    awk -F, '$7 == 1 && $10 > 0 && $11 > 0 {good++} END {exit good < 5}' slices.csv
}

# bats test_tags=core
@test "inherited counters are open in one round of their own, and in none that is scored" {
    # The workload's grandparent is the harness. The kernel keeps no total of migrations for a task.
    score_together --rounds 2 --events migrations --variant probe --variant truth=exact -- \
        bash -c 'read -ra keeper </proc/$PPID/stat; ls -l "/proc/${keeper[3]}/fd" | grep -c perf_event >>open'
    mapfile -t counts <open
    ((${#counts[@]} == 3 && counts[0] == counts[1] && counts[2] == counts[1] + 1))
    holds '(s.rounds | length) == 2, s.counter_details[0].inherited_total >= 0, s.counter_details[0].scored_against == "truth"'
}

# bats test_tags=slow
@test "the self-test leaves one file that covers each path that needs hardware" {
    run switchmark doctor --self-test --out report
    # Under emulation a paused CPU can upset a check of time, and then the exit status must say so.
    failed=$(grep '^FAIL' report/self-test.txt || true)
    ((status == (${#failed} > 0 ? 3 : 0)))
    [[ -z $failed ]] || { emulated && [[ $(grep -cv milliseconds <<<"$failed") == 0 ]]; }
    for path in "hybrid CPU" RAPL frequency multiplexing "raw event" overflow "CPUs against the cross-check" '"schema": 2'; do
        grep -q "$path" report/self-test.txt
    done
    (($(grep -c '^ok' report/self-test.txt) >= 7))
    refuses 2 "exists already" doctor --self-test --out report
}
