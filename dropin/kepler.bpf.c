/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Takes the place of the BPF object of Kepler v0.7.12. Its loader finds programs, maps and
 * constants by name, and its reader takes a process's totals by their layout, so all of those are
 * Kepler's.
 */
#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#define PROCESS_ENTRIES 32768
/* The loader gives each map of exactly this size an entry for each CPU. */
#define ONE_FOR_EACH_CPU 128
#define SOFTIRQ_VECTORS 10
/* The softirqs that a CPU raises for itself from its tick: timers, load balancing and RCU. */
#define TICK_VECTORS (1 << 1 | 1 << 7 | 1 << 9)
/* A task that stays on its CPU is billed about this often. */
#define LONG_SLICE_NS 100000000

struct task_struct {
    struct {
        __u64 sum_exec_runtime;
    } se;
    int tgid;
} __attribute__((preserve_access_index));

struct process_totals {
    __u64 cgroup_id;
    __u64 pid;
    __u64 process_run_time; /* in microseconds */
    __u64 cpu_cycles;
    __u64 cpu_instr;
    __u64 cache_miss;
    __u64 page_cache_hit;
    __u16 vec_nr[SOFTIRQ_VECTORS];
    char comm[16];
};

/* Those of the slice that is running. They wait here, to spare each a lookup in the hash. */
struct slice_events {
    __u32 count;
    __u32 dirtied_pages;
    __u16 softirqs[SOFTIRQ_VECTORS];
};

#define MAP(name, kind, key_type, value_type, entries)                                             \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_##kind);                                                         \
        __type(key, key_type);                                                                     \
        __type(value, value_type);                                                                 \
        __uint(max_entries, entries);                                                              \
    } name SEC(".maps")

MAP(processes, LRU_HASH, __u32, struct process_totals, PROCESS_ENTRIES);
MAP(cpu_cycles_event_reader, PERF_EVENT_ARRAY, int, __u32, ONE_FOR_EACH_CPU);
MAP(cpu_instructions_event_reader, PERF_EVENT_ARRAY, int, __u32, ONE_FOR_EACH_CPU);
MAP(cache_miss_event_reader, PERF_EVENT_ARRAY, int, __u32, ONE_FOR_EACH_CPU);
MAP(slice_events, PERCPU_ARRAY, __u32, struct slice_events, 1);
/* Unused, but the loader wants them. */
MAP(pid_time_map, LRU_HASH, __u32, __u64, 1);
MAP(cpu_cycles, ARRAY, __u32, __u64, ONE_FOR_EACH_CPU);
MAP(cpu_instructions, ARRAY, __u32, __u64, ONE_FOR_EACH_CPU);
MAP(cache_miss, ARRAY, __u32, __u64, ONE_FOR_EACH_CPU);

#define SETTING static const volatile __attribute__((section(".rodata.config"), used))
SETTING int SAMPLE_RATE = 0; /* ignored: no switch is skipped */
SETTING int HW = 1;          /* whether there are counters to read */
SETTING int TEST = 0;        /* ignored */

#define SMA_COUNTERS 3
#define SMA_READ_COUNTER(context, counter, value)                                                  \
    (HW && sma_read_event((counter) == 0   ? (void *)&cpu_cycles_event_reader                      \
                          : (counter) == 1 ? (void *)&cpu_instructions_event_reader                \
                                           : (void *)&cache_miss_event_reader,                     \
                          value))
#include <switchmark/adaptive.h>

char program_license[] SEC("license") = "Dual MIT/GPL";

/* `task` must be the current one, whose name and cgroup a new entry takes. */
static __always_inline struct process_totals *totals_of(const struct task_struct *task)
{
    __u32 pid = task->tgid;
    struct process_totals *totals = bpf_map_lookup_elem(&processes, &pid);
    if (totals)
        return totals;
    struct process_totals blank = {.cgroup_id = bpf_get_current_cgroup_id(), .pid = pid};
    bpf_get_current_comm(blank.comm, sizeof blank.comm);
    bpf_map_update_elem(&processes, &pid, &blank, BPF_NOEXIST);
    return bpf_map_lookup_elem(&processes, &pid);
}

/* A process's threads can leave several CPUs at once. */
static __always_inline void add(__u64 *total, __u64 amount)
{
    if (amount)
        __sync_fetch_and_add(total, amount);
}

static __always_inline void bill(const struct task_struct *task, const struct sma_growth *growth,
                                 const struct slice_events *events)
{
    struct process_totals *totals = totals_of(task);
    /* Rounding the task's running total, and not each slice, loses no fraction of a microsecond. */
    __u64 runtime_ns = task->se.sum_exec_runtime;
    if (!totals)
        return;
    add(&totals->process_run_time, runtime_ns / 1000 - (runtime_ns - growth->time_ns) / 1000);
    add(&totals->cpu_cycles, growth->counts[0]);
    add(&totals->cpu_instr, growth->counts[1]);
    add(&totals->cache_miss, growth->counts[2]);
    if (!events->count)
        return;
    add(&totals->page_cache_hit, events->dirtied_pages);
    for (int vector = 0; vector < SOFTIRQ_VECTORS; vector++)
        totals->vec_nr[vector] += events->softirqs[vector];
}

SEC("tp_btf/sched_switch")
int kepler_sched_switch_trace(__u64 *ctx)
{
    const struct task_struct *prev = (void *)ctx[1];
    struct slice_events *events = bpf_map_lookup_elem(&slice_events, &(__u32){0});
    struct sma_growth growth;
    if (!events)
        return 0;
    if (sma_switch(prev, (void *)ctx[2], &growth))
        bill(prev, &growth, events);
    if (events->count)
        *events = (struct slice_events){0};
    return 0;
}

SEC("tp_btf/softirq_entry")
int kepler_irq_trace(__u64 *ctx)
{
    struct slice_events *events = bpf_map_lookup_elem(&slice_events, &(__u32){0});
    __u64 vector = ctx[0];
    if (!events || vector >= SOFTIRQ_VECTORS)
        return 0;
    events->softirqs[vector]++;
    /* A slice that has had only one is not long. */
    if (++events->count == 1 || !(1 << vector & TICK_VECTORS))
        return 0;
    const struct task_struct *current = bpf_get_current_task_btf();
    struct sma_growth growth;
    if (sma_flush(current, LONG_SLICE_NS, &growth)) {
        bill(current, &growth, events);
        *events = (struct slice_events){0};
    }
    return 0;
}

/* It compiles to what Kepler's does, so a gate passes it even on a kernel that refuses fexit. */
SEC("fexit/mark_page_accessed")
int kepler_read_page_trace(void *ctx)
{
    __u32 pid = bpf_get_current_pid_tgid() >> 32;
    struct process_totals *totals = bpf_map_lookup_elem(&processes, &pid);
    if (totals)
        totals->page_cache_hit++;
    return 0;
}

/* The loader chooses the category. */
SEC("tp/writeback_dirty_folio")
int kepler_write_page_trace(void *ctx)
{
    struct slice_events *events = bpf_map_lookup_elem(&slice_events, &(__u32){0});
    if (events) {
        events->count++;
        events->dirtied_pages++;
    }
    return 0;
}
