#include "analysis/standing.h"

#include "base/text.h"

text_list standing_judged_counters(struct pool *pool, const struct scenario_result *scenario)
{
    text_list counters = {0};
    for (size_t metric = 1; metric < scenario->metrics.count; metric++) {
        double events = 0;
        EACH(row, scenario->processes)
            events += row->truth.of[metric];
        if (events > 0 && events >= LEAST_EVENTS * (double)scenario->rounds.count)
            PUSH(pool, counters, scenario->metrics.items[metric]);
    }
    return counters;
}

/* A variant that stands in for a counter's truth has no error in it. */
static struct estimate share_of(const struct scenario_result *scenario,
                                const struct variant_result *variant, const char *metric)
{
    EACH(counter, scenario->counter_details)
        if (text_equal(counter->name, metric) &&
            text_equal(counter->scored_against, variant->name) && result_is_scored(variant))
            return (struct estimate){0};
    return result_score(variant, result_main_scope(variant), metric, SCORE_SHARE);
}

struct estimate standing_worst_share(const struct scenario_result *scenario,
                                     const struct variant_result *variant, text_list metrics)
{
    struct estimate worst = NO_ESTIMATE;
    EACH(metric, metrics) {
        struct estimate share = share_of(scenario, variant, *metric);
        if (!isnan(share.value) && !(share.value <= worst.value))
            worst = share;
    }
    return worst;
}

static double higher(double left, double right)
{
    return isnan(left) || isnan(right) ? NAN : fmax(left, right);
}

static struct standing standing_of(const struct scenario_result *scenario,
                                   const struct variant_result *variant, text_list metrics)
{
    double slowdown = variant->slowdown.fraction.high;
    struct standing standing = {.variant = variant,
                                .cost = variant->cost.cpu_fraction.value,
                                .cost_unproven = variant->cost.lower_bound && isnan(slowdown),
                                .error = standing_worst_share(scenario, variant, metrics)};
    if (variant->cost.lower_bound && slowdown > 0)
        standing.cost = higher(standing.cost, slowdown / (1 + slowdown));
    EACH(metric, metrics) {
        struct estimate share = share_of(scenario, variant, *metric);
        standing.time_only = standing.time_only || isnan(share.value);
        standing.error_bound =
            isnan(share.value) ? standing.error_bound : higher(standing.error_bound, share.high);
    }
    return standing;
}

static bool has_figures(const struct standing *standing)
{
    return !isnan(standing->cost) && !isnan(standing->error.value);
}

/* An error over fewer metrics, or by cgroup, is the smaller for what it leaves out. */
static bool beats(const struct standing *left, const struct standing *right)
{
    return left->cost < right->cost && left->error.value < right->error.value &&
           !left->cost_unproven && (!left->time_only || right->time_only) &&
           result_main_scope(left->variant) == result_main_scope(right->variant);
}

static standing_list with_frontier(standing_list standings)
{
    EACH(standing, standings) {
        standing->on_frontier = has_figures(standing);
        EACH(other, standings)
            standing->on_frontier = standing->on_frontier && !beats(other, standing);
    }
    return standings;
}

text_list standing_metrics(struct pool *pool, const struct scenario_result *scenario,
                           const char *by)
{
    text_list counters = standing_judged_counters(pool, scenario);
    text_list metrics = {0};
    bool all = !by || text_equal(by, BY_ALL);
    if (all || text_equal(by, TIME_METRIC))
        PUSH(pool, metrics, TIME_METRIC);
    EACH(counter, counters)
        if (all || text_equal(by, *counter))
            PUSH(pool, metrics, *counter);
    return metrics;
}

standing_list standings_in(struct pool *pool, const struct scenario_result *scenario,
                           const char *by)
{
    text_list metrics = standing_metrics(pool, scenario, by);
    standing_list standings = {0};
    EACH(variant, scenario->variants)
        PUSH(pool, standings, standing_of(scenario, variant, metrics));
    return with_frontier(standings);
}

static void add_scenario(struct standing *overall, standing_list here)
{
    EACH(standing, here) {
        if (!text_equal(standing->variant->name, overall->variant->name))
            continue;
        overall->cost += standing->cost;
        overall->cost_unproven = overall->cost_unproven || standing->cost_unproven;
        overall->error = EXACTLY(higher(overall->error.value, standing->error.value));
        overall->error_bound = higher(overall->error_bound, standing->error_bound);
        overall->time_only = overall->time_only || standing->time_only;
        return;
    }
    overall->cost = NAN;
}

standing_list standings_overall(struct pool *pool, const struct result *result, const char *by)
{
    standing_list all = {0};
    standing_list complete = {0};
    double count = 0;
    EACH(scenario, result->scenarios) {
        if (!scenario->informative || !standing_metrics(pool, scenario, by).count)
            continue;
        standing_list here = standings_in(pool, scenario, by);
        if (count++ == 0) {
            all = here;
            continue;
        }
        EACH(overall, all)
            add_scenario(overall, here);
    }
    EACH(overall, all) {
        overall->cost /= count;
        if (has_figures(overall))
            PUSH(pool, complete, *overall);
    }
    return with_frontier(complete);
}
