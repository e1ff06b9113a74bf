#include "analysis/cost.h"

#include "analysis/statistics.h"
#include "base/text.h"

number_list cost_per_round(struct pool *pool, const struct scenario_result *scenario,
                           const char *variant)
{
    number_list costs = {0};
    EACH(slot, scenario->slots)
        if (text_equal(slot->variant, variant))
            PUSH(pool, costs, slot->run_count > 0 ? slot->run_time_ns / slot->run_count : NAN);
    return costs;
}

static number_list paired(struct pool *pool, const struct scenario_result *scenario,
                          const char *variant, const char *other, bool ratio)
{
    number_list costs = cost_per_round(pool, scenario, variant);
    number_list others = cost_per_round(pool, scenario, other);
    for (size_t round = 0; round < costs.count; round++) {
        double against = round < others.count ? others.items[round] : NAN;
        costs.items[round] = ratio ? costs.items[round] / against : costs.items[round] - against;
    }
    return costs;
}

number_list cost_ratios(struct pool *pool, const struct scenario_result *scenario,
                        const char *variant, const char *other)
{
    return paired(pool, scenario, variant, other, true);
}

number_list cost_differences(struct pool *pool, const struct scenario_result *scenario,
                             const char *variant, const char *other)
{
    return paired(pool, scenario, variant, other, false);
}

struct estimate cost_cpu_fraction(struct pool *pool, const struct scenario_result *scenario,
                                  const struct variant_result *variant, double alpha)
{
    number_list fractions = {0};
    EACH(slot, scenario->slots)
        if (text_equal(slot->variant, variant->name))
            PUSH(pool, fractions,
                 (slot->run_time_ns + slot->other_time_ns) / (slot->wall_ns * scenario->cpus));
    struct estimate programs =
        fractions.count ? estimate_mean(fractions, alpha) : (struct estimate){0};
    struct estimate reader =
        estimate_within(estimate_mean(variant->cost.reader_fraction.samples, alpha), 0, 1);
    /* The two are sampled apart, so their bounds are added, which errs on the wide side. */
    return estimate_within((struct estimate){programs.value + reader.value,
                                             programs.low + reader.low,
                                             programs.high + reader.high,
                                             {0}},
                           0, 1);
}

static void summarise_cost(struct pool *pool, const struct scenario_result *scenario,
                           struct variant_result *variant)
{
    struct cost *cost = &variant->cost;
    bool measured = cost->reader_fraction.samples.count > 0;
    double totals[3] = {0};
    EACH(slot, scenario->slots) {
        if (text_equal(slot->variant, variant->name)) {
            measured = true;
            totals[0] += slot->run_time_ns;
            totals[1] += slot->run_count;
            totals[2] += slot->recursion_misses;
        }
    }
    if (!measured)
        return;
    cost->run_time_ns = totals[0];
    cost->run_count = totals[1];
    cost->recursion_misses = totals[2];
    cost->ns_per_call = estimate_ratio(cost_per_round(pool, scenario, variant->name), ALPHA_95);
    cost->net_ns_per_call =
        estimate_median(cost_differences(pool, scenario, variant->name, "empty"), ALPHA_95);
    cost->cost_vs_probe =
        estimate_ratio(cost_ratios(pool, scenario, variant->name, variant->baseline), ALPHA_95);
    cost->reader_fraction =
        estimate_within(estimate_mean(cost->reader_fraction.samples, ALPHA_95), 0, 1);
    cost->cpu_fraction = cost_cpu_fraction(pool, scenario, variant, ALPHA_95);
}

static const struct slowdown_slot *unprobed_slot(const struct scenario_result *scenario,
                                                 int64_t round)
{
    EACH(slot, scenario->slowdown_slots)
        if (slot->round == round && !slot->variant)
            return slot;
    return NULL;
}

static void summarise_slowdown(struct pool *pool, const struct scenario_result *scenario,
                               struct variant_result *variant)
{
    number_list fractions = {0};
    number_list per_switch_ns = {0};
    EACH(slot, scenario->slowdown_slots) {
        const struct slowdown_slot *bare =
            text_equal(slot->variant, variant->name) ? unprobed_slot(scenario, slot->round) : NULL;
        if (!bare)
            continue;
        PUSH(pool, fractions,
             (slot->wall_ns / slot->progress) / (bare->wall_ns / bare->progress) - 1);
        PUSH(pool, per_switch_ns,
             (slot->cpu_ns - bare->cpu_ns / bare->progress * slot->progress) / slot->switches);
    }
    variant->slowdown = (struct slowdown){estimate_median(fractions, ALPHA_95),
                                          estimate_median(per_switch_ns, ALPHA_95)};
}

void cost_summarise(struct pool *pool, struct scenario_result *scenario)
{
    EACH(variant, scenario->variants) {
        summarise_cost(pool, scenario, variant);
        summarise_slowdown(pool, scenario, variant);
    }
}
