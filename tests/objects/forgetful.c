/* Counts each process's time, and forgets a process when it exits. */
#include "kernel.h"

struct totals {
    __u64 busy_us;
};

DEFINE_MAP(processes, HASH, __u32, struct totals, 32768);
DEFINE_MAP(seen_us, LRU_HASH, __u32, __u64, 32768);

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev)
{
    __u32 pid = prev->tgid;
    __u32 tid = prev->pid;
    __u64 total_us = prev->se.sum_exec_runtime / 1000;
    __u64 *last_us = bpf_map_lookup_elem(&seen_us, &tid);
    struct totals slice = {.busy_us = last_us ? total_us - *last_us : 0};
    bpf_map_update_elem(&seen_us, &tid, &total_us, BPF_ANY);
    if (!pid)
        return 0;

    struct totals *totals = bpf_map_lookup_elem(&processes, &pid);
    if (totals)
        add_atomically(&totals->busy_us, slice.busy_us);
    else
        bpf_map_update_elem(&processes, &pid, &slice, BPF_NOEXIST);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
    __u32 pid = task->tgid;
    bpf_map_delete_elem(&processes, &pid);
    return 0;
}
