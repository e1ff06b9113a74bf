#!/usr/bin/env bats
# The figures that agents serve. Each stand-in serves the kernel's own totals.
# The filters are jq's, and their $ is not the shell's. agents.bash sets $seconds.
# shellcheck disable=SC2016,SC2154
load agents

brief=(--duration 1500ms --interval 500ms)
by_cgroup="$seconds, key: cgroup"
containers='{run: [switchmark-load, hog], container: web},
    {run: [switchmark-load, duty, "300", "1000"], container: {name: db, runtime: crun}}, {run: [switchmark-load, hog]}'

# Usage: are_exact SCOPE AGENT...
# The workload is paused at both ends, so its own time is right whatever else the host does.
are_exact() {
    local agent
    for agent in "${@:2}"; do
        holds "v(\"agent:$agent\").$1.time | .wape.value < 0.02 and .missed.value == 0"
        holds "v(\"agent:$agent\").$1.time.share.value < 0.02 + 0.5 * s.truth.background_ns / s.truth.cpu_ns"
    done
}

@test "an exact exporter is exact in any place in the list, beside a slow one, renaming, or compressed" {
    needs_exporter
    scenario "$(exporter first)" "$(exporter slow slow)" "$(exporter renaming renaming)" "$(exporter gzip gzip)" "$(exporter last)"
    score_together agents.yaml "${brief[@]}"
    matches_schema out/result.json
    are_exact error first slow renaming gzip last
    holds 'v("agent:slow").error_by_interval == null, all(s.variants[]; .agent.falls == 0), (s.rounds[0].load | length) == 3'
}

# bats test_tags=slow
@test "lag is found with timestamps and without, and settle still stands in for that" {
    needs_exporter
    scenario "$(exporter stamped stamped)" "$(exporter periodic periodic)" "$(exporter delayed delayed)" \
        "$(exporter settled delayed '' 'settle: 1500ms')"
    score_together agents.yaml "${brief[@]}" >report
    are_exact error stamped periodic delayed settled
    holds 'all(v("agent:stamped"), v("agent:periodic"); .agent.lag_ns.value | near(1.5e9; 0.7))'
    holds 'all(s.variants[]; .error_by_interval == null and .agent.lag_ns.value > 0)'
    grep -q "agent:stamped: Its figures lag by" report
}

@test "containers are scored by name, and parents are not counted twice" {
    needs_exporter
    WORKLOADS=$containers scenario "$(exporter tree tree "$by_cgroup")" "$(exporter leaves leaves "$by_cgroup")" \
        "$(exporter ids containers "$by_cgroup")" "$(exporter some tree "$by_cgroup, match: {id: {regex: '.*/workload-[0-9]'}}")"
    score_together agents.yaml "${brief[@]}" >report
    matches_schema out/result.json
    are_exact error_by_cgroup tree leaves some
    holds 's.containers == ["web", "db"], ([s.cgroups[].name] | sort) == [null, "db", "web", "workload-3"]'
    holds 'all(s.cgroups[] | select(.name == "web" or .name == "db"); .true[0] as $ns | all(.attributed[]; .[0] | near($ns; 0.02)))'
    holds 'v("agent:ids") | .error == null and (.error_by_cgroup.time.missed.value | near(1 / 3; 0.001))'
    grep -q "True and billed time by container" report
}

# bats test_tags=core
@test "a container's cgroup is named and laid out as runc or crun would, and is removed" {
    needs_cgroup_v2
    cat >mine.yaml <<'YAML'
workloads:
  - {run: [bash, -c, 'grep ^0:: /proc/self/cgroup >web; exec switchmark-load hog'], container: web}
  - {run: [bash, -c, 'echo "$SWITCHMARK_CGROUP" >db; exec switchmark-load hog'], container: {name: db, runtime: crun}}
YAML
    score mine.yaml --variant probe --duration "$(emulated && echo 3s || echo 300ms)"
    [[ $(<web) =~ /crio-[0-9a-f]{64}\.scope$ && $(<db) =~ /crio-[0-9a-f]{64}\.scope/container$ ]]
    [[ ! -e $(sed 's|/workload-2/.*||' db) ]]
    holds '([s.cgroups[].name] | sort) == [null, "db", "web"], ([s.processes[].cgroup] | unique) == ["db", "web"], agrees'
}

# bats test_tags=core
@test "a container gets the CPU controller where switchmark's own cgroup passes that on" {
    only_in_vm
    needs_cgroup_v2
    echo "workloads: [{container: {name: db, runtime: crun}, run: [bash, -c, 'cat \$SWITCHMARK_CGROUP/cgroup.controllers >seen']}]" >mine.yaml
    echo +cpu >"$(own_cgroup)/cgroup.subtree_control"
    run score mine.yaml --variant probe --duration once
    echo -cpu >"$(own_cgroup)/cgroup.subtree_control"
    [[ $status == 0 && $(<seen) == cpu ]]
}

