/* include/switchmark/adaptive.h, on one simulated CPU whose counters take time to read. */
#include "support.h"

#include "base/random.h"

#include <linux/types.h>

/* Wall-clock time; one event for each slice; instructions; and events that come in bursts. */
enum { CLOCK, SLICES, INSTRUCTIONS, BURSTS, COUNTERS };
enum { TASKS = 4, SLOTS = 8 };

#define READ_NS 150
#define READ_INSTRUCTIONS 400
/* After a while with no read, the next one misses the caches. */
#define COLD_AFTER_NS 100000
#define COLD_READ_NS 750
#define MULTIPLEX_NS 4000000
/* As the porting guide promises. */
#define MOST_LEAD_NS 375000

struct host;
static bool read_counter(struct host *host, int counter, __u64 *value);
static struct sma_cpu *cpu_of(struct host *host);
static struct sma_task *slot_of(struct host *host, size_t slot);
static __u64 clock_of(const struct host *host);
static __u64 seed_of(struct host *host);

#define SMA_COUNTERS 4
#define SMA_TASK_SLOTS SLOTS
#define SMA_TASK slot_of
#define SMA_READ_COUNTER read_counter
#define SMA_CPU cpu_of
#define SMA_CLOCK_NS clock_of
#define SMA_SEED seed_of
#include <switchmark/adaptive.h>

/* What is hard about a host. */
struct troubles {
    __u32 id_step;     /* between the tasks' ids; a multiple of SLOTS puts them in the same slots */
    int life;          /* the mean number of turns after which a new task takes each one's id */
    bool takes_new_id; /* or rather a new id */
    double failing;    /* the part of the reads that fail */
    __u64 gap_ns;      /* a time that the scheduler leaves out of a task's total */
    size_t gap_odds;   /* in one slice in this many */
    bool gap_counts;   /* an interrupt runs instructions, and a hypervisor's time does not */
    bool multiplexed;  /* instructions and bursts are counted only half of the time */
    bool is_steady;    /* no bursts */
    bool puts_off; /* a short task that begins with many reads may be preempted before its burst */
};

struct task {
    __u32 id;
    __u64 runtime_ns;
    __u64 truth[COUNTERS];
    __u64 billed[COUNTERS];
    __u64 billed_ns;
    size_t quiet_endings;
    __u64 put_off; /* events that its next slice will have */
};

struct host {
    struct sma_cpu cpu;
    struct sma_task slots[SLOTS];
    struct troubles troubles;
    uint64_t random;
    size_t reads;
    size_t reads_before_switch;
    __u64 last_read_ns;
    __u64 counts[COUNTERS];
    struct task *running;
    struct task tasks[1 + TASKS]; /* the idle task first */
};

static struct sma_cpu *cpu_of(struct host *host)
{
    return &host->cpu;
}

static struct sma_task *slot_of(struct host *host, size_t slot)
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
    if (host->troubles.multiplexed && counter >= INSTRUCTIONS && clock_of(host) / MULTIPLEX_NS % 2)
        return;
    host->counts[counter] += amount;
    host->running->truth[counter] += amount;
}

static void run_for(struct host *host, __u64 time_ns)
{
    count(host, CLOCK, time_ns);
    host->running->runtime_ns += time_ns;
}

/* As in the kernel, the time of a switch's reads goes to the incoming task. */
static bool read_counter(struct host *host, int counter, __u64 *value)
{
    host->reads++;
    run_for(host, clock_of(host) - host->last_read_ns > COLD_AFTER_NS ? COLD_READ_NS : READ_NS);
    host->last_read_ns = clock_of(host);
    count(host, INSTRUCTIONS, READ_INSTRUCTIONS);
    *value = host->counts[counter];
    return !host->troubles.failing || random_unit(&host->random) >= host->troubles.failing;
}

static struct sma_moment moment_of(const struct task *prev, const struct task *next)
{
    return (struct sma_moment){prev->runtime_ns, next->runtime_ns, prev->id,
                               next->id,         (__u64)prev,      (__u64)next};
}

static void bill(struct task *task, const struct sma_growth *growth)
{
    task->billed_ns += growth->time_ns;
    for (int counter = 0; counter < COUNTERS; counter++) {
        if (growth->counts[counter] >> 48)
            cr_assert_fail("a bill went below zero");
        task->billed[counter] += growth->counts[counter];
    }
}

static void switch_to(struct host *host, int task)
{
    struct task *prev = host->running;
    struct sma_moment moment = moment_of(prev, &host->tasks[task]);
    struct sma_growth growth;
    host->running = &host->tasks[task];
    host->reads_before_switch = host->reads;
    enum sma_ending ending = sma_step(host, &moment, &growth);
    prev->quiet_endings += ending == SMA_QUIET_ENDING;
    if (ending == SMA_BILLED_ENDING)
        bill(prev, &growth);
}

