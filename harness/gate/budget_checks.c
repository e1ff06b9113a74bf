/* A scenario's budgets: one variant's figure against a fixed limit. */
#include "gate/checks.h"

#include "analysis/cost.h"
#include "analysis/evidence.h"
#include "analysis/slowdown.h"
#include "analysis/work.h"
#include "base/text.h"
#include "gate/slowdown_evidence.h"
#include "gate/work_evidence.h"

/* One budget, while its grounds are gathered. */
struct claim {
    const struct planner *planner;
    const struct budget *budget;
    const struct variant_result *variant;
    struct check check;
};

static struct grounds grounds_for(const struct claim *claim, const struct evidence *evidence)
{
    const struct budget *budget = claim->budget;
    struct grounds grounds = grounds_of(evidence, (struct limit){budget->limit, budget->at_least},
                                        NAN, claim->planner->alpha[claim->check.pass]);
    grounds.interval = evidence_within(&figures[budget->figure], grounds.interval);

    /* What makes a cost a lower bound has a reason of its own, which can be accepted. */
    grounds.caveats = caveats_for(claim->planner, budget->figure, claim->variant, budget->counter) &
                      ~CAVEAT_BIT(CAVEAT_LOWER_BOUND);
    return grounds;
}

static bool is_on_switch(const struct program_result *program)
{
    return text_equal(program->role, ROLE_ATTACHED) && hook_is_switch(hook_of(program->hook));
}

static bool switch_has_tail_calls(const struct variant_result *variant)
{
    EACH(program, variant->programs)
        EACH(call, program->work.calls)
            if (is_on_switch(program) && text_equal(call->helper, "bpf_tail_call") &&
                call->calls > 0)
                return true;
    return false;
}

/* With no program named, it is all that runs for each switch: on that hook, or by a tail call. */
static bool is_in_budget(const struct claim *claim, const struct program_result *program)
{
    if (claim->budget->program)
        return text_equal(program->name, claim->budget->program);
    return is_on_switch(program) ||
           (text_equal(program->role, ROLE_TAIL_CALLED) && switch_has_tail_calls(claim->variant));
}

/* Unless the user has accepted `about`, it becomes the check's. Returns `reason`, or none. */
static enum reason unless_accepted(struct claim *claim, enum reason reason, const char *about,
                                   const char *detail)
{
    if (is_accepted(claim->planner, about))
        return REASON_NONE;
    claim->check.about = about;
    claim->check.detail = detail;
    return reason;
}

/* A program whose main path never ran looks cheap, whatever follows. */
static enum reason reason_in_programs(struct claim *claim)
{
    enum reason reason = REASON_NONE;
    EACH(program, claim->variant->programs) {
        if (reason || !is_in_budget(claim, program))
            continue;
        if (program->not_counted && claim->check.pass == PASS_WORK)
            reason =
                unless_accepted(claim, REASON_NOT_COUNTED, program->name, program->not_counted);
        else if (work_missed_main_path(program, NULL))
            reason = unless_accepted(claim, REASON_MAIN_PATH, program->name,
                                     work_unreached_lines(claim->planner->pool, program));
    }
    return reason;
}

/* Programs that did not run here, and timers that may not have fired. */
static enum reason reason_in_absent_work(struct claim *claim)
{
    enum reason reason = REASON_NONE;
    EACH(program, claim->variant->programs) {
        if (!reason && text_equal(program->role, ROLE_UNUSABLE) &&
            !program_on_event(claim->variant, program->hook))
            reason = unless_accepted(claim, REASON_LEFT_OUT, program->name, program->reason);
        if (!reason && program_takes_part(program) && program->defers_work)
            reason =
                unless_accepted(claim, REASON_LOWER_BOUND, ACCEPT_TIMERS, "it leaves out timers");
    }
    return reason;
}

/* What a fraction of the machine leaves out. */
static enum reason reason_in_fraction(struct claim *claim)
{
    const struct variant_result *variant = claim->variant;
    enum reason reason =
        variant->can.in_interrupts ? REASON_LOWER_BOUND : reason_in_absent_work(claim);
    if (!reason && variant->unreadable)
        reason = unless_accepted(claim, REASON_LOWER_BOUND, ACCEPT_TOTALS,
                                 "it leaves out the reading of totals, which have no layout");
    return reason;
}

static struct evidence cpu_fraction(const struct claim *claim, slot_list own)
{
    SCOPED_POOL(pool);
    const struct scenario_result *scenario = claim->planner->scenario;
    struct evidence whole =
        evidence_of(cost_fractions(pool, own, NULL, scenario->cpus), SAMPLING_MANY);
    if (claim->variant->can.drains_itself)
        return whole;

