/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Takes the place of the BPF object of Kepler v0.7.12. Its loader finds programs, maps and
 * constants by name, and its reader takes a process's totals by their layout, so all of those are
 * Kepler's.
 */
#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define PROCESS_ENTRIES 32768
/* The loader gives each map of exactly this size an entry for each CPU. */
#define ONE_FOR_EACH_CPU 128
#define SOFTIRQ_VECTORS 10
/* The softirqs that a CPU raises for itself from its tick: timers, load balancing and RCU. */
#define TICK_VECTORS (1 << 1 | 1 << 7 | 1 << 9)
/* A task that stays on its CPU is billed about this often; by another CPU, after twice as long. */
#define LONG_SLICE_NS 50000000ULL
/* A CPU looks at the clock, to see whether a sweep is due, at one switch in this many. */
#define SWITCHES_PER_LOOK 16
/* The most that Linux can be built for, and the most that the verifier lets one loop visit. */
#define MOST_CPUS 8192
#define MOST_SWEPT_CPUS 2048

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct kernfs_node {
    __u64 id;
};

struct cgroup {
    struct kernfs_node *kn;
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

struct sched_entity {
    __u64 sum_exec_runtime;
};

struct task_struct {
    struct sched_entity se;
    unsigned int tgid;
    char comm[16];
    struct css_set *cgroups;
};
#pragma clang attribute pop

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

/* What one CPU is running. It fills one cache line, which other CPUs touch only in a sweep. */
struct slice {
    __u64 task;        /* its address */
    __u64 began_ns;    /* its run time then */
    __u64 advanced_ns; /* what sweeps have billed of it */
    __u32 pid;
    __u32 switches;
    __u32 spare_ns; /* the fraction of a microsecond that the last bill left */
    struct slice_events events;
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
/* Where each CPU makes a new entry, to spare the stack. Its amounts stay 0. */
MAP(blanks, PERCPU_ARRAY, __u32, struct process_totals, 1);
/* Unused, but the loader wants them. */
MAP(pid_time_map, LRU_HASH, __u32, __u64, 1);
MAP(cpu_cycles, ARRAY, __u32, __u64, ONE_FOR_EACH_CPU);
MAP(cpu_instructions, ARRAY, __u32, __u64, ONE_FOR_EACH_CPU);
MAP(cache_miss, ARRAY, __u32, __u64, ONE_FOR_EACH_CPU);

/* Being mappable starts its values on a page. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __type(key, __u32);
    __type(value, struct slice);
    __uint(max_entries, MOST_CPUS);
} slices SEC(".maps");

static volatile struct {
    __u64 due_ns;
    __u64 claims;
    __u64 cpus; /* one more than the highest that has switched */
} sweeps;

#define SETTING static const volatile __attribute__((section(".rodata.config"), used))
SETTING int SAMPLE_RATE = 0; /* ignored: no switch is skipped */
SETTING int HW = 1;          /* whether there are counters to read */
SETTING int TEST = 0;        /* ignored */

#define SMA_COUNTERS 3
#define SMA_BY_PROCESS 1
#define SMA_READ_COUNTER(context, counter, value)                                                  \
    (HW && sma_read_event((counter) == 0   ? (void *)&cpu_cycles_event_reader                      \
                          : (counter) == 1 ? (void *)&cpu_instructions_event_reader                \
                                           : (void *)&cache_miss_event_reader,                     \
                          value))
#include <switchmark/adaptive.h>

char program_license[] SEC("license") = "Dual MIT/GPL";

static __always_inline struct slice *slice_on(__u32 cpu)
{
    return bpf_map_lookup_elem(&slices, &cpu);
}

static __always_inline struct process_totals *enter(struct process_totals *blank, __u32 pid)
{
    blank->pid = pid;
    bpf_map_update_elem(&processes, &pid, blank, BPF_NOEXIST);
    return bpf_map_lookup_elem(&processes, &pid);
}

/* `pid` must be that of the current task, whose name and cgroup a new entry takes. */
static __always_inline struct process_totals *current_totals(__u32 pid)
{
    struct process_totals *totals = bpf_map_lookup_elem(&processes, &pid);
    if (totals)
        return totals;
    struct process_totals *blank = bpf_map_lookup_elem(&blanks, &(__u32){0});
    if (!blank)
        return NULL;
    blank->cgroup_id = bpf_get_current_cgroup_id();
    bpf_get_current_comm(blank->comm, sizeof blank->comm);
    return enter(blank, pid);
}

/* A process's threads can leave several CPUs at once. */
static __always_inline void add(volatile __u64 *total, __u64 amount)
{
    if (amount)
        __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
}

static __always_inline void bill(__u32 pid, const struct sma_growth *growth, struct slice *slice)
{
    /* From here on, a sweep leaves this slice alone. */
    *(volatile __u64 *)&slice->task = 0;
    struct process_totals *totals = current_totals(pid);
    if (!totals)
        return;
    __u64 time_ns = sma_less(growth->time_ns, slice->advanced_ns) + slice->spare_ns;
    __u64 time_us = time_ns / 1000;
    slice->spare_ns = time_ns - 1000 * time_us;
    add(&totals->process_run_time, time_us);
    add(&totals->cpu_cycles, growth->counts[0]);
    add(&totals->cpu_instr, growth->counts[1]);
    add(&totals->cache_miss, growth->counts[2]);
    if (!slice->events.count)
        return;
    add(&totals->page_cache_hit, slice->events.dirtied_pages);
    for (int vector = 0; vector < SOFTIRQ_VECTORS; vector++)
        totals->vec_nr[vector] += slice->events.softirqs[vector];
    slice->events = (struct slice_events){0};
}

static __always_inline void begin_slice(struct slice *slice, const struct task_struct *task,
                                        __u32 pid, __u64 runtime_ns)
{
    slice->task = (__u64)task;
    slice->pid = pid;
    slice->began_ns = runtime_ns;
    slice->advanced_ns = 0;
}

/*
 * Bills the time so far of a long slice on another CPU. Only that CPU can read its counters. It is
 * global so that the verifier checks it once, and not for each pass of the loop.
 */
__attribute__((noinline)) int advance_slice(__u32 cpu)
{
    volatile struct slice *slice = slice_on(cpu);
    if (!slice || !slice->pid)
        return 0;
    __u32 pid = slice->pid;
    struct task_struct *task = (void *)slice->task;
    __u64 began_ns = slice->began_ns;
    __u64 time_us =
        sma_less(BPF_CORE_READ(task, se.sum_exec_runtime), began_ns + slice->advanced_ns) / 1000;
    if (time_us < 2 * LONG_SLICE_NS / 1000 || BPF_CORE_READ(task, tgid) != pid)
        return 0;

    struct process_totals *blank = bpf_map_lookup_elem(&blanks, &(__u32){0});
    if (!blank)
        return 0;
    blank->cgroup_id = BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id);
    BPF_CORE_READ_INTO(&blank->comm, task, comm);
    struct process_totals *totals = enter(blank, pid);
    /* If the slice has ended meanwhile, its own CPU has billed it. */
    if (totals && slice->task == (__u64)task && slice->began_ns == began_ns) {
        slice->advanced_ns += 1000 * time_us;
        add(&totals->process_run_time, time_us);
    }
    return 0;
}

