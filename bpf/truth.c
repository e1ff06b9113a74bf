/*
 * Truth: reports the kernel's totals for each task at its birth, exit, last switch
 * and release, and whenever the harness runs the iterator. It keeps no state, so it has no map to
 * fill up.
 *
 * sm_record is loaded only to record a timeline; sharing the ring keeps all events in one order.
 */
#include "counters.h"
#include "truth_abi.h"

#define DEEPEST_CGROUP 32
/* The rest of a larger process are seen to have moved at the next drain. */
#define MOST_THREADS_MOVED 512

const volatile __u32 counter_count = 0;
const volatile __u64 target_cgroup_id = 0;

/* The harness's PID namespace, learnt when it first runs the iterator. */
__u64 own_namespace = 0;
__u32 own_level = 0;

DEFINE_RING(sm_task_events);
DEFINE_MAP(sm_dropped, PERCPU_ARRAY, __u32, __u64, 1);

static __always_inline bool beneath_target(struct cgroup *cgroup)
{
    struct cgroup_subsys_state *css = (void *)cgroup;
    for (int depth = 0; depth < DEEPEST_CGROUP && css; depth++) {
        if (BPF_CORE_READ(css, cgroup, kn, id) == target_cgroup_id)
            return true;
        css = BPF_CORE_READ(css, parent);
    }
    return false;
}

static __always_inline struct upid upid_at(struct pid *pid, __u32 level)
{
    struct upid upid = {};
    bpf_probe_read_kernel(&upid, sizeof upid,
                          (char *)pid + bpf_core_field_offset(struct pid, numbers) +
                              level * sizeof upid);
    return upid;
}

static __always_inline __u32 local_id(struct pid *pid)
{
    if (!pid || BPF_CORE_READ(pid, level) < own_level)
        return 0;
    struct upid upid = upid_at(pid, own_level);
    return (__u64)upid.ns == own_namespace ? upid.nr : 0;
}

static __always_inline void describe(struct task_event *event, struct task_struct *task)
{
    event->time_ns = bpf_ktime_get_ns();
    event->task = (__u64)task;
    event->totals[TOTAL_RUNTIME_NS] = task->se.sum_exec_runtime;
    event->totals[TOTAL_MINOR_FAULTS] = task->min_flt;
    event->totals[TOTAL_MAJOR_FAULTS] = task->maj_flt;
    event->totals[TOTAL_SWITCHES] = task->nvcsw + task->nivcsw;
    event->pid = task->tgid;
    event->tid = task->pid;
    event->start_ns = task->start_time;
    /* By now the task's leader and its ids may be gone. */
    if (event->kind == TASK_EVENT_FREE || event->kind == TASK_EVENT_LAST_SWITCH)
        return;
    struct cgroup *cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);
    event->local_pid =
        own_level ? local_id(BPF_CORE_READ(task, group_leader, thread_pid)) : event->pid;
    event->local_tid = own_level ? local_id(BPF_CORE_READ(task, thread_pid)) : event->tid;
    event->process_start_ns = task->group_leader->start_time;
    event->cgroup_id = BPF_CORE_READ(cgroup, kn, id);
    event->in_target = target_cgroup_id && beneath_target(cgroup);
    bpf_core_read_str(event->comm, sizeof event->comm, &task->comm);
}

static __always_inline int send(enum task_event_kind kind, struct task_struct *task)
{
    struct task_event event = {
        .kind = kind, .cpu = bpf_get_smp_processor_id(), .parent = bpf_get_current_task()};
    describe(&event, task);
    send_record(&sm_task_events, &event, sizeof event);
    return 0;
}

