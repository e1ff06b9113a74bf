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
 * on a CPU. Time is the growth of the scheduler's own total, and is exact.
 *
 * For the counters, an owner's runs on each CPU are taken in groups, and one run of each group is
 * measured, chosen at random. Every run is billed a prediction, and the measured one also
 *
 *     the length of the group * (its count - its prediction)
 *
 * The prediction and the length are fixed as the group begins. So each run's expected bill is its
 * true count, and a group may be dropped at any point. An owner of which nothing is known is
 * measured on every run.
 *
 * It allocates nothing, shares nothing between CPUs, and needs no other program and no reader.
 * docs/porting.md says more.
 */
#ifndef SWITCHMARK_ADAPTIVE_H
#define SWITCHMARK_ADAPTIVE_H

#ifndef SMA_COUNTERS
#error "define SMA_COUNTERS (1 to 8) and SMA_READ_COUNTER before including this"
#endif
/* Sets how seldom the counters are read. With 0, every slice is measured. */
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
/* Each CPU has its own, so more than this would only waste memory. */
#define SMA_SLOTS (SMA_TASK_SLOTS < 2 ? 2 : SMA_TASK_SLOTS < 8192 ? SMA_TASK_SLOTS : 8192)

/* From one sample of an owner to its next, on the wall clock. One that runs little may go longer.
 */
#define SMA_LEAST_GAP_NS(context) ((__u64)SMA_BUDGET_NS(context) / 8)
#define SMA_MOST_GAP_NS(context) ((__u64)SMA_BUDGET_NS(context) * 16)
/* Within those, the error over a time t that it runs is about the square root of (t * this). */
#define SMA_VARIANCE_NS(context) ((__u64)SMA_BUDGET_NS(context) / 16)
/* Threads of one process that keep a CPU among them are billed this often. */
#define SMA_LONGEST_RUN_NS(context) ((__u64)SMA_BUDGET_NS(context) * 8)

/* A task that has run for less than this is young. */
#define SMA_YOUNG_NS(context) ((__u64)SMA_BUDGET_NS(context) * 4)

/* A group is at most one part in this many of its owner's runs so far. */
#define SMA_RUNS_PER_GROUP 8
/* A young owner's first runs load and start it, and say little of the later ones. */
#define SMA_FIRST_RUNS 48
#define SMA_LONGEST_GROUP 1024
#define SMA_FULL_AGE ((__u64)SMA_RUNS_PER_GROUP * SMA_LONGEST_GROUP)
/* Where every run must be measured, this many go by between two that are learnt from. */
#define SMA_PLAIN_RUNS 7
/* The chance, one in this many, that an owner gives up a slot which saves it nothing. */
#define SMA_EVICTION_ODDS 64
/* An owner that misses a whole epoch of 134 ms is dormant: its slot may be taken. */
#define SMA_EPOCH_BITS 27
/* The reads' own cost is measured before one sample in this many. */
#define SMA_SAMPLES_PER_CALIBRATION 16
/* After this many failed reads in a row, a counter is taken to be gone. */
#define SMA_MOST_FAILURES 8
/* When all are gone, this many switches pass before the next try. */
#define SMA_PAUSE_SWITCHES 1024
/* Fixed point, for counts in each nanosecond. */
#define SMA_RATE_BITS 20
#define SMA_U32_MAX 0xffffffffULL
/* Keeps the square of a miss, in nanoseconds, within 64 bits. */
#define SMA_WORST_MISS_NS (1ULL << 26)

#define SMA_INLINE static inline __attribute__((always_inline, unused))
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

/* What is needed of the two tasks at a switch. The idle task's owner is 0. */
struct sma_moment {
    __u64 prev_runtime_ns;
    __u64 next_runtime_ns;
    __u64 prev_owner;
    __u64 next_owner;
    /* Their addresses, which outlast the change of id at an exec. Outside BPF, 0 if the owners will
     * do. */
    __u64 prev_task;
    __u64 next_task;
};

struct sma_prediction {
    __u32 each; /* for each run */
    __u32 rate; /* for each nanosecond, in fixed point */
} __attribute__((aligned(8)));

/* What one CPU has learnt of one counter of one owner. */
struct sma_counter {
    /* A bill cannot be negative, so a correction that would make it so comes off the next ones. */
    __u64 debt;
    struct sma_prediction low; /* each is near the low end of the samples, to keep debts small */
    __u32 each_miss;           /* how far each has lately been from them */
    __u32 rate_miss;
    __u32 lost_runs; /* that failed samples stood for; the next sample stands for them too */
    __u32 failures;
};

