/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The outgoing task's CPU time and counter growth at each sched_switch, for a fraction of the cost
 * of reading the counters every time.
 *
 *     #include "vmlinux.h"
 *     #include <bpf/bpf_helpers.h>
 *
 *     #define SMA_COUNTERS 1
 *     #define SMA_READ_COUNTER(context, counter, value) sma_read_event(&cycles, value)
 *     #include <switchmark/adaptive.h>
 *
 *     struct sma_growth growth;
 *     if (sma_switch(prev, next, &growth))
 *         ...add growth.time_ns and growth.counts[0] to prev's totals...
 *
 * Time is the growth of the scheduler's own total, and is exact. For the counters, a task's slices
 * are taken in groups that hold about SMA_BUDGET_NS of its time, and one slice of each group is
 * measured, chosen at random. The group's count is then
 *
 *     the prediction for the group + its length * (the sample - the prediction for that slice)
 *
 * which is unbiased for any prediction that was fixed beforehand. Each counter uses whichever has
 * lately been nearest: nothing, so much for each slice, or so much for each nanosecond. Counts come
 * at the end of each group, and when the task exits.
 *
 * It allocates nothing, and needs no other program and no reader. docs/porting.md says more.
 */
#ifndef SWITCHMARK_ADAPTIVE_H
#define SWITCHMARK_ADAPTIVE_H

#ifndef SMA_COUNTERS
#error "define SMA_COUNTERS (1 to 8) and SMA_READ_COUNTER before including this"
#endif
/* A task's counters are read around one slice for each this much of its time. */
#ifndef SMA_BUDGET_NS
#define SMA_BUDGET_NS(context) 750000
#endif
/* A power of two. Tasks whose ids differ by a multiple of it are measured on every slice. */
#ifndef SMA_TASK_SLOTS
#define SMA_TASK_SLOTS 8192
#endif

/* Bounds the error that one unusual slice can make. */
#define SMA_LONGEST_GROUP 256
/* A group no longer than this multiplies its sample too little to be worth more reads. */
#define SMA_SHORT_GROUP 4
/* A new task loads and starts up in slices that say little of each other, so these are all
 * measured. */
#define SMA_FIRST_SLICES 64
/* A group ends early once it holds this many budgets. */
#define SMA_GROUP_BUDGETS 4
/* A slice that lasted this much longer than its task ran was stopped by a hypervisor: no sample. */
#define SMA_STOPPED_NS 50000
/* The reads' own cost is measured after one sample in this many. */
#define SMA_SAMPLES_PER_CALIBRATION 16
/* Fixed point, for counts and for counts in each nanosecond. */
#define SMA_COUNT_BITS 8
#define SMA_RATE_BITS 20
/* Keeps a prediction within 64 bits, whatever one slice lasts. */
#define SMA_LONGEST_PREDICTED_NS (1ULL << 34)

#define SMA_INLINE static inline __attribute__((always_inline, unused))
#define SMA_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#ifdef __bpf__
#define SMA_EACH_COUNTER(i) _Pragma("unroll") for (int i = 0; i < SMA_COUNTERS; i++)
#else
#define SMA_EACH_COUNTER(i) for (int i = 0; i < SMA_COUNTERS; i++)
#endif

struct sma_growth {
    __u64 time_ns;
    __u64 counts[SMA_COUNTERS];
};

enum sma_model { SMA_NOTHING, SMA_BY_SLICE, SMA_BY_TIME, SMA_MODELS };

struct sma_counter {
    __u64 sample; /* of this group, less the reads' own count */
    __u64 mean;   /* of recent samples, in fixed point */
    __s64 unpaid; /* the fraction left over, or less than 0 after a correction; in fixed point */
    __u64 misses[SMA_MODELS]; /* how far each model has lately been from the samples */
};

/* A switch that reads no counter touches only the first 32 bytes. */
struct sma_task {
    __u32 tid;
    __u32 length; /* of this group, in slices */
    __u32 chosen; /* the position of the one to measure */
    __u32 seen;
    __u64 time_ns;
    __u32 weight;       /* of its sample; 0 until that is taken */
    __u16 sampled;      /* a bit for each counter that has one */
    __u16 first_slices; /* that are still to come */
    __u64 sample_ns;
    __u64 mean_ns;   /* of recent samples */
    __u64 recent_ns; /* its slices' length, which rises at once and falls slowly */
    struct sma_counter counters[SMA_COUNTERS];
};