static bool flush(struct host *host, __u64 least_ns)
{
    struct sma_moment moment = moment_of(host->running, host->running);
    struct sma_growth growth;
    if (!sma_split(host, &moment, least_ns, &growth))
        return false;
    bill(host->running, &growth);
    return true;
}

static void work(struct host *host, __u64 slice_ns)
{
    const struct troubles *troubles = &host->troubles;
    bool is_late = host->reads - host->reads_before_switch > COUNTERS;
    run_for(host, slice_ns);
    count(host, SLICES, 1);
    count(host, INSTRUCTIONS, 3000 + slice_ns / 2);
    if (!troubles->is_steady && !random_below(&host->random, 10))
        host->running->put_off += 20;
    bool may_be_cut = troubles->puts_off && is_late && host->running != &host->tasks[TASKS];
    if (!may_be_cut || random_below(&host->random, 6)) {
        count(host, BURSTS, host->running->put_off);
        host->running->put_off = 0;
    }
    if (troubles->gap_ns && !random_below(&host->random, troubles->gap_odds)) {
        count(host, CLOCK, troubles->gap_ns);
        count(host, INSTRUCTIONS, troubles->gap_counts ? troubles->gap_ns : 0);
    }
}

static struct host *new_host(struct pool *pool, uint64_t seed, struct troubles troubles)
{
    struct host *host = NEW(pool, struct host);
    host->troubles = troubles;
    host->random = seed;
    host->running = host->tasks;
    for (int counter = 0; counter < COUNTERS; counter++)
        host->counts[counter] = 1ULL << 40;
    for (__u32 task = 1; task <= TASKS; task++)
        host->tasks[task].id = task * (troubles.id_step ? troubles.id_step : 1);
    return host;
}

/* Tasks 1 to 4 take turns, with mean slices of 3, 6, 12 and 24 us. */
static struct host *run_tasks(struct pool *pool, uint64_t seed, int turns, struct troubles troubles)
{
    struct host *host = new_host(pool, seed, troubles);
    for (int slice = 0; slice < turns * TASKS; slice++) {
        int task = 1 + slice % TASKS;
        if (troubles.life && !random_below(&host->random, (size_t)troubles.life)) {
            host->tasks[task].runtime_ns = 0;
            host->tasks[task].id += troubles.takes_new_id ? TASKS : 0;
        }
        switch_to(host, task);
        work(host, (__u64)((1500 << task) * (0.5 - 0.5 * log(random_unit(&host->random)))));
    }
    switch_to(host, 0);
    return host;
}

static double ratio_of(const struct host *host, int task, int counter)
{
    return (double)host->tasks[task].billed[counter] / (double)host->tasks[task].truth[counter];
}

struct tally {
    double billed;
    double truth;
    double squares; /* of each seed's error */
};

static void add_seed(struct tally *tally, double billed, double truth)
{
    tally->billed += billed;
    tally->truth += truth;
    tally->squares += (billed - truth) * (billed - truth);
}

/* Within 1% over all tasks and seeds; for one task, within that and what chance explains. */
static void expect_unbiased(int seeds, struct troubles troubles)
{
    struct tally tallies[1 + TASKS][COUNTERS] = {0}; /* all together first */
    for (int seed = 1; seed <= seeds; seed++) {
        SCOPED_POOL(pool);
        const struct host *host = run_tasks(pool, (uint64_t)seed, 10000, troubles);
        for (size_t cell = COUNTERS; cell < (size_t)(1 + TASKS) * COUNTERS; cell++) {
            const struct task *task = &host->tasks[cell / COUNTERS];
            size_t counter = cell % COUNTERS;
            double billed = (double)task->billed[counter];
            add_seed(&tallies[cell / COUNTERS][counter], billed, (double)task->truth[counter]);
            add_seed(&tallies[0][counter], billed, (double)task->truth[counter]);
        }
    }
    for (int task = 0; task <= TASKS; task++) {
        for (int counter = 0; counter < (troubles.is_steady ? BURSTS : COUNTERS); counter++) {
            const struct tally *tally = &tallies[task][counter];
            double bias = tally->billed / tally->truth - 1;
            double chance = task ? 3 * sqrt(tally->squares) / tally->truth : 0;
            cr_log_info("task %d, counter %d: bias %+.3f%%, error of one seed %.2f%%", task,
                        counter, 100 * bias, 100 * sqrt(tally->squares * seeds) / tally->truth);
            cr_expect_leq(fabs(bias), 0.01 + chance, "task %d, counter %d: %g", task, counter,
                          bias);
        }
    }
}

