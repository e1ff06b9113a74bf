/* The candidate's cost over the base's: in all, program by program, and once it has run a while. */
#include "gate/checks.h"

#include "analysis/cost.h"
#include "analysis/statistics.h"
#include "base/text.h"

/* A program's interval takes about this many batches of calls. */
#define LEAST_BATCHES 6

static struct pairing sides_of(const struct planner *planner)
{
    return (struct pairing){planner->base->name, planner->candidate->name};
}

struct component slot_total(const struct planner *planner, const struct variant_result *variant,
                            const char *program)
{
    struct component total = {program, 0, 0};
    EACH(slot, planner->scenario->slots) {
        if (text_equal(slot->variant, variant->name)) {
            total.ns += cost_of(slot, program).ns;
            total.calls += cost_of(slot, program).calls;
        }
    }
    return total;
}

bool has_few_blocks(const struct planner *planner, const struct variant_result *variant)
{
    SCOPED_POOL(pool);
    size_t blocks = cost_slots(pool, planner->scenario->slots, variant->name).count;
    if (planner->policy->with_agents)
        return blocks < LEAST_AGENT_BLOCKS;
    return blocks < LEAST_BLOCKS || !planner->scenario->drains.count;
}

static bool defers_work(const struct variant_result *variant)
{
    return result_defers_work(variant) || variant->can.in_interrupts;
}

static bool reads_low(const struct planner *planner, const struct variant_result *variant,
                      bool hides_more)
{
    SCOPED_POOL(pool);
    return hides_more || variant->agent.other_programs.count ||
           cost_overflows(cost_slots(pool, planner->scenario->slots, variant->name));
}

static bool has_short_slots(const struct planner *planner, const struct variant_result *variant)
{
    SCOPED_POOL(pool);
    slot_list slots = cost_slots(pool, planner->scenario->slots, variant->name);
    return cost_short_slots(slots) * 2 > slots.count;
}

/*
 * Where both sides work in interrupts, what can be seen of each stands for the whole. A candidate's
 * own timers have a check to themselves, in hidden_costs.c.
 */
enum reason reason_against_cost(const struct planner *planner, const struct variant_result *variant,
                                const struct variant_result *other)
{
    if (has_short_slots(planner, variant) || (other && has_short_slots(planner, other)))
        return REASON_FEW_CALLS;
    if (reads_low(planner, variant,
                  other && variant->can.in_interrupts && !other->can.in_interrupts))
        return other && reads_low(planner, other, false) ? REASON_BOTH_LOWER_BOUNDS
                                                         : REASON_LOWER_BOUND;
    if (other && reads_low(planner, other, defers_work(other) && !defers_work(variant)))
        return REASON_BASE_LOWER_BOUND;
    return REASON_NONE;
}

static struct check new_cost_check(const struct planner *planner, const char *name,
                                   const char *program)
{
    struct check check = new_check(program ? CHECK_PROGRAM : CHECK_COST, name, program, PASS_COST);
    check.unit = "ratio";
    if (program)
        check.per = "call";
    else
        check.per = cost_counts_progress(planner->scenario) ? "unit of progress" : "switch";
    return check;
}

static struct grounds cost_grounds(const struct planner *planner, const struct evidence *ratio,
                                   double allowance)
{
    struct limit limit = {1 + planner->policy->demands.margin + allowance, false};
    struct grounds grounds = grounds_of(ratio, limit, 1, planner->alpha[PASS_COST]);
    grounds.caveats = caveats_for(planner, FIGURE_NS_PER_CALL, planner->candidate, NULL);
    grounds.is_early = has_few_blocks(planner, planner->candidate);
    grounds.reason = grounds.is_early
                         ? REASON_FEW_BLOCKS
                         : reason_against_cost(planner, planner->candidate, planner->base);
    return grounds;
}

static struct check new_long_lived_check(const struct planner *planner, const char *name,
                                         const char *program)
{
    struct check check =
        new_cost_check(planner, pool_printf(planner->pool, "%s, long-lived", name), program);
    check.long_lived = true;
    check.calls = long_lived_calls(planner->scenario, planner->candidate->name);
    return check;
}

