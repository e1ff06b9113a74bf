#include "analysis/backfill.h"

#include "analysis/rounds.h"

/* For each round, the time that a variant billed to processes; NAN where it was not scored. */
static double *billed_by_round(struct pool *pool, const struct scenario_result *scenario,
                               size_t column)
{
    double *billed_ns = NEW_ARRAY(pool, double, scenario->rounds.count);
    EACH(round, scenario->rounds)
        if (round->background_truth.count)
            billed_ns[round - scenario->rounds.items] =
                round->background_attributed.items[column].of[0];
    EACH(row, scenario->processes)
        if ((uint64_t)row->round < scenario->rounds.count)
            billed_ns[row->round] += row->attributed.items[column].of[0];
    return billed_ns;
}

static void backfill_idle_share(struct pool *pool, const struct scenario_result *scenario,
                                struct variant_result *variant)
{
    SCOPED_POOL(scope);
    number_list idle_ns = variant->idle_ns.samples;
    number_list *shares = &variant->idle_share.samples;
    const double *billed_ns =
        billed_by_round(scope, scenario, (size_t)(variant - scenario->variants.items));
    for (size_t round = 0; round < scenario->rounds.count && shares->count < idle_ns.count; round++)
        if (!isnan(billed_ns[round]))
            PUSH(pool, *shares, rounds_idle_share(idle_ns.items[shares->count], billed_ns[round]));
    rounds_settle(scenario, &figures[FIGURE_IDLE_SHARE], &variant->idle_share);
}

void backfill_figures(struct pool *pool, struct result *result)
{
    if (result->schema >= 2)
        return;
    EACH(scenario, result->scenarios) {
        scenario->judged_counters = rounds_judged_counters(pool, scenario);
        EACH(variant, scenario->variants)
            backfill_idle_share(pool, scenario, variant);
    }
}
