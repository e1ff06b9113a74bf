#include "support.h"

#include "analysis/scores.h"
#include "analysis/table.h"
#include "base/random.h"
#include "result/fields.h"

#include <string.h>

Test(scores, match_a_table_worked_out_on_paper)
{
    /* Scaled by 2 the estimates are 80, 10, 0 and 10, against 60, 30, 10 and 0. */
    const struct comparison rows[] = {{60, 40, 0, false},
                                      {30, 5, 0, false},
                                      {10, 0, 0, false},
                                      {0, 5, 0, false},
                                      {100, 50, 0, true}};
    double scores[SCORE_COUNT];
    scores_compute(rows, COUNT_OF(rows), 2, scores);
    EXPECT_EQUAL(scores[SCORE_COVERAGE], 0.5);
    EXPECT_EQUAL(scores[SCORE_WAPE], (20 + 20 + 10 + 10) / 100.0);
    EXPECT_EQUAL(scores[SCORE_SHARE], (0.10 + 0.10 + 0.05 + 0.05 + 0) / 2);
    EXPECT_EQUAL(scores[SCORE_BIAS], 0);
    EXPECT_EQUAL(scores[SCORE_SPREAD], 0.6);
    EXPECT_EQUAL(scores[SCORE_MISSED], 1 / 3.0);
    EXPECT_EQUAL(scores[SCORE_TOP10], 2 / 3.0);
    EXPECT_EQUAL(scores[SCORE_MAE], 15);
    EXPECT_EQUAL(scores[SCORE_MSE], (400 + 400 + 100 + 100) / 4.0);
    EXPECT_EQUAL(scores[SCORE_MAPE], (1 / 3.0 + 2 / 3.0 + 1) / 3);
}

Test(scores, attributing_nothing_misbills_everything_and_no_truth_gives_no_score)
{
    double scores[SCORE_COUNT];
    scores_compute((struct comparison[]){{5, 0, 0, false}, {7, 0, 0, false}}, 2, 1, scores);
    EXPECT_EQUAL(scores[SCORE_SHARE], 1);
    scores_compute((struct comparison[]){{0, 3, 0, false}}, 1, 1, scores);
    for (int score = 0; score < SCORE_COUNT; score++)
        cr_expect(isnan(scores[score]));
}

Test(scores, share_is_taken_within_each_window)
{
    /*
     * Right in the first window, at whatever scale; all wrong in the second, which has a
     * quarter of the truth.
     */
    const struct comparison rows[] = {
        {20, 2, 0, false}, {10, 1, 0, false}, {10, 0, 1, false}, {0, 900, 1, false}};
    double scores[SCORE_COUNT];
    scores_compute(rows, COUNT_OF(rows), 1, scores);
    EXPECT_EQUAL(scores[SCORE_SHARE], 0.25);
}

Test(scores, obey_their_identities_on_seeded_tables)
{
    uint64_t random = 3;
    for (int trial = 0; trial < 500; trial++) {
        struct comparison rows[30];
        struct comparison perfect[30];
        size_t count = 1 + random_below(&random, 30);
        double scale = 1 + (double)random_below(&random, 100);
        double scores[SCORE_COUNT];
        double rescaled[SCORE_COUNT];
        for (size_t i = 0; i < count; i++) {
            rows[i] = (struct comparison){1e6 * random_unit(&random),
                                          random_below(&random, 4) ? 1e5 * random_unit(&random) : 0,
                                          0, false};
            perfect[i] = (struct comparison){rows[i].truth, rows[i].truth / scale, 0, false};
        }
        scores_compute(rows, count, scale, scores);
        scores_compute(rows, count, 2 * scale, rescaled);
        cr_expect(scores[SCORE_SHARE] >= 0 && scores[SCORE_SHARE] <= 1 &&
                  scores[SCORE_SHARE] == rescaled[SCORE_SHARE]);
        cr_expect(scores[SCORE_WAPE] >= fabs(scores[SCORE_BIAS]) - 1e-9 &&
                  scores[SCORE_WAPE] <= fabs(scores[SCORE_BIAS]) + scores[SCORE_SPREAD] + 1e-9);
        cr_expect(scores[SCORE_MSE] >= pow(scores[SCORE_MAE], 2) * (1 - 1e-9));
        scores_compute(perfect, count, scale, scores);
        EXPECT_EQUAL(scores[SCORE_WAPE] + scores[SCORE_SHARE] + scores[SCORE_MISSED], 0);
        EXPECT_EQUAL(scores[SCORE_TOP10], 1);
    }
}

Test(charge_log,
     a_reused_pid_is_told_apart_by_time_and_else_goes_to_its_first_holder_in_the_interval)
{
    SCOPED_POOL(pool);
    struct charge_log *log = charge_log_new(pool, 1);
    uint32_t first = charge_log_process(log, 7, 7, 100);
    uint32_t second = charge_log_process(log, 7, 7, 200);
    cr_expect_eq(charge_log_owner(log, &(struct charge){OWNER_THREAD, 7, 7, .alive_ns = 150}),
                 first);
    cr_expect_eq(charge_log_owner(log, &(struct charge){OWNER_THREAD, 7, 9, .alive_ns = 250}),
                 second);
    cr_expect_eq(charge_log_owner(log, &(struct charge){.owner = OWNER_PROCESS, .pid = 7}), first);
    charge_log_end_interval(log, 1000);
    cr_expect_eq(charge_log_owner(log, &(struct charge){.owner = OWNER_PROCESS, .pid = 7}), second);
    cr_expect_eq(charge_log_owner(log, &(struct charge){.owner = OWNER_PROCESS, .pid = 8}),
                 INDEX_NONE);
}

Test(charge_log, rows_gather_by_process_thread_and_cgroup_with_one_for_the_background)
{
    SCOPED_POOL(pool);
    struct charge_log *log = charge_log_new(pool, 1);
    for (uint32_t pid = 1; pid <= 5; pid++) {
        /* 1 and 2 share a cgroup; 3 and 4 are background; 5 is outside the namespace. */
        uint32_t position = charge_log_process(log, pid, pid == 5 ? 0 : pid, 1);
        log->processes.items[position].workload = pid <= 2;
        for (uint32_t tid = 10 * pid; tid < 10 * pid + 2; tid++)
            charge_log_add(log, 1, &(struct charge){OWNER_THREAD, pid, tid, 1, .values = {pid}});
    }
    charge_log_add(log, 1, &(struct charge){.owner = OWNER_PROCESS, .values = {99}});
    struct table by_cgroup = table_build(pool, log, 1, SCOPE_CGROUP, 0);
    cr_expect_eq(table_build(pool, log, 1, SCOPE_THREAD, 0).rows.count, 5);
    cr_expect_eq(table_build(pool, log, 1, SCOPE_PROCESS, 0).rows.count, 3);
    cr_assert_eq(by_cgroup.rows.count, 2);
    EXPECT_EQUAL(*table_cells(&by_cgroup, 0, 1), 2 * (1 + 2));
    EXPECT_EQUAL(*table_cells(&by_cgroup, 1, 1), 2 * (3 + 4));
    EXPECT_EQUAL(log->columns[1].idle_ns, 99);
}
