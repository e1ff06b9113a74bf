#!/usr/bin/env bats
# The folder of a result has one writer and the files of one result, and loses nothing.

load ../common

timeline=$SAMPLES/format-2.timeline

# Usage: stand_in_gnuplot SCRIPT
stand_in_gnuplot() {
    mkdir -p bin
    printf '#!/bin/bash\n%s\necho "<svg></svg>"\n' "$1" >bin/gnuplot
    chmod +x bin/gnuplot
    PATH=$PWD/bin:$PATH
}

# Usage: await FILE
await() {
    # shellcheck disable=SC2016
    timeout 60 bash -c 'until [[ -s $0 ]]; do sleep 0.02; done' "$1"
}

# Usage: replay_until_released ARGUMENT...
# Leaves a replay in the background, stopped at its first figure until the file `release` exists.
replay_until_released() {
    stand_in_gnuplot "echo >$PWD/drawing; until [[ -e $PWD/release ]] || ((SECONDS > 60)); do sleep 0.02; done"
    switchmark replay "$timeline" "$@" >/dev/null 2>&1 3>&- &
    await drawing
}

# What is in `out`, apart from an unfinished result.
contents() {
    find out -path out/unfinished -prune -o -type f -exec sha256sum {} + | sort
}

@test "a folder that is being written is refused to a second command" {
    replay_until_released --label first --out out
    ln -s out link
    PATH=$BUILD run -2 "$BUILD/switchmark" replay "$timeline" --out link --overwrite
    touch release
    wait "$!"
    [[ $output == *"another switchmark is writing link"* ]]
    holds '.label == "first", .complete'
}

@test "of commands that start together, each one that succeeds has its result" {
    stand_in_gnuplot :
    for label in {1..8}; do
        { ! switchmark replay "$timeline" --label "$label" --out out || echo "$label" >>succeeded; } &>/dev/null &
        pids+=("$!")
        switchmark replay "$timeline" --label "$label" >/dev/null &
        pids+=("$!")
    done
    wait "${pids[@]}"
    [[ $(<succeeded) == "$(jq -r .label out/result.json)" ]]
    [[ $(jq -r .label results/runs/*/result.json | sort | tr -d '\n') == 12345678 ]]
}

@test "a timeline that is being written is refused to a second command" {
    switchmark generate --cpus 1 --duration 1ms -o earlier
    for written in new earlier.unfinished; do
        (ulimit -f 1000000 && exec switchmark generate --duration 1h --overwrite -o "${written%.*}") &>/dev/null 3>&- &
        await "$written"
        kill -STOP "$!"
        run switchmark generate --cpus 1 --duration 1ms --overwrite -o "${written%.*}"
        kill -KILL "$!"
        wait "$!" || true
        [[ $status == 2 && $output == *"another switchmark is writing"* ]]
    done
}

@test "a timeline cannot be where the result will go, however that is spelt" {
    ln -s E folder-link
    ln -s E/report.html file-link
    for path in E/result.json E/report.md E/figures E/figures/01-frontier.svg E/unfinished/result.json \
        ./E//result.json E/../E/result.json "$PWD/E/result.json" folder-link/result.json file-link E; do
        refuses 2 "$path is where the result" record -o "$path" --out E/ -- true
    done
    refuses 2 "is where the result" record -o E/result.json --out folder-link -- true
    [[ ! -e E ]]

    mkdir E
    cp "$timeline" E/report.md
    refuses 2 "is where the result" replay E/report.md --out E --overwrite
    mv E/report.md E/report.md.timeline
    switchmark replay E/report.md.timeline --out E
    cmp "$timeline" E/report.md.timeline
}

@test "a replay of a cut-off timeline does not replace a result" {
    switchmark replay "$timeline" --out out
    contents >before
    head -c -5 "$timeline" >cut.timeline
    run -0 switchmark replay cut.timeline --out out --overwrite
    [[ $output == *"the earlier result in out is kept"* ]]
    diff before <(contents)
    holds '.complete == false' out/unfinished/result.json

    switchmark replay "$timeline" --label last --out out --overwrite
    holds '.label == "last"'
    [[ $(ls -A out) == $'figures\nreport.html\nreport.md\nresult.json' ]]
}

@test "a write that fails leaves the earlier result whole, and the new one beside it" {
    stand_in_gnuplot :
    switchmark replay "$timeline" --rates 0,10 --out out
    contents >before

    # Its result fits in the limit, and its figures do not.
    stand_in_gnuplot 'head -c 300000 /dev/zero'
    run -3 prlimit --fsize=200000 switchmark replay "$timeline" --rates 0 --label new --out out --overwrite
    [[ $output == *"wrote out/unfinished/result.json"*"File too large"* ]]
    diff before <(contents)
    [[ $(ls -A out/unfinished) == result.json ]]
    holds '.label == "new", .complete' out/unfinished/result.json

    mkdir spare
    TMPDIR=spare run -3 prlimit --fsize=1000 switchmark replay "$timeline" --out out --overwrite
    diff before <(contents)
    holds '.label == "new"' out/unfinished/result.json
    [[ -z $(ls spare) ]]
}

@test "a kill while the reports are made leaves the earlier result whole, and blocks nothing" {
    switchmark replay "$timeline" --out out
    sha256sum out/re* out/figures/* >before
    replay_until_released --label killed --out out --overwrite
    kill -KILL "$!"
    wait "$!" || true
    touch release
    sha256sum --quiet -c before
    holds '.label == "killed"' out/unfinished/result.json

    chmod 600 out/result.json
    switchmark replay "$timeline" --out out --overwrite
    [[ $(ls -A out) == $'figures\nreport.html\nreport.md\nresult.json' && $(stat -c %a out/result.json) == 600 ]]
}

@test "what is in the way of a result is refused before anything is replaced" {
    switchmark replay "$timeline" --out out
    rm out/report.html
    mkdir out/report.html
    contents >before
    refuses 2 "out/report.html is in the way" replay "$timeline" --out out --overwrite
    diff before <(contents)
}
