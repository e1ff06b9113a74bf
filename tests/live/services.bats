#!/usr/bin/env bats
# Workloads that know nothing of switchmark: services, their load generators, and jobs.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

# Usage: script NAME LINE...
script() {
    printf '%s\n' '#!/bin/bash' "${@:2}" >"$1"
    chmod +x "$1"
}

# Usage: scenario LINE...
scenario() {
    printf '%s\n' 'variants: [probe]' "$@" >my.yaml
}

# Usage: fails_cleanly TEXT ARGUMENT...
# The run exits 3 with that message, and leaves nothing running.
fails_cleanly() {
    local status=0
    (marked switchmark run my.yaml --out out --overwrite "${@:2}") >/dev/null 2>log &
    wait $! || status=$?
    cat log
    [[ $status == 3 && $(<log) == *"$1"* ]]
    eventually 20 nothing_remains $!
}

# It is ready only after it has used CPU time, and it tells its port to whoever looks.
slow_service() {
    script service 'switchmark-load loop 300 1 1' 'echo "$1" >up' 'trap "rm up; exit" TERM' 'switchmark-load duty 2500 2500 & wait'
    script client '[[ $(<up) == "$1" ]] && exec switchmark-load hog'
    scenario 'duration: 400ms' 'timeout: 2m' 'workloads:' '- {run: [./service, "{port}"], ready: [test, -s, up]}' \
        '- {run: [./client, "{port}"], scored: false}'
}

# bats test_tags=core
@test "a client starts once its service is ready, and neither it nor the start-up is scored" {
    slow_service
    score my.yaml
    holds 'agrees, (s.truth.suspect | not), all(s.processes[]; .workload == 1)'
    holds 's.truth.cpu_ns > 0, s.truth.cpu_ns < s.truth.background_ns, (warned("accounts for only") | not)'
    holds 's.resolved.workloads | .[0].ready == ["test", "[arguments left out]"] and .[1].scored == false'
}

@test "a timeline of a service leaves out its start-up too" {
    slow_service
    switchmark record my.yaml -o live.timeline
    switchmark replay live.timeline --variant exact --out out
    holds 's.truth.cpu_ns > 0, s.truth.cpu_ns < 280e6, v("exact").error.time.wape.value < 0.01'
}

@test "a service that is never ready is an error that names its check" {
    scenario 'workloads: [{run: [sh, -c, "echo no port; sleep 60"], ready: ["false"]}, {run: [touch, started]}]'
    fails_cleanly 'workload 1: it was not ready within 1s, as false exited with status 1' --timeout 1s
    [[ $(<log) == *"no port"* && ! -e started ]]

    scenario 'workloads: [{run: ["true"], ready: ["false"]}]'
    fails_cleanly "true ended before it was ready" --passes accuracy
}

@test "progress comes from a file or an event, and each slot with the variant lies between two without" {
    script counts 'while :; do echo $((++done)) >count; done'
    for source in 'file: count' 'event: syscalls:sys_enter_write'; do
        rm -f count
        scenario "workloads: [{run: [./counts], dir: ., progress: {$source}}]"
        switchmark run my.yaml --passes slowdown --blocks 2 --out out --overwrite
        holds '[s.slowdown_slots[] | [.round, .variant, .against]] == [(0, 1) | [., "probe", null], [., null, "probe"]]'
        holds 'all(s.slowdown_slots[]; .progress > 0), (s.slowdown_slots | .[0].slots + 1 == .[1].slots)'
        holds 'v("probe").slowdown.fraction.samples | length == 2'
    done
}

@test "a total that is written now and then is read just after it moves" {
    only_on_real_cpus
    script clock 'while sleep 0.13; do echo "${EPOCHREALTIME/./}" >count; done'
    scenario 'workloads: [{run: [./clock], dir: ., progress: {file: count}}]'
    switchmark run my.yaml --passes slowdown --blocks 3 --out out
    holds 'all(s.slowdown_slots[]; .progress * 1000 / .wall_ns | near(1; 0.3))'
}

