#!/usr/bin/env bats
# Whatever goes wrong, nothing is left behind and finished work is kept.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

# The first scenario finishes at once. The second stays in the phase under test.
scenarios_for() {
    printf 'passes: accuracy\nrounds: 1\nduration: 100ms\nworkloads: [{run: [sleep, "1"]}]\n' >first.yaml
    local prepare='"true"' passes=$1 slot=60s
    [[ $1 != prepare ]] || prepare='bash, -c, "touch running; sleep 100"' passes=cost
    [[ $1 != readers ]] || passes=cost slot=1ms
    cat >second.yaml <<END
{passes: $passes, rounds: 1, blocks: 1, slot: $slot, duration: 60s, interval: 60s, workloads: [
  {prepare: [$prepare], run: [bash, -c, "tricks daemonise 60000; touch running; exec switchmark-load pingpong", "{scratch}"], progress: true}]}
END
}

in_phase() {
    [[ -e running ]] && { [[ $1 == prepare ]] || grep -q "^second: $1" log; }
}

# Usage: stop_in_each_phase SIGNAL STATUS
stop_in_each_phase() {
    local before phase pid status
    before=$(</proc/sys/kernel/bpf_stats_enabled)
    for phase in prepare cost readers accuracy slowdown histogram; do
        rm -rf running log out
        scenarios_for "$phase"
        in_background marked switchmark run first.yaml second.yaml --variant exact --out out
        pid=$! status=0
        eventually 120 in_phase "$phase"
        sleep 0.2
        kill "-$1" "$pid"
        wait "$pid" || status=$?
        echo "$phase: exit $status"
        ((status == $2))
        # The promise is 2 s; looking takes time too, and under emulation much more.
        eventually "$(emulated && echo 20 || echo 2)" nothing_remains "$pid"
        [[ $(</proc/sys/kernel/bpf_stats_enabled) == "$before" ]]
        holds '.complete == false, s.complete, s.name == "first"'
        [[ $(switchmark report out --full) == *Incomplete*"== first =="* ]]
    done
}

@test "SIGINT in any phase leaves nothing but the finished work" {
    stop_in_each_phase INT 3
}

# bats test_tags=slow
@test "SIGTERM in any phase leaves nothing but the finished work" {
    stop_in_each_phase TERM 3
}

# bats test_tags=slow
@test "SIGKILL in any phase leaves nothing but the finished work" {
    stop_in_each_phase KILL 137
}

# bats test_tags=core
@test "an interrupted scenario keeps its finished rounds" {
    in_background marked switchmark run --passes accuracy --rounds 5 --variant exact --out out -- \
        bash -c 'echo >>count; (($(wc -l <count) < 3)) || { touch third; sleep 100; }'
    pid=$!
    eventually 120 test -e third
    kill -INT "$pid"
    wait "$pid" || (($? == 3))
    holds '.complete == false, s.complete == false, (s.rounds | length) == 2, v("exact").error.time.wape.high != null'
    eventually 20 nothing_remains "$pid"
}

@test "a scenario that is killed keeps its finished rounds" {
    run -137 switchmark run --passes accuracy --rounds 5 --variant exact --out out -- bash -c \
        'echo >>count; read -ra keeper </proc/$PPID/stat; (($(wc -l <count) < 3)) || kill -KILL "${keeper[3]}"'
    holds '.complete == false, s.complete == false, (s.rounds | length) == 2, v("exact").error.time.wape.high != null'
    eventually 20 nothing_remains none
}

@test "what a killed run saved neither blocks the next run nor is lost to it" {
    echo 'workloads: [{run: ["true"]}]' >first.yaml
    run -137 switchmark run first.yaml --passes accuracy --rounds 1 --variant exact --label killed --out out -- \
        bash -c 'read -ra keeper </proc/$PPID/stat; kill -KILL "${keeper[3]}"'
    run -0 switchmark run first.yaml --passes accuracy --rounds 1 --variant exact --out out
    [[ $output == *"is now in out/killed"* ]]
    holds '.complete, .label == null'
    holds '.complete == false, .label == "killed", s.complete' out/killed/result.json
    eventually 20 nothing_remains none
}

# Usage: ends STATUS TEXT ARGUMENT...
ends() {
    local status=0
    rm -f log
    in_background marked switchmark run --passes accuracy --rounds 1 --variant exact --out out --overwrite "${@:3}"
    wait "$!" || status=$?
    cat log
    ((status == $1)) && grep -qF -- "$2" log && eventually 20 nothing_remains "$!"
}

@test "a workload that crashes ends the run with its last output" {
    ends 3 "killed by signal 11" -- bash -c 'ulimit -c 0; echo last words; kill -SEGV $$'
    grep -q "^  last words" log
}

@test "a workload that hangs is ended at the timeout" {
    ends 3 "did not end within 0.3s" --timeout 300ms -- sleep 100
}

