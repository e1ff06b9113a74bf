#include "support.h"

#include "analysis/frequency.h"
#include "analysis/lineup.h"

/* Periods of 100, from 1000. `switches` changes between samples unless the CPU was held up. */
static void add(struct lineup *lineup, uint32_t cpu, uint64_t time_ns, uint32_t length,
                uint64_t switches)
{
    lineup_add(lineup, (struct queue_sample){time_ns, switches, cpu, length});
}

Test(lineup, a_silent_cpu_is_idle_and_samples_may_come_late_or_out_of_order)
{
    SCOPED_POOL(pool);
    struct lineup *lineup = lineup_new(pool, 2, 2, 1000, 100);
    add(lineup, 0, 1301, 3, 3);
    add(lineup, 1, 1290, 1, 1); /* late, but still row 2 */
    add(lineup, 0, 1201, 3, 2);
    add(lineup, 0, 1101, 3, 1);
    struct lineup_totals totals = lineup_close(lineup, 1500);
    EXPECT_EQUAL(totals.rows, 3);
    EXPECT_EQUAL(totals.unclaimed, 0.5 + 0 + 0.5);
    EXPECT_EQUAL(totals.utilisation, 0.5 + 1 + 0.5);
    EXPECT_EQUAL(lineup_close(lineup, 1500).rows, 0);
}

Test(lineup, two_samples_at_once_fill_two_rows_and_a_cpu_that_was_held_up_is_not_idle)
{
    SCOPED_POOL(pool);
    struct lineup *lineup = lineup_new(pool, 2, 2, 1000, 100);
    for (uint64_t row = 1; row <= 5; row++)
        add(lineup, 0, 1000 + 100 * row, 2, row);
    add(lineup, 1, 1205, 1, 1);
    add(lineup, 1, 1205, 1, 1);
    add(lineup, 1, 1505, 1, 1);
    struct lineup_totals totals = lineup_close(lineup, 1700);
    EXPECT_EQUAL(totals.rows, 5);
    EXPECT_EQUAL(totals.unclaimed, 0);
}

Test(lineup, unclaimed_is_the_lesser_of_idle_cpus_and_waiting_threads_at_1_160_and_1024_cpus)
{
    static const double cases[][2] = {{1, 0}, {160, 159.0 / 160}, {1024, 200.0 / 1024}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_POOL(pool);
        size_t cpus = (size_t)cases[i][0];
        struct lineup *lineup = lineup_new(pool, cpus, cpus, 1000, 100);
        add(lineup, (uint32_t)cpus - 1, 1100, 201, 1);
        EXPECT_EQUAL(lineup_close(lineup, 1300).unclaimed, cases[i][1]);
    }
}

Test(frequency, is_the_ratio_of_the_counts_times_the_base_and_never_zero_for_no_data)
{
    EXPECT_EQUAL(frequency_from_ratio(3e9, 2e9, 2400000), 3600000);
    cr_expect(isnan(frequency_from_ratio(0, 0, 2400000)));
    EXPECT_EQUAL(frequency_disagreement((double[]){900, NAN, 1100, 1000}), 0.2);
    cr_expect(isnan(frequency_disagreement((double[]){900, NAN, NAN, NAN})));
}

Test(frequency, an_idle_cpus_fallback_value_is_no_disagreement)
{
    struct cpu_frequency cpus[2] = {{.khz = {NAN, NAN, NAN, NAN}}, {.khz = {NAN, NAN, NAN, NAN}}};
    frequency_add_span(&cpus[0], (double[]){3000, NAN, NAN, 800}, 0);
    frequency_add_span(&cpus[0], (double[]){2970, NAN, NAN, 3030}, 1e9);
    frequency_add_span(&cpus[1], (double[]){3000, NAN, NAN, 800}, 0);
    EXPECT_NEAR(frequency_overall_disagreement(cpus, 2), 0.02, 1e-6);
    cr_expect_gt(cpus[1].disagreement, 1);
}

Test(frequency, a_source_that_starts_late_is_averaged_over_its_own_spans)
{
    struct cpu_frequency cpu = {.khz = {NAN, NAN, NAN, NAN}};
    frequency_add_span(&cpu, (double[]){2000, NAN, NAN, NAN}, 9e9);
    frequency_add_span(&cpu, (double[]){2000, NAN, 1000, NAN}, 1e9);
    frequency_add_span(&cpu, (double[]){2000, NAN, 3000, NAN}, 1e9);
    EXPECT_EQUAL(cpu.khz[SOURCE_TRACEPOINT], 2000);
}

Test(frequency, changes_are_weighted_by_time_from_the_first_that_is_seen)
{
    struct frequency_track track = {0};
    cr_expect(isnan(frequency_track_take(&track, 500)));
    frequency_track_change(&track, 1000, 800000);
    frequency_track_change(&track, 1300, 2000000);
    EXPECT_EQUAL(frequency_track_take(&track, 1400), (3 * 800000 + 2000000) / 4.0);
    EXPECT_EQUAL(frequency_track_take(&track, 9000), 2000000);
}

Test(buckets, a_value_falls_in_the_bucket_of_its_highest_bit)
{
    static const uint64_t cases[][2] = {{0, 0},     {1, 0},           {2, 1},          {1023, 9},
                                        {1024, 10}, {UINT32_MAX, 31}, {UINT64_MAX, 31}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_EQUAL(log2_bucket(cases[i][0]), cases[i][1]);
    EXPECT_EQUAL(fine_bucket(256 + 3 * 16 + 15), 8 * 16 + 3);
}
