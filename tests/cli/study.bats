#!/usr/bin/env bats
# Sweeps, phases and pooled timelines, and what a reader gets of them.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load ../common

sample=$SAMPLES/format-1.json

host() {
    switchmark generate --cpus 2 --duration 100ms --seed "$1" -o "$1.timeline" >/dev/null
}

# Without figures, which take most of the time.
replay() {
    PATH=$BUILD switchmark replay --seed 1 --out out --overwrite "$@" >report 2>log
}

@test "a range gives rising rates in logarithmic steps, past 64 variants" {
    host 1
    replay 1.timeline --rates 0..1000:8
    holds '[s.variants[].rate] == [0, 1, 3, 10, 32, 100, 316, 1000]'
    replay 1.timeline --rates 0,1..1000:100
    holds '[s.variants[].rate] | length == 101 and . == unique and .[1] == 1 and last == 1000'
    for range in 10..1 5..5 1..10:11 1..10:1 1.. ..5 1..2..3; do
        refuses 2 "$range" replay 1.timeline --rates "$range"
    done
}

@test "a comma between thousands is refused, and one between rates is not" {
    host 1
    for rates in 1,000 10,000 1,000,000 0,1,024 1..1,000 1,000..2000; do
        refuses 2 "write 1000, not 1,000" replay 1.timeline --rates "$rates"
    done
    EXPERIMENTAL_BPF_SAMPLE_RATE=1,000 refuses 2 'EXPERIMENTAL_BPF_SAMPLE_RATE: "1,000"' replay 1.timeline

    for rates in 0,10,100 10,100 100,0; do
        rm -rf out
        replay 1.timeline --rates "$rates"
        holds "[s.variants[].rate] | sort == ([$rates] | sort)"
    done
}