@test "progress that is missing, stands still or goes backwards is an error with its remedy" {
    scenario 'workloads: [{run: [sleep, "60"], progress: true}]'
    fails_cleanly "give progress: {file: PATH}" --passes slowdown --timeout 1s
    scenario 'workloads: [{run: [sleep, "60"], progress: {file: count}}]'
    fails_cleanly "its progress file count is still missing after 1s" --passes slowdown --timeout 1s
    echo 7 >count
    fails_cleanly "its progress file count did not move in 1s" --passes slowdown --timeout 1s

    script restarts 'for ((;;)); do for done in {1..20}; do echo $done >count; sleep 0.01; done; done'
    rm count
    scenario 'workloads: [{run: [./restarts], progress: {file: count}}]'
    fails_cleanly "its progress file count went backwards" --passes accuracy,slowdown --rounds 1 --duration 100ms
    holds '.complete == false, (s.rounds | length) == 1'
}

@test "a known cost shows as a slowdown, and as its ns a switch" {
    only_on_real_cpus
    switchmark run pingpong --passes cost,slowdown --blocks 6 --interval 100ms --variant padded:5000 --out out >screen
    holds 'v("padded:5000") | .slowdown.fraction.low > 0 and (.slowdown.ns_per_switch.value / .cost.ns_per_call.value | . > 0.4 and . < 2.5)'
    [[ $(<screen) == *slowdown*padded:5000* ]]
}

@test "a timer is gone from the slots without its object" {
    only_on_real_cpus
    switchmark run gate --passes slowdown --blocks 8 --variant "$OBJECTS/billing-TIMER.o:TIMER_STEPS=100000" --out out
    holds 's.variants[0].slowdown.fraction.low > 0.05'
}

# Sets programs to how many the harness holds, which tells the runs of a pair apart.
count_programs='read -r _ _ _ harness _ </proc/$PPID/stat; programs=$(readlink /proc/$harness/fd/* | grep -c bpf-prog)'

generator() {
    script generator "$count_programs" 'printf "rate 1\rrate %d.000\r\n" $((programs ? 900 : 1000))' \
        '((programs)) && echo "p99 1.5000ms" || echo "p99 750.00us"'
    scenario "$@" 'workloads:' '- run: [sleep, "600"]' '- run: [./generator]' '  measures:' \
        "  - {name: <rate>, pattern: '^rate ([0-9.]+)$', better: higher}" "  - {name: p99, pattern: 'p99 ([0-9.]+)', better: lower}"
}

# bats test_tags=core
@test "measures come from paired runs, and reach every format" {
    generator
    switchmark run my.yaml --passes slowdown --blocks 2 --out out >screen
    holds '(s.readings | length) == 8, v("probe").slowdown == null'
    holds 'v("probe").measures["<rate>"] | .with.value == 900 and .without.value == 1000 and (.worse.value | near(0.1; 1e-9))'
    holds 'v("probe").measures.p99 | .unit == "ms" and .without.value == 0.75 and (.worse.value | near(1; 1e-9))'
    [[ $(<screen) == *"(nothing attached)"*1000*probe*900*10.0* && $(<out/report.html) == *"&lt;rate&gt;"* ]]
    if ! emulated; then
        [[ $(switchmark report out --format csv --table summary) == *,probe,p99_worse,1,* ]]
        [[ $(switchmark report out --format bencher) == *p99_worse* ]]
    fi
    matches_schema out/result.json
}

@test "a budget can name a measure" {
    only_on_real_cpus
    generator 'budgets: [{variant: probe, metric: <rate>, max: 11%}]'
    run -0 switchmark gate my.yaml --out out
    generator 'budgets: [{variant: probe, metric: <rate>, max: 11%}, {variant: probe, metric: p99, max: 2%}]'
    run -1 --separate-stderr switchmark gate my.yaml --out out --overwrite
    [[ ${lines[0]} == "REGRESSION: worsening of p99 under probe breaks its budget: 100%, against at most 2.00%." ]]
}

