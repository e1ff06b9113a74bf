/* The installed header in a raw tracepoint, whose pointers have no type, and with no vmlinux.h. */
#include "kernel.h"

DEFINE_MAP(processes, HASH, __u32, __u64, 32768);

#define SMA_COUNTERS 1
#define SMA_RAW_TRACEPOINT
#define SMA_READ_COUNTER(context, counter, value) false
#include <switchmark/adaptive.h>

SEC("raw_tp/sched_switch")
int on_switch(__u64 *ctx)
{
    struct sma_growth growth;
    __u32 pid = bpf_get_current_pid_tgid() >> 32;
    if (!sma_switch((void *)ctx[1], (void *)ctx[2], &growth))
        return 0;
    bpf_map_update_elem(&processes, &pid, &(__u64){0}, BPF_NOEXIST);
    __u64 *total_ns = bpf_map_lookup_elem(&processes, &pid);
    if (total_ns)
        add_atomically(total_ns, growth.time_ns);
    return 0;
}
