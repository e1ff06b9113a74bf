#!/usr/bin/env bats
# What the gate checks, on real programs. These gate by work, so they hold under emulation too.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

billing=$OBJECTS/billing.o
exporter=$OBJECTS/exporter.o
hooks=$OBJECTS/hooks.o

# Usage: gate STATUS BASE CANDIDATE [OPTION...]
# An emulated machine switches too seldom for a copy to grow old.
gate() {
    run "-$1" --separate-stderr switchmark gate --by work --accept young --out out --overwrite --base "$2" --candidate "$3" "${@:4}"
    ((${#lines[0]} <= 160))
}

# Usage: at_rate_0 STATUS CANDIDATE [OPTION...]
at_rate_0() {
    gate "$1" "$billing" "$2" --rates 0 "${@:3}"
}

# Usage: without_errors STATUS CANDIDATE [OPTION...]
without_errors() {
    at_rate_0 "$@" --passes work
}

# bats test_tags=slow
@test "harmless changes pass at both rates, with every check met" {
    gate 0 "$billing" "$OBJECTS/billing-SPLIT.o"
    holds '[every("work").where] == ["at rate 0", "at rate 1000"], [every("share")][0].verdict == "pass", [every("share")][1].excuse != "same_code"'
    matches_schema out/result.json
}

@test "work on the switches that a sampler skips is a regression, and mending it a gain" {
    gate 1 "$billing" "$billing:SKIPS_LATE=1" --passes work
    [[ ${lines[0]} == "REGRESSION: at rate 1000, the candidate is "*" times as dear by work"* ]]
    holds '[every("work").verdict] == ["pass", "regression"]'
    gate 0 "$billing:SKIPS_LATE=1" "$billing" --passes work
    [[ ${lines[0]} == "PASS: at rate 1000, the candidate is "[6-9]?"% cheaper by work"* ]]
}

@test "a rate that a side was given is the only one gated" {
    gate 0 "$billing:SAMPLE_RATE=3" "$billing:SAMPLE_RATE=3" --passes work
    holds '[.scenarios[].variants[].rate] == [3, 3]'
}

@test "the default scenario has idle CPUs and threads" {
    for change in IDLE_STEPS THREAD_STEPS; do
        without_errors 1 "$billing:$change=300"
        holds 'c("work").verdict == "regression"'
    done
}

# bats test_tags=slow
@test "errors are compared by work too, and said in plain words" {
    at_rate_0 1 "$billing:BY_THREAD=1"
    [[ ${lines[0]} == *"it bills threads in place of processes"* ]]
    at_rate_0 1 "$billing:NS_PER_UNIT=10000"
    [[ ${lines[0]} == *"it bills "*" the true time"* || ${lines[0]} == *"% less time than the base"* ]]
    at_rate_0 1 "$billing:BILLS_IDLE=1" pinned --duration 300ms
    [[ ${lines[0]} == *"goes to the idle task"* ]] || (($(nproc) == 1))
}

# bats test_tags=slow
@test "a candidate that bills the idle task does not pass where other processes leave no idle time" {
    in_background timeout 300 switchmark-load hog "$(nproc)"
    run --separate-stderr switchmark gate --by work --accept young --rates 0 --out out --base "$billing" --candidate "$billing:BILLS_IDLE=1"
    holds 'c("idle_share").verdict | IN("inconclusive", "regression")'
}

# bats test_tags=slow
@test "a candidate that stops reading its counters fails, even where the base is far wrong" {
    gate 1 "$exporter" "$exporter:HW=0" --events cpu-clock --rates 20
    holds 'c("billing of cpu-clock").verdict == "regression", .gate.gains == []'
}

# bats test_tags=slow
@test "a candidate that bills the wrong cgroup fails, by the margin that --error-margin sets" {
    needs_cgroup_v2
    gate 1 "$exporter" "$exporter:ONE_CGROUP=true" --rates 0 --error-margin 30%
    [[ ${lines[0]} == *"of the time goes to the wrong cgroup"* ]]
    holds 'c("share by cgroup") | .verdict == "regression" and .limit == 0.3'
}

@test "a total that wraps is a regression, though errors are not compared" {
    without_errors 1 "$billing:WRAPS_EVERY=1000"
    [[ ${lines[0]} == *"it bills more time than the CPUs had"* ]]
}

@test "a candidate whose totals can no longer be read fails" {
    gate 1 "$exporter" "$OBJECTS/renamed.o" --rates 0
    [[ $output == *"the base's totals can be read and the candidate's cannot"*process_run_time*"--accept totals"* ]]
}

# bats test_tags=core
@test "updates that now fail are a regression" {
    without_errors 1 "$OBJECTS/billing-TINY_MAP.o"
    holds 'c("stores to started_ns") | .verdict == "regression" and .before == 0'
}

@test "a map that is no longer written is a regression, until that is accepted" {
    without_errors 1 "$billing:COUNTS_SLICES=0"
    [[ ${lines[0]} == *"it no longer writes the map slices"* ]]
    without_errors 0 "$billing:COUNTS_SLICES=0" --accept slices
}

@test "a map that only grows is a regression, though the candidate is cheaper" {
    without_errors 1 "$billing:KEEPS_STARTS=1" churn
    holds 'c("growth of started_ns").verdict == "regression", c("work").value < 1, .gate.gains == []'
}

@test "memory is held to --memory-margin" {
    without_errors 1 "$OBJECTS/billing-HUGE_MAP.o"
    [[ ${lines[0]} == *"the memory of maps went from"* ]]
    without_errors 0 "$OBJECTS/billing-HUGE_MAP.o" --memory-margin 1500%
}

@test "an array that becomes an LRU hash is dearer, though the counts are the same" {
    without_errors 1 "$OBJECTS/billing-LRU.o"
    holds 'c("work").value > 1.1, ([s.variants[] | p("on_switch").work.helper_calls] | .[1] / .[0] | near(1; 0.01))'
}

@test "a removed program is inconclusive, with no other rate measured, until it is accepted" {
    gate 4 "$billing" "$OBJECTS/billing-NO_SOFTIRQ.o" --passes work
    [[ ${lines[0]} == *"the program on_softirq has been removed." && $output == *"--accept on_softirq"* ]]
    holds '(.scenarios | length) == 1, c("mode").where == "at rate 1000"'
    without_errors 0 "$OBJECTS/billing-NO_SOFTIRQ.o" --accept on_softirq,softirqs
}

@test "programs that no loader attaches decide nothing" {
    without_errors 0 "$OBJECTS/billing-TESTS.o"
    holds '[s.variants[1].programs[] | select(.role == "test").name] | sort == ["test_billing", "test_on_switch"]'
}

# bats test_tags=slow
@test "changed lines that never ran pass only if they are for a helper's failure" {
    without_errors 4 "$billing:UNSEEN_STEPS=9"
    [[ ${lines[0]} == *"changed lines of on_switch never ran: "*steps.h:1* ]]
    without_errors 0 "$billing:FAILURE_STEPS=9"
    holds 'c("lines of on_switch").excuse == "failure_path"'
}

@test "a timer and a hook on system calls cannot be bounded" {
    without_errors 4 "$OBJECTS/billing-TIMER.o" --margin 30%
    [[ ${lines[0]} == *"on_fork starts a timer"* ]]
    without_errors 4 "$OBJECTS/billing-SYSCALL.o" --margin 30%
    [[ ${lines[0]} == *"on_exec makes every system call slower"* ]]
}

@test "waking a reader is not free, though no count changes" {
    ring=$OBJECTS/buffers.o:program=to_ring
    gate 4 "$ring" "$ring,FLAGS=0" pingpong
    holds 'c("work").verdict == "pass", [s.variants[] | p("to_ring").work.wake_ups] == [0, 1]'
    [[ ${lines[0]} == *"it wakes its reader more often"* ]]
}

@test "a changed fallback program is measured in a mode of its own" {
    gate 1 "$hooks" "$hooks:SWITCH_STEPS=9" pingpong
    holds 'c("work of on_switch_twin") | .verdict == "regression" and .where == "with fallbacks"'
}

# bats test_tags=slow
@test "a changed program that was left out, or never called, passes only on purpose" {
    changed=("$hooks" "$hooks:PACKET_STEPS=2,MISSING_STEPS=2,RARE_STEPS=2" pingpong)
    gate 4 "${changed[@]}"
    holds 'c("on_packet", "on_missing").cause == "left out", c("on_rare").cause == "never called"'
    [[ $output == *"on_packet is new or changed, but was left out"*"--accept "*on_packet* ]]
    gate 0 "${changed[@]}" --accept on_packet,on_missing --accept on_rare
    holds 'c("on_packet", "on_missing", "on_rare").excuse == "accepted"'
}

@test "a copy that is too young to judge does not pass" {
    run -4 switchmark gate --by work --passes work --rates 0 --base "$billing" --candidate "$OBJECTS/billing-SPLIT.o" \
        --time-limit 40s --out out -- switchmark-load duty 100 1000
    holds 'c("work, long-lived") | .verdict == "inconclusive" and .cause == "young"'
}

@test "two samplers that land on the same switches have their errors judged by replay" {
    run -1 switchmark gate --by work --rates 1000 --time-limit 20s --base "$OBJECTS/billing.o" \
        --candidate "$OBJECTS/billing.o:NS_PER_UNIT=900" --out out
    holds '.gate.verdict == "regression", (c("wape") | .scenario == "gate, replayed" and .verdict == "regression")'
}
