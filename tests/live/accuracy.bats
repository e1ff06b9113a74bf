#!/usr/bin/env bats
# Truth, and the variants' errors, on the live kernel.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

# bats test_tags=core
@test "truth agrees with its cross-check, and exact with truth, on thousands of short processes" {
    score_together --variant exact --variant probe -- switchmark-load churn 2 "$(emulated && echo 200 || echo 2000)" 100
    holds 'agrees, .complete, v("exact").error.time.wape.value < 0.001'
    holds '[s.processes[] | select(.comm == "short")] | length | IN(200, 2000)'
    holds 'v("probe").error.time.missed.value > 0, v("probe").error.time.wape.low == null'
}

# bats test_tags=core
@test "every variant loads and attributes, and each is scored on what it counts" {
    variants=(probe sampled:3 late-skip:1 skip:3 window exact paired:3 adaptive tick:200 poll:50 padded:1 totals overflow)
    score_together mixed --duration 1500ms --interval 500ms --counters software --by-thread "${variants[@]/#/--variant=}"
    holds 'agrees, s.counters == "software", (s.variants | length) == 13, (s.rounds[0].load | length) == 3'
    holds 's.variants[] | select(.name != "late-skip:1") | .error.time.coverage.value > 0'
    holds 'v("exact") | .error.time.wape.value < 0.001 and .error_by_thread.time.wape.value < 0.001'
    holds 'v("adaptive") | .error.time.wape.value < 0.1 and .error_by_thread.time.wape.value < 0.1'
    holds 'v("exact").error["context-switches"].coverage.value | near(1; 0.1)'
    holds 'v("probe") | .error_vs_probe.time.wape.value == 0 and .error_by_thread.time != null'
    holds 'v("poll:50", "totals").error | keys == ["time"]'
    holds 'v("totals", "overflow") | .error.time.wape.value < 0.02 and all(.programs[]; .hook != "tp_btf/sched_switch")'
    holds 'v("adaptive", "overflow").error["context-switches"].coverage.value | near(1; 0.3)'
    holds '[v("sampled:3", "window", "paired:3").scale] == [4, 5, 3], v("skip:3").counter_scale == 1'
    holds 'v("paired:3").standard_error.value > 0, (v("exact").error_by_window | length) == 2'
}

@test "the scores can be worked out again from the process rows" {
    score_together --rates 0,10 --counters none -- bash -c 'for ms in 20 40 60; do switchmark-load loop $ms 0 50 & done; wait'
    holds '(([s.processes[] | (11 * .attributed[1][0] - .true[0]) | fabs] | add) / ([s.processes[].true[0]] | add))
        as $wape | v("sampled:10").error.time.wape.value | near($wape; 1e-6)'
    holds 's.metrics == ["time"], s.lost_switches >= 0, (s.processes | length) == 4'
}

@test "a lone pinned hog is billed in full by exact, and is marked uninformative" {
    echo 'workloads: [{run: [switchmark-load, hog], cpus: last}]' >hog.yaml
    score hog.yaml --duration 1s --interval 300ms --variant exact
    holds 'agrees, v("exact").error.time.wape.value < 0.001, s.informative == false, .recommendation.variant == null'
}

@test "a real make is followed to its last compiler" {
    needs cc
    score build --duration 1s --variant exact
    holds 'agrees, v("exact").error.time.wape.value < 0.001, any(s.processes[]; .comm == "cc1")'
}

@test "a counter that the kernel keeps no total of is scored against exact, which an inherited one checks" {
    score migrate --duration 500ms --events cpu-migrations,minor-faults --variant paired:2
    holds '[s.variants[].name] == ["paired:2", "exact"], (v("exact").error | keys) == ["minor-faults", "time"]'
    holds 's.counter_details[0] | .scored_against == "exact" and .inherited_total != null and .running_fraction == 1'
}

@test "a command that works only once leaves exact unchecked, and its timeline whole" {
    run -0 switchmark record --events cpu-migrations -o once.timeline -- mkdir made
    [[ $output == *"exact is unchecked"*mkdir* ]]
    switchmark replay once.timeline --variant exact --out out
    holds .complete
}

@test "the time left includes the round that checks exact" {
    run -0 score migrate --duration 600ms --events cpu-migrations --variant exact
    [[ $output == *"round 1 of 1, about 2 s left"*"checking exact, round 1 of 1, about 1 s left"* ]]
}

# bats test_tags=core
@test "each workload has a cgroup of its own where cgroup v2 allows, and else wait4 is the cross-check" {
    score pinned --duration 500ms --variant exact
    if [[ -w $(own_cgroup) ]]; then
        holds 'agrees, s.truth.cross_check == "cgroup", v("exact").error_by_cgroup.time.wape.value < 0.001'
        holds '([s.cgroups[].name | strings] | sort) == ([s.processes[].cgroup] | unique), ([s.cgroups[] | select(.name).true[0]] | add) == s.truth.cpu_ns'
    else
        holds 'agrees, s.truth.cross_check == "wait4", v("exact").error_by_cgroup == null'
    fi
}