/* One owner on one CPU. A switch that reads nothing touches only the members up to `length`. */
struct sma_task {
    __u64 key;         /* its owner, and the epoch in which it last ran */
    __u32 seen;        /* the runs of this group that have begun */
    __u32 quiet_until; /* those before this one need only their prediction */
    struct sma_prediction predictions[SMA_COUNTERS];
    __u32 length;
    __u32 plain_runs; /* that are left to measure and bill as they are, before the next group */
    __u32 chosen;     /* the position of the run to measure */
    __u32 age;        /* the runs before this group */
    __u32 run_ns;     /* the mean of recent samples */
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

/* The members up to `epoch` are used on every switch. */
struct sma_cpu {
    __u64 task;      /* that is running */
    __u64 origin_ns; /* its total, less the time of this run so far */
    __u32 slot;      /* of its owner; SMA_SLOTS if it has none */
    __u32 is_busy;   /* this run needs more than its prediction */
    __u64 paused;    /* the switches that are left of a pause */
    struct sma_prediction predictions[SMA_COUNTERS]; /* a copy of its owner's */
    __u64 epoch;                                     /* shifted to its place in a key */

    __u32 is_plain;   /* nothing is predicted of this run, or learnt from it */
    __u32 weight;     /* the runs that this one's count stands for; 0 if it is not measured */
    __u32 read_sets;  /* how often all the counters were read as it began */
    __u64 reading_ns; /* how long that took */
    struct sma_readings opening; /* once the run ends, valid only where `latest` is too */
    struct sma_readings latest;  /* here, since a program has little stack */
    /* What reading all the counters once takes, and adds to each, while the caches are warm. */
    __u64 overhead_ns;
    __u64 overhead[SMA_COUNTERS];
    /* A moment of the last few epochs, from which to tell how fast each counter grows. */
    __u64 anchor_ns;
    __u64 anchors[SMA_COUNTERS];
    __u64 random;
    __u32 samples;
    __u32 failures; /* in a row, of every counter at once */
};

/* Outside BPF, the includer supplies these four, and `context` is its own. */
#ifdef __bpf__
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __type(key, __u32);
    __type(value, struct sma_cpu);
    __uint(max_entries, 1);
} sma_cpus SEC(".maps");

struct sma_pair {
    struct sma_task tasks[2];
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __type(key, __u32);
    __type(value, struct sma_pair);
    __uint(max_entries, SMA_SLOTS / 2);
} sma_tasks SEC(".maps");

/* The slot is even, and the next one lies just after it. */
#define SMA_TASK(context, slot) bpf_map_lookup_elem(&sma_tasks, &(__u32){(slot) / 2})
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

SMA_INLINE __u64 sma_least(__u64 left, __u64 right)
{
    return left < right ? left : right;
}

SMA_INLINE __u64 sma_most(__u64 left, __u64 right)
{
    return left > right ? left : right;
}

/* The difference, or 0. */
SMA_INLINE __u64 sma_less(__u64 from, __u64 amount)
{
    return from > amount ? from - amount : 0;
}

