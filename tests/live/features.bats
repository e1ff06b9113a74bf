#!/usr/bin/env bats
# What a kernel cannot do is named, and the rest runs. The guest 5.10 runs these.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

lacks_task_storage() {
    [[ $(switchmark doctor) == *"task storage    missing"* ]]
}

only_without_task_storage() {
    lacks_task_storage || skip "this kernel has task storage; the guest 5.10 runs it"
}

@test "without task storage, the models have cost and error, and the other variants are named" {
    only_without_task_storage
    switchmark run mixed --rates 0,10 --variant exact --variant adaptive --passes cost,accuracy,work --rounds 1 --blocks 1 --duration 2s --interval 1s --out out
    holds '.complete, agrees, v("probe", "sampled:10").cost.ns_per_call.value > 0, v("probe").error.time.coverage.value > 0.3'
    holds 'v("exact", "adaptive") | .cost == null and .error == null'
    holds 'warned("exact: this kernel has no BPF task storage")'
}

@test "without task storage, a gate by work gives both verdicts, and never passes what it cannot load" {
    only_without_task_storage
    switchmark gate --by work --margin 1% --base probe --candidate probe --out same
    run -1 switchmark gate --by work --margin 1% --base "$OBJECTS/exporter.o" --candidate "$OBJECTS/exporter.o:SPIN=100" --rates 0 --out dearer
    refuses 3 "task storage" gate --by work --base probe --candidate exact --out out
}

@test "a counter whose truth is exact costs the accuracy pass there, and no other" {
    only_without_task_storage
    switchmark run pingpong --events migrations --rates 0 --passes cost,accuracy --rounds 1 --blocks 1 --interval 200ms --out out
    holds '.complete, v("probe").cost.ns_per_call.value > 0, s.rounds == [], warned("the accuracy pass is left out")'
}

@test "the self-test there checks truth, and says what it left out" {
    only_without_task_storage
    run switchmark doctor --self-test
    [[ $output == *"ok    self-test       truth, page faults"*"not run, since this kernel has no task storage"* ]]
}

@test "the drop-in loads there, and bills" {
    only_without_task_storage
    score_together mixed --counters software --duration 2s --variant "drop-in=$BUILD/dropin/kepler.bpf.o" --variant probe
    holds 'v("drop-in").error.time.coverage.value | near(1; 0.2)'
}
