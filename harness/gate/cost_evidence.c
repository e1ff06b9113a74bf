#include "gate/cost_evidence.h"

#include "analysis/cost.h"
#include "base/text.h"

#include <sys/param.h>

/* Two loads of the same bytes differ by about this, from where their memory falls. */
#define LEAST_LOAD_DEVIATION 0.025
#define MATURE_CALLS 400000

bool cost_counts_progress(const struct scenario_result *scenario)
{
    EACH(slot, scenario->slots)
        if (slot->progress > 0)
            return true;
    return false;
}

struct amount {
    double ns;
    double count;
};

/* How to take an amount from one side's slots. */
struct side {
    slot_list slots;
    const char *program; /* NULL: the whole */
    bool by_progress;
    bool workload;      /* the workload's time in place of the subject's */
    double reader_cpus; /* what the reader of its totals keeps busy */
};

static struct amount amount_of(const struct side *side, size_t block)
{
    const struct slot *slot = &side->slots.items[block];
    struct component component = cost_of(slot, side->program);
    double units = side->by_progress ? slot->progress : slot->switches;
    if (side->program)
        return (struct amount){component.ns, component.calls};
    return (struct amount){side->workload ? slot->workload_cpu_ns
                                          : component.ns + side->reader_cpus * slot->wall_ns,
                           fmax(units, 0)};
}

static void add_amount(struct amount *total, struct amount more)
{
    total->ns += more.ns;
    total->count += more.count;
}

/* For each batch of blocks, the logarithm of the ratio of the means, or else their difference. */
static number_list compare(struct pool *pool, const struct side sides[2], struct amount totals[2])
{
    number_list samples = {0};
    struct amount batch[2] = {0};
    for (size_t block = 0; block < MIN(sides[0].slots.count, sides[1].slots.count); block++) {
        for (int side = 0; side < 2; side++) {
            struct amount amount = amount_of(&sides[side], block);
            add_amount(&batch[side], amount);
            add_amount(&totals[side], amount);
        }
        if (batch[0].count < LEAST_IN_BATCH || batch[1].count < LEAST_IN_BATCH)
            continue;
        double base = batch[0].ns / batch[0].count;
        double candidate = batch[1].ns / batch[1].count;
        PUSH(pool, samples, sides->workload ? candidate - base : log(candidate / base));
        batch[0] = batch[1] = (struct amount){0};
    }
    return samples;
}

static struct side side_of(struct pool *pool, const struct scenario_result *scenario,
                           const char *variant, const char *program)
{
    return (struct side){.slots = cost_slots(pool, scenario->slots, variant),
                         .program = program,
                         .by_progress = cost_counts_progress(scenario)};
}

/* Returns by what part of the side's whole cost its reader's could be off. */
static double add_reader(struct pool *pool, const struct scenario_result *scenario,
                         const char *variant, double alpha, struct side *side)
{
    struct evidence reader =
        evidence_of(cost_drain_fractions(pool, scenario, variant), SAMPLING_FEW);
    struct evidence rest =
        evidence_of(cost_fractions(pool, side->slots, NULL, scenario->cpus), SAMPLING_MANY);
    if (result_variant(scenario, variant)->can.drains_itself)
        return 0;
    side->reader_cpus = reader.mean * scenario->cpus;
    return evidence_radius(&reader, alpha) / (reader.mean + rest.mean);
}

struct cost_evidence fresh_evidence(const struct scenario_result *scenario, struct pairing variants,
                                    struct pairing programs, double alpha)
{
    SCOPED_POOL(pool);
    struct side sides[] = {side_of(pool, scenario, variants.base, programs.base),
                           side_of(pool, scenario, variants.candidate, programs.candidate)};
    struct amount totals[2] = {0};
    double slack = programs.base
                       ? 0
                       : add_reader(pool, scenario, variants.base, alpha, &sides[0]) +
                             add_reader(pool, scenario, variants.candidate, alpha, &sides[1]);
    struct evidence ratio = evidence_of(compare(pool, sides, totals), SAMPLING_MANY);
    ratio.logarithmic = true;
    ratio.slack = sides->slots.count < LEAST_BLOCKS ? INFINITY : slack;
    return (struct cost_evidence){ratio, totals[0].ns / totals[0].count,
                                  totals[1].ns / totals[1].count};
}