SMA_INLINE __u64 sma_distance(__u64 left, __u64 right)
{
    return left > right ? left - right : right - left;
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
SMA_INLINE __u32 sma_draw(SMA_CONTEXT, struct sma_cpu *cpu, __u32 bound)
{
    if (!cpu->random)
        cpu->random = SMA_SEED(context);
    cpu->random = cpu->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return (cpu->random >> 32) * bound >> 32;
}

/* `time_ns` must be within 32 bits. */
SMA_INLINE __u64 sma_predict(const struct sma_prediction *prediction, __u64 time_ns)
{
    return prediction->each + (prediction->rate * time_ns >> SMA_RATE_BITS);
}

/* The first of the two slots that an owner may have. */
SMA_INLINE __u64 sma_first_slot(__u64 owner)
{
    return owner * 2 & (SMA_SLOTS - 2);
}

SMA_INLINE struct sma_task *sma_task_at(SMA_CONTEXT, __u64 slot)
{
    struct sma_task *pair = slot < SMA_SLOTS ? SMA_TASK(context, slot & ~1ULL) : NULL;
    return pair && slot & 1 ? pair + 1 : pair;
}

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

/* Learns from one sample. Returns how far the better prediction was from it. */
SMA_INLINE __u64 sma_learn_counter(struct sma_counter *counter, __u64 count, __u64 time_ns,
                                   bool is_first)
{
    __u64 rate = sma_least((count << SMA_RATE_BITS) / (time_ns + 1), SMA_U32_MAX);
    if (is_first)
        counter->low = (struct sma_prediction){count, rate};
    __u64 each_miss = sma_distance(count, counter->low.each);
    __u64 rate_miss =
        sma_least(sma_distance(count, counter->low.rate * time_ns >> SMA_RATE_BITS), SMA_U32_MAX);
    __u64 miss = counter->rate_miss < counter->each_miss ? rate_miss : each_miss;

    /* In sixteenths, so that a miss of one count is not rounded away. */
    counter->each_miss = sma_least(sma_blend(counter->each_miss, each_miss * 16, 16), SMA_U32_MAX);
    counter->rate_miss = sma_least(sma_blend(counter->rate_miss, rate_miss * 16, 16), SMA_U32_MAX);
    counter->low.each = sma_blend_low(counter->low.each, count);
    counter->low.rate = sma_blend_low(counter->low.rate, rate);
    return miss;
}

SMA_INLINE void sma_learn_miss(struct sma_task *task, __u64 miss_ns)
{
    miss_ns = sma_least(miss_ns, SMA_WORST_MISS_NS);
    task->spread = sma_blend(task->spread, miss_ns * miss_ns, 16);
}

/* A miss matters by its part of all that the CPU counts, since that is what shifts the shares. */
SMA_INLINE void sma_learn(struct sma_cpu *cpu, struct sma_task *task, __u64 time_ns, __u64 now_ns)
{
    __u64 window_ns = sma_least(now_ns - cpu->anchor_ns, SMA_U32_MAX);
    __u64 worst_ns = 0;
    SMA_EACH_COUNTER(i)
    {
        if (!(cpu->opening.valid & 1U << i))
            continue;
        if (!cpu->anchors[i])
            cpu->anchors[i] = cpu->latest.of[i];
        __u64 count = sma_less(cpu->latest.of[i], cpu->opening.of[i] + cpu->overhead[i]);
        __u64 miss = sma_learn_counter(&task->counters[i], sma_least(count, SMA_U32_MAX), time_ns,
                                       !task->run_ns);
        worst_ns = sma_most(worst_ns,
                            miss * window_ns / (sma_less(cpu->latest.of[i], cpu->anchors[i]) + 1));
    }
    sma_learn_miss(task, worst_ns);
    task->run_ns = task->run_ns ? sma_blend(task->run_ns, time_ns, 8) | 1 : time_ns | 1;
}

/* The runs that this counter's sample stands for. */
SMA_INLINE __u64 sma_weigh(struct sma_counter *counter, __u64 weight, bool is_valid)
{
    weight += counter->lost_runs;
    counter->failures = is_valid ? 0 : counter->failures + (counter->failures < SMA_MOST_FAILURES);
    bool is_gone = counter->failures == SMA_MOST_FAILURES;
    counter->lost_runs = is_valid || is_gone ? 0 : weight;
    if (is_gone)
        counter->low = (struct sma_prediction){0};
    return is_valid ? weight : 0;
}

/* What the reads themselves added to a run is billed once, and is neither sampled nor predicted. */
SMA_INLINE void sma_bill_estimate(struct sma_cpu *cpu, struct sma_task *task,
                                  struct sma_growth *growth)
{
    __u64 own_ns =
        sma_least(sma_less(growth->time_ns, cpu->read_sets * cpu->overhead_ns), SMA_U32_MAX);
    __u64 sample_ns = sma_least(sma_less(growth->time_ns, cpu->reading_ns), SMA_U32_MAX);
    SMA_EACH_COUNTER(i)
    {
        struct sma_counter *counter = &task->counters[i];
        const struct sma_prediction *prediction = &task->predictions[i];
        __u64 weight =
            cpu->weight ? sma_weigh(counter, cpu->weight, cpu->opening.valid & 1U << i) : 0;
        __u64 count = sma_less(cpu->latest.of[i], cpu->opening.of[i]) - cpu->overhead[i];
        __s64 owed = (__s64)(cpu->read_sets * cpu->overhead[i] - counter->debt +
                             sma_predict(prediction, own_ns) +
                             weight * (count - sma_predict(prediction, sample_ns)));
        growth->counts[i] = owed > 0 ? owed : 0;
        counter->debt = growth->counts[i] - owed;
        if (counter->debt)
            task->quiet_until = 0;
    }
}

SMA_INLINE void sma_bill_plainly(const struct sma_cpu *cpu, struct sma_growth *growth)
{
    SMA_EACH_COUNTER(i)
    if (cpu->opening.valid & 1U << i)
        growth->counts[i] = sma_less(cpu->latest.of[i], cpu->opening.of[i]);
}

/* Moves the epoch on, and the anchor half of the way to now. */
SMA_INLINE void sma_keep_time(struct sma_cpu *cpu, __u64 now_ns)
{
    __u64 epoch = ((now_ns >> SMA_EPOCH_BITS) + 1) << 32;
    if (epoch == cpu->epoch)
        return;
    bool is_recent = cpu->epoch && epoch - cpu->epoch <= 8ULL << 32;
    cpu->epoch = epoch;
    cpu->anchor_ns = is_recent ? (cpu->anchor_ns + now_ns) / 2 : now_ns;
    SMA_EACH_COUNTER(i)
    cpu->anchors[i] = is_recent && cpu->anchors[i] && cpu->opening.valid & 1U << i
                          ? (cpu->anchors[i] + cpu->latest.of[i]) / 2
                          : 0;
}

SMA_INLINE void sma_close_run(SMA_CONTEXT, struct sma_cpu *cpu, __u64 now_ns,
                              struct sma_growth *growth)
{
    bool is_whole = cpu->is_plain && cpu->opening.valid == (1U << SMA_COUNTERS) - 1;
    struct sma_task *task = is_whole ? NULL : sma_task_at(context, cpu->slot);
    if (!task) {
        sma_bill_plainly(cpu, growth);
        return;
    }

    sma_bill_estimate(cpu, task, growth);
    if (cpu->weight && !cpu->is_plain) {
        sma_keep_time(cpu, now_ns);
        /* Its own sample must not make it dormant: a group that ended for that would bill too much.
         */
        task->key = cpu->epoch | (__u32)task->key;
        sma_learn(cpu, task, sma_least(sma_less(growth->time_ns, cpu->reading_ns), SMA_U32_MAX),
                  now_ns);
    }
    /* An owner that has long runs among its short ones needs shorter groups, from now on. */
    if (growth->time_ns > SMA_BUDGET_NS(context) && task->length > 1) {
        sma_learn_miss(task, growth->time_ns / 4);
        task->length = task->seen;
        task->quiet_until = 0;
    }
}

SMA_INLINE __u64 sma_debts(const struct sma_task *task)
{
    __u64 debts = 0;
    SMA_EACH_COUNTER(i)
    debts |= task->counters[i].debt;
    return debts;
}

/* The length of group that its misses and its pace allow. */
SMA_INLINE __u64 sma_fitting_length(SMA_CONTEXT, const struct sma_task *task)
{
    __u64 period_ns = (__u64)task->span_ns * 256 / (task->span_runs + 1) + 1;
    __u64 length = 1 + SMA_VARIANCE_NS(context) * task->run_ns / (task->spread + 1);
    length = sma_most(length, SMA_LEAST_GAP_NS(context) / period_ns);
    __u64 most = sma_most(SMA_MOST_GAP_NS(context) / period_ns,
                          task->run_ns ? SMA_BUDGET_NS(context) / task->run_ns : 0);
    length = sma_least(length, sma_least(most, SMA_LONGEST_GROUP));
    return task->run_ns <= SMA_BUDGET_NS(context) ? length : 1;
}

SMA_INLINE void sma_begin_group(SMA_CONTEXT, struct sma_cpu *cpu, struct sma_task *task,
                                __u64 now_ns)
{
    __u64 span_ns =
        sma_least(now_ns - task->began_ns, 2 * SMA_MOST_GAP_NS(context) * SMA_PLAIN_RUNS);
    if (task->began_ns) {
        task->span_ns = sma_blend(task->span_ns, sma_least(span_ns, SMA_U32_MAX), 8);
        task->span_runs = sma_blend(task->span_runs, (__u64)task->seen * 256, 8);
    }
    task->began_ns = now_ns;
    task->age = sma_least(task->age + task->seen, SMA_FULL_AGE);

    __u64 fitting = sma_fitting_length(context, task);
    __u64 most = sma_least(1 + sma_less(task->age, SMA_FIRST_RUNS) / SMA_RUNS_PER_GROUP,
                           4 * (__u64)task->length);
    task->length = sma_most(sma_least(fitting, most), 1);
    task->seen = 0;
    task->chosen = sma_draw(context, cpu, task->length);
    task->plain_runs = fitting <= 1 && task->run_ns && !sma_debts(task) ? SMA_PLAIN_RUNS : 0;
    SMA_EACH_COUNTER(i)
    {
        const struct sma_counter *counter = &task->counters[i];
        task->predictions[i] = (struct sma_prediction){0};
        if (task->length > 1 && counter->rate_miss < counter->each_miss)
            task->predictions[i].rate = counter->low.rate;
        else if (task->length > 1)
            task->predictions[i].each = counter->low.each;
    }
}

SMA_INLINE bool sma_is_dormant(const struct sma_cpu *cpu, const struct sma_task *task)
{
    return !task->key || (__u32)((cpu->epoch >> 32) - (task->key >> 32)) > 1;
}

/*
 * NULL if both of its slots are held. One that saves its holder nothing is given up now and then,
 * and so goes to the owner that asks most often.
 */
SMA_INLINE struct sma_task *sma_find_task(SMA_CONTEXT, struct sma_cpu *cpu, __u64 owner)
{
    __u64 slot = sma_first_slot(owner);
    struct sma_task *task = SMA_TASK(context, slot);
    if (!task)
        return NULL;
    if ((__u32)task[0].key != owner &&
        ((__u32)task[1].key == owner || (task[0].key && !task[1].key) ||
         task[1].key >> 32 < task[0].key >> 32 ||
         (task[1].key >> 32 == task[0].key >> 32 && task[1].length < task[0].length))) {
        task++;
        slot++;
    }
    if ((__u32)task->key != owner) {
        if (!sma_is_dormant(cpu, task) &&
            (task->length > 1 || sma_draw(context, cpu, SMA_EVICTION_ODDS)))
            return NULL;
        __builtin_memset(task, 0, sizeof *task);
        /* As a run begins, its origin is the task's total. */
        if (cpu->origin_ns < SMA_YOUNG_NS(context))
            task->plain_runs = SMA_FIRST_RUNS;
        else
            task->age = SMA_FIRST_RUNS;
    }
    cpu->slot = slot;
    return task;
}

/* Returns the weight of the run. */
SMA_INLINE __u32 sma_open_run(SMA_CONTEXT, struct sma_cpu *cpu, __u64 owner, __u64 now_ns)
{
    struct sma_task *task = sma_find_task(context, cpu, owner);
    cpu->is_plain = true;
    if (!task)
        return 1;

    /* It may have changed its ways, or be another with the same id. */
    if (sma_is_dormant(cpu, task))
        task->length = 0;
    task->key = cpu->epoch | owner;
    if (task->plain_runs) {
        task->plain_runs--;
        task->seen++;
        return 1;
    }

    cpu->is_plain = false;
    if (task->seen >= task->length)
        sma_begin_group(context, cpu, task, now_ns);
    __u64 debts = sma_debts(task);
    __u32 position = task->seen++;
    cpu->is_busy = debts != 0;
    __builtin_memcpy(cpu->predictions, task->predictions, sizeof cpu->predictions);
    task->quiet_until = debts ? 0 : position < task->chosen ? task->chosen : task->length;
    return position == task->chosen ? task->length : 0;
}

/* From two sets of reads in a row. An interrupt or a hypervisor can stretch them, the first too. */
SMA_INLINE void sma_calibrate(struct sma_cpu *cpu, __u64 set_ns)
{
    __u64 parts = !cpu->overhead_ns || set_ns < cpu->overhead_ns / 2 ? 1 : 4;
    if (parts > 1 && set_ns > 2 * cpu->overhead_ns) {
        cpu->overhead_ns += cpu->overhead_ns / 8;
        return;
    }
    cpu->overhead_ns = sma_blend(cpu->overhead_ns, set_ns, parts);
    SMA_EACH_COUNTER(i)
    if (cpu->latest.valid & cpu->opening.valid & 1U << i)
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

/* A host with no PMU should not pay for counters. */
SMA_INLINE void sma_note_failure(struct sma_cpu *cpu, bool has_failed)
{
    cpu->failures = has_failed ? cpu->failures + 1 : 0;
    if (cpu->failures < 4 * SMA_MOST_FAILURES)
        return;
    cpu->paused = SMA_PAUSE_SWITCHES;
    __builtin_memset(cpu->predictions, 0, sizeof cpu->predictions);
}

SMA_INLINE void sma_count_fully(SMA_CONTEXT, struct sma_cpu *cpu, bool known, __u64 next_owner,
                                struct sma_growth *growth)
{
    bool closes = cpu->weight != 0;
    cpu->latest.valid = 0;
    if (closes) {
        sma_read_all(context, &cpu->latest);
        sma_note_failure(cpu, !cpu->latest.valid);
    }
    __u64 now_ns = SMA_CLOCK_NS(context);
    cpu->opening.valid &= cpu->latest.valid;
    if (known)
        sma_close_run(context, cpu, now_ns, growth);

    cpu->slot = SMA_SLOTS;
    cpu->is_busy = cpu->weight = 0;
    if (!next_owner || cpu->paused)
        return;
    cpu->weight = sma_open_run(context, cpu, next_owner, now_ns);
    cpu->read_sets = closes;
    cpu->reading_ns = cpu->overhead_ns * closes;
    cpu->is_busy |= cpu->weight | closes;
    if (cpu->weight > 1) {
        sma_open_sample(context, cpu, now_ns);
    } else if (cpu->weight) {
        if (!closes)
            sma_read_all(context, &cpu->latest);
        cpu->opening = cpu->latest;
        cpu->read_sets = 1;
        cpu->reading_ns = cpu->overhead_ns;
    }
}

/* The usual switch, in few instructions: it reads nothing and ends no group. False for any other.
 */
SMA_INLINE bool sma_count_quickly(SMA_CONTEXT, struct sma_cpu *cpu, __u64 next_owner,
                                  struct sma_growth *growth)
{
    if (SMA_UNLIKELY(cpu->is_busy || growth->time_ns > SMA_BUDGET_NS(context)))
        return false;
    __u64 slot = SMA_SLOTS;
    struct sma_task *next = NULL;
    if (next_owner) {
        __u64 key = cpu->epoch | next_owner;
        slot = sma_first_slot(next_owner);
        next = SMA_TASK(context, slot);
        if (SMA_UNLIKELY(!next))
            return false;
        if (SMA_UNLIKELY(next->key != key)) {
            next++;
            slot++;
        }
        if (SMA_UNLIKELY(next->key != key || next->seen >= next->quiet_until))
            return false;
        next->seen++;
    }

    cpu->slot = slot;
    SMA_EACH_COUNTER(i)
    growth->counts[i] = sma_predict(&cpu->predictions[i], growth->time_ns);
    if (next)
        __builtin_memcpy(cpu->predictions, next->predictions, sizeof cpu->predictions);
    return true;
}

/* A run that is shorter than `least_ns` goes on if the next task has the same owner. */
SMA_INLINE bool sma_advance(SMA_CONTEXT, const struct sma_moment *moment, __u64 least_ns,
                            struct sma_growth *growth)
{
    struct sma_cpu *cpu = SMA_CPU(context);
    *growth = (struct sma_growth){0};
    if (SMA_UNLIKELY(!cpu))
        return false;

    __u64 time_ns = moment->prev_runtime_ns - cpu->origin_ns;
    bool known = !SMA_UNLIKELY(!moment->prev_owner || (__s64)time_ns < 0 ||
                               cpu->task != SMA_TASK_OF(moment, prev));
    cpu->task = SMA_TASK_OF(moment, next);
    if (SMA_UNLIKELY(moment->prev_owner == moment->next_owner && known && time_ns < least_ns)) {
        cpu->origin_ns = moment->next_runtime_ns - time_ns;
        return false;
    }

    cpu->origin_ns = moment->next_runtime_ns;
    growth->time_ns = known ? time_ns : 0;
    if (SMA_UNLIKELY(cpu->paused))
        cpu->paused--;
    else if (SMA_UNLIKELY(!sma_count_quickly(context, cpu, moment->next_owner, growth)))
        sma_count_fully(context, cpu, known, moment->next_owner, growth);
    return known;
}

/* False for the idle task, for a run whose beginning was not seen, and while a run goes on. */
SMA_INLINE bool sma_step(void *context, const struct sma_moment *moment, struct sma_growth *growth)
{
    return sma_advance(context, moment, SMA_LONGEST_RUN_NS(context), growth);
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
    return sma_step(NULL, &moment, growth);
}

/*
 * Optional, for a task that never leaves its CPU: the same for `current`, once its run has lasted
 * `least_ns`. Call it from a timer's or a softirq's program, but from only one, and never in an
 * NMI.
 */
SMA_INLINE bool sma_flush(const void *current, __u64 least_ns, struct sma_growth *growth)
{
    const struct sma_moment moment = sma_moment_of(current, current);
    return moment.prev_owner && sma_advance(NULL, &moment, least_ns, growth);
}
#endif

#endif
