/* A program whose cost is set by the clock, and so does not drift with the host's speed. */
#include "steps.h"

#define MOST_READS 1000

SETTING SPIN_NS = 0;

SEC("tp_btf/sched_switch")
int on_switch(void *ctx)
{
    __u64 until_ns = bpf_ktime_get_ns() + SPIN_NS;
    for (int reads = 0; reads < MOST_READS; reads++)
        if (bpf_ktime_get_ns() >= until_ns)
            break;
    return 0;
}
