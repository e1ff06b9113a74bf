#!/usr/bin/env bats
# Whole agents, started or deployed, and `stat`.
# The filters are jq's, and their $ is not the shell's. agents.bash sets $seconds.
# shellcheck disable=SC2016,SC2154
load agents

costs=(--passes cost --blocks 1 --interval 400ms --out out)

# bats test_tags=core
@test "an agent's programs are found when a child loads them late and keeps only their links" {
    scenario "name: late, run: [agent, $OBJECTS/long_names.o, late_ms=1100, bare=1]$(! emulated || echo ', settle: 20s')"
    switchmark run agents.yaml "${costs[@]}"
    holds 'v("agent:late") | .kind == "agent" and .agent.interleaved and .agent.processes == 2 and .map_bytes > 1048576'
    holds '[v("agent:late").programs[] | [.name, .hook, .state]] | sort == [
        ["count_every_switch_and_more", "tp_btf/sched_wakeup", "measured"], ["count_every_switch_old", "raw_tp/sched_switch", "measured"]]'
    holds 'v("agent:late").cost | .run_cnt > 0 and .ns_per_call.value > 0'
    emulated || holds 'v("agent:late").agent.startup_ns.value > 1.1e9'
    [[ $(tricks count-programs count_every) == 0 ]]
}

# bats test_tags=slow
@test "an agent's start-up is kept apart from its steady CPU time, and its memory is seen" {
    only_on_real_cpus
    scenario "name: busy, run: [agent, start_ms=500, period_ms=20, work_us=2000, memory_mb=64]"
    switchmark run agents.yaml "${costs[@]}"
    matches_schema out/result.json
    holds 's.cpus as $cpus | v("agent:busy").cost | .reader_fraction.value * $cpus | near(0.1; 0.5)'
    holds 'v("agent:busy") | .cost.cpu_fraction.value == .cost.reader_fraction.value and .programs == []'
    holds 'v("agent:busy").agent | .startup_cpu_ns.value > 5e8 and .peak_memory_bytes > 67108864'
}

# bats test_tags=slow
@test "--rates fills an agent's rate, and the advice names its setting but no secret" {
    needs_exporter
    only_on_real_cpus
    scenario "$(exporter mine '' '' 'env: {SKIP: "{rate}", TOKEN: s3cretvalue}')"
    switchmark run agents.yaml --rates 7 --passes cost,accuracy --rounds 2 --blocks 1 --interval 300ms --duration 300ms --out out
    holds '[s.variants[].name] == ["empty", "agent:mine:7"], v("agent:mine:7").agent.setting == "SKIP=7"'
    holds '.recommendation.agents[0].agent == "mine", s.resolved.agents[0].env == {SKIP: "{rate}", TOKEN: null}'
    run -1 grep -r 's3cretvalue\|hunter2pass\|t0ken' out
}

# bats test_tags=slow
@test "an agent is root even under sudo, and has its environment, its priority and a cgroup of its own" {
    needs_cgroup_v2
    scenario 'name: a, env: {RATE: "{rate}"}, run: [bash, -c, "echo $UID $RATE $(grep ^0:: /proc/self/cgroup) >seen; nice >nice; cat /proc/self/autogroup >>nice; sleep 100"]'
    open_up
    SUDO_UID=65534 SUDO_GID=65534 switchmark run agents.yaml --variant agent:a:5 "${costs[@]}"
    [[ $(<seen) == "0 5 0::"*/agent-* ]]
    [[ $(grep -c -- '-20$' nice) == $(wc -l <./nice) ]]
}

@test "a deployed agent is measured and left running" {
    in_background agent "$OBJECTS/long_names.o" work_us=2000
    pid=$!
    eventually 60 grep -q running log
    scenario "name: there, pid: $pid"
    switchmark run agents.yaml "${costs[@]}" >report
    kill -0 "$pid"
    grep -q "not interleaved" report
    holds 'v("agent:there") | .agent.interleaved == false and .cost.run_cnt > 0 and .cost.reader_fraction.value > 0'
    refuses 2 "cannot be interleaved" gate agents.yaml --base agent:there --candidate probe
    scenario "name: all, pid: $$"
    refuses 2 "switchmark itself" run agents.yaml --out other
}

# bats test_tags=slow
@test "an agent that is deployed in a cgroup is found there" {
    needs_cgroup_v2
    group=$(own_cgroup)/deployed-$$
    mkdir "$group"
    in_background bash -c 'echo $$ >"$0/cgroup.procs" && exec agent "$1"' "$group" "$OBJECTS/long_names.o"
    eventually 60 grep -q running log
    scenario "name: there, cgroup: $group"
    run switchmark run agents.yaml "${costs[@]}"
    kill "$!"
    eventually 20 rmdir "$group"
    holds 'v("agent:there") | (.programs | length) == 2 and .cost.run_cnt > 0'
}

