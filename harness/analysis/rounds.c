#include "analysis/rounds.h"

#include "analysis/evidence.h"
#include "analysis/standing.h"
#include "analysis/statistics.h"

/* Above this, any sampler gets `share` right. */
#define UNINFORMATIVE_SHARE 0.9

/* The phases of one timeline share its luck, so where there are several, each is one sample. */
static number_list independent_samples(struct pool *pool, const struct scenario_result *scenario,
                                       number_list samples)
{
    if (!(scenario->timeline.count > 1 && scenario->timeline.phases > 1))
        return samples;
    size_t phases = (size_t)scenario->timeline.phases;
    number_list means = {0};
    for (size_t first = 0; first + phases <= samples.count; first += phases)
        PUSH(pool, means, mean_of((number_list){samples.items + first, phases, 0}));
    return means;
}

static void settle(const struct scenario_result *scenario, const struct figure *figure,
                   struct estimate *estimate)
{
    SCOPED_POOL(pool);
    number_list samples = estimate->samples;
    enum sample_count count = isnan(scenario->precision.target) ? COUNT_FIXED : COUNT_UNTIL_PRECISE;
    *estimate = evidence_for(figure, independent_samples(pool, scenario, samples), count);
    estimate->samples = samples;
}

static void summarise_variant(const struct scenario_result *scenario,
                              struct variant_result *variant)
{
    SCOPED_POOL(pool);
    EACH_FIGURE(figure) {
        if (figure->pass != PASS_ACCURACY || figure->summary == SUMMARY_NONE)
            continue;
        owner_list owners = figure_owners(pool, figure, variant);
        EACH(owner, owners)
            settle(scenario, figure, figure_place(figure, *owner));
    }
    EACH(window, variant->windows) {
        settle(scenario, &figures[FIGURE_WAPE], &window->wape);
        settle(scenario, &figures[FIGURE_SHARE], &window->share);
    }
}

static void judge_precision(struct scenario_result *scenario)
{
    SCOPED_POOL(pool);
    struct precision *precision = &scenario->precision;
    text_list metrics = standing_metrics(pool, scenario, BY_ALL);
    bool enough_rounds = true;
    *precision = (struct precision){.target = precision->target, .widest = NAN};
    EACH(variant, scenario->variants) {
        EACH(metric, metrics) {
            struct estimate share =
                result_score(variant, result_main_scope(variant), *metric, SCORE_SHARE);
            double width = fmin(share.high - share.low, 1);
            if (isnan(share.value))
                continue;
            enough_rounds = enough_rounds && share.samples.count >= LEAST_PRECISE_ROUNDS;
            if (!(width <= precision->widest))
                *precision =
                    (struct precision){precision->target, width, variant->name, *metric, false};
        }
    }
    precision->reached = enough_rounds && precision->widest <= precision->target;
}

void rounds_summarise(struct scenario_result *scenario)
{
    struct truth *truth = &scenario->truth;
    double repeats = result_phases(scenario);
    double largest_share = 0;
    if (!scenario->rounds.count)
        return;
    truth->cpu_ns = truth->cross_check_ns = truth->background_ns = 0;
    EACH(round, scenario->rounds) {
        truth->cpu_ns += round->cpu_ns;
        truth->cross_check_ns += round->cross_check_ns;
        truth->background_ns += round->background_truth.count ? round->background_truth.of[0] : 0;
        largest_share += round->largest_share / (double)scenario->rounds.count;
    }
    truth->cpu_ns /= repeats;
    truth->background_ns /= repeats;
    EACH(variant, scenario->variants)
        summarise_variant(scenario, variant);
    scenario->informative = largest_share <= UNINFORMATIVE_SHARE && truth->cpu_ns > 0;
    if (!isnan(scenario->precision.target))
        judge_precision(scenario);
}

void rounds_conclude(struct pool *pool, struct scenario_result *scenario)
{
    rounds_summarise(scenario);
    scenario->judged_counters = standing_judged_counters(pool, scenario);
    if (scenario->truth.cpu_ns == 0)
        result_note(pool, &scenario->notes, "Uninformative: the workload used no CPU time.");
    else if (scenario->rounds.count && !scenario->informative)
        result_note(pool, &scenario->notes,
                    "Uninformative: one process has over 90%% of the workload's time, or the "
                    "background of all time, so any sampler gets share right. It supports no "
                    "recommendation.");
}
