#include "analysis/cost.h"

#include "analysis/evidence.h"
#include "base/text.h"

struct component cost_of(const struct slot *slot, const char *name)
{
    struct component total = {name, 0, 0};
    EACH(component, slot->components) {
        if (text_equal(component->name, name))
            return *component;
        total.ns += name ? 0 : component->ns;
    }
    return total;
}

slot_list cost_slots(struct pool *pool, slot_list slots, const char *variant)
{
    slot_list own = {0};
    EACH(slot, slots)
        if (text_equal(slot->variant, variant))
            PUSH(pool, own, *slot);
    return own;
}

number_list cost_per_call(struct pool *pool, slot_list slots)
{
    number_list costs = {0};
    EACH(slot, slots)
        PUSH(pool, costs, slot->run_count > 0 ? slot->run_time_ns / slot->run_count : NAN);
    return costs;
}

number_list cost_fractions(struct pool *pool, slot_list slots, const char *name, double cpus)
{
    number_list fractions = {0};
    EACH(slot, slots)
        PUSH(pool, fractions, cost_of(slot, name).ns / (slot->wall_ns * cpus));
    return fractions;
}

number_list cost_drain_fractions(struct pool *pool, const struct scenario_result *scenario,
                                 const char *variant)
{
    number_list fractions = {0};
    EACH(drain, scenario->drains)
        if (text_equal(drain->variant, variant))
            PUSH(pool, fractions, drain->ns / (drain->wall_ns * scenario->cpus));
    return fractions;
}

double cost_calls(const struct scenario_result *scenario, const char *variant, const char *program)
{
    double calls = 0;
    EACH(slot, scenario->slots)
        calls += text_equal(slot->variant, variant) ? cost_of(slot, program).calls : 0;
    EACH(kept, scenario->long_lived_slots)
        calls += text_equal(kept->slot.variant, variant) ? cost_of(&kept->slot, program).calls : 0;
    return calls;
}

bool cost_overflows(slot_list slots)
{
    size_t full = 0;
    EACH(slot, slots)
        full += slot->buffer_full || slot->overran;
    return full * 10 > slots.count;
}

size_t cost_short_slots(slot_list slots)
{
    size_t count = 0;
    EACH(slot, slots)
        count += slot->too_few_calls;
    return count;
}

/* Block by block: the variant's ns per call over `other`'s, or less `other`'s. */
static number_list paired(struct pool *pool, const struct scenario_result *scenario, slot_list own,
                          const char *other, bool ratio)
{
    SCOPED_POOL(scope);
    number_list costs = cost_per_call(pool, own);
    number_list others = cost_per_call(scope, cost_slots(scope, scenario->slots, other));
    for (size_t block = 0; block < costs.count; block++) {
        double against = block < others.count ? others.items[block] : NAN;
        costs.items[block] = ratio ? costs.items[block] / against : costs.items[block] - against;
    }
    return costs;
}

static struct estimate summary_of(enum figure_id figure, number_list samples)
{
    return evidence_for(&figures[figure], samples, COUNT_FIXED);
}

static struct estimate without_samples(struct estimate estimate)
{
    return (struct estimate){estimate.value, estimate.low, estimate.high, {0}};
}

/* With no slots it is 0, as for a variant that has no program. */
static struct estimate slot_fraction(const struct scenario_result *scenario, slot_list own,
                                     const char *component)
{
    SCOPED_POOL(pool);
    if (!own.count)
        return (struct estimate){0};
    return without_samples(
        summary_of(FIGURE_CPU_FRACTION, cost_fractions(pool, own, component, scenario->cpus)));
}

/* The two are sampled apart, so their bounds are added, which errs on the wide side. */
static struct estimate sum_of(struct estimate left, struct estimate right)
{
    struct estimate sum = {
        left.value + right.value, left.low + right.low, left.high + right.high, {0}};
    return evidence_within(&figures[FIGURE_CPU_FRACTION], sum);
}

static void summarise_program(const struct scenario_result *scenario, const char *variant,
                              slot_list own, struct program_result *program)
{
    SCOPED_POOL(pool);
    number_list per_call = {0};
    double calls = 0;
    double wall_ns = 0;
    EACH(slot, own) {
        struct component component = cost_of(slot, program->name);
        PUSH(pool, per_call, component.ns / component.calls);
        calls += component.calls;
        wall_ns += slot->wall_ns;
    }
    program->state =
        cost_calls(scenario, variant, program->name) > 0 ? STATE_MEASURED : STATE_NEVER_CALLED;
    program->calls_per_s = calls / wall_ns * 1e9;
    program->ns_per_call = without_samples(summary_of(FIGURE_PROGRAM_NS_PER_CALL, per_call));
    program->cpu_fraction = slot_fraction(scenario, own, program->name);
}

static void summarise_cost(struct pool *pool, const struct scenario_result *scenario,
                           struct variant_result *variant)
{
    SCOPED_POOL(scope);
    struct cost *cost = &variant->cost;
    slot_list own = cost_slots(scope, scenario->slots, variant->name);
    number_list drains = cost_drain_fractions(pool, scenario, variant->name);
    if (!own.count && !drains.count)
        return;
    cost->run_time_ns = cost->run_count = cost->recursion_misses = 0;
    EACH(slot, own) {
        cost->run_time_ns += slot->run_time_ns;
        cost->run_count += slot->run_count;
        cost->recursion_misses += slot->recursion_misses;
    }
    cost->ns_per_call = summary_of(FIGURE_NS_PER_CALL, cost_per_call(pool, own));
    cost->net_ns_per_call =
        summary_of(FIGURE_NET_NS_PER_CALL, paired(pool, scenario, own, "empty", false));
    cost->cost_vs_probe =
        summary_of(FIGURE_COST_VS_PROBE, paired(pool, scenario, own, variant->baseline, true));
    /* An agent drains its own maps, within its slots. */
    cost->reader_fraction =
        variant->agent.name ? (struct estimate){0} : summary_of(FIGURE_READER_FRACTION, drains);
    cost->cpu_fraction = sum_of(slot_fraction(scenario, own, NULL), cost->reader_fraction);
    struct estimate in_slots =
        slot_fraction(scenario, own, variant->agent.name ? AGENT_PROCESSES : BUFFER_READER);
    if (in_slots.value > 0)
        cost->reader_fraction = sum_of(cost->reader_fraction, in_slots);
    cost->lower_bound =
        cost->lower_bound || cost_overflows(own) || variant->agent.other_programs.count;
    EACH(program, variant->programs)
        if (own.count && text_equal(program->role, ROLE_ATTACHED))
            summarise_program(scenario, variant->name, own, program);
}

void cost_summarise(struct pool *pool, struct scenario_result *scenario)
{
    EACH(variant, scenario->variants) {
        summarise_cost(pool, scenario, variant);
        variant->agent.startup_ns =
            summary_of(FIGURE_STARTUP_NS, variant->agent.startup_ns.samples);
        variant->agent.startup_cpu_ns =
            summary_of(FIGURE_STARTUP_CPU_NS, variant->agent.startup_cpu_ns.samples);
    }
}