    struct evidence reader =
        evidence_of(cost_drain_fractions(pool, scenario, claim->variant->name), SAMPLING_FEW);
    whole.mean += reader.mean;
    whole.slack = evidence_radius(&reader, claim->planner->alpha[PASS_COST]);
    return whole;
}

static struct evidence cost_in(const struct claim *claim, slot_list slots)
{
    SCOPED_POOL(pool);
    slot_list own = cost_slots(pool, slots, claim->variant->name);
    if (claim->budget->figure == FIGURE_CPU_FRACTION)
        return cpu_fraction(claim, own);
    number_list costs = cost_per_call(pool, own);
    if (claim->budget->figure != FIGURE_COST_VS_PROBE)
        return evidence_of(costs, SAMPLING_MANY);

    number_list baseline = cost_per_call(pool, cost_slots(pool, slots, claim->variant->baseline));
    for (size_t i = 0; i < costs.count; i++)
        costs.items[i] = i < baseline.count ? log(costs.items[i] / baseline.items[i]) : NAN;
    struct evidence ratio = evidence_of(costs, SAMPLING_MANY);
    ratio.logarithmic = true;
    return ratio;
}

/* Those in which a long-lived load ran alone, in the later half of its life; or agents' long ones.
 */
static slot_list aged_slots(const struct planner *planner)
{
    const struct scenario_result *scenario = planner->scenario;
    slot_list slots = {0};
    int64_t half_way = planner->policy->with_agents ? 0 : long_lived_half_way(scenario);
    EACH(kept, scenario->long_lived_slots)
        if (kept->alone && kept->slot.block >= half_way)
            PUSH(planner->pool, slots, kept->slot);
    return slots;
}

/* A maximum must hold for a copy that has run a while. Accepting youth leaves the rest to decide.
 */
static void require_age(struct claim *claim, struct grounds *grounds)
{
    if (!claim->budget->at_least && !is_accepted(claim->planner, ACCEPT_YOUNG))
        note_youth(claim->planner, claim->variant, &claim->check, grounds);
}

/* The long-lived load decides where it is dearer than chance would make one load. */
static struct grounds cost_grounds(struct claim *claim)
{
    const struct planner *planner = claim->planner;
    const struct scenario_result *scenario = planner->scenario;
    struct evidence fresh = cost_in(claim, scenario->slots);
    struct evidence aged = cost_in(claim, aged_slots(planner));
    double calls = long_lived_calls(scenario, claim->variant->name);
    claim->check.long_lived =
        !claim->budget->at_least && evidence_usual_range(&aged).value >
                                        (1 + LOAD_ALLOWANCE) * evidence_usual_range(&fresh).value;
    claim->check.calls = claim->check.long_lived ? calls : NAN;

    struct grounds grounds = grounds_for(claim, claim->check.long_lived ? &aged : &fresh);
    if (has_few_blocks(planner, claim->variant)) {
        grounds.reason = REASON_FEW_BLOCKS;
        grounds.is_early = true;
        return grounds;
    }

    const char *other =
        claim->budget->figure == FIGURE_COST_VS_PROBE ? claim->variant->baseline : NULL;
    grounds.reason =
        isnan(grounds.interval.value)
            ? REASON_FEW_CALLS
            : reason_against_cost(planner, claim->variant, result_variant(scenario, other));
    if (!grounds.reason)
        grounds.reason = reason_in_programs(claim);
    if (!grounds.reason && claim->budget->figure == FIGURE_CPU_FRACTION)
        grounds.reason = reason_in_fraction(claim);
    if (!planner->policy->with_agents)
        require_age(claim, &grounds);
    return grounds;
}

static struct grounds error_grounds(struct claim *claim)
{
    struct figure_owner owner = figure_owner_of(claim->variant, claim->budget->counter);
    number_list samples = figure_value(&figures[claim->budget->figure], owner).samples;
    struct evidence evidence = error_evidence(claim->planner, samples);
    struct grounds grounds = grounds_for(claim, &evidence);
    grounds.reason = isnan(evidence.mean) ? REASON_NO_TRUTH : REASON_NONE;

    /* A variant that stands in for a counter's truth gets no samples in it, however many rounds. */
    owner.metric = TIME_METRIC;
    note_few_rounds(claim->planner, &grounds,
                    error_samples(claim->planner, FIGURE_SHARE, owner).count);
    return grounds;
}

