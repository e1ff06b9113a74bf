/*
 * The candidate's whole cost over the base's, where one or both are agents. Short slots are many,
 * but miss work that is done seldom. So a long block must lie on the same side of the limit as they
 * do. If it does not, more long blocks are taken, and they alone decide.
 */
#include "gate/checks.h"

static slot_list long_slots(const struct planner *planner)
{
    slot_list slots = {0};
    EACH(kept, planner->scenario->long_lived_slots)
        PUSH(planner->pool, slots, kept->slot);
    return slots;
}

static bool long_blocks_decide(struct grounds of_short, const struct evidence *of_long)
{
    enum finding finding = decide(of_short.interval, of_short.limit, 0, 0).finding;
    if (of_long->count != 1 || finding == FINDING_UNDECIDED)
        return of_long->count > 1;
    return (finding == FINDING_MET) != (exp(of_long->mean) <= of_short.limit.value);
}

struct whole_cost add_whole_agent_checks(struct planner *planner)
{
    const struct scenario_result *scenario = planner->scenario;
    struct pairing sides = {planner->base->name, planner->candidate->name};
    struct pairing whole = {0};
    slot_list longs = long_slots(planner);
    struct evidence of_short =
        agent_evidence(scenario, scenario->slots, sides, whole, SAMPLING_SOME);
    struct evidence of_long = agent_evidence(scenario, longs, sides, whole, SAMPLING_FEW);

    /* With so few blocks, this check gets half of the chance of a false regression. */
    double alpha = REGRESSION_ALPHA / 2 / (double)planner->policy->scenario_count;
    struct limit limit = {1 + planner->policy->demands.margin, false};
    struct check check = new_check(CHECK_COST, "cost", NULL, PASS_COST);
    check.unit = "ratio";
    check.per = PER_WORKLOAD_TIME;
    check.long_lived = long_blocks_decide(grounds_of(&of_short, limit, 1, alpha), &of_long);

    struct grounds grounds = grounds_of(check.long_lived ? &of_long : &of_short, limit, 1, alpha);
    grounds.caveats = caveats_for(planner, FIGURE_NS_PER_CALL, planner->candidate, NULL);
    grounds.is_early = of_short.count < LEAST_AGENT_BLOCKS || !of_long.count;
    if (grounds.is_early)
        grounds.reason = REASON_FEW_BLOCKS;
    else if (agents_are_idle(scenario, scenario->slots) && agents_are_idle(scenario, longs))
        grounds.reason = REASON_IDLE;
    else
        grounds.reason = reason_against_cost(planner, planner->candidate, planner->base);
    add_check(planner, check, grounds);

    return (struct whole_cost){grounds.interval.high, slot_total(planner, planner->base, NULL).ns,
                               fresh_evidence(scenario, sides, whole, alpha).base_ns};
}
