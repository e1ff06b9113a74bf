#include "gate/checks.h"

#include "base/text.h"

/* Once a gate is lost, a striking figure gets this part of a pass's time to be proven in. */
#define PART_FOR_STRIKING 0.4

/* It may count a few that are then not made, which errs on the careful side. */
static double count_checks(const struct planner *planner, enum pass pass)
{
    const struct policy *policy = planner->policy;
    double count = 0;
    for (size_t i = 0; i < policy->budget_count; i++)
        count += figures[policy->budgets[i].figure].pass == pass;
    if (!planner->base)
        return count;

    if (pass == PASS_SLOWDOWN || pass == PASS_MEASURES)
        return count + 1;

    count += 2;
    if (pass == PASS_ACCURACY)
        return count + 2 * (double)planner->scenario->metrics.count;
    EACH(program, planner->candidate->programs)
        count += 2 * program_takes_part(program);
    return count;
}

static void add_comparisons(struct planner *planner)
{
    const struct policy *policy = planner->policy;
    struct whole_cost whole;
    if (policy->demands.by_work)
        whole = add_whole_work_checks(planner);
    else if (policy->with_agents)
        whole = add_whole_agent_checks(planner);
    else
        whole = add_whole_cost_checks(planner);
    if (policy->compares_error)
        add_error_checks(planner);

    if (policy->demands.by_work)
        add_program_work_checks(planner, whole);
    else
        add_program_cost_checks(planner, whole);
    add_hidden_cost_checks(planner, whole);
    add_memory_checks(planner);
    add_line_checks(planner);
    add_job_checks(planner);
    add_reach_checks(planner);
}

check_list policy_checks(struct pool *pool, const struct policy *policy,
                         const struct result *result, const struct scenario_result *scenario)
{
    struct planner planner = {.pool = pool,
                              .policy = policy,
                              .result = result,
                              .scenario = scenario,
                              .base = result_variant(scenario, policy->base),
                              .candidate = result_variant(scenario, policy->candidate),
                              .caveats = caveats_so_far(pool, result, scenario)};
    if (result_is_emulated(result))
        PUSH(pool, planner.caveats, (struct caveat){.code = CAVEAT_EMULATED});
    for (enum pass pass = 0; pass < PASS_COUNT; pass++)
        planner.alpha[pass] =
            REGRESSION_ALPHA /
            fmax(count_checks(&planner, pass) * (double)policy->scenario_count, 1);

    if (planner.base && policy->demands.by_replay && has_few_work_blocks(&planner))
        add_unknown(&planner, new_check(CHECK_GAP, "timeline", NULL, PASS_WORK),
                    (struct grounds){.reason = REASON_FEW_SWITCHES});
    else if (planner.base)
        add_comparisons(&planner);
    add_budget_checks(&planner);
    return planner.checks;
}

enum verdict policy_verdict(check_list checks)
{
    bool any_met = false;
    bool any_open = false;
    EACH(check, checks) {
        if (check->verdict == VERDICT_REGRESSION)
            return VERDICT_REGRESSION;
        any_met = any_met || check->verdict == VERDICT_PASS;
        any_open = any_open || check->verdict == VERDICT_INCONCLUSIVE;
    }
    return any_met && !any_open ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
}

bool policy_is_lost(const struct policy *policy, check_list checks)
{
    EACH(check, checks) {
        bool may_be_settled =
            check->wants_samples || (policy->has_later_scenarios && depends_on_workload(check));
        if (check->verdict == VERDICT_REGRESSION ||
            (check->verdict == VERDICT_INCONCLUSIVE && !may_be_settled))
            return true;
    }
    return false;
}

/* A gate that cannot pass still gives every figure, decides its budgets, and says what stands out.
 */
static bool matters_once_lost(const struct policy *policy, const struct check *check,
                              enum verdict verdict)
{
    if (check->kind == CHECK_BUDGET || check->reason == REASON_FEW_BLOCKS ||
        check->reason == REASON_FEW_ROUNDS)
        return true;

    bool may_be_regression = verdict != VERDICT_REGRESSION && check->value > check->limit;

    /* A slowdown is noisy, and the only way to turn a cost that cannot be bounded into a verdict.
     */
    if (check->kind == CHECK_SLOWDOWN)
        return may_be_regression;
    return check->is_striking &&
           (may_be_regression || policy->spent[check->pass] < PART_FOR_STRIKING);
}

bool policy_wants_more(const struct policy *policy, check_list checks, enum pass pass,
                       enum verdict earlier)
{
    enum verdict verdict = earlier == VERDICT_REGRESSION ? earlier : policy_verdict(checks);
    bool is_lost = earlier != VERDICT_NONE || policy_is_lost(policy, checks);
    EACH(check, checks)
        if (check->pass == (int)pass && check->wants_samples &&
            (!is_lost || matters_once_lost(policy, check, verdict)))
            return true;
    return false;
}

bool policy_waits_only_for_age(check_list checks)
{
    EACH(check, checks)
        if (check->pass == PASS_COST && check->wants_samples && check->reason != REASON_YOUNG)
            return false;
    return true;
}

bool policy_wants_long_block(const struct scenario_result *scenario, check_list checks)
{
    EACH(check, checks)
        if (check->kind == CHECK_COST && check->long_lived && check->wants_samples)
            return true;
    return !scenario->long_lived_slots.count;
}

struct check policy_skipped_mode(struct pool *pool, const struct policy *policy,
                                 const char *scenario)
{
    struct planner planner = {pool, policy,
                              .scenario = &(struct scenario_result){.name = scenario}};
    struct check check = new_check(CHECK_GAP, "mode", NULL, PASS_COST);
    check.detail = policy->why_not_replayed;
    add_unknown(
        &planner, check,
        (struct grounds){.reason = check.detail ? REASON_NOT_REPLAYED : REASON_MODE_SKIPPED});
    return planner.checks.items[0];
}