struct sma_readings {
    __u32 valid; /* a bit for each counter that could be read */
    __u64 began_ns;
    __u64 ended_ns;
    __u64 of[SMA_COUNTERS];
};

struct sma_cpu {
    __u32 tid;        /* of the task that is running */
    __u16 measures;   /* whether its slice is being measured */
    __u16 read_sets;  /* how often all the counters were read as its slice began */
    __u64 runtime_ns; /* its total when the slice began */
    __u64 reading_ns; /* how long those reads took */
    struct sma_readings opening;
    /* What reading all the counters once takes, and adds to each, while the caches are warm. */
    __u64 overhead_ns;
    __u64 overhead[SMA_COUNTERS];
    __u64 samples;
    __u64 random;
};

/* What is needed of each task at a switch. The idle task has id 0. */
struct sma_moment {
    __u64 prev_runtime_ns;
    __u64 next_runtime_ns;
    __u32 prev_tid;
    __u32 next_tid;
    bool prev_exits;
};

/* Outside BPF, the includer supplies these four, and `context` is its own. */
#ifdef __bpf__
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __type(key, __u32);
    __type(value, struct sma_cpu);
    __uint(max_entries, 1);
} sma_cpus SEC(".maps");

/* Not task storage: before Linux 6.4, making that under the run queue's lock can hang a host. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __type(key, __u32);
    __type(value, struct sma_task);
    __uint(max_entries, SMA_TASK_SLOTS);
} sma_tasks SEC(".maps");

#define SMA_CPU(context) bpf_map_lookup_elem(&sma_cpus, &(__u32){0})
#define SMA_TASK(context, slot) bpf_map_lookup_elem(&sma_tasks, &(__u32){slot})
#define SMA_CLOCK_NS(context) bpf_ktime_get_ns()
#ifndef SMA_SEED
#define SMA_SEED(context) bpf_get_prandom_u32()
#endif

/* For SMA_READ_COUNTER, from a perf event array that has an event for each CPU. */
SMA_INLINE bool sma_read_event(void *events, __u64 *value)
{
    struct bpf_perf_event_value reading;
    if (bpf_perf_event_read_value(events, BPF_F_CURRENT_CPU, &reading, sizeof reading))
        return false;
    *value = reading.counter;
    return true;
}
#endif

SMA_INLINE __u64 sma_least(__u64 left, __u64 right)
{
    return left < right ? left : right;
}

/* The difference, or 0. */
SMA_INLINE __u64 sma_less(__u64 from, __u64 amount)
{
    return from > amount ? from - amount : 0;
}

/* A running mean in which the newest value has a quarter of the weight. */
SMA_INLINE __u64 sma_blend(__u64 mean, __u64 value)
{
    return (3 * mean + value) / 4;
}

/* Returns how long it took, which is several times the usual when the caches are cold. */
SMA_INLINE __u64 sma_read_all(void *context __attribute__((unused)), struct sma_readings *readings)
{
    readings->began_ns = SMA_CLOCK_NS(context);
    readings->valid = 0;
    SMA_EACH_COUNTER(i)
    {
        readings->of[i] = 0;
        if (SMA_READ_COUNTER(context, i, &readings->of[i]))
            readings->valid |= 1U << i;
    }
    readings->ended_ns = SMA_CLOCK_NS(context);
    return readings->ended_ns - readings->began_ns;
}

/* Falls at once and rises slowly, since a hypervisor can stretch any one measurement. */
SMA_INLINE __u64 sma_blend_low(__u64 mean, __u64 value)
{
    return !mean || value < mean ? value : sma_blend(mean, sma_least(value, 2 * mean));
}

/* A measured slice holds a set of reads, which the slices that it stands for do not. */
SMA_INLINE void sma_calibrate(void *context, struct sma_cpu *cpu)
{
    struct sma_readings first;
    struct sma_readings second;
    cpu->reading_ns += sma_read_all(context, &first);
    __u64 warm_ns = sma_read_all(context, &second);
    cpu->overhead_ns = sma_blend_low(cpu->overhead_ns, warm_ns);
    cpu->reading_ns += warm_ns;
    cpu->read_sets += 2;
    SMA_EACH_COUNTER(i)
    if (first.valid & second.valid & 1U << i)
        cpu->overhead[i] = sma_blend_low(cpu->overhead[i], sma_less(second.of[i], first.of[i]));
}

