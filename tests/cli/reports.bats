#!/usr/bin/env bats
# Reports from stored results and timelines.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load ../common

sample=$SAMPLES/format-1.json

@test "the stored formats still open whole, and fit the schema" {
    for stored in "$SAMPLES"/format-{1,2}.json "$PROJECT/results/reference/result.json"; do
        matches_schema "$stored"
        rows=$(switchmark report "$stored" --format csv --table processes | wc -l)
        ((rows == 1 + $(jq '[.scenarios[] | .processes[].attributed, .rounds[].background_attributed | .[][] | numbers] | length' "$stored")))
    done
    switchmark replay "$SAMPLES/format-1.timeline" --variant exact --out out
    matches_schema out/result.json
    holds 's.complete, ([s.processes[] | select(.comm == "short")] | length) == 20, v("exact").error.time.wape.value == 0'
}

@test "a gate of schema 1 keeps its verdict, its words and every check" {
    stored=$SAMPLES/format-1-gate.json
    matches_schema "$stored"
    run -0 switchmark report "$stored" --full
    [[ ${lines[0]} == "INCONCLUSIVE: $(jq -r .gate.summary "$stored")" && $output =~ cost,\ long-lived\ +pingpong\ +excused ]]
    switchmark report "$stored" --format junit >junit.xml
    (($(grep -c '<error' junit.xml) == $(jq '[.gate.checks[] | select(.advisory | not)] | length' "$stored")))
}

@test "a result of schema 1 gains its idle share, and caveats for what it only warned of" {
    jq '.warnings += ["mixed: the online CPUs changed from 0-1 to 0 during the run; counters and CPU fractions are suspect",
        "mixed: page-faults ran 40% of the time on one CPU and 90% on another, so its split among processes is suspect",
        "mixed: background load: other processes used 35% of the machine",
        "mixed: stolen time: the hypervisor took 2.5% of the machine",
        "mixed: another program is attached to sched_switch, and slows every switch: one, two"]' "$sample" >warned.json
    run -0 switchmark report warned.json
    [[ ${lines[0]} == "No recommendation: the online CPUs changed"* && $output == *"idle share"* ]]
    switchmark report warned.json --format bencher -o tracked.json
    holds '[.[] | keys[] | select(startswith("caveat_"))[7:]] as $marks
        | ["cpus_changed", "uneven_counter", "background_load", "stolen_time", "other_programs", "side_by_side"] - $marks == []' tracked.json
}

@test "a truncated, foreign or newer result is refused with its name and the cause" {
    head -c 3000 "$sample" >cut.json
    echo '{"name": "other"}' >foreign.json
    jq '.schema = 3' "$sample" >newer.json
    jq '.scenarios[0].processes[0].attributed = []' "$sample" >ragged.json
    refuses 2 "the JSON is truncated" report cut.json
    refuses 2 "foreign.json: not a switchmark result" report "$sample" foreign.json
    refuses 2 "newer.json: schema 3 is newer" compare "$sample" newer.json
    refuses 2 "ragged.json: scenario" report ragged.json
    cp "$sample" own.json
    refuses 2 "would destroy it" report own.json -o own.json
}

@test "nothing that was there before is lost to a report or a replay" {
    cp "$sample" kept.json
    cp "$SAMPLES/format-1.timeline" kept.timeline
    refuses 2 "holds a result or a timeline" report "$sample" -o kept.json
    refuses 2 "holds a result or a timeline" export "$SAMPLES/format-1.timeline" -o kept.timeline
    mkdir -p mine/figures
    echo notes | tee mine/report.md >mine/figures/2030-mine.gp
    refuses 2 "mine/report.md exists already" replay kept.timeline --out mine
    switchmark replay kept.timeline --out mine --overwrite >/dev/null
    [[ $(<mine/figures/2030-mine.gp) == notes ]]
    install -m 600 /dev/null target.md
    ln -s target.md link.md
    switchmark report "$sample" --format markdown -o link.md
    [[ -L link.md && -s target.md && $(stat -c %a target.md) == 600 ]]
}

