/*
 * The variants' own code, run on switch sequences worked out on paper. Times are in
 * microseconds.
 */
#include "support.h"

#include "analysis/statistics.h"
#include "base/random.h"
#include "subject/builtin/simulator.h"

enum { IDLE, A, B, C, TASK_COUNT };

struct bench {
    struct pool *pool;
    struct simulator *simulator;
    struct simulated_task tasks[TASK_COUNT];
    uint32_t own_ns;
    uint32_t running[1024];
    double since_us[1024];
    double billed_us[TASK_COUNT];
    double counted[TASK_COUNT];
    double squares_us2;
};

/* The one counter advances by 1,000 for each microsecond, like a clock. */
static struct bench *new_bench(struct pool *pool, const char *name, uint64_t seed)
{
    struct bench *bench = NEW(pool, struct bench);
    struct variant_spec spec;
    struct error err;
    cr_assert(spec_parse(pool, name, NULL, NULL, &spec, &err), "%s", err.message);
    bench->pool = pool;
    bench->simulator =
        simulator_new(pool, &spec, (struct simulator_options){.counter_count = 1, .seed = seed});
    for (uint32_t task = 0; task < TASK_COUNT; task++)
        bench->tasks[task] =
            (struct simulated_task){.start_ns = 1, .tid = task, .pid = task, .number = task};
    return bench;
}

/* A switch that the scheduler makes but that no program sees. */
static void lose_switch(struct bench *bench, uint32_t cpu, double now_us, uint32_t next)
{
    bench->tasks[bench->running[cpu]].runtime_ns +=
        (uint64_t)llround((now_us - bench->since_us[cpu]) * 1000);
    bench->running[cpu] = next;
    bench->since_us[cpu] = now_us;
}

static void switch_to(struct bench *bench, uint32_t cpu, double now_us, uint32_t next)
{
    uint32_t prev = bench->running[cpu];
    uint64_t now_ns = (uint64_t)llround(now_us * 1000);
    lose_switch(bench, cpu, now_us, next);
    simulator_run(
        bench->simulator,
        &(struct simulated_switch){
            now_ns, cpu, bench->own_ns, {now_ns}, 0, bench->tasks[prev], bench->tasks[next]},
        1);
}

static void drain(struct bench *bench)
{
    charge_list charges = {0};
    for (uint32_t task = A; task < TASK_COUNT; task++)
        simulator_visit(bench->simulator, &bench->tasks[task]);
    simulator_drain(bench->simulator, bench->pool, &charges);
    EACH(charge, charges) {
        bench->billed_us[charge->pid] += charge->values[0] / 1000;
        bench->counted[charge->pid] += charge->values[1] / 1000;
        bench->squares_us2 += charge->squares_ns2 / 1e6;
    }
}

/* On CPU 0, from 100 us: A for 10 us, B for 20, and so on, for `switches` switches. */
static struct bench *alternate(struct pool *pool, const char *name, int switches)
{
    struct bench *bench = new_bench(pool, name, 1);
    for (int i = 0, now_us = 100; i < switches; now_us += i++ % 2 ? 20 : 10)
        switch_to(bench, 0, now_us, i % 2 ? B : A);
    drain(bench);
    return bench;
}

Test(probe, loses_each_processs_first_slice_in_an_interval)
{
    SCOPED_POOL(pool);
    struct bench *bench = alternate(pool, "probe", 7);
    EXPECT_EQUAL(bench->billed_us[A], 2 * 10);
    EXPECT_EQUAL(bench->billed_us[B], 2 * 20);
    EXPECT_EQUAL(bench->counted[B], 2 * 20);
    switch_to(bench, 0, 5000, B);
    drain(bench);
    EXPECT_EQUAL(bench->billed_us[A], 2 * 10);
}

Test(probe, truncates_to_microseconds_and_drops_the_counters_of_a_zero_slice)
{
    SCOPED_POOL(pool);
    struct bench *bench = new_bench(pool, "probe", 1);
    static const double times_us[] = {100, 101, 102, 104.9, 105.8};
    for (size_t i = 0; i < COUNT_OF(times_us); i++)
        switch_to(bench, 0, times_us[i], i % 2 ? B : A);
    drain(bench);
    EXPECT_EQUAL(bench->billed_us[A], 2);
    EXPECT_EQUAL(bench->counted[A], 2.9);
    EXPECT_EQUAL(bench->billed_us[B] + bench->counted[B], 0);
}

Test(probe, bills_a_counters_first_growth_from_zero)
{
    SCOPED_POOL(pool);
    struct bench *bench = new_bench(pool, "probe", 1);
    static const __u64 counts[] = {0, 0, 0, 7};
    for (uint32_t i = 0; i < COUNT_OF(counts); i++)
        simulator_run(bench->simulator,
                      &(struct simulated_switch){(i + 1) * UINT64_C(10000), .readings = {counts[i]},
                                                 .prev = bench->tasks[i % 2 ? A : B],
                                                 .next = bench->tasks[i % 2 ? B : A]},
                      1);
    drain(bench);
    EXPECT_EQUAL(bench->counted[A] * 1000, 7);
}

