#!/usr/bin/env bats
# The commands of the workflow templates, as an ordinary user under real sudo.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

# Usage: step TEMPLATE NAME [VARIABLE=VALUE...]
# Runs that step's script as GitHub would. The rule that lets it use sudo exists only for that script.
step() {
    open_up
    mkdir -p sudoers.d
    printf 'Defaults secure_path="%s/bin:/usr/bin:/bin"\nnobody ALL=(root) NOPASSWD: %s/bin/switchmark\n' "$PWD" "$PWD" >sudoers.d/runner
    /usr/bin/python3 - "$PROJECT/ci/workflows/$1.yml" "$2" >step.sh <<'END'
import shlex, sys, yaml
workflow = yaml.safe_load(open(sys.argv[1]))
for name, value in workflow["env"].items():
    print(f"[[ -v {name} ]] || export {name}={shlex.quote(value)}")
print(next(step["run"] for job in workflow["jobs"].values() for step in job["steps"] if step.get("name") == sys.argv[2]))
END
    chmod a+r step.sh
    unshare --mount bash -c 'mount --bind sudoers.d /etc/sudoers.d && exec "$@"' - \
        setpriv --reuid 65534 --regid 65534 --clear-groups \
        env "PATH=$PWD/bin:/usr/bin:/bin" "GITHUB_STEP_SUMMARY=$PWD/summary.md" "${@:3}" bash -eo pipefail step.sh
}

sides() {
    mkdir -m 777 base head
    install -m 644 "$OBJECTS/exporter.o" base/source
    install -m 644 "$OBJECTS/exporter.o" head/source
}

# bats test_tags=slow
@test "the gate template builds both sides, retries when inconclusive, and then fails with the reason" {
    needs sudo
    sides
    run -4 step gate "Build both sides and gate" "BUILD_COMMAND=cp source program.o" OBJECT=program.o TIME_LIMIT=1ms RETRY_TIME_LIMIT=1ms
    [[ $output == *INCONCLUSIVE*INCONCLUSIVE*"::error::Inconclusive twice"* ]]
    [[ $(grep -c INCONCLUSIVE summary.md) == 1 && $(stat -c %u switchmark-result/result.json) == 65534 ]]
}

@test "the gate template never measures an object that the build did not make" {
    needs sudo
    sides
    cp base/source base/program.o
    cp head/source head/program.o
    run -2 step gate "Build both sides and gate" BUILD_COMMAND=true OBJECT=program.o
    [[ $output == *"no verdict on the change"* ]]
}

# bats test_tags=slow
@test "the hosted template fails a candidate that does more work, and annotates the line" {
    needs sudo
    sides
    install -m 644 "$OBJECTS/kfunc.o" base/source
    install -m 644 "$OBJECTS/hooks.o" head/source
    run -1 step gate-hosted "Build both sides and gate" "BUILD_COMMAND=cp source program.o" OBJECT=program.o SCENARIO=pingpong
    [[ $output == *"::error file=tests/objects/"*",line="*"::error::The candidate does more work"* ]]
    grep -q "Likeliest causes" summary.md
}

@test "the nightly template's rates and label survive sudo, and its hosts end on one page" {
    needs sudo
    for host in one two; do
        step nightly "Sweep the rates" HOST=$host SCENARIOS=pingpong RATES=0,5 "OPTIONS=--passes accuracy --rounds 1 --duration 100ms"
        holds ".label == \"$host\", [s.variants[].name] == [\"probe\", \"sampled:5\"]" switchmark-result/result.json
        install -D -m 644 switchmark-result/result.json "hosts/$host/result.json"
    done
    step nightly "Put the hosts on one page"
    grep -q "Hosts side by side" nightly.html
    grep -q "Hosts side by side" summary.md
}

# bats test_tags=slow
@test "the nightly template sweeps an agent's rate" {
    needs sudo
    echo 'agents: [{name: mine, run: [sleep, "10{rate}"]}]' >agents.yaml
    step nightly "Sweep the rates of a real agent" HOST=one SCENARIOS=pingpong RATES=5 AGENTS=agents.yaml \
        "AGENT_OPTIONS=--passes cost --blocks 1 --interval 100ms"
    holds '.label == "one agents", v("agent:mine:5").agent.setting == "105"' switchmark-agents/result.json
}
