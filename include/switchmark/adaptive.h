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
 * An owner is what you bill: a thread, or with SMA_BY_PROCESS a process. A run is one owner's stay
 * on a CPU. Time is the growth of the scheduler's own total.
 *
 * For the counters, an owner's runs on each CPU are taken in groups, and one run in `weight` is
 * measured, chosen at random. Every run is owed a prediction, and a measured one also
 *
 *     weight * (its count - its prediction)
 *
 * The prediction and the weight are fixed as the group begins, so what a run is owed is on average
 * its true count. An owner of which nothing is known is measured on every run.
 *
 * An owner that switches fast is billed for several runs at once, half of them in advance. So its
 * balance is on average near 0, and all that is known of it may be dropped at any point.
 *
 * It allocates nothing, shares nothing between CPUs, and needs no other program and no reader.
 * docs/porting.md says more.
 */
#ifndef SWITCHMARK_ADAPTIVE_H
#define SWITCHMARK_ADAPTIVE_H

#ifndef SMA_COUNTERS
#error "define SMA_COUNTERS (1 to 8) and SMA_READ_COUNTER before including this"
#endif
/* Sets how seldom the counters are read. With 0, every slice is measured and billed. */
#ifndef SMA_BUDGET_NS
#define SMA_BUDGET_NS(context) 750000
#endif
#ifndef SMA_BY_PROCESS
#define SMA_BY_PROCESS 0
#endif
/* The owners that each CPU can know: a power of two. Any others are measured on every run. */
#ifndef SMA_TASK_SLOTS
#define SMA_TASK_SLOTS 512
#endif
/* More would not fit in one value of a per-CPU array. */
#define SMA_SLOTS (SMA_TASK_SLOTS < 2 ? 2 : SMA_TASK_SLOTS < 1024 ? SMA_TASK_SLOTS : 1024)

/* Between two samples of an owner, on the wall clock. One that runs little may go longer. */
#define SMA_LEAST_GAP_NS(context) ((__u64)SMA_BUDGET_NS(context) / 8)
#define SMA_MOST_GAP_NS(context) ((__u64)SMA_BUDGET_NS(context) * 16)
/* Within those, the error over a time t that it runs is about the square root of (t * this). */
#define SMA_VARIANCE_NS(context) ((__u64)SMA_BUDGET_NS(context) / 16)
/* From one series of samples to the next. A longer gap would miss whole phases of a counter. */
#define SMA_SERIES_GAP_NS(context) ((__u64)SMA_BUDGET_NS(context) * 2)
/* An owner that keeps its pace is billed at least about this often, on the wall clock. */
#define SMA_BILL_GAP_NS(context) ((__u64)SMA_BUDGET_NS(context) * 8)
/* A task that has run for less than this is young. */
#define SMA_YOUNG_NS(context) ((__u64)SMA_BUDGET_NS(context) * 4)

/* A group is at most one part in this many of its owner's runs so far. */
#define SMA_RUNS_PER_GROUP 8
/* A young owner's first runs load and start it, and say little of the later ones. */
#define SMA_FIRST_RUNS 48
#define SMA_LONGEST_GROUP 1024
#define SMA_FULL_AGE ((__u64)SMA_RUNS_PER_GROUP * SMA_LONGEST_GROUP)
/* The most runs in a row that a group measures, if each is shorter than that many sets of reads. */
#define SMA_LONGEST_SERIES 8
#define SMA_SHORT_RUN_READS 32
/* Where every run must be measured, this many go by between two that are learnt from. */
#define SMA_PLAIN_RUNS 7
/* The chance, one in this many, that an owner gives up a slot which saves it nothing. */
#define SMA_EVICTION_ODDS 64
/* An epoch is 134 ms in which a CPU takes a sample. An owner that misses a whole one is dormant. */
#define SMA_EPOCH_BITS 27
/* The reads' own cost is measured before one sample in this many. */
#define SMA_SAMPLES_PER_CALIBRATION 16
/* After this many failed reads in a row, a counter is taken to be gone. */
#define SMA_MOST_FAILURES 8
/* Fixed point: for counts in each nanosecond, and for balances. */
#define SMA_RATE_BITS 20
#define SMA_BALANCE_BITS 8
#define SMA_U32_MAX 0xffffffffULL
/* Keeps the square of a miss, in nanoseconds, within 64 bits. */
#define SMA_WORST_MISS_NS (1ULL << 26)

#define SMA_INLINE static inline __attribute__((always_inline, unused))
#define SMA_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SMA_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SMA_CONTEXT void *context __attribute__((unused))
#ifdef __bpf__
#define SMA_EACH_COUNTER(i) _Pragma("unroll") for (int i = 0; i < SMA_COUNTERS; i++)
#define SMA_TASK_OF(moment, side) ((moment)->side##_task)
#else
#define SMA_TASK_OF(moment, side) ((moment)->side##_task ?: (moment)->side##_owner)
#define SMA_EACH_COUNTER(i) for (int i = 0; i < SMA_COUNTERS; i++)
#endif

struct sma_growth {
    __u64 time_ns;
    __u64 counts[SMA_COUNTERS];
};

/* What is needed of the two tasks at a switch. An owner fits in 32 bits; the idle task's is 0. */
struct sma_moment {
    __u64 prev_runtime_ns;
    __u64 next_runtime_ns;
    __u64 prev_owner;
    __u64 next_owner;
    /* Their addresses, which outlast an exec's change of id. Outside BPF, 0 if owners will do. */
    __u64 prev_task;
    __u64 next_task;
};

