/*
 * Each program bills every slice exactly, by another route. Choose one with program=. The layout is
 * {map: by_process, unit: ns}, or {map: by_thread, key: thread, key_field: tid, unit: ns}.
 */
#include "steps.h"

SETTING MISTAKE = 0;

struct thread {
    char name[16];
    __u32 tid;
};

DEFINE_MAP(by_process, PERCPU_HASH, __u32, __u64, 4096);
DEFINE_MAP(by_thread, HASH, struct thread, __u64, 4096);
DEFINE_MAP(began_ns, PERCPU_ARRAY, __u32, __u64, 1);

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, __u64);
} billed_ns SEC(".maps");

__u64 unused_before = 0;
__u64 switches_seen = 0;

static __always_inline void add(void *map, const void *key, __u64 amount)
{
    __u64 *total = bpf_map_lookup_elem(map, key);
    if (total)
        __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
    else
        bpf_map_update_elem(map, key, &amount, BPF_NOEXIST);
}

__attribute__((noinline)) __u64 end_slice(void)
{
    __u64 now_ns = bpf_ktime_get_ns();
    __u64 *began = array_entry(&began_ns, 0);
    if (!began)
        return 0;
    __u64 slice_ns = *began ? now_ns - *began : 0;
    *began = now_ns;
    return slice_ns;
}

static __attribute__((noinline)) int bill(__u32 pid, __u64 slice_ns)
{
    if (pid)
        add(&by_process, &pid, slice_ns);
    return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(through_leader, bool preempt, struct task_struct *prev)
{
    __atomic_fetch_add(&switches_seen, 1, __ATOMIC_RELAXED);
    return bill(prev->group_leader->pid, end_slice());
}

SEC("raw_tp/sched_switch")
int through_probe(struct bpf_raw_tracepoint_args *ctx)
{
    struct task_struct *prev = (void *)ctx->args[1];
    return bill(BPF_CORE_READ(prev, tgid), end_slice());
}

SEC("tp_btf/sched_switch")
int BPF_PROG(through_storage, bool preempt, struct task_struct *prev)
{
    __u64 *billed = bpf_task_storage_get(&billed_ns, prev, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!billed)
        return 0;
    bill(prev->tgid, prev->se.sum_exec_runtime - *billed);
    *billed = prev->se.sum_exec_runtime;
    return 0;
}

struct switch_record {
    __u64 common;
    char prev_comm[16];
    __u32 prev_pid;
};

SEC("tracepoint/sched/sched_switch")
int through_record(struct switch_record *record)
{
    struct thread thread = {.tid = record->prev_pid};
    __u64 slice_ns = end_slice();
    bpf_get_current_comm(thread.name, sizeof thread.name);
    if (thread.tid)
        add(&by_thread, &thread, slice_ns);
    return 0;
}

static long spin(__u32 index, void *context)
{
    spend(1000);
    return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(mistaken, bool preempt, struct task_struct *prev)
{
    if (MISTAKE == 1)
        return bill(prev->__state, 1); /* a field */
    if (MISTAKE == 2)
        return bill(bpf_get_current_uid_gid(), 1); /* a helper */
    if (MISTAKE == 3)
        return bill(((volatile __u64 *)ctx)[0], 1);
    if (MISTAKE == 4)
        return bill(((int *)prev)[600], 1);
    if (MISTAKE == 5)
        return bill(*(__u32 *)array_entry(&began_ns, 1), 1); /* unchecked */
    if (MISTAKE == 6)
        bpf_loop(1 << 23, spin, NULL, 0);
    return bill(prev->tgid, end_slice());
}
