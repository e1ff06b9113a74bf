/* Unclaimed idle, traced: integrates over every change in any run queue's length. */
#include "observers/observer_abi.h"
#include "observers/run_queue.h"

const volatile __u32 cpu_count = 0;
struct queue_integrals integrals = {};

/* The loader gives it an entry for each possible CPU. */
DEFINE_MAP(sm_lengths, ARRAY, __u32, __u64, 1);

static __always_inline __u64 counts_of(__u64 length)
{
    return length ? 1 | (length - 1) << 32 : 0;
}

/*
 * Takes no lock. Two CPUs that race here may swap the states that they bill for the few
 * nanoseconds between them, but the spans always add up to the time elapsed.
 */
static __always_inline int update(struct rq *queue)
{
    __u64 *known = array_entry(&sm_lengths, (__u32)BPF_CORE_READ(queue, cpu));
    __u64 length = queue_length(queue);
    if (!queue || !known || *known == length)
        return 0;
    __u64 change = counts_of(length) - counts_of(__sync_lock_test_and_set(known, length));
    __u64 now_ns = bpf_ktime_get_ns();
    __u64 counts = __sync_fetch_and_add(&integrals.counts, change);
    __u64 since_ns = __sync_lock_test_and_set(&integrals.changed_ns, now_ns);
    __u64 span_ns = since_ns ? now_ns - since_ns : 0;
    __sync_fetch_and_add(
        &integrals.unclaimed_ns,
        span_ns * unclaimed_cpus(cpu_count, QUEUES_BUSY(counts), QUEUES_WAITING(counts)));
    __sync_fetch_and_add(&integrals.busy_ns, span_ns * QUEUES_BUSY(counts));
    return 0;
}

SEC("raw_tp/sched_update_nr_running_tp")
int BPF_PROG(sm_queue_change, struct rq *queue)
{
    return update(queue);
}

/* A sleeper that stays on its queue changes no count there, on going to sleep or on waking. */
SEC("raw_tp/sched_switch")
int BPF_PROG(sm_queue_sleep, bool preempt, struct task_struct *prev, struct task_struct *next)
{
    return update(queue_of(next));
}

SEC("raw_tp/sched_wakeup")
int BPF_PROG(sm_queue_wake, struct task_struct *task)
{
    return update(queue_of(task));
}

/* The harness runs this once on each CPU, whose queue may not change for a long time. */
SEC("raw_tp")
int sm_queue_first(void *ctx)
{
    return update(queue_of((struct task_struct *)bpf_get_current_task()));
}