struct sma_prediction {
    __u32 each; /* for each run */
    __u32 rate; /* for each nanosecond */
} __attribute__((aligned(8)));

/* The latest runs for which a counter could not be read. */
struct sma_losses {
    __u32 runs;     /* that they stood for; the next one that is measured stands for them too */
    __u32 failures; /* in a row */
};

/* What one CPU knows of one counter of one owner. */
struct sma_counter {
    __s64 balance; /* owed and not billed. A bill cannot be negative, so a debt waits here. */
    struct sma_prediction prediction; /* for this group: whichever way of `low` has been nearer */
    struct sma_prediction low;        /* near the low end of the samples, to keep debts small */
    __u32 each_miss;                  /* how far its two ways have lately been from them */
    __u32 rate_miss;
    struct sma_losses losses;
};

/* One owner on one CPU: all that a switch touches if it is quiet, and reads and bills nothing. */
struct sma_slot {
    __u64 key;         /* its owner, and the epoch in which it last ran */
    __u16 seen;        /* the runs of this group that have begun */
    __u16 quiet_until; /* those before this one can begin quietly */
    __s32 room_ns;     /* the time that it may run before its next bill */
};

/* The rest of it. */
struct sma_task {
    __u32 plain_runs; /* that are left to measure and bill as they are, before the next group */
    __u32 length;
    __u32 weight;
    __u32 chosen;  /* the position of the first run to measure */
    __u32 age;     /* the runs before this group */
    __u32 run_ns;  /* the mean of recent samples */
    __u32 lead_ns; /* the most that it is billed ahead or behind: its room when it is neither */

    /* Its slot as it was when the balances were last brought up to date, and the reads since. */
    __u32 settled_runs;
    __s32 settled_room_ns;
    __u32 read_sets;

    /* The mean square of recent misses, each as the CPU's time for that many counts. */
    __u64 spread;
    /* Recent groups' mean span on the wall clock, and their mean length times 256. */
    __u64 began_ns;
    __u32 span_ns;
    __u32 span_runs;
    struct sma_counter counters[SMA_COUNTERS];
};

struct sma_readings {
    __u64 valid; /* a bit for each counter that could be read */
    __u64 of[SMA_COUNTERS];
};

/* A quiet switch uses the members up to `epoch`, and `slots`. */
struct sma_cpu {
    __u64 task;      /* that is running */
    __u64 origin_ns; /* its total, less the time of this run so far */
    __u32 slot;      /* of its owner; of no use if the run is plain */
    __u32 weight;    /* the runs that this one's count stands for; 0 if it is not measured */
    __u64 epoch;     /* shifted to its place in a key */

    __u64 random;
    __u32 is_plain;              /* nothing is predicted of this run, or learnt from it */
    __u32 read_sets;             /* how often all the counters were read as it began */
    __u64 reading_ns;            /* how long that took */
    struct sma_readings opening; /* once the run ends, valid only where `latest` is too */
    struct sma_readings latest;  /* here, since a program has little stack */
    /* What reading all the counters once takes, and adds to each, while the caches are warm. */
    __u64 overhead_ns;
    __u64 overhead[SMA_COUNTERS];
    __u32 growing; /* a bit for each that grew in the last measured run */
    __u32 samples;
    struct sma_losses plain_losses[SMA_COUNTERS];
    __u64 period; /* of the wall clock, in which this epoch lies */
    /* A moment of the last few epochs, from which to tell how fast each counter grows. */
    __u64 anchor_ns;
    __u64 anchors[SMA_COUNTERS];

    struct sma_slot slots[SMA_SLOTS];
};

/* Outside BPF, the includer supplies these four, and `context` is its own. */
#ifdef __bpf__
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __type(key, __u32);
    __type(value, struct sma_cpu);
    __uint(max_entries, 1);
} sma_cpus SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __type(key, __u32);
    __type(value, struct sma_task);
    __uint(max_entries, SMA_SLOTS);
} sma_tasks SEC(".maps");

#define SMA_TASK(context, slot) bpf_map_lookup_elem(&sma_tasks, &(__u32){slot})
#define SMA_CPU(context) bpf_map_lookup_elem(&sma_cpus, &(__u32){0})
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

/*
 * BPF has no conditional move, and a branch in code that seldom runs is often mispredicted. So the
 * next few choose by masks, which this keeps a compiler from turning back into branches.
 */
SMA_INLINE __u64 sma_opaque(__u64 value)
{
    __asm__("" : "+r"(value));
    return value;
}

/* 1 or 0. Here and below, the two must be less than 2^63 apart. */
SMA_INLINE __u64 sma_exceeds(__u64 left, __u64 right)
{
    return sma_opaque(right - left) >> 63;
}

/* `value` if the bit is 1, and 0 if it is 0. */
SMA_INLINE __u64 sma_if(__u64 bit, __u64 value)
{
    return value & sma_opaque(-bit);
}

SMA_INLINE __u64 sma_unless(__u64 bit, __u64 value)
{
    return value & sma_opaque(bit - 1);
}

/* The difference, or 0. */
SMA_INLINE __u64 sma_less(__u64 from, __u64 amount)
{
    return sma_unless((from - amount) >> 63, from - amount);
}

SMA_INLINE __u64 sma_least(__u64 left, __u64 right)
{
    return left - sma_less(left, right);
}