static void expect_unbiased_either_way(int seeds, struct troubles troubles)
{
    expect_unbiased(seeds, troubles);
    troubles.is_steady = true;
    expect_unbiased(seeds, troubles);
}

/* A sample of task 1 holds 20% more time, and 35% more instructions, than the slices it stands for.
 */
Test(adaptive_header, is_unbiased_though_reads_take_time)
{
    expect_unbiased_either_way(50, (struct troubles){0});
}

Test(adaptive_header, is_unbiased_where_tasks_share_slots)
{
    expect_unbiased_either_way(50, (struct troubles){.id_step = SLOTS});
}

Test(adaptive_header, is_unbiased_where_ids_are_reused)
{
    expect_unbiased_either_way(50, (struct troubles){.life = 100});
}

Test(adaptive_header, is_unbiased_where_tasks_end_in_the_middle_of_a_group)
{
    expect_unbiased_either_way(50, (struct troubles){.life = 500, .takes_new_id = true});
}

Test(adaptive_header, is_unbiased_where_interrupt_time_is_accounted_apart)
{
    expect_unbiased_either_way(
        50, (struct troubles){.gap_ns = 100000, .gap_odds = 20, .gap_counts = true});
}

Test(adaptive_header, is_unbiased_where_a_hypervisor_takes_the_cpu)
{
    expect_unbiased_either_way(200, (struct troubles){.gap_ns = 200000, .gap_odds = 100});
}

Test(adaptive_header, is_unbiased_where_reads_fail)
{
    expect_unbiased_either_way(100, (struct troubles){.failing = 0.1});
}

Test(adaptive_header, is_unbiased_where_reads_fail_in_short_lives)
{
    expect_unbiased(10, (struct troubles){
                            .failing = 0.1, .life = 100, .takes_new_id = true, .is_steady = true});
}

Test(adaptive_header, is_unbiased_where_counters_are_multiplexed)
{
    expect_unbiased_either_way(50, (struct troubles){.multiplexed = true});
}

/* One sample in six loses its burst to the next slice. With no series, 2% would go unbilled. */
Test(adaptive_header, is_unbiased_where_a_read_puts_work_off_until_the_next_slice)
{
    expect_unbiased(200, (struct troubles){.puts_off = true});
}

/* A CPU learns of a pause only from the next sample, of whichever task. */
Test(adaptive_header, never_ends_a_group_because_of_when_a_sample_was_taken)
{
    SCOPED_POOL(pool);
    struct host *host = new_host(pool, 1, (struct troubles){.is_steady = true});
    const struct sma_task *task = &host->slots[sma_first_slot(host->tasks[1].id)];
    const struct sma_slot *slot = &host->cpu.slots[task - host->slots];
    int cut_short = 0;
    for (int slice = 1; slice <= 100000; slice++) {
        bool has_runs_left = slot->seen < task->length;
        __u32 seen = slot->seen;
        switch_to(host, 1);
        cut_short += has_runs_left && slot->seen != seen + 1;
        work(host, 3000);
        switch_to(host, 2);
        work(host, 3000);
        switch_to(host, 0);
        run_for(host, slice % 5000 ? 1000 : 500000000);
    }
    cr_expect_gt(task->length, 1);
    cr_expect_eq(cut_short, 0);
}

Test(adaptive_header, is_near_exact_on_steady_tasks_for_few_reads_and_few_bills)
{
    SCOPED_POOL(pool);
    const struct host *host = run_tasks(pool, 1, 20000, (struct troubles){.is_steady = true});
    for (int task = 1; task <= TASKS; task++) {
        EXPECT_NEAR(host->tasks[task].billed_ns, host->tasks[task].runtime_ns, MOST_LEAD_NS);
        EXPECT_NEAR(ratio_of(host, task, CLOCK), 1, 0.02);
        EXPECT_NEAR(ratio_of(host, task, SLICES), 1, 0.005);
        cr_expect_gt(host->tasks[task].quiet_endings, 18000);
    }
    cr_expect_lt(host->reads, 20000 * TASKS * COUNTERS / 20);
}

/* A task that ends has been billed ahead as often as behind. */
Test(adaptive_header, loses_no_time_on_average_where_tasks_end_between_two_bills)
{
    double billed_ns = 0;
    double true_ns = 0;
    for (uint64_t seed = 1; seed <= 500; seed++) {
        SCOPED_POOL(pool);
        const struct host *host =
            run_tasks(pool, seed, 500 + (int)seed, (struct troubles){.is_steady = true});
        cr_assert_gt(host->tasks[1].quiet_endings, 250);
        for (int task = 1; task <= TASKS; task++) {
            billed_ns += (double)host->tasks[task].billed_ns;
            true_ns += (double)host->tasks[task].runtime_ns;
        }
    }
    EXPECT_NEAR(billed_ns / true_ns, 1, 0.002);
}