@test "phases give an interval and a band, and one variant's figures do not depend on the others" {
    host 1
    replay 1.timeline --rates 0,1..100:6 --rounds 8
    matches_schema out/result.json
    holds 'v("sampled:100").error.time.share | (.samples | unique | length) > 4 and .low < .value and .value < .high'
    holds '(v("probe").error.time.share.samples | unique | length) == 1, (s.rounds | length) == 8'
    grep -q "over 8 phases of one timeline" report
    switchmark report out --format html --figures figures >/dev/null
    grep -q filledcurves figures/*error-by-rate.gp
    mv out swept
    replay 1.timeline --rates 100 --rounds 8
    holds "v(\"sampled:100\").error == $(jq -c '.scenarios[0].variants | last.error' swept/result.json)"
}

@test "pooled timelines are rounds of one study, unless they differ in kind" {
    host 1 && host 2
    for name in 1 2; do
        replay $name.timeline --rates 0 && mv out $name
    done
    replay 1.timeline 2.timeline --rates 0
    holds "v(\"probe\").error.time.share.samples == $(jq -sc 'map(.scenarios[0].variants[0].error.time.share.value)' {1,2}/result.json)"
    refuses 2 "their counters differ" replay 1.timeline "$SAMPLES/format-1.timeline"
    refuses 2 "given twice" replay 1.timeline ./1.timeline
}

@test "a copy of a timeline is no new round, however it comes" {
    switchmark generate --cpus 8 --duration 1s --seed 1 -o 1.timeline
    cp 1.timeline copy
    gzip -c 1.timeline >zipped
    head -c 100000 1.timeline >shortened
    switchmark generate --cpus 8 --duration 10ms --seed 1 -o beginning
    for copy in copy zipped shortened beginning; do
        refuses 2 "$copy repeats switches of 1.timeline" replay 1.timeline $copy
        refuses 2 "1.timeline repeats switches of $copy" replay $copy 1.timeline
    done
    refuses 2 "standard input repeats switches of 1.timeline" replay 1.timeline - <copy
    cat 1.timeline copy >twice
    refuses 2 "round 2 of twice repeats switches of twice" replay twice
    [[ ! -e results ]]
}

@test "traces that overlap are not pooled, and those that follow each other are" {
    awk 'BEGIN { for (turn = 0; turn < 20000; turn++)
        printf "x-1 [000] 1.%06d: sched_switch: a:%d [1] S ==> a:%d [1]\n", turn * 10, 1 + turn % 2, 2 - turn % 2 }' >trace
    head -n 10000 trace >early
    tail -n 10000 trace >late
    refuses 2 "late repeats switches of trace" replay trace late
    cp "$SAMPLES/trace-cmd.txt" short
    refuses 2 "short repeats switches of" replay "$SAMPLES/trace-cmd.txt" short

    replay early late --rates 0
    holds 's.timeline.count == 2'
}

@test "large synthetic hosts of different seeds are pooled, though they begin alike" {
    for seed in {1..8}; do
        switchmark generate --cpus 1024 --duration 1ms --seed "$seed" -o "$seed.timeline"
    done
    replay ./*.timeline --variant exact
    holds 's.timeline.count == 8'
}

@test "a stated cost is taken from each of probe's slices" {
    for turn in {10..29}; do
        printf 'x-1 [000] 1.%d%04d: sched_switch: %s ==> %s\n' "$turn" 0 'idle:0 [1] R' 'a:1 [1]' "$turn" 100 'a:1 [1] S' 'idle:0 [1]'
    done >trace
    # Twenty slices of 100 us, of which probe loses the first.
    replay trace --rates 0
    holds 's.processes[0].attributed[0][0] == 1900000'
    grep -q "a program's own run time" <(tr -s ' \n' ' ' <report)
    replay trace --rates 0 --program-cost 10us
    holds 's.processes[0].attributed[0][0] | . > 1900000 - 19 * 10000 and . < 1900000 - 19 * 5000'
    refuses 2 "over a millisecond" replay trace --program-cost 1s
}

@test "the documented script gets each headline error from the CSV" {
    switchmark replay "$SAMPLES/format-2.timeline" --rates 0,10 --seed 1 --out out >/dev/null
    holds '(s.rounds | length) == 2, s.truth.background_ns > 0, ([s.cgroups[].name | strings] | unique | length) > 1'
    sed -n '/^```python/,/^```/{/^```/!p}' "$PROJECT/docs/reports.md" >errors.py
    for table in processes:error cgroups:error_by_cgroup; do
        switchmark report out --format csv --table "${table%:*}" | /usr/bin/python3 errors.py >found
        (($(wc -l <found) == 3))
        while read -r variant coverage wape share; do
            holds "v(\"$variant\").${table#*:}.time | (.coverage.value - $coverage, .wape.value - $wape, .share.value - $share | fabs < 0.0001)"
        done < <(tail -n +2 found)
    done
    run -0 switchmark report out --full
    [[ $output == *"True and billed time by cgroup"*"$(jq -r 'first(.scenarios[0].cgroups[].name | strings)' out/result.json)"* ]]
}

@test "the table of programs adds up to each variant's cost" {
    reference=$PROJECT/results/reference/result.json
    total=$(switchmark report "$reference" --format csv --table programs | awk -F, '$3 == "exact" {sum += $11} END {print sum}')
    holds "v(\"exact\").cost.cpu_fraction.value | near($total; 0.001)" "$reference"
}

@test "a variant can be given a name, which must be its own" {
    host 1
    replay 1.timeline --variant 'as deployed=sampled:10' --variant exact
    holds 'v("as deployed") | .spec == "sampled:10" and .rate == 10'
    grep -q '^  as deployed ' report
    refuses 2 '"a" names both probe and exact' replay 1.timeline --variant a=probe --variant a=exact
    refuses 2 "name of a built-in" replay 1.timeline --variant probe=exact
    refuses 2 "is empty" replay 1.timeline --variant =exact
}

@test "objects are shown by the shortest names that tell them apart" {
    jq '["/ci/old/build/k.o", "/ci/new/build/k.o:SAMPLE_RATE=10", "/ci/new/build/other.o"] as $names | .scenarios[0].variants |=
        [to_entries[] | if $names[.key] then .value + {name: $names[.key], sha256: "00"} else .value end]' "$sample" >objects.json
    run -0 switchmark report objects.json
    [[ $output == *"  old/build/k.o "*"  new/build/k.o:SAMPLE_RATE=10 "*"  other.o "* && $output != */ci/* ]]
    [[ $(switchmark report objects.json --full) == *"other.o is /ci/new/build/other.o"* ]]
}

@test "the first screen has the answer, one table and what to do next" {
    jq '.warnings = ["mind the gap"]' "$sample" >warned.json
    run -0 switchmark report warned.json
    [[ ${lines[0]} == "Use exact"* && $(head -n 24 <<<"$output") == *"  exact "* ]]
    ((${#lines[@]} <= 30))
    (($(grep -c '^  variant ' <<<"$output") == 1 && $(grep -c 'mind the gap' <<<"$output") == 1))
    [[ $output == *"× probe"*ns/call*"Next: "*--full* ]]
    (($(switchmark report warned.json --full | grep -c '^  variant ') > 3))
    { head -n 4 "$SAMPLES/trace-cmd.txt" && echo "not an event" && tail -n +5 "$SAMPLES/trace-cmd.txt"; } >trace
    (($(switchmark replay trace --full --out out 2>&1 | grep -c "not read as an event") == 1))
}

@test "a verdict has a word and a colour in HTML" {
    for verdict in pass regression inconclusive; do
        jq ".gate = {verdict: \"$verdict\", checks: [{name: \"cost\", verdict: \"$verdict\"}]}" "$sample" >gate.json
        PATH=$BUILD switchmark report gate.json --format html -o page.html 2>/dev/null
        [[ $(<page.html) == *".$verdict { color"*"class=\"lead $verdict\">${verdict^^}"*"class=\"text $verdict\">$verdict<"* ]]
    done
}

@test "a closed pipe is silent, and a full device is not" {
    exec 8> >(exit 0)
    wait "$!"
    for command in "report $sample --full" "export $SAMPLES/format-1.timeline" list --help; do
        # shellcheck disable=SC2086
        switchmark $command >&8 2>log
        [[ ! -s log ]]
    done
    run -3 bash -c 'switchmark report "$0" >/dev/full' "$sample"
}

@test "a round that was cut off is not pooled with whole ones, wherever the cut falls" {
    whole=$SAMPLES/format-2.timeline
    second=$(grep -abo SWMK "$whole" | sed -n '2s/:.*//p')
    for size in $((second + 2)) $((second + 100)) $(($(stat -c %s "$whole") - 5)); do
        head -c "$size" "$whole" >cut.timeline
        rm -rf out
        replay cut.timeline --rates 0
        holds '.complete == false, (s.rounds | length) == 1, s.informative, warned("is left out")'
    done
}