Test(probe, bills_nobody_for_the_time_between_its_two_reads_of_the_clock)
{
    SCOPED_POOL(pool);
    struct bench *bench = new_bench(pool, "probe", 1);
    bench->own_ns = 2000;
    for (int i = 0; i < 4; i++)
        switch_to(bench, 0, 100 + 10 * i, i % 2 ? B : A);
    drain(bench);
    EXPECT_EQUAL(bench->billed_us[A], 10 - 2);
}

Test(probe, gives_all_cpus_one_idle_task)
{
    SCOPED_POOL(pool);
    struct bench *bench = new_bench(pool, "probe", 1);
    switch_to(bench, 0, 100, A);
    switch_to(bench, 1, 100, B);
    switch_to(bench, 0, 110, IDLE);
    switch_to(bench, 1, 150, IDLE); /* overwrites CPU 0's start */
    switch_to(bench, 0, 160, A);    /* idle for 50, billed 10 */
    switch_to(bench, 1, 190, B);    /* its start is gone */
    drain(bench);
    EXPECT_EQUAL(bench->billed_us[IDLE], 10);
}

Test(sampled, records_one_primed_slice_in_n_plus_one)
{
    SCOPED_POOL(pool);
    /* At rate 2, switches 0, 3, 6 and 9 record, and 2, 5 and 8 prime: A, B and A again. */
    struct bench *bench = alternate(pool, "sampled:2", 10);
    EXPECT_EQUAL(bench->billed_us[A], 2 * 10);
    EXPECT_EQUAL(bench->billed_us[B], 20);
    EXPECT_EQUAL(bench->counted[B], 20);
}

Test(sampled, takes_a_stale_start_for_one_long_slice_when_a_task_migrates_unseen)
{
    SCOPED_POOL(pool);
    struct bench *bench = new_bench(pool, "sampled:3", 1);
    switch_to(bench, 1, 100, B);    /* records */
    switch_to(bench, 1, 110, C);    /* skipped */
    switch_to(bench, 1, 120, B);    /* skipped */
    switch_to(bench, 0, 130, A);    /* primes A, on CPU 0 */
    switch_to(bench, 1, 135, C);    /* records on CPU 1: B, who is not in the hash yet */
    switch_to(bench, 0, 140, IDLE); /* skipped: A leaves after 10, and its start stays */
    switch_to(bench, 1, 900, A);    /* skipped: A arrives on CPU 1 */
    switch_to(bench, 0, 903, B);    /* primes B */
    switch_to(bench, 1, 905, C);    /* records A, who ran for 5 */
    drain(bench);
    EXPECT_EQUAL(bench->tasks[A].runtime_ns, 15000);
    EXPECT_EQUAL(bench->billed_us[A], 905 - 130);
    EXPECT_EQUAL(bench->counted[A], 905 - 135);
}

Test(late_skip, reads_the_counters_on_every_switch_yet_attributes_nothing)
{
    SCOPED_POOL(pool);
    struct bench *bench = alternate(pool, "late-skip:2", 30);
    EXPECT_EQUAL(simulator_counter_reads(bench->simulator), 30);
    EXPECT_EQUAL(bench->billed_us[A] + bench->billed_us[B], 0);
    EXPECT_EQUAL(simulator_counter_reads(alternate(pool, "sampled:2", 30)->simulator), 20);
}

Test(skip, gives_the_outgoing_process_all_growth_since_the_last_recorded_switch)
{
    SCOPED_POOL(pool);
    /* Switches 0, 3, 6 and 9, at 100, 140, 190 and 230, end slices of idle, A, B and A. */
    struct bench *bench = alternate(pool, "skip:2", 10);
    EXPECT_EQUAL(bench->counted[A], 230 - 190);
    EXPECT_EQUAL(bench->billed_us[A], 230 - 190);
    EXPECT_EQUAL(bench->counted[B], 0);
}

Test(window, acts_as_probe_while_on_and_leaves_a_stale_start_when_it_stops)
{
    SCOPED_POOL(pool);
    struct bench *bench = new_bench(pool, "window:1/2", 1);
    static const double times_us[] = {100, 200, 300, 400, 1100, 2000, 3100, 3200};
    for (size_t i = 0; i < COUNT_OF(times_us); i++)
        switch_to(bench, 0, times_us[i], i % 2 ? B : A);
    drain(bench);
    /* Off from 1100 to 3100. B came in at 400, and is next seen leaving at 3100. */
    EXPECT_EQUAL(bench->billed_us[A], 100 + 100);
    EXPECT_EQUAL(bench->billed_us[B], 3100 - 400);
}

