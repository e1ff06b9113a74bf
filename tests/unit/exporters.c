/* Exporters of known behaviour, on a simulated host. */
#include "exporter_model.h"
#include "support.h"

#include "base/random.h"
#include "base/text.h"

#include <stdlib.h>

#define CGROUPS(...)                                                                               \
    ((text_list){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})), 0})
#define WHOLE_TREE                                                                                 \
    CGROUPS("/", "/system", "/top", "/top/pod", STEADY_SCOPE, BURSTY_SCOPE,                        \
            BURSTY_SCOPE "/container")

/* The error of all three processes, over their true time. */
static double error_of(struct modelled_round round)
{
    double wrong_s = 0;
    double all_s = 0;
    cr_assert_null(round.failure, "%s", round.failure);
    for (int task = 0; task < MODELLED_COUNT; task++) {
        wrong_s += fabs(round.billed_s[task] - round.true_s[task]);
        all_s += round.true_s[task];
    }
    return wrong_s / all_s;
}

Test(exporters, a_prompt_one_is_exact_and_is_hardly_waited_for)
{
    SCOPED_POOL(pool);
    struct modelled_round round = model_round(pool, (struct model){0});
    EXPECT_NEAR(round.true_s[STEADY], 5.4, 1e-6);
    EXPECT_NEAR(error_of(round), 0, 1e-6);
    EXPECT_EQUAL(round.lag_s, 0);
    cr_expect(round.waited_s < 1 && !round.findings.lags);
}

Test(exporters, a_slow_one_is_exact_whether_the_work_can_be_paused_or_not)
{
    SCOPED_POOL(pool);
    for (int cannot_pause = 0; cannot_pause < 2; cannot_pause++) {
        struct model model = {.answer_s = 1.5, .cannot_pause = cannot_pause};
        struct modelled_round round = model_round(pool, model);
        EXPECT_NEAR(error_of(round), 0, 1e-6);
        cr_expect(round.findings.lags);
    }
}

Test(exporters, timestamps_make_one_exact_at_any_period_and_phase)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 40; trial++) {
        SCOPED_POOL(pool);
        struct model model = {.period_s = 1 + 19 * random_unit(&seed),
                              .phase_s = 20 * random_unit(&seed),
                              .stagger_s = 3 * random_unit(&seed),
                              .has_stamps = true,
                              .cgroups = trial & 1 ? WHOLE_TREE : (text_list){0},
                              .cannot_pause = trial & 2};
        EXPECT_NEAR(error_of(model_round(pool, model)), 0, 0.005);
    }
}

Test(exporters, samples_collected_every_ten_seconds_lag_by_that)
{
    SCOPED_POOL(pool);
    struct modelled_round round =
        model_round(pool, (struct model){.period_s = 10, .has_stamps = true, .duration_s = 3});
    EXPECT_NEAR(error_of(round), 0, 0.001);
    EXPECT_NEAR(round.lag_s, 10, 0.3);
    cr_expect(round.findings.lags);
}

Test(exporters, the_lag_of_one_without_timestamps_is_found)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 40; trial++) {
        SCOPED_POOL(pool);
        double lag_s = 0.6 + 14 * random_unit(&seed);
        struct model model = {.phase_s = 15 * random_unit(&seed),
                              .cgroups = trial & 1 ? WHOLE_TREE : (text_list){0}};
        *(trial & 2 ? &model.period_s : &model.delay_s) = lag_s;
        struct modelled_round round = model_round(pool, model);
        EXPECT_NEAR(round.billed_s[STEADY], round.true_s[STEADY], 1e-6);
        EXPECT_NEAR(round.billed_s[BURSTY], round.true_s[BURSTY], 1e-6);
        EXPECT_NEAR(error_of(round), 0, 0.01);
        EXPECT_NEAR(round.lag_s, lag_s, 0.45);
    }
}

Test(exporters, a_round_of_work_that_never_pauses_lies_between_two_refreshes)
{
    uint64_t seed = 3;
    for (int trial = 0; trial < 20; trial++) {
        SCOPED_POOL(pool);
        struct model model = {.period_s = 1 + 9 * random_unit(&seed),
                              .phase_s = 10 * random_unit(&seed),
                              .cannot_pause = true,
                              .duration_s = 12};
        EXPECT_NEAR(error_of(model_round(pool, model)), 0, 0.03);
    }
}

