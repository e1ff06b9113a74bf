/*
 * Where our own variants keep their totals in the kernel: in task storage, which no other CPU
 * touches. An iterator reports the living tasks, and a ring buffer those that have ended: at
 * their last switch and again when they are freed, since a kernel can lose either event.
 *
 * Storage is made at a task's birth, or by the iterator, and never on a switch: before Linux 6.4,
 * allocating it under the run queue's lock can hang a host that is short of memory.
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
INLINE struct task_totals *find_totals(struct task_struct *task)
{
    return bpf_task_storage_get(&sm_totals, task, NULL, 0);
}

/* The idle task is nobody's. One that was exiting when the iterator first ran has none either. */
INLINE struct task_totals *totals_of(struct env *env, struct task_struct *task)
{
    if (!task->pid)
        return NULL;
    struct task_totals *totals = find_totals(task);
    if (!totals && !settings.confined && !task->exit_state)
        count_failure(OPERATION_TASK_STORAGE, 0);
    return totals;
}

INLINE void open_totals(struct task_struct *task)
{
    struct task_totals *totals =
        bpf_task_storage_get(&sm_totals, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!totals)
        count_failure(OPERATION_TASK_STORAGE, 0);
    else if (!totals->tid)
        identify(totals, task);
}

SEC("tp_btf/task_newtask")
int BPF_PROG(sm_task_born, struct task_struct *task)
{
    open_totals(task);
    return 0;
}

INLINE bool fill_report(struct totals_report *report, struct task_struct *task)
{
    struct task_totals *totals = find_totals(task);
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
    if (!task)
        return 0;
    open_totals(task);
    /* A write that does not fit is retried by the kernel on the next read. */
    if (fill_report(&report, task))
        bpf_seq_write(ctx->meta->seq, &report, sizeof report);
    return 0;
}

INLINE void report_end(struct task_struct *task, bool freed)
{
    struct totals_report report = {.freed = freed};
    if (fill_report(&report, task))
        send_record(&sm_ended, &report, sizeof report);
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

/*
 * Begins the definition of what the reader runs on each CPU before a drain, with `env` and
 * `current` in scope: for the counters of a task that has not left its CPU.
 */
#define BEFORE_DRAIN                                                                               \
    INLINE void before_drain(struct env *env, struct task_struct *current);                        \
    SEC("raw_tp")                                                                                  \
    int sm_running(void *ctx)                                                                      \
    {                                                                                              \
        before_drain(NULL, bpf_get_current_task_btf());                                            \
        return 0;                                                                                  \
    }                                                                                              \
    INLINE void before_drain(struct env *env, struct task_struct *current)