Test(exact, survives_a_lost_switch_and_bills_a_task_that_never_leaves)
{
    SCOPED_POOL(pool);
    struct bench *bench = new_bench(pool, "exact", 1);
    switch_to(bench, 0, 100, A);
    lose_switch(bench, 0, 110.5, B);
    switch_to(bench, 0, 130, A);
    switch_to(bench, 0, 131, C);
    lose_switch(bench, 0, 1131, C);
    drain(bench);
    drain(bench);
    EXPECT_EQUAL(bench->billed_us[A], 11.5);
    EXPECT_EQUAL(bench->billed_us[B], 19.5);
    EXPECT_EQUAL(bench->billed_us[C], 1000);
    EXPECT_EQUAL(bench->billed_us[IDLE], 0);
}

/* Three tasks take turns on any of `cpus` CPUs, with mean slices of 2, 20 and 200 us. */
static void run_mix(struct bench *bench, uint64_t seed, size_t slices, size_t cpus)
{
    double now_us = 100;
    for (size_t i = 0; i < slices; i++) {
        uint32_t cpu = (uint32_t)random_below(&seed, cpus);
        uint32_t task = A + (uint32_t)(i % 3);
        switch_to(bench, cpu, now_us, task);
        now_us += round(-2 * pow(10, task - A) * log(random_unit(&seed)));
        switch_to(bench, cpu, now_us, IDLE);
        now_us += 1;
    }
    drain(bench);
}

static double true_us(const struct bench *bench, uint32_t task)
{
    return (double)bench->tasks[task].runtime_ns / 1000;
}

Test(per_cpu_state, holds_at_1_160_and_1024_cpus)
{
    static const size_t counts[] = {1, 160, 1024};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        SCOPED_POOL(pool);
        struct bench *exact = new_bench(pool, "exact", 1);
        struct bench *paired = new_bench(pool, "paired:1", 1);
        struct bench *probe = new_bench(pool, "probe", 1);
        run_mix(exact, 9, 20000, counts[i]);
        run_mix(paired, 9, 20000, counts[i]);
        run_mix(probe, 9, 20000, counts[i]);
        for (uint32_t task = A; task <= C; task++) {
            EXPECT_EQUAL(exact->counted[task], true_us(exact, task));
            EXPECT_EQUAL(paired->billed_us[task], true_us(exact, task));
            EXPECT_EQUAL(paired->counted[task], true_us(exact, task));
            EXPECT_NEAR(probe->counted[task] / true_us(exact, task), 1, 0.002);
        }
    }
}

Test(paired, is_unbiased_and_its_stated_interval_mostly_covers_the_truth)
{
    enum { SEQUENCES = 1000, ONE_IN = 100 };
    double ratio_sums[TASK_COUNT] = {0};
    double covered = 0;
    for (uint64_t seed = 1; seed <= SEQUENCES; seed++) {
        SCOPED_POOL(pool);
        struct bench *bench = new_bench(pool, "paired:100", seed * 7919);
        double miss_us = 0;
        run_mix(bench, seed, 30000, 4);
        for (uint32_t task = A; task <= C; task++) {
            ratio_sums[task] += ONE_IN * bench->billed_us[task] / true_us(bench, task);
            miss_us += ONE_IN * bench->billed_us[task] - true_us(bench, task);
        }
        covered += fabs(miss_us) <= 1.96 * sampling_error(bench->squares_us2, ONE_IN);
    }
    /* One sequence is out by 14%, so the mean of 1,000 by 0.45%. */
    for (uint32_t task = A; task <= C; task++)
        EXPECT_NEAR(ratio_sums[task] / SEQUENCES, 1, 0.015);
    cr_log_info("paired:100 covers %.1f%%; mean over truth %.4f", 100 * covered / SEQUENCES,
                ratio_sums[C] / SEQUENCES);
    EXPECT_NEAR(covered / SEQUENCES, 0.945, 0.025);
}

Test(adaptive, has_exact_time_and_unbiased_counters_for_a_fraction_of_the_reads)
{
    SCOPED_POOL(pool);
    struct bench *bench = new_bench(pool, "adaptive:2000", 1);
    run_mix(bench, 4, 1500000, 2);
    for (uint32_t task = A; task <= C; task++) {
        EXPECT_EQUAL(bench->billed_us[task], true_us(bench, task));
        EXPECT_NEAR(bench->counted[task] / true_us(bench, task), 1, 0.1);
    }
    cr_expect_lt(simulator_counter_reads(bench->simulator), 2 * 1500000 / 5, "%lu",
                 simulator_counter_reads(bench->simulator));
}

Test(adaptive, decides_alike_however_often_it_is_drained)
{
    SCOPED_POOL(pool);
    struct bench *benches[] = {new_bench(pool, "adaptive", 1), new_bench(pool, "adaptive", 1)};
    drain(benches[1]);
    for (size_t i = 0; i < COUNT_OF(benches); i++)
        run_mix(benches[i], 4, 300, 2);
    cr_expect_eq(simulator_counter_reads(benches[0]->simulator),
                 simulator_counter_reads(benches[1]->simulator));
}
