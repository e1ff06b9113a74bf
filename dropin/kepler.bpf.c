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
/* A task that stays on its CPU is billed about this often. */
#define LONG_SLICE_NS 50000000ULL
/* Another CPU leaves this much of a slice to its own. One so long is sure of a bill at its end. */
#define HELD_BACK_NS 10000000ULL
/* A lower sample rate is ignored: grains so fine would cost more than the header does. */
#define LEAST_RATE 100
#define GRAIN_NS_PER_RATE 2000ULL
#define MOST_GRAIN_NS (HELD_BACK_NS / 2)
#define SCALE_BITS 16 /* of fixed point */
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL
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
    int wake_cpu;
    struct sched_entity se;
    unsigned int pid;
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

/* One process's. They wait for its next bill or the next process, to spare each a lookup. */
struct events {
    __u32 pid; /* 0 if there are none */
    __u32 dirtied_pages;
    __u16 softirqs[SOFTIRQ_VECTORS];
};

/* What one CPU is running. It fills one cache line, which other CPUs touch only in a sweep. */
struct slice {
    __u64 task;        /* its address; 0 while it is billed or changed */
    __u64 began_ns;    /* its run time then */
    __u64 advanced_ns; /* what sweeps have billed of it */
    __u32 pid;
    __u32 unread_ns; /* the time of the slices since the counters were read, at a high rate */
    __u8 split_in;   /* the last period of LONG_SLICE_NS in which a softirq billed a slice */
    __u8 switches;
    __u16 spare_ns; /* the fraction of a microsecond that the last bill left */
    struct events events;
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
SETTING int SAMPLE_RATE = 0;   /* see grain_ns() */
SETTING int HW = 1;            /* whether there are counters to read */
SETTING int TEST = 0;          /* ignored */
SETTING int BILLS_IN_FULL = 1; /* tells switchmark not to scale the totals by the rate */

#define SMA_COUNTERS 3
#define SMA_BY_PROCESS 1
#define SMA_READ_COUNTER(context, counter, value)                                                  \
    (HW && sma_read_event((counter) == 0   ? (void *)&cpu_cycles_event_reader                      \
                          : (counter) == 1 ? (void *)&cpu_instructions_event_reader                \
                                           : (void *)&cache_miss_event_reader,                     \
                          value))
#include <switchmark/adaptive.h>

_Static_assert(SMA_BILL_GAP_NS() < HELD_BACK_NS, "a slice that is swept must end with a bill");

char program_license[] SEC("license") = "Dual MIT/GPL";

static __always_inline struct slice *slice_on(__u32 cpu)
{
    return bpf_map_lookup_elem(&slices, &cpu);
}

static __always_inline struct process_totals *totals_of(__u32 pid)
{
    return bpf_map_lookup_elem(&processes, &pid);
}

static __always_inline struct process_totals *enter(struct process_totals *blank, __u32 pid)
{
    blank->pid = pid;
    bpf_map_update_elem(&processes, &pid, blank, BPF_NOEXIST);
    return totals_of(pid);
}

/* `pid` must be that of the current task, whose name and cgroup a new entry takes. */
static __always_inline struct process_totals *current_totals(__u32 pid)
{
    struct process_totals *totals = totals_of(pid);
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
    __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
}

/* As in Kepler, a process that has no entry loses them. */
static __always_inline void hand_over(struct events *events, struct process_totals *totals)
{
    if (totals) {
        add(&totals->page_cache_hit, events->dirtied_pages);
        for (int vector = 0; vector < SOFTIRQ_VECTORS; vector++)
            totals->vec_nr[vector] += events->softirqs[vector];
    }
    *events = (struct events){0};
}

static __always_inline void bill(__u32 pid, const struct sma_growth *growth, struct slice *slice)
{
    /* A sweep that sees this leaves the slice alone. */
    *(volatile __u64 *)&slice->task = 0;
    __u64 time_ns = sma_less(growth->time_ns, slice->advanced_ns) + slice->spare_ns;
    __u64 time_us = time_ns / 1000;
    slice->spare_ns = time_ns - 1000 * time_us;

    struct process_totals *totals = current_totals(pid);
    if (!totals)
        return;
    add(&totals->process_run_time, time_us);
    if (HW) {
        add(&totals->cpu_cycles, growth->counts[0]);
        add(&totals->cpu_instr, growth->counts[1]);
        add(&totals->cache_miss, growth->counts[2]);
    }
    if (slice->events.pid == pid)
        hand_over(&slice->events, totals);
}

/* In this order, so that a sweep never takes one task's start for another's. */
static __always_inline void begin_slice(volatile struct slice *slice,
                                        const struct task_struct *task, __u32 pid, __u64 runtime_ns)
{
    slice->task = 0;
    slice->pid = pid;
    slice->began_ns = runtime_ns;
    slice->advanced_ns = 0;
    slice->task = (__u64)task;
}

static __always_inline bool is_running(const volatile struct slice *slice, const void *task,
                                       __u64 began_ns)
{
    return slice->task == (__u64)task && slice->began_ns == began_ns;
}

/* Where it runs, or last ran. A kernel built for one CPU does not keep that. */
static __always_inline __u32 cpu_of(struct task_struct *task)
{
    return bpf_core_field_exists(task->wake_cpu) ? BPF_CORE_READ(task, wake_cpu) : 0;
}

/*
 * Bills the time so far of a long slice on another CPU. Only that CPU can read its counters. It is
 * global so that the verifier checks it once, and not for each pass of the loop. No slice can have
 * grown by more than `most_ns`, whatever a race makes it seem.
 */
__attribute__((noinline)) int advance_slice(__u32 cpu, __u64 most_ns)
{
    volatile struct slice *slice = slice_on(cpu);
    struct process_totals *blank = bpf_map_lookup_elem(&blanks, &(__u32){0});
    if (!slice || !blank)
        return 0;
    struct task_struct *task = (void *)slice->task;
    __u32 pid = slice->pid;
    /* If the kernel lost the switch that ended the slice, its task may be gone or elsewhere. */
    if (!pid || BPF_CORE_READ(task, tgid) != pid || cpu_of(task) != cpu)
        return 0;

    __u64 began_ns = slice->began_ns;
    __u64 billed_until_ns = began_ns + slice->advanced_ns;
    __u64 time_ns =
        sma_less(BPF_CORE_READ(task, se.sum_exec_runtime), billed_until_ns + HELD_BACK_NS);
    __u64 time_us = sma_least(time_ns, most_ns) / 1000;
    blank->cgroup_id = BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id);
    BPF_CORE_READ_INTO(&blank->comm, task, comm);

