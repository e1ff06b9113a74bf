/* Which variant is recommended, and what is said of the others. */
#include "analysis/recommend.h"
#include "base/text.h"
#include "made_result.h"
#include "result/fields.h"
#include "support.h"

#define EXPECT_WINNER(result, name) cr_expect_str_eq((result)->recommendation.variant, name)

Test(advice, is_the_cheapest_that_is_proven_and_says_why_each_cheaper_one_lost)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    made_variant(pool, scenario, "dear", 0.09, 0);
    made_variant(pool, scenario, "good", 0.03, 0.02);
    made_variant(pool, scenario, "close", 0.02, 0.045);
    made_variant(pool, scenario, "wrong", 0.01, 0.30);

    cr_expect_str_eq(advice_on(pool, result),
                     "Use good: 3.0% of the CPU, with 2.0% error in time.\n"
                     "It is the cheapest variant whose share error in time is proven within 5%, "
                     "as is its idle share.\n"
                     "close: undecided, with 4.5% share error in time (3.5% to 5.5%).\n"
                     "wrong: 30% share error in time (29% to 31%).");
}

Test(advice, holds_in_every_informative_scenario)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    made_scenario(pool, result, "second");
    made_scenario(pool, result, "one process")->informative = false;
    static const double cheap_shares[] = {0.01, 0.20, 0.01};
    for (size_t i = 0; i < 3; i++) {
        made_variant(pool, &result->scenarios.items[i], "cheap", 0.01, cheap_shares[i]);
        made_variant(pool, &result->scenarios.items[i], "dear", 0.02, 0.01);
    }

    EXPECT_HAS(advice_on(pool, result), "cheap: 20% share error in time on second");
    EXPECT_WINNER(result, "dear");
}

Test(advice, judges_the_worst_counter_however_few_its_events_unless_asked_for_one_metric)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    made_faults(pool, made_variant(pool, scenario, "times", 0.01, 0.01), 0.49);
    made_faults(pool, made_variant(pool, scenario, "counts", 0.02, 0.20), 0.01);
    made_faults(pool, made_variant(pool, scenario, "both", 0.03, 0.01), 0.01);

    const char *advice = advice_on(pool, result);
    EXPECT_WINNER(result, "both");
    EXPECT_HAS(advice, "times: 49% share error in page-faults");
    EXPECT_HAS(advice, "For time alone, use times");

    result->recommendation.by = TIME_METRIC;
    advice_on(pool, result);
    EXPECT_WINNER(result, "times");
    result->recommendation.by = FAULTS;
    advice_on(pool, result);
    EXPECT_WINNER(result, "counts");
}

Test(advice, the_worst_counter_is_at_least_the_highest_lower_bound)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    struct variant_result *variant = made_variant(pool, scenario, "uneven", 0.01, 0.07);
    made_faults(pool, variant, 0.18);
    *made_score(variant, FAULTS, SCORE_SHARE) =
        (struct estimate){.value = 0.18, .low = 0.01, .high = 0.37};
    advice_on(pool, result);
    /* Time stands in for a second counter, which is lower but proven to be over the limit. */
    PUSH(pool, scenario->judged_counters, TIME_METRIC);

    EXPECT_HAS(report_on(pool, result, "text"), "18.0 (6.0–37.0)");
}

Test(advice, a_counter_that_cannot_decide_proves_nothing)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct variant_result *variant = made_variant(pool, result->scenarios.items, "only", 0.01, 0);
    made_faults(pool, variant, 0.02);
    made_score(variant, FAULTS, SCORE_SHARE)->high = 0.4;

    EXPECT_HAS(advice_on(pool, result), "No variant is proven within 5%: only is undecided.");
    cr_expect_null(result->recommendation.variant);
    cr_expect(*recommend_wants_rounds(pool, result, result->scenarios.items));
}

