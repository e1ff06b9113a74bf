#!/usr/bin/env bats
# A password in a command, in its output or in `env` must reach no file that switchmark writes.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016
load live

password=hunter2marker
left_out='[arguments left out]'
brief=(--passes accuracy --rounds 1 --variant exact)

# Everything that switchmark writes goes beneath ./out.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir out
    export GITHUB_STEP_SUMMARY=$PWD/out/summary.md
}

# Adds the result in every format, and then searches all that was written.
nothing_holds_the_password() {
    local format
    for format in text markdown html csv junit bencher github-benchmark github-annotations; do
        switchmark report out --format "$format" --full >"out/as.$format"
    done
    [[ -s out/summary.md && -s out/report.md && -s out/report.html ]]
    run -1 grep -ra "$password" out
}

# A workload and an agent with the password in each command, and another in each environment.
write_scenario() {
    cat >mine.yaml <<YAML
workloads:
  - prepare: [sh, -c, 'echo "\$KEY" >prepared', $password]
    run: [sh, -c, 'echo "\$KEY" >ran; sleep 20', $password]
    env: {KEY: from-the-environment}
YAML
    cat >agents.yaml <<YAML
agents:
  - name: mine
    run: [sh, -c, 'sleep 20', -p$password, '{rate}']
    env: {KEY: from-the-environment}
YAML
}

with_agent=(mine.yaml --agents agents.yaml --rates 5 --passes cost --blocks 1 --interval 100ms --out out)

# bats test_tags=core
@test "a command after -- is stored as its program alone, in the result and the timeline" {
    switchmark record -o out/timeline "${brief[@]}" --seed 1 --out out -- sh -c 'sleep 0.1' "$password"
    holds "s.description == \"sh $left_out\", s.resolved.workloads[0].run == [\"sh\", \"$left_out\"]"
    holds ".command | endswith(\"--seed 1 -- sh '$left_out'\")"
    switchmark replay out/timeline --variant exact --out out/replayed
    nothing_holds_the_password
}

@test "--keep-arguments stores a command after -- whole" {
    switchmark record -o out/timeline "${brief[@]}" --keep-arguments --out out -- sh -c 'sleep 0.1' "$password"
    holds "s.resolved.workloads[0].run == [\"sh\", \"-c\", \"sleep 0.1\", \"$password\"]"
    holds "(.command, s.description) | endswith(\"sh -c 'sleep 0.1' $password\")"
    grep -qa "$password" out/timeline
}

@test "a replay does not copy the arguments that a timeline's header holds" {
    grep -qa '"description":"switchmark-load churn 2 20"' "$SAMPLES/format-1.timeline"
    switchmark replay "$SAMPLES/format-1.timeline" --variant exact --out out
    holds "s.description == \"switchmark-load $left_out\""
    run -1 grep -r 'churn 2 20' out
}

@test "the commands of a scenario and of its agents are stored as their programs alone" {
    write_scenario
    switchmark run "${with_agent[@]}"
    holds "s.resolved | (.workloads[0] | .run, .prepare), .agents[0].run | . == [\"sh\", \"$left_out\"]"
    holds 'v("agent:mine:5").agent.setting == "the rate in argument 4 to 5"'
    nothing_holds_the_password
}

@test "--keep-arguments stores those whole, but no value of env, which run and prepare both get" {
    write_scenario
    switchmark run "${with_agent[@]}" --keep-arguments
    [[ $(<prepared) == from-the-environment && $(<ran) == from-the-environment ]]
    holds "s.resolved | (.workloads[0] | .run, .prepare), .agents[0].run | .[3] | endswith(\"$password\")"
    holds "v(\"agent:mine:5\").agent.setting == \"-p$password 5\""
    holds 's.resolved | .workloads[0], .agents[0] | .env == {KEY: null}'
    run -1 grep -r from-the-environment out
}

