/* Counts failed helper calls by operation and errno, for the harness to report. */
#pragma once

#include "abi.h"
#include "kernel.h"

DEFINE_MAP(sm_failures, ARRAY, __u32, struct failure_counts, OPERATION_COUNT);

static __always_inline void count_failure(enum operation operation, long result)
{
    struct failure_counts *counts = array_entry(&sm_failures, operation);
    __u64 code = (__u64)-result;
    if (counts)
        add_atomically(&counts->by_errno[code & (ERRNO_LIMIT - 1)], 1);
}

static __always_inline bool succeeded(enum operation operation, long result)
{
    if (result)
        count_failure(operation, result);
    return result == 0;
}

/* The harness reads its rings on a clock, so nobody is woken. */
static __always_inline bool send_record(void *ring, void *record, __u64 size)
{
    return succeeded(OPERATION_RING_OUTPUT,
                     bpf_ringbuf_output(ring, record, size, BPF_RB_NO_WAKEUP));
}