Test(advice, more_rounds_go_only_to_the_undecided)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    made_variant(pool, scenario, "good", 0.03, 0.02);
    made_variant(pool, scenario, "close", 0.02, 0.05);
    made_variant(pool, scenario, "wrong", 0.01, 0.30);

    const bool *wanted = recommend_wants_rounds(pool, result, scenario);
    cr_expect(!wanted[0] && wanted[1] && !wanted[2]);
    scenario->truth.suspect = true;
    cr_expect(!recommend_wants_rounds(pool, result, scenario)[1], "no round can mend truth");
}

Test(advice, billing_the_idle_task_disqualifies_unless_a_setting_stops_it)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    made_variant(pool, scenario, "mine", 0.01, 0.015)->idle_share = about(0.71);
    made_kepler(pool, scenario, 0, 0.02, 0.015)->idle_share = about(0.71);

    const char *advice = advice_on(pool, result);
    EXPECT_HAS(advice, "Use probe with EXCLUDE_SWAPPER_PROCESS=true");
    EXPECT_HAS(advice, "mine: 71% of its time billed to the idle task");
    cr_expect_str_eq(result->recommendation.kepler_setting,
                     "EXPERIMENTAL_BPF_SAMPLE_RATE=0 EXCLUDE_SWAPPER_PROCESS=true");
    EXPECT_HAS(report_on(pool, result, "text"), "idle share");

    *made_score(result_variant(scenario, "probe"), TIME_METRIC, SCORE_SHARE) = about(0.07);
    EXPECT_HAS(advice_on(pool, result), "Without EXCLUDE_SWAPPER_PROCESS=true, which came in "
                                        "v0.8.0, 71% of the energy goes to the idle task.");

    *made_score(result_variant(scenario, "probe"), TIME_METRIC, SCORE_SHARE) = about(0.015);
    result_variant(scenario, "probe")->idle_share = about(0.01);
    advice_on(pool, result);
    cr_expect_str_eq(result->recommendation.kepler_setting, "EXPERIMENTAL_BPF_SAMPLE_RATE=0");
}

Test(advice, for_kepler_goes_by_time_and_needs_the_counters_that_it_would_read)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    made_faults(pool, made_kepler(pool, scenario, 0, 0.05, 0.01), 0.01);
    made_faults(pool, made_kepler(pool, scenario, 10, 0.01, 0.02), 0.50);
    scenario->conditions.kepler_reads_in_vain = false;

    EXPECT_HAS(advice_on(pool, result), "No advice for Kepler: its variants read other counters");
    cr_expect_null(result->recommendation.kepler_setting);

    scenario->conditions.has_pmu = true;
    scenario->counters = "hardware";
    advice_on(pool, result);
    EXPECT_WINNER(result, "probe");
    cr_expect_str_eq(result->recommendation.kepler_setting, "EXPERIMENTAL_BPF_SAMPLE_RATE=10");
}

Test(advice, an_object_with_keplers_layout_speaks_only_for_a_kepler_that_has_it)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    struct variant_result *object = made_kepler(pool, scenario, 0, 0.01, 0.01);
    object->name = "dropin.o";
    object->kind = "object";
    object->sha256 = "0123456789abcdef";
    EXPECT_HAS(advice_on(pool, result), "For Kepler built with dropin.o, set ");

    made_kepler(pool, scenario, 0, 0.05, 0.068);
    EXPECT_HAS(advice_on(pool, result), "For Kepler, no rate measured qualifies");
    cr_expect_null(result->recommendation.kepler_setting);
}

Test(advice, one_that_bills_cgroups_proves_nothing_on_a_single_cgroup)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    struct variant_result *agent = made_variant(pool, scenario, "agent:groups", 0.01, 0.001);
    agent->agent = (struct agent_result){.name = "groups", .by_cgroup = true};
    agent->errors[SCOPE_CGROUP] = agent->errors[SCOPE_PROCESS];
    agent->errors[SCOPE_PROCESS].count = 0;
    PUSH(pool, scenario->cgroups, (struct cgroup_row){.name = "first", .truth = {1, {1e9}}});
    PUSH(pool, scenario->cgroups, (struct cgroup_row){.truth = {1, {1e9}}});
    advice_on(pool, result);
    cr_expect_null(result->recommendation.variant);
    cr_expect_eq(result->recommendation.overall.stopped_by, CAVEAT_UNINFORMATIVE);

    PUSH(pool, scenario->cgroups, (struct cgroup_row){.name = "second", .truth = {1, {5e8}}});
    advice_on(pool, result);
    EXPECT_WINNER(result, "agent:groups");
}