@test "work that the harness did not start is scored by its cgroup, or with the whole system" {
    needs_cgroup_v2
    group=$(own_cgroup)/test-$$
    mkdir "$group"
    in_background bash -c 'echo $$ >"$0/cgroup.procs" && exec timeout 100 switchmark-load duty 1000 1000' "$group"
    worker=$!
    run score --cgroup "$group" --duration 1s --variant exact
    switchmark run --system --duration 1s --passes accuracy --rounds 1 --variant exact --out system || status=$?
    kill "$worker"
    wait "$worker" || true
    eventually 10 rmdir "$group"
    ((status == 0))
    holds '[s.processes[].comm] - ["timeout"] == ["duty"], (s.truth.cpu_ns / s.truth.cross_check_ns | near(1; 0.1))'
    holds 'any(s.processes[]; .comm == "duty"), all(s.processes[]; .comm != "switchmark")' system/result.json
}

@test "joules above idle are split by share where RAPL is readable" {
    zone=$PWD/sys/class/powercap/intel-rapl:0
    mkdir -p "$zone"
    echo package-0 >"$zone/name"
    echo 10000000 >"$zone/max_energy_range_uj"
    echo 9000000 >"$zone/energy_uj"
    # The counter stands still while idle, and wraps while the workload runs: 3 J.
    SWITCHMARK_SYSFS=$PWD/sys score --variant probe -- bash -c 'switchmark-load churn 1 9; echo 2000000 >"$0/energy_uj"' "$zone"
    holds 's.rounds[0].dynamic_joules == 3, warned("supplied inputs")'
    holds 'v("probe") | .error.time.share.value as $share | .misbilled_joules.value | near(3 * $share; 1e-6)'
}

# bats test_tags=core
@test "the self-test finds truth and the counters true to a known loop" {
    run switchmark doctor --self-test
    [[ $output == *"ok    self-test       truth, page faults"* ]]
    [[ $output == *"ok    self-test       truth, milliseconds against the cross-check"* ]]
    # How long a process takes to start varies too much under emulation to subtract.
    emulated || [[ $output == *"ok    self-test       exact, milliseconds of a loop"* ]]
}

@test "a task that was there before the round, and exits within an interval, is billed" {
    needs_cgroup_v2
    group=$(own_cgroup)/before-$$
    mkdir "$group"
    # It sleeps until the round has begun.
    in_background bash -c 'echo $$ >"$0/cgroup.procs"; mkfifo go; read -r <go; exec switchmark-load loop 200 0 50' "$group"
    eventually 20 test -e go
    in_background score_together --cgroup "$group" --duration "$(emulated && echo 40 || echo 3)s" --interval 1m --variant paired:1 --variant tick:1000
    eventually 60 bash -c '(($(tricks count-programs sm_truth) > 0))'
    sleep "$(emulated && echo 20 || echo 1)"
    echo >go
    # shellcheck disable=SC2154 # in_background fills it
    wait "${started[@]}"
    eventually 20 rmdir "$group"
    holds 'v("paired:1", "tick:1000").error.time.coverage.value | near(1; 0.3)'
}

@test "a task that is running at a drain has its counters by then" {
    needs_two_cpus
    in_background taskset -c "$(($(nproc) - 1))" timeout 60 switchmark-load hog
    score_together --system --duration 300ms --counters software --variant adaptive --variant exact
    kill "$!"
    holds 's.processes | max_by(.true[0]) | .attributed[][1] / .true[1] | near(1; 0.2)'
}

@test "a process that joins the watched cgroup late is billed only from then" {
    only_on_real_cpus
    needs_cgroup_v2
    group=$(own_cgroup)/late-$$
    mkdir -p "$group/container"
    in_background timeout 100 switchmark-load duty 1000 1000
    eventually 10 pgrep -P "$!" >worker
    in_background score_together --cgroup "$group" --duration 2500ms --interval 1m --variant exact --variant probe
    harness=$!
    eventually 60 bash -c '(($(tricks count-programs sm_truth) > 0))'
    sleep 1.2
    cat worker >"$group/container/cgroup.procs"
    wait "$harness"
    kill "$(<worker)"
    eventually 20 rmdir "$group/container" "$group"
    holds '[s.processes[] | [.comm, .cgroup]] == [["duty", "container"]], (s.truth.cpu_ns / s.truth.cross_check_ns | near(1; 0.1))'
    holds 'v("exact").error.time.coverage.value | near(1; 0.05)'
}

@test "--precision says whether it was reached, or the time limit" {
    only_on_real_cpus
    score random --duration 100ms --counters none --variant exact --precision 5% >report
    holds 's.precision.reached, (s.rounds | length) == 8'
    grep -q "a precision of 5% was reached" report
    score random --duration 100ms --counters none --rates 1000 --precision 0.01% --time-limit 1s >report
    holds '.complete, s.precision.reached == false, s.precision.variant == "sampled:1000"'
    grep -q "not reached within the time limit" report
    matches_schema out/result.json
}

@test "a process that moves between cgroups leaves its earlier time in the first" {
    needs_cgroup_v2
    score --interval 100ms --variant exact -- bash -c 'mkdir "$SWITCHMARK_CGROUP/later"
        (sleep 0.6; echo $$ >"$SWITCHMARK_CGROUP/later/cgroup.procs"; sleep 0.6; kill $$) &
        trap exit TERM; while :; do :; done'
    holds '[s.cgroups[] | select(.name) | [.name, .true[0] > 0.1 * 6e8]] | sort == [["workload-1", true], ["workload-1/later", true]]'
}