Test(adaptive_header, measures_every_slice_of_a_sleeper_whose_counts_come_in_bursts)
{
    SCOPED_POOL(pool);
    struct host *host = new_host(pool, 1, (struct troubles){0});
    for (int turn = 0; turn < 3000; turn++) {
        switch_to(host, 1);
        work(host, 50000);
        switch_to(host, 0);
        run_for(host, 1000000);
    }
    EXPECT_NEAR(ratio_of(host, 1, BURSTS), 1, 0.01);
}

Test(adaptive_header, is_exact_over_a_new_tasks_first_slices)
{
    SCOPED_POOL(pool);
    const struct host *host = run_tasks(pool, 1, SMA_FIRST_RUNS, (struct troubles){0});
    for (int task = 1; task <= TASKS; task++)
        cr_expect_eq(host->tasks[task].billed[BURSTS], host->tasks[task].truth[BURSTS]);
}

Test(adaptive_header, bills_the_slice_in_which_a_thread_calls_exec_and_takes_another_id)
{
    SCOPED_POOL(pool);
    struct host *host = new_host(pool, 1, (struct troubles){0});
    switch_to(host, 1);
    work(host, 3000);
    host->tasks[1].id = 7;
    switch_to(host, 0);
    cr_expect_eq(host->tasks[1].billed_ns, host->tasks[1].runtime_ns);
    cr_expect_eq(host->tasks[1].billed[SLICES], 1);
}

Test(adaptive_header, reads_nothing_between_threads_of_one_process_but_bills_them_in_time)
{
    SCOPED_POOL(pool);
    struct host *host = new_host(pool, 1, (struct troubles){0});
    host->tasks[2].id = host->tasks[1].id;
    host->tasks[2].runtime_ns = UINT64_C(3600000000000);
    for (int slice = 0; slice < 2500; slice++) {
        switch_to(host, 1 + slice % 2);
        work(host, 4000);
    }
    cr_expect_eq(host->reads, (size_t)2 * COUNTERS, "at the start, and once within these 10 ms");

    switch_to(host, 0);
    const struct task *threads = host->tasks + 1;
    cr_expect_eq(threads[0].billed[SLICES] + threads[1].billed[SLICES], 2500);
    cr_expect_eq(threads[0].billed_ns + threads[1].billed_ns,
                 threads[0].truth[CLOCK] + threads[1].truth[CLOCK]);
}

Test(adaptive_header, bills_a_task_that_never_leaves_its_cpu)
{
    SCOPED_POOL(pool);
    struct host *host = new_host(pool, 1, (struct troubles){0});
    const struct task *hog = host->running = &host->tasks[1];
    cr_expect_not(flush(host, 1000000), "its slice began unseen");
    for (int tick = 0; tick < 100; tick++) {
        run_for(host, 4000000);
        count(host, BURSTS, 7);
        cr_assert(flush(host, 1000000));
        cr_expect_not(flush(host, 1000000));
    }
    cr_expect_eq(hog->billed[BURSTS], 700);
    EXPECT_NEAR(ratio_of(host, 1, CLOCK), 1, 1e-4);
}

Test(adaptive_header, bills_a_fast_task_that_takes_to_keeping_its_cpu)
{
    SCOPED_POOL(pool);
    struct host *host = run_tasks(pool, 1, 10000, (struct troubles){.is_steady = true});
    switch_to(host, 1);
    for (int tick = 0; tick < 100; tick++) {
        run_for(host, 4000000);
        count(host, BURSTS, 7);
        cr_assert(flush(host, 1000000));
    }
    EXPECT_NEAR(host->tasks[1].billed_ns, host->tasks[1].runtime_ns, MOST_LEAD_NS);
    cr_expect_geq(host->tasks[1].billed[BURSTS], 693, "all but the first tick's are measured");
}

Test(adaptive_header, seldom_tries_counters_that_are_gone_and_takes_them_up_when_they_return)
{
    SCOPED_POOL(pool);
    struct host *host =
        run_tasks(pool, 1, 10000, (struct troubles){.failing = 1, .is_steady = true});
    cr_expect_lt(host->reads, 10000 * TASKS * COUNTERS / 20);
    cr_expect_eq(host->tasks[1].billed[SLICES], 0);
    EXPECT_NEAR(host->tasks[1].billed_ns, host->tasks[1].runtime_ns, MOST_LEAD_NS);

    host->troubles.failing = 0;
    for (int slice = 0; slice < 100000; slice++) {
        switch_to(host, 1 + slice % 2);
        work(host, 3000);
    }
    EXPECT_NEAR((double)host->tasks[1].billed[SLICES], 50000, 1500);
}