@test "a timeline that was cut off with nothing to score is refused, and replaces no result" {
    replay "$SAMPLES/format-2.timeline" --rates 0
    head -c 1500 "$SAMPLES/format-2.timeline" >cut.timeline
    refuses 2 "cut.timeline: it was cut off before" replay cut.timeline --out out --overwrite
    holds '.complete, s.truth.cpu_ns > 0'
}

@test "phases do not multiply the true time that a report shows" {
    for rounds in 1 3; do
        replay "$SAMPLES/format-2.timeline" --variant exact --rounds $rounds
        switchmark report out --full | grep -A 5 "True and billed" >shown.$rounds
    done
    diff shown.1 shown.3
    grep -q workload-1 shown.1
}

@test "a replay that is too long to keep each interval has the same totals" {
    switchmark generate --cpus 64 --duration 3s --seed 1 -o 1.timeline >/dev/null
    replay 1.timeline --variant exact && mv out short
    replay 1.timeline --variant exact --rounds 5 --interval 1ms
    holds 'any(s.notes[]; contains("too long")), v("exact").error_by_interval == null'
    holds "[s.processes[] | select(.round == 4) | [.pid, .true, .attributed]] | sort ==
        $(jq -c '[.scenarios[0].processes[] | [.pid, .true, .attributed]] | sort' short/result.json)"
}

@test "each method has one line across its rates, as PDF too, and names stay text in LaTeX" {
    host 1
    switchmark replay 1.timeline --rates 0,10,100 --variant=paired:{10,100} --object "a_%&日=$OBJECTS/sampler.o" \
        --variant={probe,sampled:10} --layout "$PROJECT/examples/sampler.yaml" --rounds 3 --out out >/dev/null
    [[ $(grep '^# "' out/figures/*error-by-rate.dat | paste -s) == $'# "a_%&日:N"\t# "paired:N"\t# "sampled:N"' ]]
    [[ $(grep -c filledcurves out/figures/*error-by-rate.gp) == 3 && $(head -c 5 out/figures/*error-by-rate.pdf) == %PDF- ]]

    switchmark report out --format latex --figures paper -o study.tex
    grep -qF 'a\_\%\&U+65E5:10 &' study.tex
    grep -qF '\includegraphics{paper/02-error-by-rate.pdf}' study.tex
    [[ -s paper/02-error-by-rate.pdf && $(grep -cF '\begin{table}' study.tex) == "$(grep -cF '\end{table}' study.tex)" ]]
    refuses 2 "LaTeX cannot name" report out --format latex --figures 'a%b'
}
