#!/usr/bin/env bats
# A store of results over many nights.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load ../common

# Usage: fleet HOSTS NIGHTS [HOST:NIGHT:VARIANT:FACTOR...]
fleet() {
    /usr/bin/python3 "$PROJECT/tests/cli/fleet.py" "${SOURCE:-$SAMPLES/format-2.json}" store "$@"
}

# Usage: judged STATUS OPTION...
judged() {
    local status=0
    switchmark history store --format json "${@:2}" >verdict.json 2>log || status=$?
    [[ $status == "$1" ]] || { cat verdict.json log && false; }
}

# Usage: edit FILTER FILE...
edit() {
    local file
    for file in "${@:2}"; do
        jq "$1" "$file" >edited && mv edited "$file"
    done
}

@test "a step names its night, its size and what changed then, and other hosts have none" {
    fleet 2 20 2:15:exact:1.2
    edit '.host.kernel = "9.1" | .scenarios[0].resolved.workloads[0].run = ["other"]' store/metal-2/0{15..20}/result.json
    judged 1
    holds '[.hosts[].state] == ["steady", "worse"], (.steps | length) == 1, .passed_over == []' verdict.json
    holds '.steps[0] | [.host, .scenario, .variant, .figure, .revision] == ["metal-2", "mixed", "exact", "cost_vs_probe", "r15"]
        and (.ratio | near(1.2; 0.02)) and .low < .ratio and .ratio < .high and any(.other_figures[]; . == "cpu_fraction")' verdict.json
    holds ".steps[0] | .started == $(jq .started store/metal-2/015/result.json) and .changes[0] == \"revision: r14, then r15\"
        and (.changes[1] | endswith(\"then 9.1\")) and (.changes[2] | endswith(\"workloads\")) and (.changes | length) == 3" verdict.json
    run -1 switchmark history store
    [[ $output == "WORSE: 1 recent step for the worse, on 1 host."*"cost_vs_probe of exact rose "* ]]
    [[ $(switchmark report store/metal-2/*/result.json) == *"Trend for metal-2"*"cost_vs_probe of exact rose "* ]]
}

@test "steps in errors, counts and memory are found, and probe is followed by its work" {
    fleet 1 14
    edit '.scenarios[0].variants |= map(if .name == "probe" then .programs[0].work.instructions *= 1.2
        elif .name == "exact" then .error.time.share = {value: 0.03, low: 0.029, high: 0.031}
        elif .name == "sampled:100" then .map_bytes *= 2 else . end)' store/metal-1/01{1..4}/result.json
    judged 1
    holds '[.steps[] | [.variant, .figure, .revision]] | sort ==
        [["exact", "time_share", "r11"], ["probe", "sm_probe.instructions", "r11"], ["sampled:100", "map_bytes", "r11"]]' verdict.json
}

@test "a step that is for the better, old or undone is no alarm" {
    fleet 3 30 1:25:exact:0.8 2:10:exact:1.2 3:20:exact:1.25 3:25:exact:0.8
    judged 0
    holds '[.steps[] | [.host, .state]] == [["metal-1", "better"], ["metal-2", "old"], ["metal-3", "better"], ["metal-3", "undone"]]' verdict.json
}

@test "an accepted step raises no alarm, and the next one does" {
    fleet 1 20 1:10:exact:1.2 1:16:exact:1.2
    judged 1
    mapfile -t ids < <(jq -r '.steps[].id' verdict.json)
    printf '\xef\xbb\xbf# Meant.\r\n\r\n%s \r\n' "${ids[1]}" >store/accepted.txt
    judged 1
    holds '[.steps[].state] == ["alarm", "accepted"]' verdict.json
    judged 1 --accept "$(jq -r '.started[:10]' store/metal-1/015/result.json)"
    judged 0 --accept "$(jq -r .started store/metal-1/015/result.json)/metal-1/mixed/exact"
    judged 1 --accept "${ids[0]:0:10}/metal"
    grep -q "names no step" log
    judged 0 --accept "${ids[0]:0:10}/metal-1"
    echo exact >>store/accepted.txt
    refuses 2 "accepted.txt:4" history store
}

@test "figures with a caveat, or whose meaning changed, raise no alarm" {
    fleet 1 20 1:15:exact:1.2
    edit '.scenarios[0].conditions.background_fraction = 0.5' store/metal-1/0{15..20}/result.json
    judged 0
    holds '.steps == [], (.hosts[0] | .watched < .figures / 2)' verdict.json
    edit '.scenarios[0].conditions.background_fraction = 0.5' store/metal-1/*/result.json
    judged 0
    holds '[.steps[].state] == ["caveat"]' verdict.json

    fleet 1 20
    edit '.schema = 1 | .scenarios[0].resolved.isolate = true | .scenarios[0].variants[1].error.time.share = {value: 0.001}' store/metal-1/0{01..14}/result.json
    judged 0
    holds '.steps == [], .passed_over == []' verdict.json
}

@test "a host that has stopped is exit 3, even the only one, until it is accepted" {
    fleet 2 15
    rm -r store/metal-2/01{3..5}
    cp -r store/metal-2/012 store/wrong-clock && edit '.started = "2099-01-01T00:00:00Z"' store/wrong-clock/result.json
    edit '.complete = false' store/metal-1/01{3..5}/result.json
    judged 3
    holds '[.hosts[].state] == ["stopped", "stopped"]' verdict.json
    holds '.passed_over == ["store/wrong-clock/result.json: it is dated far in the future"]' verdict.json
    rm -r store/metal-2 store/wrong-clock
    run -3 switchmark history store
    judged 0 --accept "${lines[-1]// /}"
    holds '.hosts[0].state == "retired"' verdict.json
    judged 0 --as-of "$(jq -r '.started[:10]' store/metal-1/010/result.json)"
    holds '.hosts[0] | .state == "steady" and .results == 10' verdict.json
}

@test "a damaged, newer or repeated result is named and hides no alarm, and the store is not changed" {
    fleet 1 20 1:15:exact:1.2
    mkdir store/{cut,newer,copy,undated,pipe,a-checkpoint}
    head -c 50000 store/metal-1/020/result.json >store/cut/result.json
    jq '.schema = 3' store/metal-1/020/result.json >store/newer/result.json
    jq '.started = "yesterday"' store/metal-1/020/result.json >store/undated/result.json
    jq '.complete = false' store/metal-1/015/result.json >store/a-checkpoint/result.json
    cp store/metal-1/016/result.json store/copy
    mkfifo store/pipe/result.json
    before=$(find store -printf '%p %s %T@\n' | sort)
    PATH=$BUILD run -1 switchmark history store --out site
    for reason in "cut/result.json:1: " "schema 3 is newer" "it repeats store/copy" "not a time" "not a plain file"; do
        [[ $(tr -s ' \n' ' ' <<<"$output") == *$reason* ]]
    done
    refuses 1 "cannot create" history store --out /proc/site
    refuses 2 "lies within" history store --out store/site
    [[ $(find store -printf '%p %s %T@\n' | sort) == "$before" ]]

    mkdir empty
    refuses 2 "no result.json" history empty
    refuses 2 "cut/result.json:1: " history store/cut
    refuses 2 "No such file" history missing
}

@test "every released format is followed" {
    for sample in format-1 format-1-gate; do
        rm -rf store && SOURCE=$SAMPLES/$sample.json fleet 1 9
        judged 0
        holds '.hosts[0] | .results == 9 and .watched > 0' verdict.json
    done
}

@test "the site links each host and night, needs nothing else, and keeps labels and revisions as text" {
    fleet 1 10 1:7:exact:1.3
    edit '.label = "../<b>&\"x" | .revision = "<script>" + .revision' store/metal-1/*/result.json
    mkdir other && echo mine >other/index.html
    refuses 2 "not of an earlier site" history store --out other
    run -1 switchmark history store --format markdown --out site
    [[ $output != *"<script>"* ]]
    run -1 grep -E '<(script|b)>|(src|href)="(https?:)?//' site/*.html
    links=$(grep -oh '<a href="[^"]*' site/*.html | cut -d'"' -f2 | sort -u)
    [[ $links == "$(ls site)" && $(wc -l <<<"$links") == 12 ]]
    [[ $(cat site/host-*.html) == *'&lt;script&gt;r7'*'<svg'*'>step<'* ]]
    (($(grep -l 'class="lead' site/night-*.html | wc -l) == 10 && $(grep -l '<svg' site/night-*.html | wc -l) == 2))

    rm -r store/metal-1/001
    PATH=$BUILD run -1 switchmark history store --out site
    (($(find site -name '*.html' | wc -l) == 11))
}
