#!/usr/bin/env bats
# The commands of the workflow templates, as an ordinary user under real sudo.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

# Usage: as_runner [VARIABLE=VALUE...] COMMAND...
# The rule that lets it use sudo exists only for that command. As on RHEL, sudo does not search ./bin.
as_runner() {
    open_up
    mkdir -p sudoers.d
    printf 'Defaults secure_path="/usr/bin:/bin"\n%s ALL=(root) NOPASSWD: %s/bin/switchmark\n' "${ALLOWED:-nobody}" "$PWD" >sudoers.d/runner
    unshare --mount bash -c 'mount --bind sudoers.d /etc/sudoers.d && exec "$@"' - \
        setpriv --reuid 65534 --regid 65534 --clear-groups \
        env "PATH=$PWD/bin:/usr/bin:/bin" "HOME=$PWD" "GITHUB_STEP_SUMMARY=$PWD/summary.md" "$@"
}

# Usage: step TEMPLATE NAME [VARIABLE=VALUE...]
# Runs that step's script as GitHub would.
step() {
    /usr/bin/python3 - "$PROJECT/ci/workflows/$1.yml" "$2" >step.sh <<'END'
import shlex, sys, yaml
workflow = yaml.safe_load(open(sys.argv[1]))
for name, value in workflow.get("env", {}).items():
    print(f"[[ -v {name} ]] || export {name}={shlex.quote(value)}")
step = next(step for job in workflow["jobs"].values() for step in job["steps"] if step.get("name") == sys.argv[2])
print("cd", step.get("working-directory", "."))
print(step["run"])
END
    chmod a+r step.sh
    as_runner "${@:3}" bash -eo pipefail step.sh
}

# Usage: action [INPUT=VALUE...]
# Runs the action's gating step, with its defaults for the other inputs.
action() {
    install -D -m 755 "$PROJECT/ci/gate-pull-request" action/ci/gate-pull-request
    /usr/bin/python3 - "$PROJECT/action.yml" "build=cp source program.o" object=program.o "$@" >step.sh <<'END'
import shlex, sys, yaml
action = yaml.safe_load(open(sys.argv[1]))
inputs = {name: each.get("default") for name, each in action["inputs"].items()} | dict(word.split("=", 1) for word in sys.argv[2:])
step = action["runs"]["steps"][2]
for name, value in step["env"].items():
    source = value.split()[1]
    print(f"export {name}={shlex.quote(inputs.get(source, '') if source.startswith('github.') else inputs[source.removeprefix('inputs.')])}")
print(step["run"])
END
    chmod -R a+rX step.sh action
    as_runner "GITHUB_ACTION_PATH=$PWD/action" bash -eo pipefail step.sh
}

# Usage: pull_request BASE_OBJECT HEAD_OBJECT
# The base has moved on since the branch left it.
pull_request() {
    needs sudo
    git init -q -b main head
    commit() { git -C head add -A && git -C head -c user.name=test -c user.email=test@localhost "$@"; }
    echo "no object yet" >head/source
    cp "$OBJECTS/exporter.o" head/program.o
    commit commit -qm first
    git -C head branch change
    cp "$OBJECTS/$1" head/source
    commit commit -qm second
    commit merge -q --no-ff -s ours --no-commit "$(commit commit-tree -p change -m change 'change^{tree}')"
    cp "$OBJECTS/$2" head/source
    commit commit -qm merge
    chown -R 65534:65534 head
}

# bats test_tags=slow
@test "the action builds both sides, retries when inconclusive, and then fails with the reason" {
    pull_request exporter.o exporter.o
    run -4 action "time-limits=1ms 1ms"
    [[ $output == *INCONCLUSIVE*INCONCLUSIVE*"::error::Inconclusive"* ]]
    [[ $(grep -c INCONCLUSIVE summary.md) == 1 && $(stat -c %u switchmark-result/result.json) == 65534 ]]
}

@test "an object that the build did not make, or a sudo that refuses, is no verdict" {
    pull_request exporter.o exporter.o
    run -2 action build=true
    [[ $output == *"no verdict on the change"* ]]
    ALLOWED=daemon run -3 action
    [[ $output == *"no verdict on the change"* && $output != *regression* ]]
}