/* In [0, bound), from a linear congruential generator. */
SMA_INLINE __u32 sma_draw(void *context __attribute__((unused)), struct sma_cpu *cpu, __u32 bound)
{
    if (!cpu->random)
        cpu->random = SMA_SEED(context);
    cpu->random = cpu->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return (cpu->random >> 32) * bound >> 32;
}

SMA_INLINE __u64 sma_by_time(__u64 rate, __u64 time_ns)
{
    return rate * sma_least(time_ns, SMA_LONGEST_PREDICTED_NS) >> (SMA_RATE_BITS - SMA_COUNT_BITS);
}

SMA_INLINE __u64 sma_distance(__u64 left, __u64 right)
{
    return left > right ? left - right : right - left;
}

/* The group's count. Then the sample, if there is one, goes toward the next prediction. */
SMA_INLINE __u64 sma_settle_counter(const struct sma_task *task, struct sma_counter *counter,
                                    bool sampled)
{
    __u64 sample = counter->sample << SMA_COUNT_BITS;
    __u64 rate = (counter->mean << (SMA_RATE_BITS - SMA_COUNT_BITS)) / (task->mean_ns | 1);
    __u64 timed = sma_by_time(rate, task->sample_ns);
    __u64 *misses = counter->misses;
    __u64 for_group = 0;
    __u64 for_sample = 0;
    if (misses[SMA_BY_TIME] < misses[SMA_BY_SLICE] && misses[SMA_BY_TIME] < misses[SMA_NOTHING]) {
        for_group = sma_by_time(rate, task->time_ns);
        for_sample = timed;
    } else if (misses[SMA_BY_SLICE] < misses[SMA_NOTHING]) {
        for_group = counter->mean * task->seen;
        for_sample = counter->mean;
    } else if (!sampled) {
        /* A sample that was due and is lost counts as a usual one. */
        for_group = counter->mean * task->weight;
    }
    /* A slice that is its whole group needs no prediction. */
    if (sampled && task->length == 1)
        for_group = for_sample = 0;
    __s64 owed = counter->unpaid + (__s64)for_group;
    if (sampled) {
        owed += (__s64)task->weight * ((__s64)sample - (__s64)for_sample);
        misses[SMA_NOTHING] = sma_blend(misses[SMA_NOTHING], sample);
        misses[SMA_BY_SLICE] = sma_blend(misses[SMA_BY_SLICE], sma_distance(sample, counter->mean));
        misses[SMA_BY_TIME] = sma_blend(misses[SMA_BY_TIME], sma_distance(sample, timed));
        counter->mean = task->mean_ns ? sma_blend(counter->mean, sample) : sample;
    }
    __u64 count = owed > 0 ? (__u64)owed >> SMA_COUNT_BITS : 0;
    counter->unpaid = owed - (__s64)(count << SMA_COUNT_BITS);
    return count;
}

/* Groups grow by doubling, so that a task's first samples come quickly. */
SMA_INLINE void sma_begin_group(void *context, struct sma_cpu *cpu, struct sma_task *task)
{
    __u64 slice_ns = task->time_ns / (task->seen ? task->seen : 1);
    __u64 decayed_ns = task->recent_ns / 2;
    task->recent_ns = slice_ns > decayed_ns ? slice_ns : decayed_ns;
    __u64 length = SMA_BUDGET_NS(context) / (task->recent_ns + 1);
    length = sma_least(sma_least(length, 2 * (__u64)task->length), SMA_LONGEST_GROUP);
    task->length = length && !task->first_slices ? length : 1;
    task->first_slices -= task->first_slices > 0;
    task->chosen = sma_draw(context, cpu, task->length);
    task->seen = task->weight = task->sampled = 0;
    task->time_ns = 0;
}

SMA_INLINE void sma_end_group(void *context, struct sma_cpu *cpu, struct sma_task *task,
                              struct sma_growth *growth)
{
    SMA_EACH_COUNTER(i)
    growth->counts[i] += sma_settle_counter(task, &task->counters[i], task->sampled & 1U << i);
    if (task->sampled)
        task->mean_ns =
            task->mean_ns ? sma_blend(task->mean_ns, task->sample_ns) : task->sample_ns + 1;
    sma_begin_group(context, cpu, task);
}

/*
 * What the reads themselves added to a slice is billed as it is, and is neither sampled nor
 * predicted. Returns the rest of the slice's time.
 */
