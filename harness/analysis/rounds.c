#include "analysis/rounds.h"

#include "analysis/evidence.h"
#include "analysis/statistics.h"
#include "base/text.h"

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

/* Where time ran out before the samples were first looked at, they had no say in their number. */
static enum sample_count sample_count_of(const struct scenario_result *scenario, size_t count)
{
    if (!isnan(scenario->precision.target))
        return COUNT_UNTIL_PRECISE;
    return scenario->until_decided && count >= LEAST_DECIDING_ROUNDS ? COUNT_UNTIL_DECIDED
                                                                     : COUNT_FIXED;
}

void rounds_settle(const struct scenario_result *scenario, const struct figure *figure,
                   struct estimate *estimate)
{
    SCOPED_POOL(pool);
    number_list samples = estimate->samples;
    *estimate = evidence_for(figure, independent_samples(pool, scenario, samples),
                             sample_count_of(scenario, samples.count));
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
            rounds_settle(scenario, figure, figure_place(figure, *owner));
    }
    EACH(window, variant->windows) {
        rounds_settle(scenario, &figures[FIGURE_WAPE], &window->wape);
        rounds_settle(scenario, &figures[FIGURE_SHARE], &window->share);
    }
}

static void judge_precision(struct scenario_result *scenario)
{
    struct precision *precision = &scenario->precision;
    bool enough_rounds = true;
    *precision = (struct precision){.target = precision->target, .widest = NAN};
    EACH(variant, scenario->variants) {
        EACH(metric, scenario->metrics) {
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

static bool has_events(const struct scenario_result *scenario, size_t metric)
{
    EACH(row, scenario->processes)
        if (row->truth.of[metric] > 0)
            return true;
    return false;
}

/* Coverage has a value wherever truth has any events. */
static bool is_scored_for_all(const struct scenario_result *scenario, const char *metric)
{
    EACH(variant, scenario->variants)
        EACH(error, variant->errors[SCOPE_PROCESS])
            if (text_equal(error->metric, metric) && isnan(error->scores[SCORE_COVERAGE].value))
                return false;
    return true;
}

text_list rounds_judged_counters(struct pool *pool, const struct scenario_result *scenario)
{
    text_list counters = {0};
    for (size_t metric = 1; metric < scenario->metrics.count; metric++)
        if (has_events(scenario, metric) &&
            is_scored_for_all(scenario, scenario->metrics.items[metric]))
            PUSH(pool, counters, scenario->metrics.items[metric]);
    return counters;
}

bool rounds_have_one_cgroup(const struct scenario_result *scenario)
{
    double total_ns = 0;
    double largest_ns = 0; /* of each round, added up */
    double round_largest_ns = 0;
    EACH(row, scenario->cgroups) {
        double own_ns = row->name ? row->truth.of[0] : 0;
        if (row > scenario->cgroups.items && row->round != row[-1].round)
            round_largest_ns = 0;
        total_ns += own_ns;
        largest_ns += fmax(0, own_ns - round_largest_ns);
        round_largest_ns = fmax(round_largest_ns, own_ns);
    }
    return largest_ns > UNINFORMATIVE_SHARE * total_ns;
}

double rounds_idle_share(double idle_ns, double processes_ns)
{
    return idle_ns > 0 ? idle_ns / (idle_ns + processes_ns) : 0;
}

void rounds_summarise(struct pool *pool, struct scenario_result *scenario)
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
    scenario->judged_counters = rounds_judged_counters(pool, scenario);
    scenario->informative = largest_share <= UNINFORMATIVE_SHARE && truth->cpu_ns > 0;
    if (!isnan(scenario->precision.target))
        judge_precision(scenario);
}