SMA_INLINE __u64 sma_most(__u64 left, __u64 right)
{
    return right + sma_less(left, right);
}

SMA_INLINE __u64 sma_distance(__u64 left, __u64 right)
{
    return 2 * sma_less(left, right) - (left - right);
}

/* A running mean, in which the newest value has one of so many parts. */
SMA_INLINE __u64 sma_blend(__u64 mean, __u64 value, __u64 parts)
{
    return (mean * (parts - 1) + value) / parts;
}

/* Falls quickly and rises slowly, whatever the size of one value. */
SMA_INLINE __u64 sma_blend_low(__u64 low, __u64 value)
{
    if (value < low / 2)
        return value;
    return value < low ? (low + value) / 2 : low + (sma_least(value - low, low + 1) + 7) / 8;
}

/* In [0, bound), from a linear congruential generator. */
SMA_INLINE __u32 sma_draw(struct sma_cpu *cpu, __u32 bound)
{
    cpu->random = cpu->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return (cpu->random >> 32) * bound >> 32;
}

/* In the fixed point of a balance. */
SMA_INLINE __s64 sma_predict(const struct sma_prediction *prediction, __s64 runs, __s64 time_ns)
{
    return prediction->each * runs * (1 << SMA_BALANCE_BITS) +
           (prediction->rate * time_ns >> (SMA_RATE_BITS - SMA_BALANCE_BITS));
}

/* The part of a time that reads did not take. It is cut short, so that a prediction fits. */
SMA_INLINE __u64 sma_own_ns(__u64 time_ns, __u64 reading_ns)
{
    return sma_least(sma_less(time_ns, reading_ns), SMA_U32_MAX / 2);
}

/* The first of the two slots that an owner may have. */
SMA_INLINE __u64 sma_first_slot(__u64 owner)
{
    return owner * 2 & (SMA_SLOTS - 2);
}

/*
 * Linux 5.10 forgets the bounds of an offset that a compiler keeps on the stack, but not those of a
 * pointer. So this has the pointer worked out at once.
 */
SMA_INLINE struct sma_slot *sma_slot_at(struct sma_cpu *cpu, __u64 number)
{
    struct sma_slot *slot = &cpu->slots[number];
    __asm__("" : "+r"(slot));
    return slot;
}

SMA_INLINE struct sma_slot *sma_running_slot(struct sma_cpu *cpu)
{
    return sma_slot_at(cpu, *(volatile __u32 *)&cpu->slot & (SMA_SLOTS - 1));
}

/* Reading the counters. */

SMA_INLINE void sma_read_all(SMA_CONTEXT, struct sma_readings *readings)
{
    readings->valid = 0;
    SMA_EACH_COUNTER(i)
    {
        readings->of[i] = 0;
        if (SMA_READ_COUNTER(context, i, &readings->of[i]))
            readings->valid |= 1U << i;
    }
}

/* 1 if it could be read at both ends of the run. */
SMA_INLINE __u64 sma_is_measured(const struct sma_cpu *cpu, int counter)
{
    return cpu->opening.valid >> counter & 1;
}

/* Reads add nothing to a counter that stands still, as a multiplexed one often does. */
SMA_INLINE __u64 sma_overhead(const struct sma_cpu *cpu, int counter)
{
    return sma_if(cpu->growing >> counter & 1, cpu->overhead[counter]);
}

/* Its growth over the run; 0 if that was not measured. */
SMA_INLINE __u64 sma_count(const struct sma_cpu *cpu, int counter)
{
    return sma_if(sma_is_measured(cpu, counter),
                  sma_less(cpu->latest.of[counter], cpu->opening.of[counter]));
}

/* The same, less what one set of reads added. That can leave it below 0. */
SMA_INLINE __u64 sma_own_count(const struct sma_cpu *cpu, int counter)
{
    return sma_count(cpu, counter) - sma_overhead(cpu, counter);
}

/*
 * Learns the overhead from two sets of reads in a row. An interrupt or a hypervisor can stretch
 * them, so a far longer time counts for little, and a far shorter one replaces what was known.
 */
SMA_INLINE void sma_calibrate(struct sma_cpu *cpu, __u64 set_ns)
{
    __u64 is_first = sma_exceeds(1, cpu->overhead_ns);
    __u64 is_stretched = sma_exceeds(set_ns, 2 * cpu->overhead_ns) & ~is_first;
    set_ns -= sma_if(is_stretched, set_ns - cpu->overhead_ns * 3 / 2);
    __u64 usable = sma_unless(is_stretched, cpu->latest.valid & cpu->opening.valid & cpu->growing);

    __u64 parts = 4 - sma_if(is_first | sma_exceeds(cpu->overhead_ns, 2 * set_ns), 3);
    cpu->overhead_ns = sma_blend(cpu->overhead_ns, set_ns, parts);
    SMA_EACH_COUNTER(i)
    if (usable & 1U << i)
        cpu->overhead[i] =
            sma_blend(cpu->overhead[i], sma_less(cpu->opening.of[i], cpu->latest.of[i]), parts);
}

/*
 * A measured run holds one set of reads, which the runs that it stands for do not. The first set
 * after a while misses the caches and adds more than the calibrated amount, so one goes before.
 */