static struct grounds work_grounds(struct claim *claim)
{
    const struct planner *planner = claim->planner;
    const struct budget *budget = claim->budget;
    struct work_series whole =
        work_series_of(planner->pool, planner->scenario, claim->variant, NULL, budget->figure);
    EACH(program, claim->variant->programs) {
        if (!is_in_budget(claim, program))
            continue;
        struct work_series own = work_series_of(planner->pool, planner->scenario, claim->variant,
                                                program, budget->figure);
        for (size_t block = 0; block < own.count; block++) {
            whole.amounts[block] += own.amounts[block];
            if (budget->program || is_on_switch(program))
                whole.runs[block] = fmax(whole.runs[block], own.runs[block]);
        }
    }

    struct evidence per_run = work_ratio(whole.amounts, whole.runs, whole.count);
    struct grounds grounds = grounds_for(claim, &per_run);
    grounds.reason = reason_in_programs(claim);
    grounds.is_early = grounds.reason == REASON_MAIN_PATH && is_counting_early(planner);
    if (has_few_work_blocks(planner)) {
        grounds.reason = REASON_FEW_BLOCKS;
        grounds.is_early = true;
    } else if (!grounds.reason && isnan(grounds.interval.high)) {
        grounds.reason = REASON_FEW_CALLS;
        grounds.is_early = is_counting_early(planner);
    }
    require_age(claim, &grounds);
    return grounds;
}

/* The evidence is of a ratio, so the limit is turned into one, and the interval back. */
static struct grounds slowdown_grounds(struct claim *claim)
{
    const struct planner *planner = claim->planner;
    const struct budget *budget = claim->budget;
    bool higher =
        budget->measure && result_measure(claim->variant, budget->measure)->higher_is_better;
    struct evidence ratio = slowdown_evidence(planner->scenario, claim->variant, budget->measure);
    struct limit limit = {slowdown_as_ratio(budget->limit, higher), budget->at_least};
    struct grounds grounds = grounds_of(&ratio, limit, NAN, planner->alpha[claim->check.pass]);
    grounds.limit.value = budget->limit;
    grounds.interval = (struct estimate){slowdown_of_ratio(grounds.interval.value, higher),
                                         slowdown_of_ratio(grounds.interval.low, higher),
                                         slowdown_of_ratio(grounds.interval.high, higher),
                                         {0}};
    grounds.caveats = caveats_for(planner, budget->figure, claim->variant, NULL);

    size_t least = ratio.sampling == SAMPLING_MANY ? LEAST_SLOWDOWN_BLOCKS : LEAST_RUN_BLOCKS;
    if (budget->measure && slowdown_met_zero(planner->scenario, budget->measure)) {
        grounds.reason = REASON_NO_RATIO;
    } else if (ratio.count < (double)least) {
        grounds.reason = REASON_FEW_BLOCKS;
        grounds.is_early = true;
    } else {
        grounds.reason = reason_in_programs(claim);
    }
    if (!grounds.reason)
        grounds.reason = reason_in_absent_work(claim);
    return grounds;
}

static void add_budget(struct planner *planner, const struct budget *budget)
{
    static struct grounds (*const gatherers[PASS_COUNT])(struct claim *) = {
        [PASS_COST] = cost_grounds,
        [PASS_ACCURACY] = error_grounds,
        [PASS_SLOWDOWN] = slowdown_grounds,
        [PASS_MEASURES] = slowdown_grounds,
        [PASS_WORK] = work_grounds};
    const struct figure *figure = &figures[budget->figure];
    const struct variant_result *variant = result_variant(planner->scenario, budget->variant.name);
    const char *within = budget->counter ? budget->counter : budget->program;
    const char *name = pool_printf(planner->pool, "%s%s%s of %s", figure->name,
                                   within ? " in " : "", within ? within : "", variant->name);
    if (budget->measure)
        name =
            pool_printf(planner->pool, "worsening of %s under %s", budget->measure, variant->name);

    struct claim claim = {planner, budget, variant,
                          new_check(CHECK_BUDGET, name, budget->program, figure->pass)};
    claim.check.figure = budget_metric(budget);
    claim.check.variant = variant->name;
    claim.check.per = figure->pass == PASS_COST || figure->pass == PASS_WORK ? "call" : NULL;
    claim.check.unit = unit_names[figure->unit];
    struct grounds grounds = gatherers[figure->pass](&claim);
    add_check(planner, claim.check, grounds);
}

void add_budget_checks(struct planner *planner)
{
    for (size_t i = 0; i < planner->policy->budget_count; i++)
        add_budget(planner, &planner->policy->budgets[i]);
}
