/* Leaves the sizes of its maps to its loader, and has no switch program. */
#include "kernel.h"

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, __u32);
    __type(value, long);
} woken SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_STACK_TRACE);
    __uint(key_size, sizeof(__u32));
} stacks SEC(".maps");

SEC("raw_tp/sched_wakeup")
int on_wakeup(void *ctx)
{
    __u32 tid = (__u32)bpf_get_current_pid_tgid();
    long stack = bpf_get_stackid(ctx, &stacks, 0);
    bpf_map_update_elem(&woken, &tid, &stack, BPF_ANY);
    return 0;
}