SMA_INLINE void sma_open_sample(SMA_CONTEXT, struct sma_cpu *cpu, __u64 began_ns)
{
    if (!cpu->read_sets) {
        sma_read_all(context, &cpu->latest);
        cpu->read_sets++;
    }
    bool calibrates = cpu->samples++ % SMA_SAMPLES_PER_CALIBRATION == 0;
    __u64 warm_ns = 0;
    if (calibrates) {
        sma_read_all(context, &cpu->latest);
        warm_ns = SMA_CLOCK_NS(context);
        cpu->read_sets++;
    }
    sma_read_all(context, &cpu->opening);
    __u64 now_ns = SMA_CLOCK_NS(context);
    cpu->reading_ns += now_ns - began_ns;
    cpu->read_sets++;
    if (calibrates)
        sma_calibrate(cpu, now_ns - warm_ns);
}

/* Opens the run if it has a weight. `has_read` says that this switch has read them already. */
SMA_INLINE void sma_read_opening(SMA_CONTEXT, struct sma_cpu *cpu, __u64 has_read, __u64 now_ns)
{
    cpu->read_sets = has_read;
    cpu->reading_ns = cpu->overhead_ns * has_read;
    if (cpu->weight > 1) {
        sma_open_sample(context, cpu, now_ns);
    } else if (cpu->weight) {
        if (!has_read)
            sma_read_all(context, &cpu->latest);
        cpu->opening = cpu->latest;
        cpu->read_sets = 1;
        cpu->reading_ns = cpu->overhead_ns;
    }
}

SMA_INLINE void sma_read_closing(SMA_CONTEXT, struct sma_cpu *cpu)
{
    sma_read_all(context, &cpu->latest);
    cpu->opening.valid &= sma_if(sma_exceeds(cpu->weight, 0), cpu->latest.valid);
    cpu->growing = 0;
    SMA_EACH_COUNTER(i)
    cpu->growing |= sma_exceeds(cpu->latest.of[i], cpu->opening.of[i]) << i;
}

/* Learning from a sample. */

/*
 * Reads leave the caches colder, so a measured run is slower than the others. Only a rate allows
 * for that, so it is used unless a count for each run has been much nearer.
 */
SMA_INLINE __u64 sma_goes_by_rate(const struct sma_counter *counter)
{
    return sma_exceeds(4ULL * counter->each_miss, counter->rate_miss);
}

/* Returns how far the better prediction was from it. */
SMA_INLINE __u64 sma_learn_counter(struct sma_counter *counter, __u64 count, __u64 time_ns,
                                   bool is_first)
{
    __u64 rate = sma_least((count << SMA_RATE_BITS) / (time_ns + 1), SMA_U32_MAX);
    if (is_first)
        counter->low = (struct sma_prediction){count, rate};
    __u64 each_miss = sma_distance(count, counter->low.each);
    __u64 rate_miss =
        sma_least(sma_distance(count, counter->low.rate * time_ns >> SMA_RATE_BITS), SMA_U32_MAX);
    __u64 miss = sma_goes_by_rate(counter) ? rate_miss : each_miss;

    /* In sixteenths, so that a miss of one count is not rounded away. */
    counter->each_miss = sma_least(sma_blend(counter->each_miss, each_miss * 16, 16), SMA_U32_MAX);
    counter->rate_miss = sma_least(sma_blend(counter->rate_miss, rate_miss * 16, 16), SMA_U32_MAX);
    counter->low.each = sma_blend_low(counter->low.each, count);
    counter->low.rate = sma_blend_low(counter->low.rate, rate);
    return miss;
}

/* One miss's part of the spread. */
SMA_INLINE __u64 sma_spread_of(__u64 miss_ns)
{
    miss_ns = sma_least(miss_ns, SMA_WORST_MISS_NS);
    return miss_ns * miss_ns / 16;
}

/*
 * Moves the epoch on, and the anchor half of the way to now. A pause counts as one epoch: if a
 * sample after it ended the groups of those that had not been sampled yet, they would be
 * underbilled.
 */
SMA_INLINE void sma_keep_time(struct sma_cpu *cpu, __u64 now_ns)
{
    __u64 period = (now_ns >> SMA_EPOCH_BITS) + 1;
    if (period == cpu->period)
        return;

    __u64 is_old = sma_exceeds(period, cpu->period + 8);
    cpu->period = period;
    cpu->epoch += 1ULL << 32;
    cpu->anchor_ns = now_ns - sma_unless(is_old, now_ns - cpu->anchor_ns) / 2;
    SMA_EACH_COUNTER(i)
    {
        __u64 is_kept = sma_exceeds(cpu->anchors[i], 0) & sma_is_measured(cpu, i) & ~is_old;
        cpu->anchors[i] = sma_if(is_kept, (cpu->anchors[i] + cpu->latest.of[i]) / 2);
    }
}

/* A miss matters by its part of all that the CPU counts, since that is what shifts the shares. */
SMA_INLINE void sma_learn(struct sma_cpu *cpu, struct sma_task *task, __u64 run_ns, __u64 now_ns)
{
    sma_keep_time(cpu, now_ns);

    __u64 time_ns = sma_own_ns(run_ns, cpu->reading_ns);
    __u64 window_ns = sma_least(now_ns - cpu->anchor_ns, SMA_U32_MAX);
    __u64 worst_ns = 0;
    SMA_EACH_COUNTER(i)
    {
        if (!sma_is_measured(cpu, i))
            continue;
        if (!cpu->anchors[i])
            cpu->anchors[i] = cpu->latest.of[i];
        __u64 count = sma_least(sma_less(sma_own_count(cpu, i), 0), SMA_U32_MAX);
        __u64 miss = sma_learn_counter(&task->counters[i], count, time_ns, !task->run_ns);
        worst_ns = sma_most(worst_ns,
                            miss * window_ns / (sma_less(cpu->latest.of[i], cpu->anchors[i]) + 1));
    }
    task->spread += sma_spread_of(worst_ns) - (task->spread + 15) / 16;
    task->run_ns = task->run_ns ? sma_blend(task->run_ns, time_ns, 8) | 1 : time_ns | 1;
}

