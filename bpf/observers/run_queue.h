/* The length of a CPU's run queue, across the kernels' differences. */
#pragma once

#include "kernel.h"

/*
 * A task's cfs_rq may be its cgroup's, but that too leads to the CPU's rq, with no symbol
 * needed.
 */
static __always_inline struct rq *queue_of(struct task_struct *task)
{
    return BPF_CORE_READ(task, se.cfs_rq, rq);
}

/* From 6.12 a task that has gone to sleep can stay counted on its queue for a while. */
static __always_inline __u32 queue_length(struct rq *queue)
{
    int length = (int)BPF_CORE_READ(queue, nr_running);
    if (bpf_core_field_exists(queue->cfs.h_nr_runnable))
        length -=
            (int)(BPF_CORE_READ(queue, cfs.h_nr_queued) - BPF_CORE_READ(queue, cfs.h_nr_runnable));
    else if (bpf_core_field_exists(queue->cfs.h_nr_delayed))
        length -= (int)BPF_CORE_READ(queue, cfs.h_nr_delayed);
    return length > 0 ? (__u32)length : 0;
}