# bats test_tags=slow
@test "joules and gauges are scored as a split, and threads as threads" {
    needs_exporter
    WORKLOADS='{run: [switchmark-load, threads, "3"]}, {run: [switchmark-load, duty, "300", "1000"]}' scenario \
        "$(exporter joules joules 'name: joules_total, label: id, unit: share, match: {mode: {not: idle}}')" \
        "$(exporter watts gauge 'name: cpu_watts, label: id, unit: s')" "$(exporter threads threads "$seconds, key: thread")"
    score_together agents.yaml "${brief[@]}"
    holds 'all(v("agent:joules"), v("agent:watts"); .agent.split_only and (.error.time | .wape.value == null and .share.value < 0.1))'
    are_exact error threads
    are_exact error_by_thread threads
}

# bats test_tags=slow
@test "work that cannot be paused is set against truth at the time that each figure speaks of" {
    needs_exporter
    scenario "$(exporter prompt)" "$(exporter stamped stamped)"
    in_background timeout 30 switchmark-load hog
    score_together --system --agents agents.yaml --duration 2s --interval 1s
    holds '(s.processes | max_by(.true[0])) | .true[0] as $ns | all(.attributed[]; .[0] | near($ns; 0.2))'
    holds 'all(s.processes[]; .comm != "curl"), (s.truth.suspect | not)'
}

@test "figures that cannot be what the scenario says get the remedy and no score, and the others are still scored" {
    needs_exporter
    WORKLOADS='{run: [switchmark-load, threads, "3"]}, {run: [switchmark-load, hog]}' scenario \
        "$(exporter deltas deltas)" "$(exporter threads threads)" "$(exporter names names)" "$(exporter good)" \
        "$(exporter watts gauge 'name: cpu_watts, label: id, unit: share, type: counter')" \
        "$(exporter invalid invalid)" "$(exporter dipping dipping)"
    refuses 3 "agent:deltas: cpu_seconds_total behaves like a gauge" run agents.yaml --passes accuracy --rounds 1 --side-by-side --out out "${brief[@]}"
    matches_schema out/result.json
    holds '.complete, all(s.variants[]; (.error == null) == (.agent.failure != null))'
    holds 'v("agent:threads").agent.failure | contains("give \"key: thread\"")'
    holds 'v("agent:names").agent.failure | contains("is a process id")'
    holds 'v("agent:watts").agent.failure | contains("give \"type: gauge\"")'
    holds 'v("agent:invalid").agent.failure | contains("invalid at line 2")'
    holds 'v("agent:dipping") | .agent.falls > 0 and .error.time.wape.value > 0.1'
    holds 'warned("counters fell: agent:dipping")'
    are_exact error good
    grep -q '^  other{cmdline="login' refused.err
    run -1 grep -r hunter2pass out
}

# bats test_tags=slow
@test "an agent that fails in its own turn costs the others neither their cost, their score nor the advice" {
    needs_exporter
    only_on_real_cpus
    scenario "$(exporter good)" "name: dead, run: [bash, -c, 'exit 4']" "$(exporter invalid invalid)" "$(exporter names names)" 'name: gone, pid: 4194305'
    refuses 3 "agent:dead: its command" run agents.yaml --passes cost,accuracy --rounds 2 --blocks 1 --duration 700ms --interval 300ms --max-error 100% --out out
    holds '.complete, .recommendation.variant == "agent:good", ([.caveats[] | select(.code == "agent_failed")] | length) == 4'
    holds 'v("agent:good") | .cost.cpu_fraction.value > 0 and (.error.time.share.samples | length) == 2'
}

# bats test_tags=slow
@test "a token and an authority come from files, and neither is stored" {
    needs_exporter
    needs openssl
    local -x URL='https://127.0.0.1:{port}/'
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=exporter \
        -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.crt 2>/dev/null
    printf 's3cret.token\r\n' >token
    echo wrong >other
    fails 'as "ca_file"' "$(exporter a 'tls, guarded')"
    fails 'HTTP 401: it wants credentials; for a token, give "token_file"' "$(exporter a 'tls, guarded' "$seconds, ca_file: server.crt")"
    fails 'does not accept the token' "$(exporter a 'tls, guarded' "$seconds, ca_file: server.crt, token_file: other")"

    mkdir bin
    printf '#!/bin/sh\necho "$@" >>arguments\nexec %s "$@"\n' "$(command -v curl)" >bin/curl
    chmod +x bin/curl
    scenario "$(exporter a 'tls, guarded' "$seconds, ca_file: server.crt, token_file: token")"
    PATH=$PWD/bin:$PATH score agents.yaml --duration 800ms
    are_exact error a
    run -1 grep -rF -e s3cret.token -e "$(sed -n 2p server.crt)" out arguments
}

@test "a page that lacks the metric or the label gets the nearest names, and one that is huge or has moved is refused" {
    needs_exporter
    fails "the nearest: cpu_seconds_total" "$(exporter a '' 'name: cpu_second_total, label: id, unit: s' 'timeout: 2s')"
    fails "no label di (the nearest: id," "$(exporter a '' 'name: cpu_seconds_total, label: di, unit: s' 'timeout: 2s')"
    fails "larger than the limit of 64 MiB" "$(exporter a endless)"
    fails "redirects (HTTP 302) to http://127.0.0.1:" "$(exporter a moved)"
    run -1 grep hunter2pass refused.err
}