@test "a workload that ignores SIGTERM is killed, and still accounted for" {
    ends 0 wrote --duration 500ms -- bash -c 'trap "" TERM; tricks daemonise 60000; while :; do :; done'
    holds 'agrees'
}

@test "a workload that floods its output neither blocks nor reaches ours" {
    ends 3 "exited with status 7" -- bash -c 'yes flood | head -c 20000000; exit 7'
    (($(wc -c <log) < 2000))
}

@test "a workload that ends early is prepared and started again" {
    echo 'workloads: [{prepare: [bash, -c, "echo p >>turns"], run: [bash, -c, "echo r >>turns"]}]' >short.yaml
    ends 0 wrote short.yaml --duration 2s
    [[ $(tr -d '\n' <turns) == prpr* ]]
}

@test "a closed pipe is silent, keeps a verdict's exit code, and ends a watch" {
    exec 8> >(exit 0)
    wait "$!"
    status=0
    switchmark gate --by work --base empty --candidate probe --out out >&8 2>log || status=$?
    ((status == 1))
    run -1 grep -i pipe log
    holds '.complete, .gate.verdict == "regression"'
    timeout 60 switchmark stat 0.1 >&8
}

@test "a full map is counted and warned of" {
    ends 0 "map or helper errors" --variant probe --map-entries 16 -- switchmark-load churn 2 1000 1
    holds 'v("probe") | .failed_calls > 100 and any(.failures[]; .operation == "map update")'
}

@test "a second harness says who holds the machine, and waits its turn" {
    in_background switchmark run --passes accuracy --rounds 1 --variant exact --out first -- \
        timeout 100 bash -c 'touch running; until [[ -e release ]]; do sleep 0.05; done'
    holder=$!
    eventually 60 test -e running
    in_background switchmark run idle --passes accuracy --rounds 1 --duration 100ms --variant exact --out out
    eventually 60 grep -q "waiting for another switchmark (pid $holder)" log
    [[ ! -e out ]]
    touch release
    wait "$!" "$holder"
    holds '.complete, (warned("another program") | not)'
}

@test "a low descriptor limit is raised, or else reported" {
    (ulimit -Sn 16 && score --variant probe --variant exact -- bash -c 'ulimit -Sn >limit')
    [[ $(<limit) == 16 ]]
    (ulimit -n 24 && refuses 3 "open files" run idle --passes accuracy --out other || refuses 3 "descriptors" run idle --passes accuracy --out other)
}

@test "rounds leak no descriptors or programs" {
    score --rounds 3 --variant probe --variant exact -- \
        bash -c 'read -ra keeper </proc/$PPID/stat; sleep 0.2; ls "/proc/${keeper[3]}/fd" | wc -l >>counts'
    [[ $(wc -l <counts) == 6 ]]
    # The harness may be reading a file or two as the workload looks.
    (($(tail -n 1 counts) - $(head -n 1 counts) < 5))
    eventually 20 nothing_remains none
}

@test "--overwrite keeps a result and a timeline until their successors are whole" {
    interrupt='read -ra keeper </proc/$PPID/stat; kill -INT "${keeper[3]}"; sleep 10'
    score --variant exact -- true
    switchmark record -o run.timeline -- true
    sha256sum out/re* run.timeline >before
    run -3 score --variant exact -- bash -c "$interrupt"
    [[ $output == *"earlier result in out is kept"* && -s out/unfinished/result.json ]]
    for command in false "$interrupt"; do
        run -3 switchmark record --overwrite -o run.timeline -- bash -c "$command"
    done
    sha256sum --quiet -c before
    score --variant probe -- true
    : >run.timeline.unfinished
    switchmark record --overwrite -o run.timeline -- sleep 0.01
    holds 's.variants[0].name == "probe"'
    [[ $(switchmark export run.timeline) == *,sleep,* && ! -e out/unfinished && ! -e run.timeline.unfinished ]]
}

# bats test_tags=core
@test "a keeper that is killed leaves no process, cgroup or folder" {
    echo 'workloads: [{run: [bash, -c, "(sleep 100 &); sleep 100 & kill -KILL $PPID; wait", "{scratch}"]}]' >killer.yaml
    ends 3 "its keeper was killed" killer.yaml
}

@test "the next run removes what a harness and its keeper left when both were killed" {
    needs_cgroup_v2
    in_background marked switchmark run --passes accuracy --variant exact --out first -- \
        bash -c 'read -ra keeper </proc/$PPID/stat; sleep 100 & kill -STOP $PPID; kill -KILL "${keeper[3]}" $PPID'
    pid=$!
    wait "$pid" || true
    [[ -n $(marked_processes) ]]
    score --variant exact -- true
    eventually 20 nothing_remains "$pid"
}