Test(exporters, an_error_of_its_own_is_kept_whole_however_it_lags)
{
    const struct model models[] = {
        {0},
        {.period_s = 5},
        {.period_s = 10, .has_stamps = true, .cannot_pause = true},
        {.period_s = 7, .stagger_s = 1, .has_stamps = true, .cgroups = WHOLE_TREE},
    };
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        SCOPED_POOL(pool);
        struct model model = models[i];
        model.steady_factor = 1.3;
        struct modelled_round round = model_round(pool, model);
        EXPECT_NEAR(round.billed_s[STEADY] / round.true_s[STEADY], 1.3, 0.005);
        EXPECT_NEAR(round.billed_s[BURSTY] / round.true_s[BURSTY], 1, 0.005);
    }
}

Test(exporters, billing_a_paused_workload_counts_only_within_the_round)
{
    SCOPED_POOL(pool);
    struct modelled_round round = model_round(pool, (struct model){.idle_part = 0.5});
    cr_expect(round.never_rests);
    EXPECT_NEAR(round.billed_s[STEADY], (0.9 + 0.5) * 6, 0.05);
}

Test(exporters, settle_covers_a_delay_that_is_too_long_to_find)
{
    SCOPED_POOL(pool);
    struct modelled_round round = model_round(pool, (struct model){.delay_s = 40, .settle_s = 41});
    EXPECT_NEAR(error_of(round), 0, 0.001);
}

Test(exporters, timestamps_that_never_catch_up_are_refused)
{
    SCOPED_POOL(pool);
    struct model model = {.period_s = 300, .phase_s = 99, .has_stamps = true};
    EXPECT_HAS(model_round(pool, model).failure, "did not catch up within 30s");
}

Test(exporters, a_gauge_is_a_split_of_the_time_since_it_last_moved)
{
    SCOPED_POOL(pool);
    EXPECT_NEAR(error_of(model_round(pool, (struct model){.is_gauge = true})), 0, 0.001);
    struct model periodic = {.is_gauge = true, .period_s = 3, .phase_s = 1.05, .duration_s = 30};
    EXPECT_NEAR(error_of(model_round(pool, periodic)), 0, 0.02);
}

static const char *undeclare(struct pool *pool, const char *page, size_t number)
{
    (void)number;
    return text_replace(pool, page, "# TYPE m gauge\n", "");
}

static const char *declare_gauge(struct pool *pool, const char *page, size_t number)
{
    (void)number;
    return pool_printf(pool, "# TYPE m gauge\n%s", page);
}

Test(exporters, a_gauge_taken_for_a_counter_is_refused_and_so_is_the_reverse)
{
    SCOPED_POOL(pool);
    EXPECT_HAS(model_round(pool, (struct model){.is_gauge = true, .edit = undeclare}).failure,
               "behaves like a gauge");
    EXPECT_HAS(model_round(pool, (struct model){.edit = declare_gauge}).failure,
               "behaves like a counter");
}

static const char *rename_each_time(struct pool *pool, const char *page, size_t number)
{
    return text_replace(pool, page, "\"}", pool_printf(pool, "\",comm=\"name%zu\"}", number));
}

/* Like the above, but the old series stay, with their last values. */
static const char *pile_up(struct pool *pool, const char *page, size_t number)
{
    static const char *earlier;
    const char *renamed = rename_each_time(pool, page, number < 8 ? 0 : 1);
    if (number < 8)
        earlier = renamed;
    return number < 8 ? renamed : pool_printf(pool, "%s%s", earlier, renamed);
}

Test(exporters, a_lifetime_total_is_billed_once_whatever_its_labels_do)
{
    SCOPED_POOL(pool);
    struct model model = {.edit = rename_each_time, .cannot_pause = true, .duration_s = 30};
    EXPECT_NEAR(error_of(model_round(pool, model)), 0, 1e-6);
    model.edit = pile_up;
    EXPECT_NEAR(error_of(model_round(pool, model)), 0, 1e-6);
}

static const char *overlook_steady_at_first(struct pool *pool, const char *page, size_t number)
{
    return number < 4 ? text_replace(pool, page, "m{who=\"11\"}", "other") : page;
}