    /* If the slice has ended meanwhile, its own CPU has billed it, and the task may be gone. */
    struct process_totals *totals = totals_of(pid);
    if (!totals && is_running(slice, task, began_ns))
        totals = enter(blank, pid);
    if (totals && is_running(slice, task, began_ns)) {
        add(&slice->advanced_ns, 1000 * time_us);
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
        __u64 since_last_ns = now_ns - sweeps.due_ns + LONG_SLICE_NS;
        sweeps.due_ns = now_ns + LONG_SLICE_NS;
        for (__u64 cpu = 0; cpu < MOST_SWEPT_CPUS && cpu < sweeps.cpus; cpu++)
            advance_slice(cpu, since_last_ns);
    }
    add(&sweeps.claims, -1ULL);
}

/*
 * A high sample rate asks for no more cost than that of skipping a switch. A thread's time is then
 * billed in whole grains, as its own total passes each.
 */
static __always_inline __u64 grain_ns(void)
{
    return sma_least(SAMPLE_RATE * GRAIN_NS_PER_RATE, MOST_GRAIN_NS);
}

/*
 * How far into the slice the thread passed its last grain; 0 if it passed none. Each thread's
 * grains are offset, so that a short life is billed its time on average.
 */
static __always_inline __u64 last_grain_ns(const struct slice *slice, __u32 tid, __u64 runtime_ns)
{
    __u64 offset_ns = tid * GOLDEN_RATIO >> 32;
    return sma_less(runtime_ns - slice->began_ns, (runtime_ns + offset_ns) % grain_ns());
}

/*
 * The grains up to that one. They are billed counts at the CPU's pace since it last read them,
 * which is a blend of this thread's and that of any short slices before.
 */
static __always_inline void take_grains(struct slice *slice, __u64 last_ns, __u64 runtime_ns,
                                        struct sma_growth *growth)
{
    struct sma_cpu *cpu = SMA_CPU(NULL);
    if (!cpu)
        return;
    cpu->opening = cpu->latest;
    cpu->weight = 1;
    sma_read_closing(NULL, cpu);
    growth->time_ns = (last_ns + grain_ns() - 1) / grain_ns() * grain_ns();

