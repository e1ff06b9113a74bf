#include "gate/checks.h"

#include "analysis/cost.h"
#include "base/text.h"
#include "result/fields.h"

#include <sys/param.h>

/* Shared by the checks of one pass, and at most half of it lies on the side of a regression. */
#define REGRESSION_ALPHA 0.01
/* With fewer, an interval on an error resolves nothing. */
#define LEAST_ROUNDS 3

bool check_is(const struct check *check, const char *verdict)
{
    return text_equal(check->verdict, verdict);
}

struct judgement *look_add(struct look *look, const char *kind, const char *name, const char *about)
{
    struct judgement *judgement = ADD(look->pool, look->judgements);
    struct check *check = shape_blank(&check_shape, &judgement->check);
    check->name = name;
    check->scenario = look->scenario->name;
    check->verdict = VERDICT_INCONCLUSIVE;
    check->kind = kind;
    check->about = about;
    return judgement;
}

void look_doubt(struct judgement *judgement, const char *cause)
{
    judgement->check.verdict = VERDICT_INCONCLUSIVE;
    judgement->check.advisory = false;
    judgement->check.cause = cause;
    judgement->need = MIN(judgement->need, isnan(judgement->check.value) ? NEED_ALWAYS : NEED_NONE);
}

void doubt_cost(const struct look *look, struct judgement *judgement,
                const struct variant_result *variant, const struct variant_result *other)
{
    SCOPED_POOL(pool);
    const struct check *check = &judgement->check;
    slot_list own = cost_slots(pool, look->scenario->slots, variant->name);
    slot_list others = cost_slots(pool, look->scenario->slots, other ? other->name : NULL);
    /* A cost that reads too low can show an excess, but never that there is none. */
    bool found_low = check_is(check, check->at_least ? VERDICT_REGRESSION : VERDICT_PASS);
    if (look->policy->emulated)
        look_doubt(judgement, CAUSE_EMULATED);
    else if (cost_short_slots(own) * 2 > own.count || cost_short_slots(others) * 2 > others.count)
        look_doubt(judgement, CAUSE_FEW_CALLS);
    else if (!check_is(check, VERDICT_INCONCLUSIVE) && cost_overflows(found_low ? own : others))
        look_doubt(judgement, CAUSE_LOWER_BOUND);
}

void doubt_error(const struct look *look, struct judgement *judgement)
{
    if (look->scenario->truth.suspect) {
        look_doubt(judgement, CAUSE_SUSPECT_TRUTH);
    } else if (look->scenario->rounds.count < LEAST_ROUNDS) {
        look_doubt(judgement, CAUSE_FEW_ROUNDS);
        judgement->need = NEED_ALWAYS;
    }
}

/* It may count a few that are then not made, which errs on the careful side. */
static double count_checks(const struct look *look, enum pass pass)
{
    double count = 0;
    for (size_t i = 0; i < look->policy->budget_count; i++)
        count += budget_is_cost(look->policy->budgets[i].metric) == (pass == PASS_COST);
    if (look->base && pass == PASS_ACCURACY)
        return count + 2 * (double)look->scenario->metrics.count + 1;
    for (size_t i = 0; look->base && i < look->candidate->programs.count; i++)
        count += 2 * text_equal(look->candidate->programs.items[i].role, ROLE_ATTACHED);
    return count + (look->base ? 2 : 0);
}

static bool can_be_accepted(const struct check *check)
{
    if (text_equal(check->kind, CHECK_PROGRAM))
        return text_equal(check->cause, CAUSE_FEW_CALLS);
    return text_equal(check->kind, CHECK_GAP) || text_equal(check->kind, CHECK_HOOKS);
}

static void accept_on_purpose(const struct policy *policy, struct judgement *judgement)
{
    struct check *check = &judgement->check;
    if (check_is(check, VERDICT_PASS) || !can_be_accepted(check) ||
        !text_list_has(policy->accepted, check->about))
        return;
    check->verdict = VERDICT_INCONCLUSIVE;
    check->advisory = check->accepted = true;
    judgement->need = NEED_NONE;
}

judgement_list policy_judge(struct pool *pool, const struct policy *policy,
                            const struct scenario_result *scenario, enum pass pass)
{
    struct look look = {pool,
                        policy,
                        scenario,
                        result_variant(scenario, policy->base),
                        result_variant(scenario, policy->candidate),
                        0,
                        {0}};
    look.alpha =
        REGRESSION_ALPHA / fmax(count_checks(&look, pass) * (double)policy->scenario_count, 1);
    if (look.base && pass == PASS_COST) {
        add_cost_checks(&look);
        add_program_gaps(&look);
    } else if (look.base && policy->compares_error) {
        add_error_checks(&look);
    }
    add_budget_checks(&look, pass);
    EACH(judgement, look.judgements)
        accept_on_purpose(policy, judgement);
    return look.judgements;
}

bool policy_wants_more(judgement_list judgements, bool failed, bool early)
{
    enum need greatest = NEED_NONE;
    EACH(judgement, judgements) {
        greatest = MAX(greatest, judgement->need);
        failed = failed || check_is(&judgement->check, VERDICT_REGRESSION);
    }
    if (failed)
        return greatest == NEED_ALWAYS;
    return greatest >= (early ? NEED_IF_TIME : NEED_UNLESS_FAILED);
}

/* The cost, then the errors in time, then the other comparisons, then the budgets as written. */
check_list policy_checks(struct pool *pool, const struct policy *policy,
                         const struct scenario_result *scenario)
{
    judgement_list costs = policy_judge(pool, policy, scenario, PASS_COST);
    judgement_list errors = policy_judge(pool, policy, scenario, PASS_ACCURACY);
    check_list checks = {0};
    size_t cost = 0;
    size_t error = 0;
    if (policy->base)
        PUSH(pool, checks, costs.items[cost++].check);
    while (error < errors.count && !text_equal(errors.items[error].check.kind, CHECK_BUDGET))
        PUSH(pool, checks, errors.items[error++].check);
    while (cost < costs.count && !text_equal(costs.items[cost].check.kind, CHECK_BUDGET))
        PUSH(pool, checks, costs.items[cost++].check);
    for (size_t i = 0; i < policy->budget_count; i++)
        PUSH(pool, checks,
             budget_is_cost(policy->budgets[i].metric) ? costs.items[cost++].check
                                                       : errors.items[error++].check);
    return checks;
}

const char *policy_verdict(check_list checks)
{
    bool passed = false;
    bool open = false;
    EACH(check, checks) {
        if (check_is(check, VERDICT_REGRESSION))
            return VERDICT_REGRESSION;
        passed = passed || (check_is(check, VERDICT_PASS) && !check->advisory);
        open = open || (check_is(check, VERDICT_INCONCLUSIVE) && !check->advisory);
    }
    return passed && !open ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
}