Test(exporters, an_old_process_that_is_listed_late_is_not_billed_for_its_past)
{
    SCOPED_POOL(pool);
    struct model model = {.edit = overlook_steady_at_first, .cannot_pause = true};
    EXPECT_NEAR(error_of(model_round(pool, model)), 0, 1e-6);
}

Test(exporters, a_figure_for_a_container_covers_its_child)
{
    SCOPED_POOL(pool);
    struct modelled_round round =
        model_round(pool, (struct model){.cgroups = CGROUPS(STEADY_SCOPE, BURSTY_SCOPE)});
    EXPECT_NEAR(round.billed_s[BURSTY], 1.8, 1e-6);
    EXPECT_NEAR(round.unserved_s, 0.3, 1e-6);
}

Test(exporters, a_figure_for_the_whole_workload_bills_none_of_its_parts)
{
    SCOPED_POOL(pool);
    struct modelled_round round = model_round(pool, (struct model){.cgroups = CGROUPS("/top")});
    cr_assert_null(round.failure);
    EXPECT_EQUAL(round.billed_s[STEADY] + round.billed_s[BURSTY], 0);
    EXPECT_NEAR(round.billed_s[ITSELF], 5.4 + 1.8, 1e-6);
}

Test(exporters, figures_that_leave_out_their_children_are_not_taken_for_subtrees)
{
    SCOPED_POOL(pool);
    struct model model = {.cgroups = WHOLE_TREE, .is_exclusive = true};
    EXPECT_NEAR(error_of(model_round(pool, model)), 0, 1e-6);
}

Test(exporters, a_container_that_is_missed_is_not_made_good_from_its_pod)
{
    SCOPED_POOL(pool);
    struct model model = {.cgroups = CGROUPS("/top/pod", BURSTY_SCOPE)};
    EXPECT_EQUAL(model_round(pool, model).billed_s[STEADY], 0);
    model.cgroups = CGROUPS("/top/pod");
    EXPECT_NEAR(model_round(pool, model).billed_s[STEADY], 5.4, 1e-6);
}

static const char *start_empty(struct pool *pool, const char *page, size_t number)
{
    (void)pool;
    return number < 2 ? "" : page;
}

Test(exporters, a_long_past_in_a_first_figure_hides_no_later_error)
{
    SCOPED_POOL(pool);
    struct model model = {.steady_factor = 3,
                          .cgroups = CGROUPS(STEADY_SCOPE, BURSTY_SCOPE),
                          .edit = start_empty,
                          .cannot_pause = true,
                          .duration_s = 30};
    struct modelled_round round = model_round(pool, model);
    EXPECT_NEAR(round.billed_s[STEADY] / round.true_s[STEADY], 3, 0.05);
}

Test(exporters, a_lull_in_the_workload_is_not_taken_for_the_end_of_a_delay)
{
    SCOPED_POOL(pool);
    struct modelled_round round =
        model_round(pool, (struct model){.delay_s = 3, .is_bursty_alone = true});
    EXPECT_NEAR(round.billed_s[BURSTY], 1.8, 1e-6);
}

Test(exporters, one_that_refreshes_too_seldom_to_be_followed_is_refused)
{
    SCOPED_POOL(pool);
    struct model model = {.period_s = 120, .phase_s = 80, .duration_s = 30};
    EXPECT_HAS(model_round(pool, model).failure, "give its lag as \"settle\"");
}

static const char *round_off(struct pool *pool, const char *page, size_t number)
{
    const char *line = strstr(page, "m{who=\"11\"} ");
    (void)number;
    return pool_printf(pool, "# TYPE m gauge\nm{who=\"11\"} %.0f\nm{who=\"10\"} 0.5\n",
                       strtod(strchr(line, ' '), NULL));
}

Test(exporters, a_gauge_that_is_steady_is_billed_all_the_while)
{
    SCOPED_POOL(pool);
    struct model model = {.is_gauge = true, .edit = round_off, .duration_s = 30};
    struct modelled_round round = model_round(pool, model);
    EXPECT_NEAR(round.billed_s[STEADY] / round.billed_s[ITSELF], 9 / 0.5, 0.2);
}
