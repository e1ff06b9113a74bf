#include "gate/checks.h"

#include "analysis/cost.h"
#include "base/text.h"
#include "result/fields.h"

#include <sys/param.h>

/* With fewer, an interval on an error resolves nothing. */
#define LEAST_ROUNDS 3

bool check_is(const struct check *check, const char *verdict)
{
    return text_equal(check->verdict, verdict);
}

void check_within(struct check *check, double least, double most)
{
    check->low = check->low < least ? least : check->low;
    check->high = check->high > most ? most : check->high;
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

/* A timer's interrupt is in no program's statistics. An agent may not hold all that it loads. */
static bool hides_cost(const struct variant_result *variant, const struct variant_result *other)
{
    if (variant->agent.name)
        return variant->agent.other_programs.count;
    return !variant->sha256 && variant->cost.lower_bound &&
           (other->sha256 || !other->cost.lower_bound);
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
    else if (!check_is(check, VERDICT_INCONCLUSIVE) &&
             (cost_overflows(found_low ? own : others) ||
              (other && hides_cost(found_low ? variant : other, found_low ? other : variant))))
        look_doubt(judgement, CAUSE_LOWER_BOUND);
}

/* Variants that are scored alone have only a part of the scenario's rounds each. */
static size_t fewest_rounds(const struct scenario_result *scenario)
{
    size_t fewest = scenario->rounds.count;
    EACH(variant, scenario->variants) {
        size_t own = result_score(variant, result_main_scope(variant), TIME_METRIC, SCORE_SHARE)
                         .samples.count;
        if (result_is_scored(variant) && own < fewest)
            fewest = own;
    }
    return fewest;
}

void doubt_error(const struct look *look, struct judgement *judgement)
{
    if (look->scenario->truth.suspect) {
        look_doubt(judgement, CAUSE_SUSPECT_TRUTH);
    } else if (fewest_rounds(look->scenario) < LEAST_ROUNDS) {
        look_doubt(judgement, CAUSE_FEW_ROUNDS);
        judgement->need = NEED_ALWAYS;
    }
}

/* It may count a few that are then not made, which errs on the careful side. */
static double count_checks(const struct look *look, enum pass pass)
{
    double count = 0;
    for (size_t i = 0; i < look->policy->budget_count; i++)
        count += figures[look->policy->budgets[i].figure].pass == pass;
    if (look->base && pass == PASS_ACCURACY)
        return count + 2 * (double)look->scenario->metrics.count + 1;
    for (size_t i = 0; look->base && i < look->candidate->programs.count; i++)
        count += 2 * program_takes_part(&look->candidate->programs.items[i]);
    return count + (look->base ? 2 : 0);
}

static bool can_be_accepted(const struct check *check)
{
    if (text_equal(check->kind, CHECK_PROGRAM) || text_equal(check->kind, CHECK_WORK))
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

static enum pass deciding_pass(const struct policy *policy)
{
    return policy->by_work ? PASS_WORK : PASS_COST;
}

static void add_comparisons(struct look *look, enum pass pass)
{
    if (pass == deciding_pass(look->policy)) {
        if (pass == PASS_WORK)
            add_work_checks(look);
        else
            (look->policy->with_agents ? add_agent_checks : add_cost_checks)(look);
        add_program_gaps(look);
        add_totals_gap(look);
    }
    if (pass == PASS_WORK && !look->base->agent.name && !look->candidate->agent.name)
        add_reach_gaps(look);
    if (pass == PASS_ACCURACY && look->policy->compares_error)
        add_error_checks(look);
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
    if (look.base)
        add_comparisons(&look, pass);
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
        /* A cost that is still growing is given time, so that the figure reported is its last. */
        failed = failed || (check_is(&judgement->check, VERDICT_REGRESSION) &&
                            !(early && judgement->need == NEED_IF_TIME));
    }
    if (failed)
        return greatest == NEED_ALWAYS;
    return greatest >= (early ? NEED_IF_TIME : NEED_UNLESS_FAILED);
}

bool policy_wants_long_block(const struct policy *policy, const struct scenario_result *scenario)
{
    SCOPED_POOL(pool);
    judgement_list judgements = policy_judge(pool, policy, scenario, PASS_COST);
    EACH(judgement, judgements)
        if (judgement->check.long_lived && judgement->need >= NEED_UNLESS_FAILED)
            return true;
    return !scenario->long_lived_slots.count;
}

/* Moves up to `most` checks from the front of `from`, as far as its budgets. */
static void take_comparisons(struct pool *pool, judgement_list *from, size_t most,
                             check_list *checks)
{
    for (; most && from->count && !text_equal(from->items->check.kind, CHECK_BUDGET);
         most--, from->count--)
        PUSH(pool, *checks, from->items++->check);
}

/* The whole cost, then the errors, then the other comparisons, then the budgets as written. */
check_list policy_checks(struct pool *pool, const struct policy *policy,
                         const struct scenario_result *scenario)
{
    static const enum pass passes[] = {PASS_ACCURACY, PASS_COST, PASS_WORK};
    judgement_list of[PASS_COUNT] = {0};
    check_list checks = {0};
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        of[passes[i]] = policy_judge(pool, policy, scenario, passes[i]);
    take_comparisons(pool, &of[deciding_pass(policy)], 1, &checks);
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        take_comparisons(pool, &of[passes[i]], SIZE_MAX, &checks);
    for (size_t i = 0; i < policy->budget_count; i++)
        PUSH(pool, checks, of[figures[policy->budgets[i].figure].pass].items++->check);
    return checks;
}

/* A budget belongs to its own scenario, so no other can stand in for it. */
static bool is_about_calls(const struct check *check)
{
    if (text_equal(check->kind, CHECK_BUDGET))
        return false;
    return text_equal(check->cause, CAUSE_NEVER_CALLED) ||
           text_equal(check->cause, CAUSE_MAIN_PATH) ||
           (text_equal(check->cause, CAUSE_FEW_CALLS) && check->about);
}

static bool is_measured_in(const struct gate *gate, const char *scenario, const char *program)
{
    EACH(check, gate->checks)
        if (text_equal(check->scenario, scenario) && text_equal(check->about, program) &&
            is_about_calls(check))
            return false;
    return true;
}

void policy_reconcile(struct result *result)
{
    EACH(check, result->gate.checks)
        EACH(scenario, result->scenarios)
            if (is_about_calls(check) &&
                is_measured_in(&result->gate, scenario->name, check->about))
                check->advisory = true;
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
