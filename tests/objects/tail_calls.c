/* The work lies behind two tail calls. The object fills one table, and its loader the other. */
#include "steps.h"

SETTING STEPS = 1;
SETTING LATER_STEPS = 1;

struct {
    __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
    __uint(max_entries, 2);
    __type(key, __u32);
    __type(value, __u32);
} later_stages SEC(".maps");

SEC("raw_tp")
int third_stage(void *ctx)
{
    spend(LATER_STEPS);
    return 0;
}

/* Its section names a hook, to which it must not be attached. */
SEC("raw_tp/sched_switch")
int second_stage(void *ctx)
{
    spend(STEPS);
    bpf_tail_call(ctx, &later_stages, 1);
    return 0;
}

struct {
    __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __array(values, int(void *));
} stages SEC(".maps") = {.values = {second_stage}};

SEC("raw_tp/sched_switch")
int first_stage(void *ctx)
{
    bpf_tail_call(ctx, &stages, 0);
    return 0;
}
