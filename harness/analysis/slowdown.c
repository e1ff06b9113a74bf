#include "analysis/slowdown.h"

#include "analysis/evidence.h"
#include "analysis/statistics.h"
#include "base/text.h"

/* Each list has a place for every block, which is NAN until it is set. */
static void set_sample(struct pool *pool, number_list *samples, int64_t block, double value)
{
    while (samples->count <= (size_t)block)
        PUSH(pool, *samples, NAN);
    samples->items[block] = value;
}

struct sides {
    number_list with;
    number_list without;
    double resolution;
    const char *unit;
};

static struct sides paces_of(struct pool *pool, const struct scenario_result *scenario,
                             const char *variant)
{
    struct sides sides = {0};
    EACH(slot, scenario->slowdown_slots) {
        if (text_equal(slot->variant, variant))
            set_sample(pool, &sides.with, slot->block, slot->wall_ns / slot->progress);
        else if (!slot->variant && (!slot->against || text_equal(slot->against, variant)))
            set_sample(pool, &sides.without, slot->block, slot->wall_ns / slot->progress);
    }
    return sides;
}

/* A percentile from a histogram has coarser steps than its digits, and shows it by repeating. */
static double step_shown_by(number_list readings)
{
    SCOPED_POOL(pool);
    number_list values = sorted_finite(pool, readings);
    double least_gap = INFINITY;
    size_t repeats = 0;
    for (size_t i = 1; i < values.count; i++) {
        double gap = values.items[i] - values.items[i - 1];
        repeats += gap == 0;
        least_gap = gap > 0 ? fmin(least_gap, gap) : least_gap;
    }
    return 2 * repeats >= values.count && isfinite(least_gap) ? least_gap : 0;
}

static struct sides readings_of(struct pool *pool, const struct scenario_result *scenario,
                                const char *variant, const char *measure)
{
    struct sides sides = {0};
    double digit = INFINITY;
    EACH(row, scenario->readings) {
        if (!text_equal(row->measure, measure) ||
            (row->variant && !text_equal(row->variant, variant)))
            continue;
        set_sample(pool, row->variant ? &sides.with : &sides.without, row->block, row->value);
        sides.unit = row->unit;

        /* Some programs leave off the zeros that end a number, so the finest reading tells. */
        digit = fmin(digit, row->resolution);
    }

    double step = fmax(digit, fmax(step_shown_by(sides.with), step_shown_by(sides.without)));
    sides.resolution = log1p(step / mean_of(sides.without));
    return sides;
}

/* A reading of 0 has no ratio. Leaving out only its block would favour one side, so all go. */
static struct log_ratios ratios_of(struct pool *pool, struct sides sides, bool higher_is_better)
{
    struct log_ratios ratios = {.resolution = sides.resolution,
                                .higher_is_better = higher_is_better};
    for (size_t block = 0; block < sides.with.count && block < sides.without.count; block++) {
        double change = log(sides.with.items[block] / sides.without.items[block]);
        if (sides.with.items[block] == 0 || sides.without.items[block] == 0)
            return (struct log_ratios){0};
        PUSH(pool, ratios.samples, higher_is_better ? -change : change);
    }

    /* Readings that scatter over several steps have a mean which is finer than one. */
    double mean = mean_of(ratios.samples);
    double squares = 0;
    EACH(sample, ratios.samples)
        squares += pow(*sample - mean, 2);
    if (sqrt(squares / (double)ratios.samples.count) > ratios.resolution / 2)
        ratios.resolution = 0;
    return ratios;
}

struct log_ratios slowdown_log_ratios(struct pool *pool, const struct scenario_result *scenario,
                                      const struct variant_result *variant, const char *measure)
{
    SCOPED_POOL(scope);
    if (!measure)
        return ratios_of(pool, paces_of(scope, scenario, variant->name), false);
    return ratios_of(pool, readings_of(scope, scenario, variant->name, measure),
                     result_measure(variant, measure)->higher_is_better);
}

double slowdown_of_ratio(double ratio, bool higher_is_better)
{
    return higher_is_better ? 1 - 1 / ratio : ratio - 1;
}

double slowdown_as_ratio(double worse, bool higher_is_better)
{
    return higher_is_better ? 1 / (1 - worse) : 1 + worse;
}

/*
 * The mean, since a cost that comes seldom counts too; and of logarithms, since a mean of ratios
 * reads high by their variance. Equal readings prove no more than their step does.
 */
