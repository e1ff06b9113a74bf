#!/usr/bin/env bats
# Who is who: namespaces, reused ids, exec, daemons and users.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load live

milliseconds='def ms($comm): [s.processes[] | select(.comm == $comm) | .true[0] / 1e6] | sort;'
exact='(s.processes[] | .attributed[0][0] == .true[0])'

# bats test_tags=core
@test "inside a PID namespace, processes have the ids that the namespace gives them" {
    unshare --pid --fork --mount-proc switchmark run --passes accuracy --rounds 1 --side-by-side --out out \
        --variant exact --variant probe --variant poll:20 -- bash -c 'echo $$ >pid; switchmark-load loop 200 0 20 & switchmark-load loop 100 0 20; wait'
    holds "agrees, $exact, [s.processes[] | select(.comm == \"bash\").pid] == [$(<pid)], all(s.processes[]; .pid < 100)"
    holds 'v("probe", "poll:20").error.time.coverage.value > 0'
}

# bats test_tags=core
@test "three processes that hold one id in turn get a row each" {
    score --variant exact -- tricks reuse-pid
    holds "$milliseconds $exact, (ms(\"reused\") | length == 3 and .[0] >= 50 and .[1] >= 100 and .[2] >= 150)"
    holds '[s.processes[] | select(.comm == "reused").pid] | unique | length == 1'
}

# bats test_tags=core
@test "a thread that calls exec stays in its process" {
    score --variant exact -- tricks exec-from-thread
    holds "$milliseconds agrees, $exact, (s.processes | length) == 1, ms(\"switchmark-load\")[0] >= 800"
}

@test "a workload that daemonises is followed to its end" {
    score --variant exact -- tricks daemonise 300
    holds "$milliseconds agrees, $exact, ms(\"daemon\")[0] >= 300"
}

@test "scenarios keep to the CPUs that the harness is allowed" {
    needs_two_cpus
    first=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
    taskset -c "$first" switchmark run pinned churn --passes accuracy --rounds 1 --duration 300ms --variant exact --out out
    holds "agrees, $exact, s.resolved.workloads[0].cpus == \"$first\", .scenarios[1].resolved.workloads[0].run[2] == \"1\""
}

@test "a result names the workload's processes only, and not the host" {
    cp "$BUILD/switchmark-load" private-name
    in_background timeout 100 ./private-name loop 60000
    score --variant exact -- switchmark-load loop 100
    kill "$!"
    holds 's.truth.background_ns > 0, .label == null, (tostring | contains("private-name") | not)'
    holds "[.host[]] | index(\"$(</proc/sys/kernel/hostname)\") == null"
}

@test "under sudo the workload and the files are the invoking user's" {
    open_up
    SUDO_UID=65534 SUDO_GID=65534 bin/switchmark run --passes accuracy --rounds 1 --variant exact --out new/out -- touch made
    [[ $(stat -c %u made new new/out new/out/* | sort -u) == 65534 ]]
}

@test "without privilege the remedy is named" {
    run -3 as_nobody switchmark run quick
    [[ $output == *"run this command with sudo" && ${#lines[@]} == 1 && ! -e results ]]
    run -3 as_nobody switchmark doctor
    [[ $output == *"FAIL  privilege"* ]]
}
