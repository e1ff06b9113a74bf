#!/usr/bin/env bats
# Input that would take all memory or never end is refused, and what is merely large is not.

load ../common

# Usage: refuses_at_once TEXT ARGUMENT...
# Both bounds are far above what a refusal takes, and far below what going on would.
refuses_at_once() {
    run -2 /usr/bin/time -q -f %M -o peak_kb timeout -s KILL 60 switchmark "${@:2}"
    [[ $output == *"$1"* ]]
    (($(<peak_kb) < 700000))
}

# Usage: repeated COUNT TEXT
repeated() {
    yes "$2" | head -n "$1" | paste -sd,
}

@test "a replay of too many variants and phases is refused" {
    switchmark generate --cpus 2 --duration 10ms --seed 1 -o small.timeline
    refuses_at_once "limit of 100000" replay small.timeline --rates 1..1000:1000 --rounds 1000
    switchmark generate --cpus 160 --duration 10ms --seed 1 -o large.timeline
    refuses_at_once "limit of 10000000" replay large.timeline --rates 1..1000:1000 --rounds 50
}

@test "the densest result that a replay writes opens whole, as it is and from a pipe" {
    switchmark generate --cpus 16 --duration 10ms --seed 1 -o a.timeline
    PATH=$BUILD switchmark replay a.timeline --rates 1000..100000:100 --rounds 20 --out out >/dev/null
    rows=$(jq '.scenarios[0].processes | length' out/result.json)
    ((rows > 1000))
    (($(switchmark report out --format csv --table processes | grep -c ',slice-') == rows * 100))
    (($(jq -c . out/result.json | switchmark report /dev/stdin --format csv --table processes | grep -c ',slice-') == rows * 100))
}

@test "a result of empty objects or lists is refused, wherever they are" {
    for item in '{}' '[]' '{"a":0}' '                 {}'; do
        repeated $((21000000 / (${#item} + 1))) "$item" >items
        for start in '"scenarios":[' '"scenarios":[],"later":['; do
            { echo "{\"schema\":1,$start" && cat items && echo ']}'; } >hollow.json
            refuses_at_once "one object or empty list for each 16 bytes" report hollow.json
        done
    done
}

@test "a result whose records are nearly empty is refused" {
    echo "{\"schema\":1,\"scenarios\":[{\"name\":\"a\",\"variants\":[$(repeated 100000 '{"name":"only a name"}')]}]}" >hollow.json
    refuses_at_once "16 times the file's size" report hollow.json
}

@test "braces in a result's text are not taken for objects" {
    jq '.label = "\\\"" + "{}[]" * 100000' "$SAMPLES/format-1.json" >braces.json
    switchmark report braces.json --format junit -o junit.xml
    grep -q '<testcase' junit.xml
}

@test "a result that never ends is refused" {
    refuses_at_once "larger than the limit" report <(echo '{"schema":1,"later":[' && yes 0,)
}

@test "a trace that never comes to a switch is refused" {
    refuses_at_once "line 1: no sched_switch event in 64 MiB" replay /dev/zero
    refuses_at_once "line 1: no sched_switch event in 64 MiB" replay - < <(yes | tr -d '\n')
    refuses_at_once "no sched_switch event in 64 MiB" export - < <(cat "$SAMPLES/trace-cmd.txt" && yes "some words that are no event")
}

@test "an endless trace ends when its temporary file is full" {
    mkdir bin
    ln -s "$(type -P false)" bin/perf
    ulimit -f 100
    for start in '' PERFILE2; do
        PATH=$PWD/bin:$PATH run -3 timeout -s KILL 60 switchmark replay - \
            < <(echo "$start" && yes 'x-1 [000] 1.000000: sched_switch: a:1 [1] S ==> a:1 [1]')
        [[ $output == *"cannot write a temporary file: File too large"* ]]
    done
}