@test "a result that jq has rewritten opens, and an incomplete one says so beside any format" {
    jq '.complete = false | .scenarios[0].complete = false' "$sample" | sed 's/"map_bytes": [0-9]*/"map_bytes": 100000000000000000000/' >edited.json
    run -0 --separate-stderr switchmark report edited.json --format csv
    # shellcheck disable=SC2154
    [[ $stderr == *"edited.json is incomplete" && ${lines[1]} == *,FALSE,incomplete* ]]
}

@test "the trackers' formats and the CSV carry the result's own figures" {
    cost=$(jq '.scenarios[0].variants[1].cost.ns_per_call.value' "$sample")
    switchmark report "$sample" --format bencher -o bencher.json
    holds ".[\"mixed/probe (counters: software)\"].latency | (.value | near($cost; 1e-6)) and .lower_value < .upper_value" bencher.json
    switchmark report "$sample" --format bencher-v1 -o bencher-1.json
    [[ $(jq -c 'map_values([{measures: .}])' bencher.json) == "$(jq -c . bencher-1.json)" ]]
    switchmark report "$sample" --format github-benchmark -o github.json
    holds ".[] | select(.name == \"mixed/probe ns_per_call\") | (.value | near($cost; 1e-6)) and .unit == \"ns\"" github.json
    switchmark report "$sample" --format csv -o rounds.csv
    [[ $(head -n 1 rounds.csv) == host,scenario,round,variant,metric,value,* ]]
    (($(grep -c ',probe,ns_per_call,' rounds.csv) == $(jq '[.scenarios[0].slots[] | select(.variant == "probe")] | length' "$sample")))
}