# bats test_tags=slow
@test "the action fails a candidate that does more work than the merge's first parent, and annotates the line" {
    pull_request kfunc.o hooks.o
    run -1 action by=work scenario=pingpong time-limits=20s
    [[ $output == *"::error file=tests/objects/"*",line="*"::error::The candidate is a regression"* ]]
    grep -q "Likeliest causes" summary.md
    cmp switchmark-base/program.o "$OBJECTS/kfunc.o"
}

# bats test_tags=slow
@test "the action passes an unchanged object, and leaves the job's own folders alone" {
    pull_request exporter.o exporter.o
    install -D -o 65534 /dev/null base/mine && chown 65534 base
    run -0 action by=work scenario=pingpong time-limits=20s
    grep -q PASS summary.md
    [[ -e base/mine ]]
}

# bats test_tags=slow
@test "the action gates at its rates, and allows what it is told to accept" {
    pull_request billing.o billing-NO_SOFTIRQ.o
    run -0 action by=work scenario=pingpong time-limits=60s rates=0 accept=on_softirq,softirqs,young
    holds '[.scenarios[].variants[].rate] == [0, 0], c("loss of on_softirq").excuse == "accepted_loss"' switchmark-result/result.json
}

@test "in a merge queue, the action gates all the commits since the queue's base" {
    pull_request billing.o exporter.o
    base=$(git -c safe.directory='*' -C head rev-parse HEAD^1)
    as_runner git -C head reset -q --soft "$base"
    for message in change "one more"; do
        as_runner git -C head -c user.name=test -c user.email=test@localhost commit -q --allow-empty -m "$message"
    done
    run -2 action by=replay
    run action by=replay rates=0 "github.event.merge_group.base_sha=$base"
    holds '.gate.by == "replay", (.revision | length) >= 7' switchmark-result/result.json
    cmp switchmark-base/program.o "$OBJECTS/billing.o"
    for template in gate gate-hosted; do
        /usr/bin/python3 -c 'import sys, yaml; assert "merge_group" in yaml.safe_load(open(sys.argv[1]))[True]' "$PROJECT/ci/workflows/$template.yml"
    done
}

@test "the verdict job always runs, and passes only a gate that ran and passed" {
    needs sudo
    grep -A 2 '^  verdict:' "$PROJECT/ci/workflows/gate.yml" | grep -qF 'if: ${{ always() }}'
    step gate "Fail unless the gate ran and passed" RESULT=success
    for result in skipped failure cancelled; do
        run -1 step gate "Fail unless the gate ran and passed" RESULT=$result
    done
}

@test "the nightly template keeps each host's results on a branch, and its watch names a host that is down" {
    needs sudo
    as_runner git init -q --bare origin.git
    for host in one two; do
        as_runner bash -c 'rm -rf store && git clone -q "file://$PWD/origin.git" store'
        run_on=(HOST="$host" GITHUB_SHA=abc GITHUB_RUN_ID=7 GITHUB_RUN_ATTEMPT=1)
        step nightly "Sweep the rates" "${run_on[@]}" SCENARIOS=pingpong RATES=0,5 "OPTIONS=--passes accuracy --rounds 1 --duration 100ms"
        step nightly "Keep the results on their branch" "${run_on[@]}"
    done
    as_runner git clone -q -b switchmark-results origin.git results
    holds '.label == "one", .revision == "abc", [s.variants[].name] == ["probe", "sampled:5"]' results/one/7-1/result.json
    step nightly "Look for steps"
    [[ $(<summary.md) == *"TOO EARLY"*one*two* && $(<site/index.html) == *'>two</a>'* ]]

    sed -i 's/"started": "20../"started": "2020/' results/two/7-1/result.json
    run -3 step nightly "Look for steps"
    grep -q "STOPPED: 1 host" summary.md
}

# bats test_tags=slow
@test "the nightly template sweeps an agent's rate" {
    needs sudo
    echo 'agents: [{name: mine, run: [sleep, "10{rate}"]}]' >agents.yaml
    step nightly "Sweep the rates of a real agent" HOST=one GITHUB_SHA=abc GITHUB_RUN_ID=7 GITHUB_RUN_ATTEMPT=1 SCENARIOS=pingpong RATES=5 AGENTS=agents.yaml \
        "AGENT_OPTIONS=--passes cost --blocks 1 --interval 100ms"
    holds '.label == "one agents", v("agent:mine:5").agent.setting == "the rate in argument 1 to 5"' tonight/one-agents/7-1/result.json
}