SMA_INLINE __u64 sma_take_slice(const struct sma_cpu *cpu, const struct sma_readings *closing,
                                struct sma_task *task, struct sma_growth *growth)
{
    SMA_EACH_COUNTER(i)
    growth->counts[i] = cpu->read_sets * cpu->overhead[i];
    if (cpu->measures) {
        bool was_stopped =
            closing->ended_ns - cpu->opening.began_ns > growth->time_ns + SMA_STOPPED_NS;
        task->sampled = was_stopped && task->length > 1 ? 0 : cpu->opening.valid & closing->valid;
        task->sample_ns = sma_less(growth->time_ns, cpu->reading_ns);
        SMA_EACH_COUNTER(i)
        {
            __u64 count = sma_less(closing->of[i], cpu->opening.of[i]);
            task->counters[i].sample = sma_less(count, cpu->overhead[i]);
            if (task->sampled & 1U << i && count < cpu->overhead[i])
                growth->counts[i] -= cpu->overhead[i] - count;
        }
    }
    return sma_less(growth->time_ns, cpu->read_sets * cpu->overhead_ns);
}

SMA_INLINE struct sma_task *sma_slot(void *context __attribute__((unused)), __u32 tid)
{
    return SMA_TASK(context, tid & (SMA_TASK_SLOTS - 1));
}

/* Whether one more slice, of this length, would be the last of its group. */
SMA_INLINE bool sma_ends_group(void *context __attribute__((unused)), const struct sma_task *task,
                               const struct sma_moment *moment, __u64 time_ns)
{
    return task->seen + 1 >= task->length ||
           task->time_ns + time_ns >= SMA_GROUP_BUDGETS * (__u64)SMA_BUDGET_NS(context) ||
           moment->prev_exits || moment->prev_tid == moment->next_tid;
}

SMA_INLINE void sma_close_slice(void *context, struct sma_cpu *cpu, const struct sma_moment *moment,
                                const struct sma_readings *closing, struct sma_growth *growth)
{
    struct sma_task *task = sma_slot(context, moment->prev_tid);
    bool is_cut = moment->prev_tid == moment->next_tid;
    if (!task)
        return;
    if (task->tid != moment->prev_tid)
        *task = (struct sma_task){
            .tid = moment->prev_tid,
            .length = 1,
            .first_slices = moment->prev_runtime_ns == growth->time_ns ? SMA_FIRST_SLICES - 1 : 0};
    __u64 own_ns = cpu->read_sets ? sma_take_slice(cpu, closing, task, growth) : growth->time_ns;
    bool ends_group = sma_ends_group(context, task, moment, own_ns);
    task->time_ns += own_ns;
    task->seen++;
    /* A running task's total is up to a tick old, and that must not be multiplied. */
    if (cpu->measures)
        task->weight = is_cut ? 1 : task->length;
    if (ends_group)
        sma_end_group(context, cpu, task, growth);
    if (moment->prev_exits)
        task->tid = 0;
}

/* Nothing is known of a new task, and its first slice holds the faults of its start. */
SMA_INLINE bool sma_is_chosen(const struct sma_task *task, __u32 tid)
{
    return task && (task->tid != tid || task->seen == task->chosen);
}

/*
 * The first reads after a while miss the caches, and add more to the counters than the calibrated
 * amount. Where the sample will be multiplied, they are made once beforehand.
 */
SMA_INLINE void sma_open_sample(void *context, struct sma_cpu *cpu, bool is_multiplied)
{
    if (is_multiplied) {
        cpu->reading_ns += sma_read_all(context, &cpu->opening);
        cpu->read_sets++;
    }
    cpu->reading_ns += sma_read_all(context, &cpu->opening);
    cpu->read_sets++;
}

/* The usual switch, in few instructions: it reads nothing and ends no group. False for any other.
 */
SMA_INLINE bool sma_step_quickly(void *context, struct sma_cpu *cpu,
                                 const struct sma_moment *moment, const struct sma_task *next,
                                 __u64 time_ns)
{
    struct sma_task *task = sma_slot(context, moment->prev_tid);
    if (SMA_UNLIKELY(!task || cpu->read_sets || task->tid != moment->prev_tid ||
                     sma_is_chosen(next, moment->next_tid) ||
                     sma_ends_group(context, task, moment, time_ns)))
        return false;
    task->time_ns += time_ns;
    task->seen++;
    return true;
}