/* Ending a run. */

/*
 * Adds the predictions of its runs since the last time, which have left it `room_ns`. What reads
 * added to them is owed once, and is neither sampled nor predicted.
 */
SMA_INLINE void sma_settle(struct sma_cpu *cpu, struct sma_task *task, __s64 room_ns)
{
    __u64 seen = sma_running_slot(cpu)->seen;
    __u64 own_ns = sma_own_ns(task->settled_room_ns - room_ns, task->read_sets * cpu->overhead_ns);
    SMA_EACH_COUNTER(i)
    {
        struct sma_counter *counter = &task->counters[i];
        counter->balance += (__s64)(task->read_sets * sma_overhead(cpu, i) << SMA_BALANCE_BITS);
        counter->balance +=
            sma_predict(&counter->prediction, (__s64)(seen - task->settled_runs), (__s64)own_ns);
    }
    task->settled_runs = seen;
    task->read_sets = 0;
}

SMA_INLINE void sma_set_room(struct sma_cpu *cpu, struct sma_task *task, __s64 room_ns)
{
    sma_running_slot(cpu)->room_ns = task->settled_room_ns = (__s32)room_ns;
}

SMA_INLINE __u64 sma_is_gone(const struct sma_losses *losses)
{
    return sma_exceeds(losses->failures, SMA_MOST_FAILURES - 1);
}

/* The runs that this one's count stands for. */
SMA_INLINE __u64 sma_weigh(struct sma_losses *losses, __u64 weight, __u64 is_measured)
{
    weight += losses->runs;
    losses->failures = sma_unless(is_measured, sma_least(losses->failures, SMA_MOST_FAILURES) + 1);
    losses->runs = sma_unless(is_measured | sma_is_gone(losses), weight);
    return sma_if(is_measured, weight);
}

SMA_INLINE void sma_add_misses(const struct sma_cpu *cpu, struct sma_task *task, __u64 run_ns)
{
    __s64 own_ns = (__s64)sma_own_ns(run_ns, cpu->reading_ns);
    SMA_EACH_COUNTER(i)
    {
        struct sma_counter *counter = &task->counters[i];
        __u64 miss = (sma_own_count(cpu, i) << SMA_BALANCE_BITS) -
                     sma_predict(&counter->prediction, 1, own_ns);
        __u64 weight = sma_weigh(&counter->losses, cpu->weight, sma_is_measured(cpu, i));
        counter->balance += (__s64)(weight * miss);
        counter->low.each = sma_unless(sma_is_gone(&counter->losses), counter->low.each);
        counter->low.rate = sma_unless(sma_is_gone(&counter->losses), counter->low.rate);
    }
}

/*
 * Time is billed in whole steps of twice the lead, once the room is used up. So however long the
 * runs are, an owner is as often ahead as behind. Its counts are billed up to the same point.
 */
SMA_INLINE void sma_bill_balances(struct sma_cpu *cpu, struct sma_task *task, __s64 room_ns,
                                  struct sma_growth *growth)
{
    __u64 step_ns = 2ULL * task->lead_ns + 1;
    growth->time_ns = (sma_less(0, room_ns) + step_ns - 1) / step_ns * step_ns;
    room_ns += (__s64)growth->time_ns;
    sma_set_room(cpu, task, room_ns);

    __u64 run_ns = task->run_ns | 1;
    __s64 ahead_runs = (__s64)((__u64)room_ns / run_ns - task->lead_ns / run_ns);
    SMA_EACH_COUNTER(i)
    {
        struct sma_counter *counter = &task->counters[i];
        __s64 ahead = sma_predict(&counter->prediction, ahead_runs, room_ns - task->lead_ns);
        growth->counts[i] = sma_less(counter->balance + ahead, 0) >> SMA_BALANCE_BITS;
        counter->balance -= (__s64)(growth->counts[i] << SMA_BALANCE_BITS);
    }
}

/* An owner that has long runs among its short ones needs shorter groups, from now on. */
SMA_INLINE void sma_note_length(SMA_CONTEXT, struct sma_cpu *cpu, struct sma_task *task,
                                __u64 run_ns)
{
    struct sma_slot *slot = sma_running_slot(cpu);
    __u64 is_long = sma_exceeds(run_ns, SMA_BUDGET_NS(context)) & sma_exceeds(task->length, 1);
    task->spread += sma_if(is_long, sma_spread_of(run_ns / 4));
    task->length = sma_unless(is_long, task->length);
    slot->quiet_until = sma_unless(is_long, slot->quiet_until);
}

/* With no prediction, and so no balance. It may have no slot, so the CPU keeps its losses. */
SMA_INLINE void sma_bill_plainly(struct sma_cpu *cpu, __u64 run_ns, struct sma_growth *growth)
{
    growth->time_ns = run_ns;
    SMA_EACH_COUNTER(i)
    growth->counts[i] =
        sma_weigh(&cpu->plain_losses[i], 1, sma_is_measured(cpu, i)) * sma_count(cpu, i);
}