Test(advice, an_accurate_exporter_wins_or_is_given_a_reason)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    made_variant(pool, scenario, "agent:exporter", 0.01, 0.008)->agent.name = "exporter";
    advice_on(pool, result);
    EXPECT_WINNER(result, "agent:exporter");

    made_faults(pool, made_variant(pool, scenario, "both", 0.03, 0.01), 0.01);
    EXPECT_HAS(advice_on(pool, result), "agent:exporter: it bills time alone.");
    EXPECT_WINNER(result, "both");
}

Test(advice, a_lower_bound_wins_only_on_its_slowdown)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    made_variant(pool, scenario, "plain", 0.04, 0.01);
    struct variant_result *bounded = made_variant(pool, scenario, "bounded", 0.001, 0.01);
    bounded->cost.lower_bound = true;
    EXPECT_HAS(advice_on(pool, result), "bounded: its cost is only a lower bound");

    bounded->slowdown.fraction = about(0.10);
    advice_on(pool, result);
    EXPECT_WINNER(result, "plain");
    bounded->slowdown.fraction = about(0.02);
    advice_on(pool, result);
    EXPECT_WINNER(result, "bounded");

    /* Its timer may have fired in no slot. */
    struct program_result *timer = ADD_BLANK(pool, bounded->programs, program_shape);
    timer->role = ROLE_ATTACHED;
    timer->defers_work = true;
    advice_on(pool, result);
    EXPECT_WINNER(result, "plain");
}

Test(advice, a_lower_bound_stands_on_the_frontier_where_its_slowdown_puts_it)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    made_variant(pool, scenario, "plain", 0.04, 0.01);
    struct variant_result *bounded = made_variant(pool, scenario, "bounded", 0.001, 0.02);
    bounded->cost.lower_bound = true;

    bounded->slowdown.fraction = about(0.10);
    advice_on(pool, result);
    cr_expect_not(result->recommendation.standings.items[1].on_frontier);
    bounded->slowdown.fraction = about(0.035);
    advice_on(pool, result);
    cr_expect(result->recommendation.standings.items[1].on_frontier);
}

Test(advice, the_frontier_has_neither_the_beaten_nor_one_that_billed_nothing)
{
    SCOPED_POOL(pool);
    struct result *result = made_result(pool);
    struct scenario_result *scenario = result->scenarios.items;
    made_variant(pool, scenario, "accurate", 0.03, 0.01);
    made_variant(pool, scenario, "cheap", 0.01, 0.20);
    made_variant(pool, scenario, "beaten", 0.04, 0.20);
    *made_score(made_variant(pool, scenario, "silent", 0.001, 1), TIME_METRIC, SCORE_MISSED) =
        EXACTLY(1);

    EXPECT_HAS(advice_on(pool, result), "silent: it billed nothing to the workload.");
    const struct standing *standings = result->recommendation.standings.items;
    cr_expect(standings[0].on_frontier && standings[1].on_frontier);
    cr_expect(!standings[2].on_frontier && !standings[3].on_frontier);
}

Test(advice, the_first_line_stays_short_whatever_the_name)
{
    SCOPED_POOL(pool);
    static const double shares[] = {0.01, 0.05};
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        struct result *result = made_result(pool);
        made_variant(pool, result->scenarios.items, pool_printf(pool, "v%0200d", 1), 0.1,
                     shares[i]);
        advice_on(pool, result);
        cr_expect_lt(text_width(result->recommendation.summary), 100);
        EXPECT_HAS(result->recommendation.summary, "v0000");
    }
}