@test "hostile names stay text in every format" {
    name='=]]><script>`touch ran`"&#x3c;@a|'$'\\\xff'
    printf 'x-1 [000] 1.%06d: sched_switch: %s ==> %s\n' 0 'idle:0 [1] R' $'<b>`id`\xff:1 [1]' \
        10 $'<b>`id`\xff:1 [1] S' '=1+1:2 [1]' 30 '=1+1:2 [1] S' 'idle:0 [1]' >trace.txt
    switchmark replay trace.txt --label "$name" --out replayed >/dev/null
    jq --arg name "$name" '.label = $name | (.. | strings | select(. == "probe" or . == "mixed")) = $name' "$sample" >named.json
    for format in text markdown html csv junit bencher github-benchmark; do
        switchmark report replayed named.json --format "$format" -o "report.$format"
        iconv -f utf-8 -t utf-8 "report.$format" >/dev/null
    done
    switchmark report replayed named.json --format html --figures figures >/dev/null
    switchmark report replayed --format csv --table processes -o processes.csv
    # An indented line of Markdown is code, and shown as it is.
    grep -v '^    ' report.markdown >prose.markdown
    run -1 grep -E '<(script|b)>' report.html prose.markdown report.junit figures/*.svg
    run -1 grep -E '(^|,)"?=' report.csv processes.csv
    run -1 grep '`' figures/*.gp
    grep -qF '&lt;b&gt;`id`\xff' report.html
    [[ ! -e ran && ! -e figures/ran ]]
    /usr/bin/python3 -c 'import sys, xml.dom.minidom as dom; [dom.parse(path) for path in sys.argv[1:]]' report.junit figures/*.svg
    # librsvg refuses a whole picture that scales anything to nothing.
    run -1 grep -F 'scale(0.00)' figures/*.svg
    jq . report.bencher report.github-benchmark >/dev/null
}

@test "without gnuplot the page is still written, with a note" {
    PATH=/nowhere "$BUILD/switchmark" report "$sample" --format html -o page.html 2>log
    grep -q "gnuplot is not installed" log
    [[ $(<page.html) == *"Figures are left out"*"<table>"*"</html>" ]]
}

@test "when gnuplot fails, the note quotes it" {
    mkdir bin
    printf '#!/bin/sh\necho "line 3: no <svg> terminal" >&2\necho >&2\nexit 1\n' >bin/gnuplot
    chmod +x bin/gnuplot
    PATH=bin:$PATH switchmark report "$sample" --format html -o page.html 2>log
    grep -q "gnuplot failed on 01-.*: line 3: no <svg> terminal" log
    grep -q "line 3: no &lt;svg&gt; terminal" page.html
}

@test "many results give hosts side by side and a trend, and never pool costs" {
    for day in 1 2 3; do
        jq ".label = \"one\" | .started = \"2030-01-0${day}T00:00:00Z\"" "$sample" >"one-$day.json"
    done
    jq '.label = "one" | .host.cpu = "Another CPU" | .scenarios[0].variants[1].cost.ns_per_call = {value: 98765}' "$sample" >other.json
    run -0 switchmark report --full one-3.json one-1.json other.json one-2.json
    [[ $output == *"Hosts side by side"*98765*"Trend for one (1)"*2030-01-01*2030-01-02*2030-01-03* ]]
    [[ $(sed -n '/Trend for/,/== one (1): mixed/p' <<<"$output") != *98765* ]]
    [[ $(switchmark report one-?.json --format html) == *"cost over time</h3>"*"<svg"* ]]
    [[ $(switchmark compare one-1.json one-2.json) == "A comparison across runs is weak"* ]]
    [[ $(switchmark compare one-1.json other.json) == *"different hosts"*"Another CPU"* ]]
    jq '.scenarios[0].resolved.workloads[0].run = ["sleep", "1"]' one-2.json >changed.json
    [[ $(switchmark compare one-1.json changed.json) == *"run with other workloads"* ]]
    jq '.scenarios[0].name = "earlier"' one-1.json >earlier.json
    [[ $(switchmark report --full earlier.json one-2.json) == *": earlier =="*": mixed =="* ]]
}

@test "the step summary is appended to, within its 1 MiB" {
    head -c $((1024 * 1024 - 2000)) /dev/zero | tr '\0' x >summary.md
    GITHUB_STEP_SUMMARY=summary.md switchmark report "$sample" --format markdown >/dev/null
    (($(stat -c %s summary.md) <= 1024 * 1024))
    [[ $(tail -c 2000 summary.md) == *"switchmark report"*"Cut short"* ]]
}

@test "each tracer's text replays, and the report says what it lacks" {
    for tracer in perf-script trace-cmd trace-file; do
        run -0 switchmark replay "$SAMPLES/$tracer.txt" --variant exact --out out --overwrite
        [[ $output == *"thread ids and wall-clock time only"* ]]
        holds '[s.processes[] | [.comm, .true[0]]] | sort == [["Web Content", 700000], ["make", 300000]]'
    done
    refuses 2 "this is JSON" export "$sample"
    refuses 2 "cannot be replayed" replay "$SAMPLES/trace-cmd.txt" --variant tick
}

@test "a seed makes a synthetic timeline and its replay repeatable" {
    for copy in a b; do
        switchmark generate --cpus 4 --duration 200ms --seed 5 -o $copy.timeline
        switchmark replay $copy.timeline --variant paired:10 --seed 9 --out $copy >report.txt
        grep -q Synthetic report.txt
    done
    switchmark replay a.timeline --variant paired:10 --seed 10 --out c >/dev/null
    cmp a.timeline b.timeline
    [[ $(jq .scenarios a/result.json) == "$(jq .scenarios b/result.json)" && $(jq .scenarios a/result.json) != "$(jq .scenarios c/result.json)" ]]
}

@test "exports have a row for each slice and a track for each CPU" {
    run -0 --separate-stderr switchmark export "$SAMPLES/trace-cmd.txt" --format csv
    [[ ${#lines[@]} == 4 && ${lines[1]} == "100000100000,300000,0,41,41,make,1" ]]
    switchmark export "$SAMPLES/trace-cmd.txt" --format perfetto -o trace.json
    holds '[.traceEvents[] | select(.name == "thread_name").args.name] == ["CPU 0", "CPU 1"],
        [.traceEvents[] | select(.ph == "X").dur] == [300, 500, 200]' trace.json
}

@test "an interrupted report leaves no file" {
    mkdir bin work
    printf '#!/bin/sh\nkill -TERM $PPID\n' >bin/gnuplot
    chmod +x bin/gnuplot
    PATH=$PWD/bin:$PATH TMPDIR=$PWD/work refuses 3 interrupted report "$sample" --format html -o work/page.html
    [[ -z $(ls -A work) ]]
}