/* Returns its owner, unless the run was plain. */
SMA_INLINE struct sma_task *sma_close_run(SMA_CONTEXT, struct sma_cpu *cpu, __u64 run_ns,
                                          struct sma_growth *growth)
{
    struct sma_task *task = cpu->is_plain ? NULL : SMA_TASK(context, cpu->slot);
    if (!task) {
        sma_bill_plainly(cpu, run_ns, growth);
        return NULL;
    }

    __s64 room_ns = sma_running_slot(cpu)->room_ns - (__s64)run_ns;
    if (cpu->weight) {
        task->read_sets += cpu->read_sets;
        sma_add_misses(cpu, task, run_ns);
    }
    sma_settle(cpu, task, room_ns);
    sma_bill_balances(cpu, task, room_ns, growth);
    sma_note_length(context, cpu, task, run_ns);
    return task;
}

/* Beginning a run. */

SMA_INLINE __u64 sma_is_in_debt(const struct sma_task *task)
{
    __u64 signs = (__s64)task->lead_ns - task->settled_room_ns;
    SMA_EACH_COUNTER(i)
    signs |= task->counters[i].balance;
    return signs >> 63;
}

/* Ends the last group's account of the owner's age and pace. Returns the time from run to run. */
SMA_INLINE __u64 sma_learn_period(SMA_CONTEXT, struct sma_task *task, __u64 runs, __u64 now_ns)
{
    __u64 most_ns = sma_least(2 * SMA_MOST_GAP_NS(context) * SMA_PLAIN_RUNS, SMA_U32_MAX);
    if (task->began_ns) {
        task->span_ns = sma_blend(task->span_ns, sma_least(now_ns - task->began_ns, most_ns), 8);
        task->span_runs = sma_blend(task->span_runs, runs * 256, 8);
    }
    task->began_ns = now_ns;
    task->age = sma_least(task->age + runs, SMA_FULL_AGE);
    return (__u64)task->span_ns * 256 / (task->span_runs + 1) + 1;
}

/*
 * Sets the group's length and weight. Returns the weight that its misses and its pace would allow.
 *
 * A read can have a short run preempted sooner, and so push some of its work into the next. A
 * series of runs keeps that work, except at its end. So where the group can be longer than the
 * weight, it measures several runs in a row.
 */
SMA_INLINE __u64 sma_size_group(SMA_CONTEXT, const struct sma_cpu *cpu, struct sma_task *task,
                                __u64 period_ns)
{
    __u64 longest = sma_most(SMA_MOST_GAP_NS(context) / period_ns,
                             sma_if(task->run_ns & 1, SMA_BUDGET_NS(context) / (task->run_ns | 1)));
    longest = sma_unless(sma_exceeds(task->run_ns, SMA_BUDGET_NS(context)), longest);
    longest = sma_least(longest, SMA_LONGEST_GROUP);

    __u64 fitting = 1 + SMA_VARIANCE_NS(context) * task->run_ns / (task->spread + 1);
    fitting = sma_least(sma_most(fitting, SMA_LEAST_GAP_NS(context) / period_ns), longest);

    longest = sma_least(longest, 1 + sma_less(task->age, SMA_FIRST_RUNS) / SMA_RUNS_PER_GROUP);
    longest = sma_most(sma_least(longest, 4ULL * task->length), 1);
    task->weight = sma_most(sma_least(fitting, longest), 1);

    __u64 needs_series = sma_exceeds(task->weight, 1) &
                         sma_exceeds(SMA_SHORT_RUN_READS * cpu->overhead_ns, task->run_ns);
    longest = sma_least(longest, SMA_SERIES_GAP_NS(context) / period_ns);
    __u64 series = sma_least(longest / task->weight, SMA_LONGEST_SERIES);
    task->length = task->weight * sma_most(sma_if(needs_series, series), 1);
    return fitting;
}

/* Half of the time that it runs between two bills. It is 0 unless there are several such runs. */
SMA_INLINE __u64 sma_fitting_lead_ns(SMA_CONTEXT, const struct sma_task *task, __u64 period_ns)
{
    __u64 runs = sma_least(SMA_BILL_GAP_NS(context) / period_ns, task->length / 2);
    return sma_least(runs / 2 * task->run_ns, SMA_BUDGET_NS(context) / 2);
}

SMA_INLINE void sma_begin_group(SMA_CONTEXT, struct sma_cpu *cpu, struct sma_task *task,
                                __u64 now_ns)
{
    struct sma_slot *slot = sma_running_slot(cpu);
    sma_settle(cpu, task, slot->room_ns);
    __u64 period_ns = sma_learn_period(context, task, slot->seen, now_ns);
    __u64 fitting = sma_size_group(context, cpu, task, period_ns);
    slot->seen = task->settled_runs = 0;
    task->chosen = sma_draw(cpu, task->weight) * (task->length / task->weight);

    __u32 lead_ns = sma_fitting_lead_ns(context, task, period_ns);
    sma_set_room(cpu, task, (__s64)slot->room_ns + lead_ns - task->lead_ns);
    task->lead_ns = lead_ns;

    bool goes_plain = fitting <= 1 && task->run_ns && !sma_is_in_debt(task);
    task->plain_runs = goes_plain ? SMA_PLAIN_RUNS : 0;
    SMA_EACH_COUNTER(i)
    {
        struct sma_counter *counter = &task->counters[i];
        __u64 predicts = sma_exceeds(task->weight, 1);
        __u64 by_rate = sma_goes_by_rate(counter);
        counter->prediction.each = sma_if(predicts & ~by_rate, counter->low.each);
        counter->prediction.rate = sma_if(predicts & by_rate, counter->low.rate);
    }
}

