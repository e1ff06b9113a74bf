/* A map as libbpf took them before version 1. */
#include "kernel.h"

struct {
    __u32 type, key_size, value_size, max_entries, flags;
} counts SEC("maps") = {BPF_MAP_TYPE_ARRAY, 4, 8, 1, 0};

SEC("raw_tp/sched_switch")
int on_switch(void *ctx)
{
    return array_entry(&counts, 0) != NULL;
}
