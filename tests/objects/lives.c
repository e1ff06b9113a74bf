/*
 * Bills each process at its exit, if it saw the fork and the exec. Its layout is
 * {map: at_exit, unit: ns}.
 */
#include "kernel.h"

struct life {
    __u32 parent;
    __u32 has_execed;
};

DEFINE_MAP(lives, HASH, __u32, struct life, 4096);
DEFINE_MAP(at_exit, HASH, __u32, __u64, 4096);
DEFINE_MAP(forks, PERCPU_ARRAY, __u32, __u64, 1);

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
    __u32 pid = child->pid;
    struct life life = {.parent = parent->pid};
    __u64 *count = array_entry(&forks, 0);
    if (count)
        ++*count;
    if (life.parent == (__u32)bpf_get_current_pid_tgid() && life.parent != pid)
        bpf_map_update_elem(&lives, &pid, &life, BPF_ANY);
    return 0;
}

SEC("raw_tp/sched_process_exec")
int on_exec(void *ctx)
{
    struct life *life = array_entry(&lives, bpf_get_current_pid_tgid());
    if (life)
        life->has_execed = true;
    return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
    __u32 pid = task->pid;
    __u64 runtime_ns = task->se.sum_exec_runtime;
    const struct life *life = bpf_map_lookup_elem(&lives, &pid);
    if (life && life->has_execed)
        bpf_map_update_elem(&at_exit, &pid, &runtime_ns, BPF_ANY);
    bpf_map_delete_elem(&lives, &pid);
    return 0;
}