SMA_INLINE bool sma_is_dormant(const struct sma_cpu *cpu, const struct sma_slot *slot)
{
    return !slot->key || (__u32)((cpu->epoch >> 32) - (slot->key >> 32)) > 1;
}

/* Of an owner's two slots: its own, or else the one whose holder has the weaker claim. */
SMA_INLINE __u64 sma_choose_slot(struct sma_cpu *cpu, __u64 owner)
{
    __u64 first = sma_first_slot(owner);
    const struct sma_slot *pair = sma_slot_at(cpu, first);
    if ((__u32)pair[0].key == owner)
        return first;
    if ((__u32)pair[1].key == owner)
        return first + 1;

    __u64 claims[2];
    for (int i = 0; i < 2; i++)
        claims[i] = (pair[i].key >> 32 << 17) + 2ULL * pair[i].quiet_until +
                    sma_exceeds((__u32)pair[i].key, 0);
    return first + sma_exceeds(claims[0], claims[1]);
}

/*
 * NULL if both of its slots are held. One that saves its holder nothing is given up now and then,
 * and so goes to the owner that asks most often.
 */
SMA_INLINE struct sma_task *sma_find_task(SMA_CONTEXT, struct sma_cpu *cpu, __u64 owner)
{
    cpu->slot = sma_choose_slot(cpu, owner);
    struct sma_slot *slot = sma_running_slot(cpu);
    struct sma_task *task = SMA_TASK(context, cpu->slot);
    if (!task || (__u32)slot->key == owner)
        return task;
    if (!sma_is_dormant(cpu, slot) && (task->length > 1 || sma_draw(cpu, SMA_EVICTION_ODDS)))
        return NULL;

    /* This seeds the generator in time, since nothing is drawn until a slot has been taken. */
    cpu->random += SMA_SEED(context);
    __builtin_memset(slot, 0, sizeof *slot);
    __builtin_memset(task, 0, sizeof *task);
    /* As a run begins, its origin is the task's total. */
    if (cpu->origin_ns < SMA_YOUNG_NS(context))
        task->plain_runs = SMA_FIRST_RUNS;
    else
        task->age = SMA_FIRST_RUNS;
    return task;
}

SMA_INLINE void sma_open_plainly(struct sma_cpu *cpu)
{
    cpu->is_plain = true;
    cpu->weight = 1;
}

/* Decides the run's weight. */
SMA_INLINE void sma_open_run(SMA_CONTEXT, struct sma_cpu *cpu, __u64 owner, __u64 has_read,
                             __u64 now_ns)
{
    struct sma_task *task = sma_find_task(context, cpu, owner);
    if (!task) {
        sma_open_plainly(cpu);
        return;
    }

    /* It may have changed its ways, or be another with the same id. */
    struct sma_slot *slot = sma_running_slot(cpu);
    if (sma_is_dormant(cpu, slot))
        task->length = 0;
    slot->key = cpu->epoch | owner;
    if (task->plain_runs) {
        task->plain_runs--;
        slot->seen++;
        sma_open_plainly(cpu);
        return;
    }

    if (slot->seen >= task->length)
        sma_begin_group(context, cpu, task, now_ns);
    __u32 position = slot->seen++;
    if (position < task->chosen) {
        slot->quiet_until = task->chosen;
    } else if ((position - task->chosen) * task->weight < task->length) {
        slot->quiet_until = slot->seen;
        cpu->weight = task->weight;
    } else {
        slot->quiet_until = task->length;
    }
    if (!cpu->weight)
        task->read_sets += has_read;
}

/* A switch. */

SMA_INLINE bool sma_close_quietly(struct sma_cpu *cpu, __u64 run_ns)
{
    struct sma_slot *slot = sma_running_slot(cpu);
    __s64 room_ns = slot->room_ns - (__s64)run_ns;
    if (SMA_UNLIKELY(room_ns < 0))
        return false;
    slot->room_ns = (__s32)room_ns;
    return true;
}

SMA_INLINE bool sma_open_quietly(struct sma_cpu *cpu, __u64 owner)
{
    __u64 key = cpu->epoch | owner;
    __u64 number = sma_first_slot(owner);
    struct sma_slot *slot = sma_slot_at(cpu, number);
    if (SMA_UNLIKELY(slot->key != key)) {
        slot++;
        number++;
    }
    if (SMA_UNLIKELY(slot->key != key || slot->seen >= slot->quiet_until))
        return false;

    slot->seen++;
    cpu->slot = number;
    return true;
}

/* Whether `prev` is a task whose run we saw begin. If so, that run has lasted `*run_ns`. */
SMA_INLINE bool sma_time_run(const struct sma_cpu *cpu, const struct sma_moment *moment,
                             __u64 *run_ns)
{
    *run_ns = moment->prev_runtime_ns - cpu->origin_ns;

    /* A total that has fallen is that of another task at the same address, so it spoils the match.
     */
    __u64 expected = sma_opaque(cpu->task + (*run_ns >> 63));
    return SMA_LIKELY(moment->prev_owner) && SMA_LIKELY(expected == SMA_TASK_OF(moment, prev));
}

