/* include/switchmark/adaptive.h, on one simulated CPU whose counters take time to read. */
#include "support.h"

#include "base/random.h"

#include <linux/types.h>

/* A clock; one event for each slice; instructions; and events that come in rare bursts. */
enum { CLOCK, SLICES, INSTRUCTIONS, BURSTS, COUNTERS };
enum { TASKS = 4, SLOTS = 8 };

#define READ_NS 150
#define READ_INSTRUCTIONS 400
/* After a while with no read, the next one misses the caches. */
#define COLD_AFTER_NS 50000
#define COLD_READ_NS 750

struct host;
static bool read_counter(struct host *host, int counter, __u64 *value);
static void *cpu_of(struct host *host);
static void *slot_of(struct host *host, size_t slot);
static __u64 clock_of(const struct host *host);
static __u64 seed_of(struct host *host);

#define SMA_COUNTERS 4
#define SMA_BUDGET_NS(context) 500000
#define SMA_TASK_SLOTS SLOTS
#define SMA_READ_COUNTER read_counter
#define SMA_CPU cpu_of
#define SMA_TASK slot_of
#define SMA_CLOCK_NS clock_of
#define SMA_SEED seed_of
#include <switchmark/adaptive.h>

struct host {
    struct sma_cpu cpu;
    struct sma_task slots[SLOTS];
    uint64_t random;
    double failing; /* the part of the reads that fail */
    size_t reads;
    __u64 last_read_ns;
    __u64 counts[COUNTERS];
    __u32 running;
    /* By task. Time is the clock's count. */
    __u64 truth[2 * SLOTS][COUNTERS];
    __u64 billed[2 * SLOTS][COUNTERS];
    __u64 billed_ns[2 * SLOTS];
};

static void *cpu_of(struct host *host)
{
    return &host->cpu;
}

static void *slot_of(struct host *host, size_t slot)
{
    return &host->slots[slot];
}

static __u64 clock_of(const struct host *host)
{
    return host->counts[CLOCK];
}

static __u64 seed_of(struct host *host)
{
    return random_next(&host->random);
}

static void count(struct host *host, int counter, __u64 amount)
{
    host->counts[counter] += amount;
    host->truth[host->running][counter] += amount;
}

/* As in the kernel, the time of a switch's reads goes to the incoming task. */
static bool read_counter(struct host *host, int counter, __u64 *value)
{
    host->reads++;
    count(host, CLOCK,
          clock_of(host) - host->last_read_ns > COLD_AFTER_NS ? COLD_READ_NS : READ_NS);
    host->last_read_ns = clock_of(host);
    count(host, INSTRUCTIONS, READ_INSTRUCTIONS);
    *value = host->counts[counter];
    return random_unit(&host->random) >= host->failing;
}

static void take(struct host *host, __u32 tid, const struct sma_growth *growth)
{
    host->billed_ns[tid] += growth->time_ns;
    for (int counter = 0; counter < COUNTERS; counter++)
        host->billed[tid][counter] += growth->counts[counter];
}

static void switch_to(struct host *host, __u32 next, bool prev_exits)
{
    __u32 prev = host->running;
    struct sma_moment moment = {host->truth[prev][CLOCK], host->truth[next][CLOCK], prev, next,
                                prev_exits};
    struct sma_growth growth;
    host->running = next;
    if (sma_step(host, &moment, &growth))
        take(host, prev, &growth);
}

static void work(struct host *host, __u64 slice_ns)
{
    count(host, CLOCK, slice_ns);
    count(host, SLICES, 1);
    count(host, INSTRUCTIONS, 3000 + slice_ns / 2);
    count(host, BURSTS, random_below(&host->random, 10) ? 0 : 20);
}

/* Tasks 1 to 4 take turns, with mean slices of 3, 9, 27 and 81 us, and then exit. */
static struct host *run_tasks(struct pool *pool, uint64_t seed, int turns, double failing)
{
    struct host *host = NEW(pool, struct host);
    *host = (struct host){
        .random = seed, .failing = failing, .counts = {1ULL << 40, 1 << 20, 1ULL << 40, 1 << 20}};
    for (int turn = 0; turn < turns; turn++) {
        for (__u32 task = 1; task <= TASKS; task++) {
            switch_to(host, task, turn == turns - 1 && task > 1);
            work(host,
                 (__u64)(1000 * pow(3, task) * (0.5 - 0.5 * log(random_unit(&host->random)))));
        }
    }
    switch_to(host, 0, true);
    return host;
}

static double ratio_of(const struct host *host, __u32 task, int counter)
{
    return (double)host->billed[task][counter] / (double)host->truth[task][counter];
}

