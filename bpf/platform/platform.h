/*
 * The thin layer under the variants. Each file in variants/ is compiled twice: for the kernel, and
 * for the host, where unit tests and replay run the same decisions. `env` is a variant's state on
 * the host, and unused in the kernel.
 *
 * A variant defines KEPLER_MAPS, TASK_TOTALS or CPU_TOTALS first, to choose where its totals live.
 */
#pragma once

#include "abi.h"

#define INLINE static inline __attribute__((always_inline, unused))

/* Unrolled, so that each pass names its maps as constants. */
#define EACH_COUNTER(env, counter)                                                                 \
    UNROLL for (int counter = 0; counter < COUNTER_MAX;                                            \
                counter++) if ((__u32)counter < settings_of(env)->counter_count)

#define owner_id(env, task) ((__u32)(settings_of(env)->by_thread ? (task)->pid : (task)->tgid))

#ifdef __bpf__
#include "platform/in_kernel.h"
#else
#include "platform/on_host.h"
#endif

/* Where this CPU's random numbers start. */
INLINE __u64 cpu_seed(struct env *env)
{
    return settings_of(env)->seed ^ (((__u64)cpu_number(env) + 1) * 0x9e3779b97f4a7c15ULL);
}