    __u64 counted_ns = slice->unread_ns + sma_less(runtime_ns, slice->began_ns);
    __u64 scale = (growth->time_ns << SCALE_BITS) / (counted_ns + 1);
    slice->unread_ns = 0;
    SMA_EACH_COUNTER(i)
    growth->counts[i] = (sma_count(cpu, i) * scale + (1 << (SCALE_BITS - 1))) >> SCALE_BITS;
}

/* As sma_switch(), at any sample rate. */
static __always_inline bool end_slice(struct slice *slice, const struct task_struct *prev,
                                      const struct task_struct *next, struct sma_growth *growth)
{
    if (SAMPLE_RATE < LEAST_RATE)
        return sma_switch(prev, next, growth);
    if (!slice->pid || slice->task != (__u64)prev)
        return false;

    __u64 runtime_ns = prev->se.sum_exec_runtime;
    __u64 last_ns = last_grain_ns(slice, prev->pid, runtime_ns);
    if (SMA_LIKELY(!last_ns)) {
        slice->unread_ns += runtime_ns - slice->began_ns;
        return false;
    }
    take_grains(slice, last_ns, runtime_ns, growth);
    return true;
}

SEC("tp_btf/sched_switch")
int kepler_sched_switch_trace(__u64 *ctx)
{
    const struct task_struct *prev = (void *)ctx[1];
    const struct task_struct *next = (void *)ctx[2];
    __u32 cpu = bpf_get_smp_processor_id();
    struct slice *slice = slice_on(cpu);
    if (SMA_UNLIKELY(!slice))
        return 0;

    struct sma_growth growth = {0};
    if (SMA_UNLIKELY(end_slice(slice, prev, next, &growth)))
        bill(prev->tgid, &growth, slice);

    __u32 pid = next->tgid;
    if (SMA_UNLIKELY(slice->events.pid) && pid && pid != slice->events.pid)
        hand_over(&slice->events, totals_of(slice->events.pid));
    begin_slice(slice, next, pid, next->se.sum_exec_runtime);
    if (SMA_UNLIKELY(slice->switches++ % SWITCHES_PER_LOOK == 0))
        sweep_if_due(cpu);
    return 0;
}

/* As sma_flush(), but the helper that gives the task a type would take Linux 5.11. */
static __always_inline void bill_current(struct slice *slice, __u32 pid)
{
    struct task_struct *current = (void *)bpf_get_current_task();
    __u64 runtime_ns = BPF_CORE_READ(current, se.sum_exec_runtime);
    const struct sma_moment moment = {
        .prev_runtime_ns = runtime_ns, .prev_owner = pid, .prev_task = (__u64)current};
    struct sma_growth growth = {0};
    bool bills = slice->task == (__u64)current;
    if (SAMPLE_RATE < LEAST_RATE)
        bills = sma_split(NULL, &moment, 0, &growth);
    else if (bills)
        take_grains(slice, last_grain_ns(slice, bpf_get_current_pid_tgid(), runtime_ns), runtime_ns,
                    &growth);

    if (bills)
        bill(pid, &growth, slice);
    begin_slice(slice, current, pid, runtime_ns);
}

SEC("tp_btf/softirq_entry")
int kepler_irq_trace(__u64 *ctx)
{
    __u64 vector = ctx[0];
    struct slice *slice = slice_on(bpf_get_smp_processor_id());
    if (!slice || vector >= SOFTIRQ_VECTORS)
        return 0;
    if (slice->pid) {
        slice->events.pid = slice->pid;
        slice->events.softirqs[vector]++;
    }
    if (!(1 << vector & TICK_VECTORS))
        return 0;

    __u8 period = bpf_ktime_get_ns() / LONG_SLICE_NS;
    __u32 pid = period == slice->split_in ? 0 : bpf_get_current_pid_tgid() >> 32;
    if (pid) {
        slice->split_in = period;
        bill_current(slice, pid);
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
    struct slice *slice = slice_on(bpf_get_smp_processor_id());
    if (slice && slice->pid) {
        slice->events.pid = slice->pid;
        slice->events.dirtied_pages++;
    }
    return 0;
}