# bats test_tags=slow
@test "explain leaves out its scenario's arguments, unless it is told to keep them" {
    only_on_real_cpus
    echo "{blocks: 2, workloads: [{run: [sh, -c, 'exec switchmark-load pingpong 1', $password]}]}" >mine.yaml
    switchmark explain empty --scenario mine.yaml --out out
    nothing_holds_the_password
    switchmark explain empty --scenario mine.yaml --keep-arguments --out kept
    holds "s.resolved.workloads[0].run[3] == \"$password\"" kept/result.json
}

# Usage: gate_commands OPTION...
# Two idle commands may get any verdict.
gate_commands() {
    local verdict=0
    switchmark gate idle --interval 100ms --time-limit 6s --out out "$@" \
        --base-cmd "KEY=from-the-environment sh -c 'sleep 20' $password" --candidate-cmd "sh -c 'sleep 21' $password" || verdict=$?
    [[ $verdict == [014] ]]
    run -1 grep -r from-the-environment out
}

# bats test_tags=slow
@test "a gate's commands are stored as their programs alone" {
    only_on_real_cpus
    gate_commands
    holds ".command | contains(\"--base-cmd 'KEY=... sh $left_out' --candidate-cmd 'sh $left_out'\")"
    nothing_holds_the_password
}

# bats test_tags=slow
@test "--keep-arguments stores a gate's commands whole, but for their environment" {
    only_on_real_cpus
    gate_commands --keep-arguments
    holds "[.command | scan(\"$password\")] | length == 2"
    holds "[s.resolved.agents[].run[3]] == [\"$password\", \"$password\"]"
}

# It works once, and then fails and prints the password.
once=(sh -c 'mkdir made 2>/dev/null || ! echo "refused $0"' "$password")

@test "the reason that a run stopped holds neither a command's arguments nor its output" {
    refuses 3 "exited with status 1" run "${brief[@]}" --rounds 2 --out out -- "${once[@]}"
    holds ".stopped_by | endswith(\"sh $left_out exited with status 1\")"
    nothing_holds_the_password
    grep -q "^  refused $password" refused.err
}

@test "a warning holds neither a command's arguments nor its output" {
    switchmark run "${brief[@]}" --events cpu-migrations --out out -- "${once[@]}"
    holds "warned(\"exact is unchecked\"), warned(\"sh $left_out exited with status 1\")"
    nothing_holds_the_password
}

@test "the values of a workload's env are blanked where its output is quoted" {
    echo "workloads: [{run: [sh, -c, 'echo bye \$KEY; exit 1'], env: {KEY: $password}}]" >mine.yaml
    refuses 3 "bye [hidden]" run mine.yaml "${brief[@]}" --keep-arguments --out out
    run -1 grep "$password" refused.err
}

@test "compare minds neither the older spelling of blocks nor arguments that one side left out" {
    jq --arg mark "$left_out" '.scenarios[0].resolved |= (.blocks = .cost_rounds | del(.cost_rounds)
        | .workloads[].run |= [.[0], $mark])' "$SAMPLES/format-1.json" >new.json
    run -0 switchmark compare "$SAMPLES/format-1.json" new.json
    [[ $output != *"run with other"* ]]
    run -0 switchmark compare new.json "$SAMPLES/format-1.json"
    [[ $output != *"run with other"* ]]

    jq '.scenarios[0].resolved |= (.blocks = 5 | .workloads[0].run[0] = "make")' new.json >other.json
    run -0 switchmark compare "$SAMPLES/format-1.json" other.json
    [[ $output == *"other settings: blocks"* && $output == *"other workloads"* ]]

    jq '.scenarios[0].resolved.workloads[0].run[2] = "3"' "$SAMPLES/format-1.json" >whole.json
    run -0 switchmark compare "$SAMPLES/format-1.json" whole.json
    [[ $output == *"other workloads"* ]]
}

@test "a scenario and its --agents files may have 64 agents in all" {
    for file in 1 2; do
        echo "agents: [$(printf "{name: a$file-%d, pid: 1}, " {1..32})]" >$file.yaml
    done
    echo '{agents: [{name: own, pid: 1}], workloads: [{run: [sleep, "1"]}]}' >mine.yaml
    refuses 2 "2.yaml:1: name: more than the limit of 64 agents" \
        run mine.yaml --agents 1.yaml --agents 2.yaml --variant agent:absent
}
