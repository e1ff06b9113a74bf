/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Each process's CPU time and cycles. The loader puts an event for each CPU in `cycles`. */
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

struct totals {
    __u64 time_ns;
    __u64 cycles;
};

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __type(key, __u32);
    __type(value, struct totals);
    __uint(max_entries, 32768);
} processes SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __type(key, int);
    __type(value, __u32);
} cycles SEC(".maps");

#define SMA_COUNTERS 1
#define SMA_BY_PROCESS 1
#define SMA_READ_COUNTER(context, counter, value) sma_read_event(&cycles, value)
#include <switchmark/adaptive.h>

SEC("tp_btf/sched_switch")
int count_switch(__u64 *ctx)
{
    struct task_struct *prev = (void *)ctx[1];
    struct sma_growth growth;
    if (!sma_switch(prev, (void *)ctx[2], &growth))
        return 0;
    __u32 pid = prev->tgid;
    struct totals *totals = bpf_map_lookup_elem(&processes, &pid);
    if (!totals) {
        bpf_map_update_elem(&processes, &pid, &(struct totals){0}, BPF_NOEXIST);
        totals = bpf_map_lookup_elem(&processes, &pid);
    }
    if (totals) {
        __atomic_fetch_add(&totals->time_ns, growth.time_ns, __ATOMIC_RELAXED);
        __atomic_fetch_add(&totals->cycles, growth.counts[0], __ATOMIC_RELAXED);
    }
    return 0;
}

char program_license[] SEC("license") = "Dual MIT/GPL";
