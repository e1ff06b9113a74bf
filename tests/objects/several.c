/* One wall-clock counter behind each kind of hook, with a layout that is not Kepler's. */
#include "kernel.h"

struct usage {
    __u32 slices;
    __u64 busy_ns;
};

DEFINE_MAP(by_thread, PERCPU_HASH, __u32, struct usage, 4096);
DEFINE_MAP(last_switch, PERCPU_ARRAY, __u32, __u64, 1);

static __always_inline int count(void)
{
    __u32 tid = (__u32)bpf_get_current_pid_tgid();
    __u64 now_ns = bpf_ktime_get_ns();
    __u64 *last_ns = array_entry(&last_switch, 0);
    struct usage none = {};
    bpf_map_update_elem(&by_thread, &tid, &none, BPF_NOEXIST);
    struct usage *usage = bpf_map_lookup_elem(&by_thread, &tid);
    if (!last_ns || !usage)
        return 0;
    usage->slices++;
    usage->busy_ns += *last_ns ? now_ns - *last_ns : 0;
    *last_ns = now_ns;
    return 0;
}

SEC("tp_btf/sched_switch")
int typed(void *ctx)
{
    return count();
}

SEC("raw_tp/sched_switch")
int raw(void *ctx)
{
    return count();
}

SEC("tracepoint/sched/sched_switch")
int classic(void *ctx)
{
    return count();
}
