/* Programs whose cost depends on what is in their maps. Choose one with program=. */
#include "steps.h"

#define ENTRIES 65536
#define SWEEP_PERIOD 65536

SETTING STEPS = 1;

DEFINE_MAP(seen, HASH, __u64, __u8, ENTRIES);

SEC("raw_tp/sched_switch")
int slow_when_full(void *ctx)
{
    __u64 now_ns = bpf_ktime_get_ns();
    __u8 mark = 1;
    if (bpf_map_update_elem(&seen, &now_ns, &mark, BPF_ANY) != 0)
        spend(STEPS);
    return 0;
}

__u64 calls = 0;

static long sweep_one(__u32 index, void *context)
{
    bpf_ktime_get_ns();
    return 0;
}

SEC("raw_tp/sched_switch")
int sweeps(void *ctx)
{
    if (__sync_fetch_and_add(&calls, 1) % SWEEP_PERIOD == SWEEP_PERIOD - 1)
        bpf_loop(STEPS, sweep_one, NULL, 0);
    return 0;
}

struct order {
    __u16 unused;
    __u32 wanted;
};

DEFINE_MAP(orders, PERCPU_HASH, __u32, struct order, 1);

SEC("raw_tp/sched_switch")
int needs_entry(void *ctx)
{
    struct order *order = array_entry(&orders, 7);
    if (!order || order->wanted != 3)
        return 0;
    spend(STEPS);
    return 0;
}