/* Kepler may leave the softirq program out, and then nothing runs on a CPU that never switches. */
static __always_inline void sweep_if_due(__u32 own_cpu)
{
    __u64 now_ns = bpf_ktime_get_ns();
    if (own_cpu >= sweeps.cpus)
        sweeps.cpus = own_cpu + 1;
    if (now_ns < sweeps.due_ns)
        return;

    /* An atomic that returns its value would take Linux 5.12. */
    add(&sweeps.claims, 1);
    if (sweeps.claims == 1 && now_ns >= sweeps.due_ns) {
        sweeps.due_ns = now_ns + LONG_SLICE_NS;
        for (__u64 cpu = 0; cpu < MOST_SWEPT_CPUS && cpu < sweeps.cpus; cpu++)
            advance_slice(cpu);
    }
    add(&sweeps.claims, -1ULL);
}

SEC("tp_btf/sched_switch")
int kepler_sched_switch_trace(__u64 *ctx)
{
    const struct task_struct *prev = (void *)ctx[1];
    const struct task_struct *next = (void *)ctx[2];
    __u32 cpu = bpf_get_smp_processor_id();
    struct slice *slice = slice_on(cpu);
    struct sma_growth growth;
    if (!slice)
        return 0;
    if (sma_switch(prev, next, &growth))
        bill(prev->tgid, &growth, slice);
    else if (slice->events.count && prev->tgid != next->tgid)
        slice->events = (struct slice_events){0};
    begin_slice(slice, next, next->tgid, next->se.sum_exec_runtime);
    if (SMA_UNLIKELY(slice->switches++ % SWITCHES_PER_LOOK == 0))
        sweep_if_due(cpu);
    return 0;
}

SEC("tp_btf/softirq_entry")
int kepler_irq_trace(__u64 *ctx)
{
    struct slice *slice = slice_on(bpf_get_smp_processor_id());
    __u64 vector = ctx[0];
    if (!slice || vector >= SOFTIRQ_VECTORS)
        return 0;
    slice->events.softirqs[vector]++;
    /* A slice that has had only one is not long. */
    if (++slice->events.count == 1 || !(1 << vector & TICK_VECTORS))
        return 0;
    struct task_struct *current = (void *)bpf_get_current_task();
    __u64 runtime_ns = BPF_CORE_READ(current, se.sum_exec_runtime);
    if (slice->task == (__u64)current && runtime_ns - slice->began_ns < LONG_SLICE_NS)
        return 0;

    /* As sma_flush(), but the helper that gives the task a type would take Linux 5.11. */
    __u32 pid = bpf_get_current_pid_tgid() >> 32;
    const struct sma_moment moment = {runtime_ns, runtime_ns,     pid,
                                      pid,        (__u64)current, (__u64)current};
    struct sma_growth growth;
    if (pid && sma_advance(NULL, &moment, 0, &growth))
        bill(pid, &growth, slice);
    begin_slice(slice, current, pid, runtime_ns);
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
    struct slice *slice = slice_on(bpf_get_smp_processor_id());
    if (slice) {
        slice->events.count++;
        slice->events.dirtied_pages++;
    }
    return 0;
}
