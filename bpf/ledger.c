/*
 * The truth ledger: reports the kernel's totals for each task at its birth, exit, last switch
 * and release, and whenever the harness runs the iterator. It keeps no state, so it has no map to
 * fill up.
 *
 * sm_record is loaded only to record a timeline; sharing the ring keeps all events in one order.
 */
#include "counters.h"
#include "ledger_abi.h"

#define DEEPEST_CGROUP 32

const volatile __u32 counter_count = 0;
const volatile __u64 target_cgroup_id = 0;

/* The harness's PID namespace, learnt when it first runs the iterator. */
__u64 own_namespace = 0;
__u32 own_level = 0;

DEFINE_RING(sm_sightings);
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

static __always_inline __u32 local_pid(struct task_struct *task)
{
    if (own_level == 0)
        return task->tgid;
    struct pid *pid = BPF_CORE_READ(task, group_leader, thread_pid);
    if (!pid || BPF_CORE_READ(pid, level) < own_level)
        return 0;
    struct upid upid = upid_at(pid, own_level);
    return (__u64)upid.ns == own_namespace ? upid.nr : 0;
}

static __always_inline void describe(struct sighting *sighting, struct task_struct *task)
{
    sighting->time_ns = bpf_ktime_get_ns();
    sighting->task = (__u64)task;
    sighting->totals[TOTAL_RUNTIME_NS] = task->se.sum_exec_runtime;
    sighting->totals[TOTAL_MINOR_FAULTS] = task->min_flt;
    sighting->totals[TOTAL_MAJOR_FAULTS] = task->maj_flt;
    sighting->totals[TOTAL_SWITCHES] = task->nvcsw + task->nivcsw;
    sighting->pid = task->tgid;
    sighting->tid = task->pid;
    /* By now the task's leader and its ids may be gone. */
    if (sighting->kind == SIGHTING_FREE || sighting->kind == SIGHTING_LAST_SWITCH)
        return;
    struct cgroup *cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);
    sighting->local_pid = local_pid(task);
    sighting->process_start_ns = task->group_leader->start_time;
    sighting->cgroup_id = BPF_CORE_READ(cgroup, kn, id);
    sighting->in_target = target_cgroup_id && beneath_target(cgroup);
    bpf_core_read_str(sighting->comm, sizeof sighting->comm, &task->comm);
}

static __always_inline int send(enum sighting_kind kind, struct task_struct *task)
{
    struct sighting sighting = {.kind = kind, .parent = bpf_get_current_task()};
    describe(&sighting, task);
    succeeded(OPERATION_RING_OUTPUT,
              bpf_ringbuf_output(&sm_sightings, &sighting, sizeof sighting, BPF_RB_NO_WAKEUP));
    return 0;
}

/* Unlike sched_process_fork, this fires for io_uring's workers too. */
SEC("tp_btf/task_newtask")
int BPF_PROG(sm_ledger_fork, struct task_struct *task)
{
    return send(SIGHTING_FORK, task);
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(sm_ledger_exec, struct task_struct *task)
{
    return send(SIGHTING_EXEC, task);
}

/* The task runs on after this, so these totals only place its time in the right interval. */
SEC("tp_btf/sched_process_exit")
int BPF_PROG(sm_ledger_exit, struct task_struct *task)
{
    return send(SIGHTING_EXIT, task);
}

/* This and the release both give a task's final totals. A kernel can lose either event. */
SEC("tp_btf/sched_switch")
int BPF_PROG(sm_ledger_last, bool preempt, struct task_struct *prev)
{
    return leaves_for_good(prev) ? send(SIGHTING_LAST_SWITCH, prev) : 0;
}

SEC("tp_btf/sched_process_free")
int BPF_PROG(sm_ledger_free, struct task_struct *task)
{
    return send(SIGHTING_FREE, task);
}

SEC("iter/task")
int sm_ledger_all(struct bpf_iter__task *ctx)
{
    struct task_struct *task = ctx->task;
    struct sighting sighting = {.kind = SIGHTING_SNAPSHOT};
    if (!task)
        return 0;
    if (!own_namespace) {
        struct pid *own = bpf_get_current_task_btf()->thread_pid;
        own_level = own->level;
        own_namespace = (__u64)upid_at(own, own_level).ns;
    }
    describe(&sighting, task);
    bpf_seq_write(ctx->meta->seq, &sighting, sizeof sighting);
    return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(sm_record, bool preempt, struct task_struct *prev, struct task_struct *next)
{
    __u64 *dropped = array_entry(&sm_dropped, 0);
    if (!dropped)
        return 0;
    struct switch_sighting sighting = {
        .kind = SIGHTING_SWITCH,
        .cpu = bpf_get_smp_processor_id(),
        .dropped = *dropped,
        .time_ns = bpf_ktime_get_ns(),
        .prev = prev->pid ? (__u64)prev : 0,
        .next = next->pid ? (__u64)next : 0,
        .prev_runtime_ns = prev->se.sum_exec_runtime,
    };
    __u32 size = offsetof(struct switch_sighting, readings);
#pragma unroll
    for (int counter = 0; counter < COUNTER_MAX; counter++) {
        if ((__u32)counter >= counter_count)
            continue;
        read_event(counter, &sighting.readings[counter]);
        size += sizeof(__u64);
    }
    *dropped =
        bpf_ringbuf_output(&sm_sightings, &sighting, size, BPF_RB_NO_WAKEUP) ? *dropped + 1 : 0;
    return 0;
}
