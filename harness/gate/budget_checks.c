/* A scenario's budgets: one variant's figure against a fixed limit. */
#include "gate/checks.h"

#include "analysis/cost.h"
#include "base/text.h"
#include "gate/cost_evidence.h"

#include <sys/param.h>

static struct evidence cpu_fraction(const struct look *look, slot_list own, const char *variant)
{
    SCOPED_POOL(pool);
    struct evidence whole =
        evidence_of(cost_fractions(pool, own, NULL, look->scenario->cpus), SAMPLING_MANY);
    struct evidence reader =
        evidence_of(cost_drain_fractions(pool, look->scenario, variant), SAMPLING_FEW);
    if (result_variant(look->scenario, variant)->agent.name)
        return whole;
    whole.mean += reader.mean;
    whole.slack = evidence_radius(&reader, look->alpha);
    return whole;
}

static struct evidence cost_evidence(const struct look *look, enum figure_id metric,
                                     const struct variant_result *variant, slot_list slots)
{
    SCOPED_POOL(pool);
    slot_list own = cost_slots(pool, slots, variant->name);
    number_list costs = cost_per_call(pool, own);
    number_list baseline = cost_per_call(pool, cost_slots(pool, slots, variant->baseline));
    for (size_t i = 0; metric == FIGURE_COST_VS_PROBE && i < costs.count; i++)
        costs.items[i] = i < baseline.count ? log(costs.items[i] / baseline.items[i]) : NAN;
    struct evidence evidence = metric == FIGURE_CPU_FRACTION
                                   ? cpu_fraction(look, own, variant->name)
                                   : evidence_of(costs, SAMPLING_MANY);
    evidence.logarithmic = metric == FIGURE_COST_VS_PROBE;
    return evidence;
}

/* Those in which a long-lived load ran alone, in the later half of its life; or agents' long ones.
 */
static slot_list aged_slots(struct pool *pool, const struct look *look)
{
    const struct scenario_result *scenario = look->scenario;
    slot_list slots = {0};
    size_t count = scenario->long_lived_slots.count;
    EACH(kept, scenario->long_lived_slots)
        if (kept->alone &&
            (look->policy->with_agents ||
             2 * kept->slot.block >= scenario->long_lived_slots.items[count - 1].slot.block))
            PUSH(pool, slots, kept->slot);
    return slots;
}

static const struct program_result *missing_program(const struct look *look,
                                                    const struct variant_result *variant)
{
    EACH(program, variant->programs)
        if (text_equal(program->role, ROLE_UNUSABLE) && !program_on_event(variant, program->hook) &&
            !text_list_has(look->policy->accepted, program->name))
            return program;
    return NULL;
}

/* A fraction that reads too low can show an excess, but never that there is none. */
static void doubt_fraction(const struct look *look, const struct variant_result *variant,
                           struct judgement *judgement)
{
    const struct program_result *missing = missing_program(look, variant);
    if (!check_is(&judgement->check, judgement->check.at_least ? VERDICT_REGRESSION : VERDICT_PASS))
        return;
    if (missing) {
        look_doubt(judgement, CAUSE_LEFT_OUT);
        judgement->check.about = missing->name;
        judgement->check.detail = missing->reason;
    } else if (variant->unreadable && !text_list_has(look->policy->accepted, ACCEPT_TOTALS)) {
        look_doubt(judgement, CAUSE_UNREADABLE);
        judgement->check.about = ACCEPT_TOTALS;
    } else if ((variant->cost.lower_bound && !variant->sha256) ||
               variant->agent.other_programs.count) {
        look_doubt(judgement, CAUSE_LOWER_BOUND);
    }
}

static void judge_cost(const struct look *look, const struct budget *budget,
                       const struct variant_result *variant, struct judgement *judgement)
{
    SCOPED_POOL(pool);
    const struct scenario_result *scenario = look->scenario;
    struct check *check = &judgement->check;
    struct check later = *check;
    struct evidence fresh = cost_evidence(look, budget->figure, variant, scenario->slots);
    struct evidence aged = cost_evidence(look, budget->figure, variant, aged_slots(pool, look));
    bool few_blocks = cost_slots(pool, scenario->slots, variant->name).count < least_blocks(look);
    fresh.slack = few_blocks ? INFINITY : fresh.slack;
    evidence_judge(&fresh, look->alpha, check);
    evidence_judge(&aged, look->alpha, &later);
    if (!few_blocks && !check->at_least && check_is(check, VERDICT_PASS) &&
        later.value > LOAD_ALLOWANCE * check->value) {
        *check = later;
        check->long_lived = true;
        check->calls = long_lived_calls(scenario, variant->name);
    }
    if (check_is(check, VERDICT_INCONCLUSIVE))
        judgement->need = NEED_ALWAYS;
    else if (!look->policy->with_agents &&
             long_lived_calls(scenario, variant->name) < mature_calls(variant))
        judgement->need = NEED_IF_TIME;
    if (few_blocks || isnan(check->value)) {
        check->cause = few_blocks || (!scenario->drains.count && !variant->agent.name)
                           ? CAUSE_FEW_BLOCKS
                           : CAUSE_FEW_CALLS;
        return;
    }
    doubt_reach(look, budget, variant, judgement);
    if (budget->figure == FIGURE_CPU_FRACTION)
        doubt_fraction(look, variant, judgement);
    doubt_cost(look, judgement, variant,
               budget->figure == FIGURE_COST_VS_PROBE ? result_variant(scenario, variant->baseline)
                                                      : NULL);
}

static void judge_error(const struct look *look, const struct budget *budget,
                        const struct variant_result *variant, struct judgement *judgement)
{
    struct check *check = &judgement->check;
    struct estimate measured =
        figure_value(&figures[budget->figure], figure_owner_of(variant, budget->counter));
    struct evidence evidence = evidence_of(measured.samples, SAMPLING_FEW);
    evidence_judge(&evidence, look->alpha, check);
    judgement->need =
        check_is(check, VERDICT_INCONCLUSIVE) && !isnan(check->value) ? NEED_ALWAYS : NEED_NONE;
    if (isnan(check->value))
        check->cause = CAUSE_NO_TRUTH;
    else if (budget->figure == FIGURE_SHARE && !look->scenario->informative)
        check->cause = CAUSE_UNINFORMATIVE;
    doubt_error(look, judgement);
}

void add_budget_checks(struct look *look, enum pass pass)
{
    static void (*const judges[PASS_COUNT])(const struct look *, const struct budget *,
                                            const struct variant_result *, struct judgement *) = {
        [PASS_COST] = judge_cost, [PASS_ACCURACY] = judge_error, [PASS_WORK] = judge_work_budget};
    for (size_t i = 0; i < look->policy->budget_count; i++) {
        const struct budget *budget = &look->policy->budgets[i];
        const struct variant_result *variant = result_variant(look->scenario, budget->variant.name);
        if (figures[budget->figure].pass != pass)
            continue;
        const char *within = budget->counter ? budget->counter : budget->program;
        const char *name = pool_printf(look->pool, "%s%s%s of %s", figures[budget->figure].name,
                                       within ? " in " : "", within ? within : "", variant->name);
        struct judgement *judgement = look_add(look, CHECK_BUDGET, name, budget->program);
        struct check *check = &judgement->check;
        check->variant = variant->name;
        check->per = pass == PASS_ACCURACY ? NULL : "call";
        check->unit = unit_names[figures[budget->figure].unit];
        check->limit = budget->limit;
        check->at_least = budget->at_least;
        judges[pass](look, budget, variant, judgement);
        check_within(check, figures[budget->figure].least, figures[budget->figure].most);
    }
}