/* The switch that reads the counters, bills the outgoing owner, or begins a group. */
SMA_INLINE void sma_switch_fully(SMA_CONTEXT, struct sma_cpu *cpu, bool bills, __u64 run_ns,
                                 __u64 next_owner, struct sma_growth *growth)
{
    __u64 has_read = sma_exceeds(cpu->weight, 0);
    if (has_read)
        sma_read_closing(context, cpu);
    __u64 now_ns = SMA_CLOCK_NS(context);
    struct sma_task *task = bills ? sma_close_run(context, cpu, run_ns, growth) : NULL;
    if (task && has_read)
        sma_learn(cpu, task, run_ns, now_ns);

    cpu->is_plain = cpu->weight = 0;
    if (!next_owner || (!has_read && sma_open_quietly(cpu, next_owner)))
        return;
    sma_open_run(context, cpu, next_owner, has_read, now_ns);
    sma_read_opening(context, cpu, has_read, now_ns);
}

enum sma_ending {
    SMA_NO_ENDING, /* the task is idle, its run began unseen, or its run goes on */
    SMA_QUIET_ENDING,
    SMA_BILLED_ENDING, /* only then does `growth` hold anything */
};

SMA_INLINE enum sma_ending sma_step(SMA_CONTEXT, const struct sma_moment *moment,
                                    struct sma_growth *growth)
{
    struct sma_cpu *cpu = SMA_CPU(context);
    *growth = (struct sma_growth){0};
    if (SMA_UNLIKELY(!cpu))
        return SMA_NO_ENDING;

    __u64 run_ns = 0;
    bool is_known = sma_time_run(cpu, moment, &run_ns);
    cpu->task = SMA_TASK_OF(moment, next);
    cpu->origin_ns = moment->next_runtime_ns;

    /* Between two threads of one owner, the run goes on. */
    if (is_known && SMA_UNLIKELY(moment->prev_owner == moment->next_owner) &&
        run_ns < SMA_BILL_GAP_NS(context)) {
        cpu->origin_ns -= run_ns;
        return SMA_NO_ENDING;
    }

    enum sma_ending quiet = is_known ? SMA_QUIET_ENDING : SMA_NO_ENDING;
    bool bills = is_known;
    if (SMA_LIKELY(!cpu->weight) && (!is_known || SMA_LIKELY(sma_close_quietly(cpu, run_ns)))) {
        if (SMA_UNLIKELY(!moment->next_owner) ||
            SMA_LIKELY(sma_open_quietly(cpu, moment->next_owner)))
            return quiet;
        bills = false;
    }
    sma_switch_fully(context, cpu, bills, run_ns, moment->next_owner, growth);
    return bills ? SMA_BILLED_ENDING : quiet;
}

/* Bills a run so far, if that is `least_ns` or more, and measures the rest as a run of its own. */
SMA_INLINE bool sma_split(SMA_CONTEXT, const struct sma_moment *moment, __u64 least_ns,
                          struct sma_growth *growth)
{
    struct sma_cpu *cpu = SMA_CPU(context);
    *growth = (struct sma_growth){0};
    if (!cpu || !moment->prev_owner)
        return false;

    __u64 run_ns = 0;
    bool bills = sma_time_run(cpu, moment, &run_ns);
    if (bills && run_ns < least_ns)
        return false;

    sma_read_closing(context, cpu);
    if (bills)
        sma_close_run(context, cpu, run_ns, growth);

    cpu->task = SMA_TASK_OF(moment, prev);
    cpu->origin_ns = moment->prev_runtime_ns;
    sma_open_plainly(cpu);
    sma_read_opening(context, cpu, 1, 0);
    return bills;
}

#ifdef __bpf__
/* The fields that are read, under names that cannot clash with vmlinux.h. CO-RE finds them. */
struct sched_entity___sma {
    __u64 sum_exec_runtime;
} __attribute__((preserve_access_index));

struct task_struct___sma {
    struct sched_entity___sma se;
    unsigned int pid;
    unsigned int tgid;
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

SMA_INLINE struct sma_moment sma_moment_of(const void *prev, const void *next)
{
    return (struct sma_moment){SMA_FIELD(prev, se.sum_exec_runtime),
                               SMA_FIELD(next, se.sum_exec_runtime),
                               SMA_BY_PROCESS ? SMA_FIELD(prev, tgid) : SMA_FIELD(prev, pid),
                               SMA_BY_PROCESS ? SMA_FIELD(next, tgid) : SMA_FIELD(next, pid),
                               (__u64)prev,
                               (__u64)next};
}

/* Call it on every sched_switch. Returns whether `growth` holds something for `prev`. */
SMA_INLINE bool sma_switch(const void *prev, const void *next, struct sma_growth *growth)
{
    const struct sma_moment moment = sma_moment_of(prev, next);
    return sma_step(NULL, &moment, growth) == SMA_BILLED_ENDING;
}

/*
 * Optional, for a task that never leaves its CPU: the same for `current`, once its run has lasted
 * `least_ns`. Call it from a timer's or a softirq's program, but from only one, and never in an
 * NMI.
 */
SMA_INLINE bool sma_flush(const void *current, __u64 least_ns, struct sma_growth *growth)
{
    const struct sma_moment moment = sma_moment_of(current, current);
    return sma_split(NULL, &moment, least_ns, growth);
}
#endif

#endif
