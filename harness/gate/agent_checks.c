/* The candidate's cost over the base's, where one or both are agents. */
#include "gate/checks.h"

#include "analysis/cost.h"
#include "base/text.h"

#include <sys/param.h>

/* An agent that keeps less of a CPU busy than this does nothing that could be compared. */
#define IDLE_CPUS 2e-5

/* In CPUs, with the reader's for a variant that has one of ours. */
static double cpus_used(const struct look *look, const struct slot *slot)
{
    SCOPED_POOL(pool);
    double reader =
        evidence_of(cost_drain_fractions(pool, look->scenario, slot->variant), SAMPLING_FEW).mean;
    return cost_of(slot, NULL).ns / slot->wall_ns + fmax(reader, 0) * look->scenario->cpus;
}

/*
 * Slots lie seconds apart, and a host's speed wanders in that time. The workload's own CPU time
 * wanders with it, so cost is taken over that. Programs run in the workload's time, and come off
 * it.
 */
static double relative_cost(const struct look *look, const struct slot *slot)
{
    double programs_ns = cost_of(slot, NULL).ns - cost_of(slot, AGENT_PROCESSES).ns -
                         cost_of(slot, BUFFER_READER).ns;
    double own_ns = fmax(slot->workload_cpu_ns - programs_ns, slot->workload_cpu_ns / 2);
    bool workload_is_busy = true;
    EACH(any, look->scenario->slots)
        workload_is_busy = workload_is_busy && any->workload_cpu_ns > any->wall_ns / 10;
    return fmax(cpus_used(look, slot), IDLE_CPUS) / (workload_is_busy ? own_ns / slot->wall_ns : 1);
}

/* Block by block. `programs` are both NULL for the whole cost. */
static struct evidence ratio_in(const struct look *look, slot_list slots, struct pairing programs,
                                enum sampling sampling)
{
    SCOPED_POOL(pool);
    slot_list base = cost_slots(pool, slots, look->base->name);
    slot_list candidate = cost_slots(pool, slots, look->candidate->name);
    number_list samples = {0};
    for (size_t block = 0; block < MIN(base.count, candidate.count); block++) {
        struct component before = cost_of(&base.items[block], programs.base);
        struct component after = cost_of(&candidate.items[block], programs.candidate);
        if (!programs.base)
            PUSH(pool, samples,
                 log(relative_cost(look, &candidate.items[block]) /
                     relative_cost(look, &base.items[block])));
        else if (before.calls >= LEAST_IN_BATCH && after.calls >= LEAST_IN_BATCH)
            PUSH(pool, samples, log((after.ns / after.calls) / (before.ns / before.calls)));
    }
    struct evidence ratio = evidence_of(samples, sampling);
    ratio.logarithmic = true;
    ratio.slack = sampling == SAMPLING_SOME && ratio.count < LEAST_AGENT_BLOCKS ? INFINITY : 0;
    return ratio;
}

static slot_list long_slots(const struct look *look)
{
    slot_list slots = {0};
    EACH(kept, look->scenario->long_lived_slots)
        PUSH(look->pool, slots, kept->slot);
    return slots;
}

static bool all_idle(const struct look *look, slot_list slots)
{
    EACH(slot, slots)
        if (cpus_used(look, slot) > IDLE_CPUS)
            return false;
    return slots.count > 0;
}

static struct judgement *add_whole(struct look *look, const char *name,
                                   const struct evidence *ratio)
{
    struct judgement *judgement = add_cost_ratio(look, name, (struct pairing){0}, ratio);
    judgement->check.per = PER_WORKLOAD_TIME;
    doubt_cost(look, judgement, look->candidate, look->base);
    return judgement;
}

/*
 * Slots of an interval are many, but miss work that is done seldom. One long block only has to lie
 * on the same side of the limit. If it does not, more are taken, and they alone decide.
 */
static void add_long(struct look *look, const struct evidence *ratio)
{
    struct judgement *judgement = add_whole(look, "cost, long-lived", ratio);
    struct judgement *total = look->judgements.items;
    struct check *check = &judgement->check;
    bool passes = check_is(&total->check, VERDICT_PASS);
    bool decided = passes || check_is(&total->check, VERDICT_REGRESSION);
    bool differs =
        decided && (ratio->count > 1 || (ratio->count && passes != (check->value <= check->limit)));
    check->long_lived = true;
    check->advisory = !differs && ratio->count;
    check->cause = ratio->count ? check->cause : CAUSE_FEW_BLOCKS;
    judgement->need =
        !check->advisory && check_is(check, VERDICT_INCONCLUSIVE) ? NEED_ALWAYS : NEED_NONE;
    if (!differs)
        return;
    look_doubt(total, CAUSE_UNEVEN);
    total->check.advisory = true;
}

/* Only a proven regression of one program counts: the whole cost is what is judged. */
static void add_program(struct look *look, const struct program_result *base,
                        const struct program_result *candidate)
{
    struct pairing programs = {base->name, candidate->name};
    struct evidence ratio = ratio_in(look, look->scenario->slots, programs, SAMPLING_SOME);
    if (!ratio.count)
        return;
    struct judgement *judgement = add_cost_ratio(
        look, pool_printf(look->pool, "cost of %s", candidate->name), programs, &ratio);
    doubt_cost(look, judgement, look->candidate, look->base);
    judgement->check.advisory = true;
    judgement->need = NEED_NONE;
}

void add_agent_checks(struct look *look)
{
    struct pairing whole = {0};
    slot_list slots = look->scenario->slots;
    struct evidence ratio = ratio_in(look, slots, whole, SAMPLING_SOME);
    struct evidence long_ratio = ratio_in(look, long_slots(look), whole, SAMPLING_FEW);
    /* With so few blocks, the check that matters most gets half of the chance of a false
     * regression. */
    double alpha = look->alpha / 2;
    look->alpha = REGRESSION_ALPHA / 2 / (double)look->policy->scenario_count;
    struct judgement *total = add_whole(look, "cost", &ratio);
    look->alpha = alpha;
    if (ratio.count < LEAST_AGENT_BLOCKS) {
        total->check.cause = total->check.cause ? total->check.cause : CAUSE_FEW_BLOCKS;
        total->need = NEED_ALWAYS;
    } else if (all_idle(look, slots) && all_idle(look, long_slots(look))) {
        look_doubt(total, CAUSE_IDLE);
    }
    add_long(look, &long_ratio);
    add_hook_check(look, fresh_evidence(look->scenario,
                                        (struct pairing){look->base->name, look->candidate->name},
                                        whole, alpha)
                             .base_ns);
    EACH(program, look->candidate->programs) {
        const struct program_result *before =
            program_counterpart(look->candidate, program, look->base);
        if (before && text_equal(program->role, ROLE_ATTACHED))
            add_program(look, before, program);
    }
}
