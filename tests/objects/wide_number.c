/* A map's definition with a 64-bit number, as libbpf 1.4's __ulong() writes it. */
#include "kernel.h"

struct {
    __uint(type, BPF_MAP_TYPE_BLOOM_FILTER);
    __type(value, __u32);
    __uint(max_entries, 64);
    enum { __unique_value0 = 3 } map_extra; /* NOLINT(bugprone-reserved-identifier, cert-dcl*) */
} seen SEC(".maps");

SEC("raw_tp/sched_switch")
int on_switch(void *ctx)
{
    return (int)bpf_map_push_elem(&seen, &(__u32){1}, BPF_ANY);
}