static void add_whole_long_lived(struct planner *planner)
{
    struct evidence ratio =
        long_lived_evidence(planner->scenario, sides_of(planner), (struct pairing){0});
    struct check check = new_long_lived_check(planner, "cost", NULL);
    struct grounds grounds = cost_grounds(planner, &ratio, LOAD_ALLOWANCE);
    if (!planner->base->programs.count || !planner->candidate->programs.count)
        return;

    note_youth(planner, planner->candidate, &check, &grounds);
    if (sides_are_same(planner))
        grounds.excuses = BIT(EXCUSE_SAME_CODE);
    add_check(planner, check, grounds);
}

struct whole_cost add_whole_cost_checks(struct planner *planner)
{
    struct cost_evidence total = fresh_evidence(planner->scenario, sides_of(planner),
                                                (struct pairing){0}, planner->alpha[PASS_COST]);
    struct check check = new_cost_check(planner, "cost", NULL);
    struct grounds grounds = cost_grounds(planner, &total.ratio, 0);
    check.change_ns = EXACTLY(total.base_ns * (grounds.interval.value - 1));
    if (!grounds.reason && isnan(grounds.interval.high)) {
        grounds.reason = REASON_FEW_CALLS;
        grounds.is_early = can_reach(planner, PASS_COST, total.ratio.count, LEAST_BATCHES);
    }
    add_check(planner, check, grounds);

    add_whole_long_lived(planner);
    return (struct whole_cost){grounds.interval.high, slot_total(planner, planner->base, NULL).ns,
                               total.base_ns};
}

/* The scenario that calls it most is never excused, so it must be proven there. */
static bool is_called_more_elsewhere(const struct planner *planner, const char *program)
{
    EACH(other, planner->result->scenarios)
        if (cost_calls(other, planner->candidate->name, program) >
            cost_calls(planner->scenario, planner->candidate->name, program))
            return true;
    return false;
}

static void add_program(struct planner *planner, const struct program_result *before,
                        const struct program_result *program, struct whole_cost whole)
{
    const struct scenario_result *scenario = planner->scenario;
    struct pairing programs = {before->name, program->name};
    struct evidence aged = long_lived_evidence(scenario, sides_of(planner), programs);
    struct evidence fresh =
        planner->policy->with_agents
            ? agent_evidence(scenario, scenario->slots, sides_of(planner), programs, SAMPLING_SOME)
            : fresh_evidence(scenario, sides_of(planner), programs, 0).ratio;
    struct component base = slot_total(planner, planner->base, before->name);
    struct program_part part = {base.ns, base.ns / base.calls, NAN};

    const char *name = pool_printf(planner->pool, "cost of %s", program->name);
    struct check check = new_cost_check(planner, name, program->name);
    struct grounds grounds = cost_grounds(planner, &fresh, 0);
    struct grounds later = cost_grounds(planner, &aged, LOAD_ALLOWANCE);
    check.change_ns = EXACTLY(part.base_per_call * (grounds.interval.value - 1));
    if (!grounds.reason && isnan(grounds.interval.high)) {
        grounds.reason = REASON_FEW_CALLS;
        grounds.is_early =
            can_reach(planner, PASS_COST, base.calls / LEAST_IN_BATCH, LEAST_BATCHES);
        grounds.if_accepted = EXCUSE_ACCEPTED;
    }

    /* The long-lived loads have had many more calls, so they may bound a rare program first. */
    part.high = isnan(grounds.interval.high) ? later.interval.high : grounds.interval.high;
    grounds.excuses = excuses_of_program(planner, program, part, whole);
    if (grounds.reason == REASON_FEW_CALLS && is_called_more_elsewhere(planner, program->name))
        grounds.excuses |= BIT(EXCUSE_OTHER_SCENARIO);
    add_check(planner, check, grounds);

    /* Without an interval, the program is too rare for its state to have changed. */
    part.high = later.interval.high;
    later.excuses = excuses_of_program(planner, program, part, whole);
    if (!planner->policy->with_agents && !isnan(part.high))
        add_check(planner, new_long_lived_check(planner, name, program->name), later);
}

/* reach_checks.c has those that were never called. */
void add_program_cost_checks(struct planner *planner, struct whole_cost whole)
{
    EACH(program, planner->candidate->programs) {
        const struct program_result *before =
            program_counterpart(planner->candidate, program, planner->base);
        if (before && text_equal(program->role, ROLE_ATTACHED) &&
            cost_calls(planner->scenario, planner->base->name, before->name) &&
            cost_calls(planner->scenario, planner->candidate->name, program->name))
            add_program(planner, before, program, whole);
    }
}
