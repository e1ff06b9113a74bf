#!/usr/bin/env bats
# Traces as people save them.
load ../common

# Usage: switch CPU SECONDS PREV STATE NEXT
# Each task is NAME:ID.
switch() {
    printf '%16s-%-5s [%03d] d..2. %s: sched_switch: prev_comm=%s prev_pid=%s prev_prio=120 prev_state=%s ==> next_comm=%s next_pid=%s next_prio=120\n' \
        "${3%:*}" "${3##*:}" "$1" "$2" "${3%:*}" "${3##*:}" "$4" "${5%:*}" "${5##*:}"
}

# One slice of 2 ms.
plain() {
    switch 1 7.000000 idle:0 R "${1:-cc}:31"
    switch 1 7.002000 "${1:-cc}:31" S idle:0
}

# Usage: gives FILE ROWS
gives() {
    switchmark replay "$1" --variant exact --out out --overwrite >report 2>warnings
    holds "[s.processes[] | [.comm, .true[0] / 1e6]] | sort == $2"
}

@test "each way of laying out a line gives the same slice, with no warning about its lines" {
    local edit
    while read -r edit; do
        echo "$edit"
        plain | sed -E "$edit" >trace
        gives trace '[["cc", 2]]'
        holds '[.caveats[].code] == ["uninformative"], (.warnings | length) == 1, s.timeline.switches == 2'
    done <<'END'
s/: sched_switch/:\t1 sched:sched_switch/; s/ +\[/\t[/
s/: sched_switch/: (+2000000) sched_switch/
s/\[001\] /  1/
s/\[001\] d..2. 7.00(....):/ 1d..2. \1us+:/
s/$/\\n\\/
s/$/\r/
1s/^/<!DOCTYPE html>\n<script>\/sched_switch: (.+) ==> x\/<\/script>\n<script class="trace-data">\n/; $s/$/\n<\/script>/
END
}

@test "a name may hold newlines, and another event may run over lines" {
    plain $'c\nc' >trace
    gives trace '[["c\nc", 2]]'
    plain | sed '1a\ cc-31 [001] 7.001000: print: one\n two' >trace
    gives trace '[["cc", 2]]'
    holds 'warned("1 line was not read as an event, from line 3")'
}

@test "a switch that cannot be read is reported, and no slice spans it" {
    { plain && switch 1 8.0 idle:0 R cc:31 && switch 1 8.1 cc:31 S ld:32 | cut -c1-90 && switch 1 9.0 cc:31 S idle:0; } >trace
    gives trace '[["cc", 2]]'
    holds 'warned("1 sched_switch line could not be read, from line 4")'
    plain | sed 's/7.00//' >trace
    refuses 2 "line 1: no sched_switch line can be read" replay trace
}

@test "an id that is used again after any exit state is a new task" {
    for state in x X Z; do
        { plain | sed "2s/state=S/state=$state/" && plain ld | sed 's/ 7.00/ 8.00/'; } >trace
        gives trace '[["cc", 2], ["ld", 2]]'
    done
}

@test "lines that are grouped by CPU give the figures of the same lines in order of time" {
    for turn in {10..49}; do
        switch $((turn % 2)) "$turn.0" idle:0 R "t:$((turn % 3 + 1))"
        switch $((turn % 2)) "$turn.$turn" "t:$((turn % 3 + 1))" S idle:0
    done >sorted
    { grep -F '[001]' sorted && grep -F '[000]' sorted; } >grouped
    for file in sorted grouped; do
        switchmark replay - --rates 0,2 --seed 1 --out "$file.out" <$file >/dev/null
    done
    [[ $(jq .scenarios sorted.out/result.json) == "$(jq .scenarios grouped.out/result.json)" ]]
}

@test "a trace of one process is refused, with the remedy" {
    for second in 1 2 3; do switch 0 $second.0 cc:31 S idle:0; done >trace
    refuses 2 "record all CPUs" replay trace
}

@test "gzip is read from a file or a pipe, and refused when damaged" {
    plain | gzip >trace.gz
    gives trace.gz '[["cc", 2]]'
    { plain | head -1 | gzip && plain | tail -1 | gzip; } | gives - '[["cc", 2]]'
    head -c -4 trace.gz >cut.gz
    refuses 2 "damaged gzip" replay cut.gz
    gzip <"$SAMPLES/format-1.timeline" >timeline.gz
    switchmark replay timeline.gz --out whole >/dev/null
    head -c -4 timeline.gz >cut.gz
    refuses 2 "damaged gzip" replay cut.gz
}

@test "a tracer's binary file is printed by that tracer, whose failure is the file's" {
    mkdir bin
    plain >trace
    # shellcheck disable=SC2016 # the $ is the script's
    printf '#!/bin/sh\ncase $(cat /dev/stdin) in *good) exec cat trace ;; *silent) exit ;; esac\necho "bad header" >&2\nexit 1\n' >bin/perf
    chmod +x bin/perf
    cp bin/perf bin/trace-cmd
    for magic in PERFILE2 $'\x17\x08Dtracing'; do
        echo "$magic good" | gzip >good.gz
        echo "$magic bad" >bad
        PATH=$PWD/bin:$PATH gives good.gz '[["cc", 2]]'
        PATH=$PWD/bin:$PATH refuses 2 "may be damaged: bad header" replay bad
        echo "$magic silent" >silent
        PATH=$PWD/bin:$PATH refuses 2 "$([[ $magic == PERF* ]] && echo "no switches" || echo "may be damaged")" replay silent
        run -2 env PATH="$BUILD" switchmark replay bad
        [[ $output == *"install that"* ]]
    done
}

@test "the Perfetto export starts at 0" {
    plain | sed 's/ 7.00/ 31536000.00/' | switchmark export - --format perfetto -o trace.json
    holds '[.traceEvents[] | select(.ph == "X") | [.ts, .dur]] == [[0, 2000]]' trace.json
}

# What each of the next files holds.
THREE_SLICES='[["cc", 9], ["ld", 1]]'

# Usage: lttng_switch TIME PREV STATE NEXT
lttng_switch() {
    printf '[%s] (+0.000000100) a-host sched_switch: { cpu_id = 3 }, { prev_comm = "%s", prev_tid = %s, prev_prio = 20, prev_state = %s, next_comm = "%s", next_tid = %s, next_prio = 20 }\n' \
        "$1" "${2%:*}" "${2##*:}" "$3" "${4%:*}" "${4##*:}"
}

# Usage: lttng TIME TIME TIME TIME
lttng() {
    lttng_switch "$1" swapper/3:0 0 cc:31
    echo "[$1] (+0.000000100) a-host sched_wakeup: { cpu_id = 3 }, { comm = \"ld\", tid = 32 }"
    lttng_switch "$2" cc:31 1 ld:32
    lttng_switch "$3" ld:32 '( "TASK_INTERRUPTIBLE" : container = 1 )' cc:31
    lttng_switch "$4" cc:31 1 swapper/3:0
}

@test "babeltrace's text is read with any clock, across midnight, and no slice spans its losses" {
    lttng 5.000 5.003 5.004 5.010 >trace
    gives trace "$THREE_SLICES"
    lttng 23:59:59.998 00:00:00.001 00:00:00.002 00:00:00.008 >trace
    gives trace "$THREE_SLICES"
    sed -i 's/^\[/[2026-01-01 /' trace
    gives trace "$THREE_SLICES"
    { lttng 5.000 5.003 5.004 5.010 && echo 'WARNING: Tracer discarded 7 events between [5.005] and [5.006] in trace "k"'; } >trace
    gives trace '[["cc", 3], ["ld", 1]]'
    holds 's.timeline.dropped == 7'
}

@test "a folder goes to babeltrace2 or to perf, by what it holds" {
    mkdir -p bin session/kernel threads empty
    lttng 5.000 5.003 5.004 5.010 >lttng.txt
    plain >perf.txt
    printf '#!/bin/sh\ncat lttng.txt\necho "WARNING: Tracer discarded 1 packet between [5.005] and [5.006]" >&2\n' >bin/babeltrace2
    # shellcheck disable=SC2016 # the $ is the script's
    printf '#!/bin/sh\nfor last; do :; done\ntest -d "$last" && cat perf.txt\n' >bin/perf
    chmod +x bin/*
    touch session/kernel/metadata
    echo PERFILE2 >threads/data
    PATH=$PWD/bin:$PATH gives session '[["cc", 3], ["ld", 1]]'
    PATH=$PWD/bin:$PATH gives threads/ '[["cc", 2]]'
    refuses 2 "holds neither" replay empty
    : >perf.txt
    PATH=$PWD/bin:$PATH refuses 2 "a perf.data with no switches" replay threads
}

@test "perf's own records of switches are read, and not counted twice beside the tracepoint's" {
    local record='%16s %5s [001] 7.%06d: PERF_RECORD_SWITCH_CPU_WIDE %s pid/tid: %5s\n'
    # shellcheck disable=SC2059
    printf "$record" swapper 0 0 'OUT preempt  next' 30/31 cc 31 0 'IN           prev' 0/0 cc 30/31 3000 'OUT          next' 32/32 \
        ld 32 4000 'OUT          next' 30/31 :-1 -1 10000 'OUT          next' 0/0 >trace
    gives trace "$THREE_SLICES"
    { plain && cat trace; } >both
    gives both '[["cc", 2]]'
}

@test "Perfetto's protobuf is read in its plain, compact and compressed forms" {
    for form in plain compact deflated; do
        /usr/bin/python3 "$PROJECT/tests/cli/perfetto.py" $form >trace
        gives trace "$THREE_SLICES"
    done
    /usr/bin/python3 "$PROJECT/tests/cli/perfetto.py" lossy >trace
    gives trace '[["cc", 6], ["ld", 1]]'
    head -c 4 trace >bare
    refuses 2 "a Perfetto trace with no switches" replay bare
    printf 'x\0' | cat trace - >longer
    refuses 2 "damaged Perfetto trace" replay longer
}

@test "lines may end with a carriage return alone" {
    plain | tr '\n' '\r' >trace
    gives trace '[["cc", 2]]'
}

@test "a loss marker counts after the name of an instance" {
    for marker in 'CPU:1 [4 EVENTS DROPPED]' 'inst: CPU:1 [4 EVENTS DROPPED]' '  a.dat:  inst: CPU:1 [LOST 4 EVENTS]'; do
        { plain && switch 1 8.0 idle:0 R cc:31 && echo "$marker" && switch 1 13.0 cc:31 S idle:0; } >trace
        gives trace '[["cc", 2]]'
        holds 's.timeline.dropped == 4'
    done
}

@test "a file that cannot be read is named for what it is" {
    plain >trace
    for encoding in UTF-16 UTF-16LE UTF-16BE; do
        iconv -t $encoding trace >wide
        refuses 2 "text in UTF-16" replay wide
    done
    tar czf trace.tgz trace
    refuses 2 "a tar archive" replay trace.tgz
    { printf '\x10\x32\x54\x76\x98\0\0\0\x44\0\0\0\0\0\0\0' && head -c 4080 /dev/zero; } >pages
    refuses 2 "raw pages of ftrace" replay pages
    refuses 2 "this is JSON" replay "$SAMPLES/format-1.json"
    refuses 2 "give a timeline, and the object with --variant" replay "$OBJECTS/billing.o"
}
