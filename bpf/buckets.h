/* Histogram buckets, for BPF and the host. */
#pragma once

#include <linux/types.h>

/* Bucket B of a log2 histogram holds 2^B to 2^(B+1) - 1, and bucket 0 holds 0 too. */
#define LOG2_BUCKETS 32
/* A fine histogram divides each of those evenly, so that percentiles are good to a few percent. */
#define FINE_BITS 4
#define FINE_BUCKETS (LOG2_BUCKETS << FINE_BITS)

static inline __attribute__((always_inline)) __u32 log2_bucket(__u64 value)
{
    if (value >> LOG2_BUCKETS)
        return LOG2_BUCKETS - 1;
#ifndef __bpf__
    return 63 - (__u32)__builtin_clzll(value | 1);
#else
    /* BPF has no instruction for that. */
    __u32 bucket = 0;
    for (__u32 shift = LOG2_BUCKETS / 2; shift; shift /= 2) {
        __u32 step = value >> shift ? shift : 0;
        value >>= step;
        bucket += step;
    }
    return bucket;
#endif
}

static inline __attribute__((always_inline)) __u32 fine_bucket(__u64 value)
{
    __u32 coarse = log2_bucket(value);
    return coarse << FINE_BITS | (__u32)((value << FINE_BITS >> coarse) & ((1 << FINE_BITS) - 1));
}

struct call_times {
    __u64 entered_ns;
    __u64 counts[FINE_BUCKETS];
};