struct evidence workload_evidence(const struct scenario_result *scenario, struct pairing variants)
{
    SCOPED_POOL(pool);
    struct side sides[] = {side_of(pool, scenario, variants.base, NULL),
                           side_of(pool, scenario, variants.candidate, NULL)};
    struct amount totals[2] = {0};
    sides[0].workload = sides[1].workload = true;
    struct evidence difference = evidence_of(compare(pool, sides, totals), SAMPLING_MANY);
    difference.slack = sides->slots.count < LEAST_BLOCKS ? INFINITY : 0;
    return difference;
}

int64_t long_lived_half_way(const struct scenario_result *scenario)
{
    double left_ns = 0;
    EACH(kept, scenario->long_lived_slots)
        left_ns += kept->slot.wall_ns / 2;
    EACH(kept, scenario->long_lived_slots)
        if ((left_ns -= kept->slot.wall_ns) < 0)
            return kept->slot.block;
    return 0;
}

/* The logarithm of the loads' mean cost. They ran together, and so on the same units of work. */
static struct evidence load_costs(const struct scenario_result *scenario, const char *variant,
                                  const char *program)
{
    SCOPED_POOL(pool);
    LIST(struct amount) loads = {0};
    number_list costs = {0};
    size_t count = scenario->long_lived_slots.count;
    int64_t blocks = count ? scenario->long_lived_slots.items[count - 1].slot.block + 1 : 0;
    int64_t half_way = long_lived_half_way(scenario);
    EACH(kept, scenario->long_lived_slots) {
        if (kept->alone || kept->slot.block < half_way || !text_equal(kept->slot.variant, variant))
            continue;
        struct component component = cost_of(&kept->slot, program);
        if ((size_t)kept->load >= loads.count)
            EXTEND(pool, loads, (size_t)kept->load + 1 - loads.count);
        add_amount(&loads.items[kept->load],
                   (struct amount){component.ns, program ? component.calls : kept->slot.wall_ns});
    }
    EACH(load, loads)
        if (load->count >= LEAST_IN_BATCH && blocks >= LEAST_BLOCKS)
            PUSH(pool, costs, load->ns / load->count);
    struct evidence cost = evidence_of(costs, SAMPLING_FIXED);
    cost.standard_error /= cost.mean;
    cost.mean = log(cost.mean);
    return cost;
}

struct evidence long_lived_evidence(const struct scenario_result *scenario, struct pairing variants,
                                    struct pairing programs)
{
    struct evidence base = load_costs(scenario, variants.base, programs.base);
    struct evidence candidate = load_costs(scenario, variants.candidate, programs.candidate);
    double least = LEAST_LOAD_DEVIATION * sqrt(1 / base.count + 1 / candidate.count);
    double observed = hypot(base.standard_error, candidate.standard_error);
    return (struct evidence){.sampling = SAMPLING_FIXED,
                             .mean = candidate.mean - base.mean,
                             .standard_error = observed < least ? least : observed,
                             .count = base.count + candidate.count - 2,
                             .logarithmic = true};
}

/* The calls of its busiest program, and its time attached, for the variant's first such load. */
static struct amount life_of(const struct scenario_result *scenario, const char *variant)
{
    struct amount life = {0};
    int64_t load = -1;
    EACH(kept, scenario->long_lived_slots) {
        double most = 0;
        if ((load >= 0 && kept->load != load) || !text_equal(kept->slot.variant, variant))
            continue;
        load = kept->load;
        EACH(component, kept->slot.components)
            most = fmax(most, component->calls);
        add_amount(&life, (struct amount){kept->slot.wall_ns, most});
    }
    return life;
}

double long_lived_calls(const struct scenario_result *scenario, const char *variant)
{
    return life_of(scenario, variant).count;
}

double long_lived_wall_ns(const struct scenario_result *scenario, const char *variant)
{
    return life_of(scenario, variant).ns;
}

/* Only the later half of its life is judged, so a map must be able to fill in the first. */
double mature_calls(const struct variant_result *variant)
{
    return variant->programs.count ? fmax(MATURE_CALLS, 2 * variant->largest_map_entries) : 0;
}