@test "an agent that exits or never answers is quoted, less its secrets" {
    needs curl
    fails "exited with status 0" 'name: a, env: {KEY: s3cretvalue}, run: [bash, -c, "echo bye $KEY"]'
    grep -q "^  bye \[hidden\]" refused.err
    fails "did not become ready within 0.3s" "name: a, timeout: 300ms, run: [bash, -c, 'echo stuck; sleep 100', '{port}'],
        metrics: {url: 'http://me:hunter2pass@127.0.0.1:{port}/', $seconds}"
    grep -q "^  stuck" refused.err
    run -1 grep hunter2pass refused.err
    sed -i s/300ms/60s/ agents.yaml
    refuses 3 "  stuck" gate agents.yaml --base agent:a --candidate agent:a --time-limit 2s --out other
}

# bats test_tags=slow
@test "the rounds that finished before an agent died are kept" {
    needs_exporter
    scenario "$(exporter a mortal '' 'timeout: 3s')"
    refuses 3 "dying on request" run --agents agents.yaml --passes accuracy --rounds 3 --out out -- \
        bash -c '[[ ! -e once ]] || touch die; touch once'
    holds '.complete == false, (s.rounds | length) == 1'
}

@test "no part of an agent outlives a killed harness" {
    scenario "name: a, run: [bash, -c, 'tricks daemonise 60000; agent $OBJECTS/long_names.o | tee running']"
    in_background marked switchmark run agents.yaml --passes cost --interval 60s --out out
    pid=$!
    eventually 120 grep -qs running running
    kill -KILL "$pid"
    eventually 20 nothing_remains "$pid"
    eventually 20 bash -c '[[ $(tricks count-programs count_every) == 0 ]]'
}

# bats test_tags=slow
@test "the gate fails a command that moves its work into user space, and more of it" {
    only_on_real_cpus
    run -1 switchmark gate --interval 150ms --time-limit 100s --out out --overwrite \
        --base-cmd "TOKEN=s3cretvalue agent '$OBJECTS/exporter.o'" --candidate-cmd "agent $OBJECTS/exporter.o SAMPLE_RATE=1000 period_ms=10 work_us=3000"
    holds 'c("cost").verdict == "regression", c("cost of exporter_sched_switch_trace").value < 1, (.gate.notes[0] | contains("user space from"))'
    run -1 grep -r s3cretvalue out
}

# bats test_tags=slow
@test "a command whose programs did not load is no gain" {
    only_on_real_cpus
    run -4 switchmark gate --interval 150ms --time-limit 100s --out out --base-cmd "agent $OBJECTS/exporter.o" --candidate-cmd "sleep 100"
    holds 'c("loss of exporter_sched_switch_trace").cause == "removed", .gate.gains == []'
}

# bats test_tags=slow
@test "the example for process-exporter scores long-lived processes well, and short ones badly" {
    needs prometheus-process-exporter
    score "$PROJECT/examples/process-exporter.yaml" --duration 1s
    holds 'v("agent:process-exporter").error.time | .missed.value < 0.5 and (.coverage.value | near(1; 0.3))'
    score churn --agents "$PROJECT/examples/process-exporter.yaml" --duration 500ms
    holds 'v("agent:process-exporter").error.time.missed.value > 0.9'
}

# bats test_tags=slow
@test "stat finds runqlat among all programs, by its name and by its id" {
    needs runqlat
    in_background runqlat 60 1
    pid=$!
    eventually 60 bash -c 'switchmark stat 50ms 1 | grep -q "tp_btf/sched_switch *runqlat (pid $0)"' "$pid"
    switchmark stat runqlat --json 200ms 1 >named.json 2>matched
    grep -q "process runqlat (pid $pid)" matched
    holds '[.programs[].name] | sort == ["sched_switch", "sched_wakeup", "sched_wakeup_new"]' named.json
    switchmark stat --pid "$pid" --json 200ms 1 >pid.json
    holds "all(.programs[]; .owner.pid == $pid), .user_cpu_fraction >= 0, .programs_cpu_fraction > 0" pid.json
    holds '[.programs[].run_time_ns] | . == (sort | reverse)' pid.json
}

@test "stat matches a program by its whole name, says which, and runs warn of it" {
    in_background agent "$OBJECTS/long_names.o"
    eventually 60 grep -q running log
    run -0 --separate-stderr switchmark stat count_every_switch_old 200ms 2
    # shellcheck disable=SC2154
    [[ $stderr == *"program count_every_switch_old (id "* && ${#lines[@]} == 3 && ${lines[2]} =~ ^\ +[1-9][0-9]*\ +[1-9] ]]
    refuses 2 "on sched_switch there is count_every_switch_old" stat count_every_switch_new 1 1
    refuses 2 "choose one with --id" stat count_every_swi 1 1
    refuses 2 "no process" stat --pid 4194305
    score idle --duration 100ms --variant exact
    holds 'warned("another program is attached to sched_switch"), warned("count_every_switch_old")'
}

@test "an agent that leaves its cgroup, or whose address is taken, is not measured" {
    needs_exporter
    fails "left the cgroup" "name: a, run: [bash, -c, 'echo \$\$ >$(own_cgroup)/cgroup.procs; exec sleep 100']"
    port=$(/usr/bin/python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    in_background /usr/bin/python3 "$BATS_TEST_DIRNAME/exporter.py" "$port"
    eventually 20 curl -so page --noproxy '*' "http://127.0.0.1:$port/"
    fails "already answers" "name: a, run: [sleep, '100'], metrics: {url: 'http://127.0.0.1:$port/', $seconds}"
}
