#!/usr/bin/env bats
# Recording, and replay beside its live twins.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

# bats test_tags=core
@test "a replay has the live round's truth, and its variants agree with their live twins" {
    switchmark record mixed --rounds 2 --duration 600ms --interval 400ms --counters software --variant probe --variant exact -o run.timeline --out live
    switchmark replay run.timeline --variant probe --variant exact --out out
    jq -s '.[1] + {live: .[0].scenarios[0]}' live/result.json out/result.json >both.json
    holds 's.truth.cpu_ns == .live.truth.cpu_ns, s.timeline.dropped == 0, (s.rounds[0].load | length) == (.live.rounds[0].load | length)' both.json
    holds '(s.rounds | length) == 2, s.timeline.program_ns > 0, [s.cgroups[] | [.round, .name]] - [.live.cgroups[] | [.round, .name]] == [] or .live.cgroups == []' both.json
    holds '[s.processes[] | [.pid, .comm, .true]] - [.live.processes[] | [.pid, .comm, .true]] == []' both.json
    holds 'v("exact").error.time.wape.value < 0.001, v("probe").cost == null, v("probe").work.counter_reads == 3 * s.timeline.switches'
    # An emulated call takes many times as long, and by an uneven amount.
    emulated && gap=0.15 || gap=0.02
    holds "(\"share\", \"coverage\") as \$score | (v(\"probe\").error.time[\$score].value - .live.variants[0].error.time[\$score].value | fabs) < $gap" both.json
}

@test "short processes are replayed from fork to exit" {
    switchmark record --counters none -o run.timeline -- switchmark-load churn 2 100 50
    switchmark replay run.timeline --variant exact --out out
    holds '([s.processes[] | select(.comm == "short")] | length) == 100, v("exact").error.time.wape.value == 0'
}

@test "background processes keep their names only when asked" {
    cp "$BUILD/switchmark-load" private-name
    in_background timeout 100 ./private-name loop 0 0 90000
    switchmark record -o plain.timeline -- sleep 0.2
    switchmark record --all --duration 200ms -o all.timeline
    kill "$!"
    run -1 grep -q private-name plain.timeline
    [[ $(switchmark export all.timeline) == *,private-name,* ]]
    refuses 2 "exists already" record -o plain.timeline -- true
}

@test "a recording whose harness is killed opens up to its last whole block" {
    in_background marked switchmark record pingpong --duration 100s -o cut.timeline
    pid=$!
    grown() { (($(stat -c %s cut.timeline 2>/dev/null || echo 0) > 100000)); }
    eventually 100 grown
    kill -KILL "$pid"
    wait "$pid" || true
    switchmark replay cut.timeline --variant exact --out out
    holds 'warned("cut off"), .complete == false, s.complete == false, s.timeline.switches > 100'
    eventually 20 nothing_remains "$pid"
}

# bats test_tags=slow
@test "switches that find the buffer full are counted and marked" {
    only_on_real_cpus
    (($(nproc) <= 4)) || skip "with more CPUs the buffer takes too long to fill"
    # The workload pauses the harness for a million switches, which is more than the buffer holds.
    switchmark record --counters software -o run.timeline -- bash -c '
        read -ra keeper </proc/$PPID/stat
        switches() { sed -n "s/^ctxt //p" /proc/stat; }
        kill -STOP "${keeper[3]}"
        timeout 60 switchmark-load pingpong 4 1 &
        goal=$(($(switches) + 1200000))
        while (($(switches) < goal && SECONDS < 60)); do sleep 0.1; done
        kill -CONT "${keeper[3]}"
        sleep 0.5
        kill $!' 2>log
    grep -q "switches were dropped" log
    switchmark replay run.timeline --variant exact --out out
    holds 's.timeline.dropped > 0, warned("dropped")'
}

@test "one read of a ring ends, though records come faster than they are read" {
    # The ring has 64 KiB, and a record with its header 56 bytes or less.
    run -0 timeout 30 ring
    ((output > 1000 && output < 4000))
}

@test "an object's work and bills are the same replayed as live, with its forks and exits" {
    switchmark record gate --rounds 1 --duration 1s --counters none --variant "a=$OBJECTS/billing.o" -o run.timeline --out live
    switchmark run gate --passes work --counters none --variant "a=$OBJECTS/billing.o" --out counted
    switchmark replay run.timeline --variant "a=$OBJECTS/billing.o" --variant "lives=$OBJECTS/lives.o" --out out
    jq -s '.[0] + {live: .[1].scenarios[0].variants[0], counted: .[2].scenarios[0].variants[0]}' {out,live,counted}/result.json >both.json
    holds '(.counted | p("on_switch")) as $counted | v("a") | p("on_switch")
        | .size.instructions == ([$counted.work.lines[].kept] | add) and (.work.instructions | near($counted.work.instructions; 0.15))' both.json
    holds '(v("a").error.time.share.value - .live.error.time.share.value | fabs) < 0.03' both.json
    holds 'v("lives") | (p("on_fork").work | .runs > 100 and .helper_calls == 3) and p("on_exit").work.runs > 100'
}