SMA_INLINE void sma_step_fully(void *context, struct sma_cpu *cpu, const struct sma_moment *moment,
                               const struct sma_task *next, bool known, struct sma_growth *growth)
{
    struct sma_readings readings = {0};
    bool closes = known && cpu->measures;
    __u64 closing_ns = closes ? sma_read_all(context, &readings) : 0;
    if (known)
        sma_close_slice(context, cpu, moment, &readings, growth);
    cpu->measures = sma_is_chosen(next, moment->next_tid);
    cpu->read_sets = closes;
    cpu->reading_ns = closing_ns;
    bool is_multiplied = next && next->tid == moment->next_tid && next->length > SMA_SHORT_GROUP;
    /* The first calibration cannot wait for a slice that is not measured. */
    if (closes && (!cpu->measures || !cpu->samples) &&
        cpu->samples++ % SMA_SAMPLES_PER_CALIBRATION == 0)
        sma_calibrate(context, cpu);
    if (cpu->measures && cpu->read_sets == 1 && !is_multiplied)
        cpu->opening = readings;
    else if (cpu->measures)
        sma_open_sample(context, cpu, is_multiplied && !closes);
}

/* False, with no growth, for the idle task and for a slice whose beginning was not seen. */
SMA_INLINE bool sma_step(void *context, const struct sma_moment *moment, struct sma_growth *growth)
{
    struct sma_cpu *cpu = SMA_CPU(context);
    *growth = (struct sma_growth){0};
    if (!cpu)
        return false;
    const struct sma_task *next = moment->next_tid ? sma_slot(context, moment->next_tid) : NULL;
    bool known = moment->prev_tid && moment->prev_tid == cpu->tid;
    if (known)
        growth->time_ns = sma_less(moment->prev_runtime_ns, cpu->runtime_ns);
    cpu->tid = moment->next_tid;
    cpu->runtime_ns = moment->next_runtime_ns;
    if (SMA_UNLIKELY(!known || !sma_step_quickly(context, cpu, moment, next, growth->time_ns)))
        sma_step_fully(context, cpu, moment, next, known, growth);
    return known;
}

/* Cuts the running task's slice in two, if it has lasted `least_ns`. */
SMA_INLINE bool sma_cut(void *context, __u32 tid, __u64 runtime_ns, __u64 least_ns,
                        struct sma_growth *growth)
{
    const struct sma_cpu *cpu = SMA_CPU(context);
    const struct sma_moment moment = {runtime_ns, runtime_ns, tid, tid, false};
    return cpu && tid && (cpu->tid != tid || runtime_ns - cpu->runtime_ns >= least_ns) &&
           sma_step(context, &moment, growth);
}

#ifdef __bpf__
/* The fields that are read, under names that cannot clash with vmlinux.h. CO-RE finds them. */
struct sched_entity___sma {
    __u64 sum_exec_runtime;
} __attribute__((preserve_access_index));

struct task_struct___sma {
    struct sched_entity___sma se;
    int pid;
    int exit_state;
} __attribute__((preserve_access_index));

/* A raw_tp program's pointers have no type, so the verifier wants a helper to follow them. */
#ifdef SMA_RAW_TRACEPOINT
#define SMA_FIELD(task, field)                                                                     \
    ({                                                                                             \
        const struct task_struct___sma *sma_owner = task;                                          \
        __typeof__(sma_owner->field + 0) sma_value = 0;                                            \
        bpf_probe_read_kernel(&sma_value, sizeof sma_value, &sma_owner->field);                    \
        sma_value;                                                                                 \
    })
#else
#define SMA_FIELD(task, field) (((const struct task_struct___sma *)(task))->field)
#endif

/* Call it on every sched_switch. Returns whether `growth` holds something for `prev`. */
SMA_INLINE bool sma_switch(const void *prev, const void *next, struct sma_growth *growth)
{
    const struct sma_moment moment = {SMA_FIELD(prev, se.sum_exec_runtime),
                                      SMA_FIELD(next, se.sum_exec_runtime), SMA_FIELD(prev, pid),
                                      SMA_FIELD(next, pid), SMA_FIELD(prev, exit_state) != 0};
    return sma_step(NULL, &moment, growth);
}

/*
 * Optional, for a task that never leaves its CPU: the same for `current`, once its slice has lasted
 * `least_ns`. Call it from a timer's or a softirq's program, but from only one, and never in an
 * NMI.
 */
SMA_INLINE bool sma_flush(const void *current, __u64 least_ns, struct sma_growth *growth)
{
    return sma_cut(NULL, SMA_FIELD(current, pid), SMA_FIELD(current, se.sum_exec_runtime), least_ns,
                   growth);
}
#endif

#endif
