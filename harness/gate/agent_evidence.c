/* The part of cost_evidence.h that is for agents. */
#include "gate/cost_evidence.h"

#include "analysis/cost.h"

#include <sys/param.h>

/* An agent that keeps less of a CPU busy than this does nothing that could be compared. */
#define IDLE_CPUS 2e-5

/* In CPUs, with the reader's for a variant that has one of ours. */
static double cpus_used(const struct scenario_result *scenario, const struct slot *slot)
{
    SCOPED_POOL(pool);
    double reader =
        evidence_of(cost_drain_fractions(pool, scenario, slot->variant), SAMPLING_FEW).mean;
    return cost_of(slot, NULL).ns / slot->wall_ns + fmax(reader, 0) * scenario->cpus;
}

/*
 * Slots lie seconds apart, and a host's speed wanders in that time. The workload's own CPU time
 * wanders with it, so cost is taken over that. Programs run in the workload's time, and come off
 * it.
 */
static double relative_cost(const struct scenario_result *scenario, const struct slot *slot)
{
    double programs_ns = cost_of(slot, NULL).ns - cost_of(slot, AGENT_PROCESSES).ns -
                         cost_of(slot, BUFFER_READER).ns;
    double own_ns = fmax(slot->workload_cpu_ns - programs_ns, slot->workload_cpu_ns / 2);
    bool workload_is_busy = true;
    EACH(any, scenario->slots)
        workload_is_busy = workload_is_busy && any->workload_cpu_ns > any->wall_ns / 10;
    return fmax(cpus_used(scenario, slot), IDLE_CPUS) /
           (workload_is_busy ? own_ns / slot->wall_ns : 1);
}

struct evidence agent_evidence(const struct scenario_result *scenario, slot_list slots,
                               struct pairing variants, struct pairing programs,
                               enum sampling sampling)
{
    SCOPED_POOL(pool);
    slot_list base = cost_slots(pool, slots, variants.base);
    slot_list candidate = cost_slots(pool, slots, variants.candidate);
    number_list samples = {0};
    for (size_t block = 0; block < MIN(base.count, candidate.count); block++) {
        struct component before = cost_of(&base.items[block], programs.base);
        struct component after = cost_of(&candidate.items[block], programs.candidate);
        if (!programs.base)
            PUSH(pool, samples,
                 log(relative_cost(scenario, &candidate.items[block]) /
                     relative_cost(scenario, &base.items[block])));
        else if (before.calls >= LEAST_IN_BATCH && after.calls >= LEAST_IN_BATCH)
            PUSH(pool, samples, log((after.ns / after.calls) / (before.ns / before.calls)));
    }

    struct evidence ratio = evidence_of(samples, sampling);
    ratio.logarithmic = true;
    ratio.slack = sampling == SAMPLING_SOME && ratio.count < LEAST_AGENT_BLOCKS ? INFINITY : 0;
    return ratio;
}

bool agents_are_idle(const struct scenario_result *scenario, slot_list slots)
{
    EACH(slot, slots)
        if (cpus_used(scenario, slot) > IDLE_CPUS)
            return false;
    return slots.count > 0;
}