@test "a budget can name the slowdown" {
    only_on_real_cpus
    printf '%s\n' 'variants: [empty, "padded:5000"]' 'workloads: [{run: [switchmark-load, pingpong], cpus: last, progress: true}]' \
        'budgets: [{variant: empty, metric: slowdown, max: 50%}, {variant: "padded:5000", metric: slowdown, max: 5%}]' >my.yaml
    run -1 switchmark gate my.yaml --out out
    holds 'c("slowdown of empty").verdict == "pass", c("slowdown of padded:5000").verdict == "regression"'
}

@test "a pattern that does not match is an error that shows the output" {
    scenario 'workloads:' '- run: [echo, "12 requests"]' "  measures: [{name: rate, pattern: 'rate ([0-9]+)', better: higher}]"
    fails_cleanly 'the pattern of the measure "rate" does not match its output' --passes accuracy,slowdown --rounds 1 --duration 100ms
    [[ $(<log) == *"12 requests"* && $(<out/result.json) != *"12 requests"* ]]
    holds '(s.rounds | length) == 1'
}

@test "a job is measured by its elapsed time, with no settings" {
    script job 'echo >>runs' "$count_programs" '((programs)) && sleep 0.6 || sleep 0.1'
    switchmark run --passes slowdown --variant probe --blocks 2 --out out -- ./job
    holds '[s.slowdown_slots[] | [.round, .variant, .progress]] | sort == [(0, 1) | [., null, 1], [., "probe", 1]]'
    holds 'all(s.slowdown_slots[] | select(.variant); .wall_ns > 0.6e9), v("probe").slowdown.fraction.value > 0'
    [[ $(wc -l <runs) == 5 ]]
}

@test "a run says why it has no slowdown" {
    run -0 switchmark run idle --passes accuracy,slowdown --variant probe --rounds 1 --duration 100ms --out out
    [[ $output == *"No slowdown: it takes a workload with"* ]]
}

# bats test_tags=slow
@test "the shipped servers give errors, a slowdown, throughput and p99" {
    needs redis-server
    only_on_real_cpus
    switchmark run redis nginx --passes accuracy,slowdown --variant exact --rounds 1 --blocks 1 --duration 300ms --out out
    holds 'all(.scenarios[]; .name as $name | any(.processes[]; .comm | startswith($name)))'
    holds 'all(.scenarios[]; .truth.suspect | not)'
    holds 'all(.scenarios[].variants[]; .slowdown.fraction.value > -1 and .measures.throughput.with.value > 100 and .measures.p99.with.value > 0)'
}

@test "what would give no slowdown, or a wrong one, is refused" {
    scenario 'workloads: [{run: [yes], progress: {event: syscalls:sys_enter_write}}]' "agents: [{name: mine, pid: $$}]"
    refuses 2 "hooks system calls too" run my.yaml --variant "$OBJECTS/billing-SYSCALL.o"
    refuses 2 "a deployed agent has no slowdown" run my.yaml --passes slowdown --variant agent:mine

    script generator "$count_programs" '((programs)) && echo 1.2 KiB || echo 900 B'
    scenario "workloads: [{run: [./generator], measures: [{name: size, pattern: '([0-9.]+)', better: lower}]}]"
    fails_cleanly "units that cannot be compared" --passes slowdown
}

@test "a service that ends with its measures does not hold up the workloads after it" {
    scenario 'workloads:' "- {run: [sh, -c, 'sleep 0.3; echo 5'], ready: ['true'], measures: [{name: n, pattern: '(5)', better: lower}]}" \
        '- {prepare: [sleep, "0.6"], run: [sleep, "60"]}'
    timeout -s KILL 120 switchmark run my.yaml --passes slowdown --blocks 1 --out out
    holds 'v("probe").measures.n.with.value == 5'
}