static struct estimate worse_by(struct pool *pool, struct log_ratios ratios)
{
    struct estimate mean = estimate_mean(ratios.samples, ALPHA_95);
    if (!isnan(mean.low)) {
        mean.low = fmin(mean.low, mean.value - ratios.resolution);
        mean.high = fmax(mean.high, mean.value + ratios.resolution);
    }

    bool higher = ratios.higher_is_better;
    struct estimate worse = {slowdown_of_ratio(exp(mean.value), higher),
                             slowdown_of_ratio(exp(mean.low), higher),
                             slowdown_of_ratio(exp(mean.high), higher),
                             {0}};
    EACH(sample, ratios.samples)
        PUSH(pool, worse.samples, slowdown_of_ratio(exp(*sample), higher));
    return worse;
}

struct slowdown_slot slowdown_total(const struct scenario_result *scenario, const char *variant)
{
    struct slowdown_slot sum = {0};
    EACH(slot, scenario->slowdown_slots) {
        if (text_equal(slot->variant, variant)) {
            sum.wall_ns += slot->wall_ns;
            sum.progress += slot->progress;
            sum.cpu_ns += slot->cpu_ns;
            sum.switches += slot->switches;
        }
    }
    return sum;
}

bool slowdown_is_of_job(const struct scenario_result *scenario)
{
    EACH(slot, scenario->slowdown_slots)
        if (!slot->variant)
            return !slot->against && slot->slots == 1;
    return false;
}

bool slowdown_met_zero(const struct scenario_result *scenario, const char *measure)
{
    EACH(row, scenario->readings)
        if (row->value == 0 && (!measure || text_equal(row->measure, measure)))
            return true;
    return false;
}

/*
 * Of the time with the variant attached, f / (1 + f) went to it, on each CPU that sets the pace:
 *
 *     ns per switch = f / (1 + f) * max(wall time, their CPU time) / switches
 */
static double ns_per_switch(struct slowdown_slot sum, double fraction)
{
    if (isnan(sum.cpu_ns) || !(sum.switches > 0))
        return NAN;
    return fraction / (1 + fraction) * fmax(sum.wall_ns, sum.cpu_ns) / sum.switches;
}

static void summarise_pace(struct pool *pool, const struct scenario_result *scenario,
                           struct variant_result *variant)
{
    SCOPED_POOL(scope);
    struct estimate fraction = worse_by(pool, slowdown_log_ratios(scope, scenario, variant, NULL));
    struct slowdown_slot sum = slowdown_total(scenario, variant->name);
    variant->slowdown.fraction = fraction;
    variant->slowdown.ns_per_switch = (struct estimate){ns_per_switch(sum, fraction.value),
                                                        ns_per_switch(sum, fraction.low),
                                                        ns_per_switch(sum, fraction.high),
                                                        {0}};
}

static void summarise_measure(struct pool *pool, const struct scenario_result *scenario,
                              const char *variant, struct measure_result *measure)
{
    SCOPED_POOL(scope);
    struct sides sides = readings_of(pool, scenario, variant, measure->name);
    if (!sides.with.count)
        return;

    measure->unit = sides.unit;
    measure->with = evidence_for(&figures[FIGURE_MEASURE_WITH], sides.with, COUNT_FIXED);
    measure->without = evidence_for(&figures[FIGURE_MEASURE_WITHOUT], sides.without, COUNT_FIXED);
    measure->worse = worse_by(pool, ratios_of(scope, sides, measure->higher_is_better));
}

void slowdown_summarise(struct pool *pool, struct scenario_result *scenario)
{
    EACH(variant, scenario->variants) {
        summarise_pace(pool, scenario, variant);
        EACH(measure, variant->measures)
            summarise_measure(pool, scenario, variant->name, measure);
    }
}

double slowdown_widest_reach(const struct scenario_result *scenario, enum pass pass)
{
    SCOPED_POOL(pool);
    const struct figure *figure =
        &figures[pass == PASS_SLOWDOWN ? FIGURE_SLOWDOWN : FIGURE_MEASURE_WORSE];
    double widest = 0;
    EACH(variant, scenario->variants) {
        owner_list owners = figure_owners(pool, figure, variant);
        EACH(owner, owners) {
            struct estimate estimate = figure_value(figure, *owner);
            widest = fmax(widest, (estimate.high - estimate.low) / 2);
        }
    }
    return widest;
}