/* Unlike sched_process_fork, this fires for io_uring's workers too. */
SEC("tp_btf/task_newtask")
int BPF_PROG(sm_truth_fork, struct task_struct *task)
{
    return send(TASK_EVENT_FORK, task);
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(sm_truth_exec, struct task_struct *task)
{
    return send(TASK_EVENT_EXEC, task);
}

/* The task runs on after this, so these totals only place its time in the right interval. */
SEC("tp_btf/sched_process_exit")
int BPF_PROG(sm_truth_exit, struct task_struct *task)
{
    return send(TASK_EVENT_EXIT, task);
}

/* This and the release both give a task's final totals. A kernel can lose either event. */
SEC("tp_btf/sched_switch")
int BPF_PROG(sm_truth_last, bool preempt, struct task_struct *prev)
{
    return leaves_for_good(prev) ? send(TASK_EVENT_LAST_SWITCH, prev) : 0;
}

SEC("tp_btf/sched_process_free")
int BPF_PROG(sm_truth_free, struct task_struct *task)
{
    return send(TASK_EVENT_FREE, task);
}

/* The tracepoint names only the leader, and a task from a list has no type for the verifier. */
SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(sm_truth_move, struct cgroup *cgroup, const char *path, struct task_struct *task,
             bool whole_process)
{
    struct task_event event = {.kind = TASK_EVENT_MOVE};
    struct list_head *head = &task->signal->thread_head;
    struct list_head *node = whole_process ? BPF_CORE_READ(head, next) : &task->thread_node;
    describe(&event, task);
    for (int i = 0; i < MOST_THREADS_MOVED && node && node != head; i++) {
        struct task_struct *thread =
            (void *)node - bpf_core_field_offset(struct task_struct, thread_node);
        event.task = (__u64)thread;
        event.tid = BPF_CORE_READ(thread, pid);
        event.start_ns = BPF_CORE_READ(thread, start_time);
        event.totals[TOTAL_RUNTIME_NS] = BPF_CORE_READ(thread, se.sum_exec_runtime);
        event.totals[TOTAL_MINOR_FAULTS] = BPF_CORE_READ(thread, min_flt);
        event.totals[TOTAL_MAJOR_FAULTS] = BPF_CORE_READ(thread, maj_flt);
        event.totals[TOTAL_SWITCHES] = BPF_CORE_READ(thread, nvcsw) + BPF_CORE_READ(thread, nivcsw);
        if (!send_record(&sm_task_events, &event, sizeof event) || !whole_process)
            break;
        node = BPF_CORE_READ(node, next);
    }
    return 0;
}

SEC("iter/task")
int sm_truth_all(struct bpf_iter__task *ctx)
{
    struct task_struct *task = ctx->task;
    struct task_event event = {.kind = TASK_EVENT_SNAPSHOT};
    if (!task)
        return 0;
    if (!own_namespace) {
        struct task_struct *harness = (void *)bpf_get_current_task();
        struct pid *own = BPF_CORE_READ(harness, thread_pid);
        own_level = BPF_CORE_READ(own, level);
        own_namespace = (__u64)upid_at(own, own_level).ns;
    }
    describe(&event, task);
    bpf_seq_write(ctx->meta->seq, &event, sizeof event);
    return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(sm_record, bool preempt, struct task_struct *prev, struct task_struct *next)
{
    __u64 *dropped = array_entry(&sm_dropped, 0);
    if (!dropped)
        return 0;
    struct switch_event event = {
        .kind = TASK_EVENT_SWITCH,
        .cpu = bpf_get_smp_processor_id(),
        .dropped = *dropped,
        .time_ns = bpf_ktime_get_ns(),
        .prev = prev->pid ? (__u64)prev : 0,
        .next = next->pid ? (__u64)next : 0,
        .prev_runtime_ns = prev->se.sum_exec_runtime,
    };
    __u32 size = offsetof(struct switch_event, readings);
#pragma unroll
    for (int counter = 0; counter < COUNTER_MAX; counter++) {
        if ((__u32)counter >= counter_count)
            continue;
        read_event(counter, &event.readings[counter]);
        size += sizeof(__u64);
    }
    *dropped =
        bpf_ringbuf_output(&sm_task_events, &event, size, BPF_RB_NO_WAKEUP) ? *dropped + 1 : 0;
    return 0;
}
