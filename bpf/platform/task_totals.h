/*
 * Where our own variants keep their totals in the kernel: in task storage, which no other CPU
 * touches. An iterator reports the living tasks, and a ring buffer those that have ended: at
 * their last switch and again when they are freed, since a kernel can lose either event.
 *
 * With TIME_FROM_SCHEDULER defined, a report takes its time from the task itself. That covers a
 * task that never leaves its CPU, and one whose last switch did not reach the tracepoint.
 */
#pragma once

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct task_totals);
} sm_totals SEC(".maps");

DEFINE_RING(sm_ended);

INLINE void identify(struct task_totals *totals, struct task_struct *task)
{
    totals->start_ns = task->start_time;
    totals->pid = task->tgid;
    totals->tid = task->pid;
}

/* NULL for a task with no totals, and under contention even for one that has. */
INLINE struct task_totals *find_totals(struct env *env, struct task_struct *task)
{
    return bpf_task_storage_get(&sm_totals, task, NULL, 0);
}

INLINE struct task_totals *open_totals(struct env *env, struct task_struct *task)
{
    struct task_totals *totals =
        bpf_task_storage_get(&sm_totals, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!totals)
        count_failure(OPERATION_TASK_STORAGE, 0);
    else if (!totals->tid)
        identify(totals, task);
    return totals;
}

INLINE bool fill_report(struct totals_report *report, struct task_struct *task)
{
    struct task_totals *totals = find_totals(NULL, task);
    report->task = (__u64)task;
    report->lacks_totals = !totals;
    if (totals && totals->tid)
        report->totals = *totals;
    else
        identify(&report->totals, task);
#ifdef TIME_FROM_SCHEDULER
    report->totals.of[0] = task->se.sum_exec_runtime;
    return true;
#else
    return totals != NULL;
#endif
}

SEC("iter/task")
int sm_living(struct bpf_iter__task *ctx)
{
    struct task_struct *task = ctx->task;
    struct totals_report report = {};
    /* A write that does not fit is retried by the kernel on the next read. */
    if (task && fill_report(&report, task))
        bpf_seq_write(ctx->meta->seq, &report, sizeof report);
    return 0;
}

INLINE void report_end(struct task_struct *task, bool freed)
{
    struct totals_report report = {.freed = freed};
    if (fill_report(&report, task))
        succeeded(OPERATION_RING_OUTPUT,
                  bpf_ringbuf_output(&sm_ended, &report, sizeof report, BPF_RB_NO_WAKEUP));
}

INLINE void after_switch(struct task_struct *prev)
{
    if (leaves_for_good(prev))
        report_end(prev, false);
}

SEC("tp_btf/sched_process_free")
int BPF_PROG(sm_task_freed, struct task_struct *task)
{
    report_end(task, true);
    return 0;
}
