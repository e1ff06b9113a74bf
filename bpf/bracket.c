/*
 * Times each call of another program on sched_switch. A tracepoint calls its programs in the order
 * they were attached, so one of these goes before it and one after. Unlike fentry on a tp_btf
 * program, which needs Linux 6.8, this works on every supported kernel.
 */
#include "buckets.h"
#include "kernel.h"

DEFINE_MAP(sm_call_times, PERCPU_ARRAY, __u32, struct call_times, 1);

SEC("tp_btf/sched_switch")
int sm_before(void *ctx)
{
    struct call_times *times = array_entry(&sm_call_times, 0);
    if (times)
        times->entered_ns = bpf_ktime_get_ns();
    return 0;
}

SEC("tp_btf/sched_switch")
int sm_after(void *ctx)
{
    __u64 now_ns = bpf_ktime_get_ns();
    struct call_times *times = array_entry(&sm_call_times, 0);
    if (!times || !times->entered_ns)
        return 0;
    __u64 bucket = fine_bucket(now_ns - times->entered_ns);
    times->entered_ns = 0;
    /* The verifier must see the bound on the register that is used. */
    __asm__ volatile("" : "+r"(bucket));
    if (bucket < FINE_BUCKETS)
        times->counts[bucket]++;
    return 0;
}