static void expect_unbiased(double failing, int seeds, const double tolerances[COUNTERS])
{
    double billed[1 + TASKS][COUNTERS] = {0};
    double truth[1 + TASKS][COUNTERS] = {0};
    for (int seed = 1; seed <= seeds; seed++) {
        SCOPED_POOL(pool);
        const struct host *host = run_tasks(pool, (uint64_t)seed, 5000, failing);
        for (size_t cell = COUNTERS; cell < (size_t)(1 + TASKS) * COUNTERS; cell++) {
            size_t task = cell / COUNTERS;
            billed[task][cell % COUNTERS] += (double)host->billed[task][cell % COUNTERS];
            truth[task][cell % COUNTERS] += (double)host->truth[task][cell % COUNTERS];
        }
    }
    for (int task = 1; task <= TASKS; task++) {
        for (int counter = 0; counter < COUNTERS; counter++) {
            double bias = billed[task][counter] / truth[task][counter] - 1;
            cr_log_info("task %d, counter %d: bias %+.3f%%", task, counter, 100 * bias);
            cr_expect_leq(fabs(bias), tolerances[counter], "task %d, counter %d: %g", task, counter,
                          bias);
        }
    }
}

/*
 * A sample of task 1 holds 20% more time, and 35% more instructions, than the slices it stands for.
 * Task 4's slices are long enough for the closing read to be cold, which adds up to 0.7% to them.
 */
Test(adaptive_header, is_unbiased_over_many_seeds_though_reads_take_time)
{
    expect_unbiased(0, 400, (const double[]){0.007, 0.002, 0.01, 0.06});
}

/* Over a third of the samples are lost, which would take as much from the bursts. */
Test(adaptive_header, predicts_a_sample_whose_read_failed)
{
    expect_unbiased(0.2, 400, (const double[]){0.01, 0.02, 0.02, 0.1});
}

Test(adaptive_header, has_exact_time_and_near_exact_steady_counters_for_few_reads)
{
    SCOPED_POOL(pool);
    const struct host *host = run_tasks(pool, 1, 5000, 0);
    for (__u32 task = 1; task <= TASKS; task++) {
        cr_expect_eq(host->billed_ns[task], host->truth[task][CLOCK]);
        EXPECT_NEAR(ratio_of(host, task, CLOCK), 1, 0.01);
        EXPECT_NEAR(ratio_of(host, task, SLICES), 1, 0.01);
    }
    cr_expect_lt(host->reads, 5000 * TASKS * COUNTERS / 5);
}

Test(adaptive_header, does_not_take_an_old_tasks_life_for_its_first_slice)
{
    SCOPED_POOL(pool);
    struct host *host = NEW(pool, struct host);
    host->truth[1][CLOCK] = UINT64_C(3600000000000);
    for (int turn = 0; turn < 100; turn++) {
        switch_to(host, 1, false);
        work(host, 3000);
        switch_to(host, 0, false);
    }
    /* Groups of 1, 2, 4, ... 64 slices, of which four warm the caches, and one calibration. */
    cr_expect_leq(host->reads, (size_t)((7 + 1) * 2 + 4) * COUNTERS);
}

Test(adaptive_header, is_exact_over_a_new_tasks_first_slices)
{
    SCOPED_POOL(pool);
    const struct host *host = run_tasks(pool, 1, SMA_FIRST_SLICES, 0);
    for (__u32 task = 1; task <= TASKS; task++)
        cr_expect_eq(host->billed[task][BURSTS], host->truth[task][BURSTS]);
}

Test(adaptive_header, does_not_multiply_time_that_a_hypervisor_took)
{
    SCOPED_POOL(pool);
    struct host *host = NEW(pool, struct host);
    host->random = 1;
    for (int turn = 0; turn < 100000; turn++) {
        switch_to(host, 1, false);
        work(host, 3000);
        if (turn > 50000 && turn < 50500 && host->cpu.measures)
            host->counts[CLOCK] += 2000000;
        switch_to(host, 0, turn == 99999);
    }
    EXPECT_NEAR(ratio_of(host, 1, CLOCK), 1, 0.01);
}

Test(adaptive_header, bills_a_task_that_never_leaves_its_cpu)
{
    SCOPED_POOL(pool);
    struct host *host = NEW(pool, struct host);
    struct sma_growth growth;
    host->running = 1;
    cr_expect_not(sma_cut(host, 1, 0, 1000000, &growth), "its slice began unseen");
    for (int tick = 0; tick < 10; tick++) {
        count(host, CLOCK, 4000000);
        count(host, BURSTS, 7);
        cr_assert(sma_cut(host, 1, host->truth[1][CLOCK], 1000000, &growth));
        take(host, 1, &growth);
        cr_expect_not(sma_cut(host, 1, host->truth[1][CLOCK], 1000000, &growth));
    }
    cr_expect_eq(host->billed[1][BURSTS], 70);
    EXPECT_NEAR(ratio_of(host, 1, CLOCK), 1, 1e-4);
}

Test(adaptive_header, measures_every_slice_of_two_tasks_that_share_a_slot)
{
    SCOPED_POOL(pool);
    struct host *host = NEW(pool, struct host);
    for (int turn = 0; turn < 200; turn++) {
        switch_to(host, turn % 2 ? 1 + SLOTS : 1, false);
        work(host, 3000);
    }
    switch_to(host, 0, false);
    cr_expect_eq(host->billed[1][BURSTS], host->truth[1][BURSTS]);
    cr_expect_eq(host->billed[1 + SLOTS][SLICES], 100);
}
