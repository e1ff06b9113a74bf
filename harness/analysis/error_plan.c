#include "analysis/error_plan.h"

#include "base/text.h"
#include "subject/agent/agent.h"

struct question question_of(const struct result *result, const struct scenario_result *scenario)
{
    const struct recommendation *advice = &result->recommendation;
    return (struct question){result, scenario, advice->by ? advice->by : BY_ALL, advice->max_error,
                             result->caveats};
}

static bool is_judged(const struct question *question, const struct scenario_result *scenario,
                      const char *metric)
{
    bool is_asked_for = text_equal(question->by, BY_ALL) || text_equal(question->by, metric);
    return is_asked_for &&
           (text_equal(metric, TIME_METRIC) || text_list_has(scenario->judged_counters, metric));
}

bool question_rests_on(const struct question *question, const struct scenario_result *scenario)
{
    if (!scenario->informative || (question->scenario && question->scenario != scenario))
        return false;
    return is_judged(question, scenario, TIME_METRIC) ||
           is_judged(question, scenario, question->by);
}

bool question_sets_aside(const struct question *question, const struct scenario_result *scenario)
{
    EACH(other, question->result->scenarios)
        if (question_rests_on(question, other))
            return !question_rests_on(question, scenario);
    return false;
}

struct estimate error_share(const struct scenario_result *scenario,
                            const struct variant_result *variant, const char *metric)
{
    if (result_is_scored(variant) && result_is_truth_for(scenario, variant, metric))
        return (struct estimate){0};
    return figure_value(&figures[FIGURE_SHARE], figure_owner_of(variant, metric));
}

bool is_kepler(const struct variant_result *variant)
{
    const char *setting = variant->agent.setting;
    return !isnan(variant->kepler_rate) ||
           (setting && text_starts(setting, KEPLER_RATE_SETTING "="));
}

static struct error_check check_of(const struct question *question,
                                   const struct scenario_result *scenario, enum figure_id id,
                                   struct figure_owner owner, enum excuse excuse)
{
    const struct figure *figure = &figures[id];
    struct estimate evidence = id == FIGURE_SHARE
                                   ? error_share(scenario, owner.variant, owner.metric)
                                   : figure_value(figure, owner);
    caveat_set caveats = caveats_on(question->caveats, scenario, figure, owner);
    struct decision decision = decide(evidence, (struct limit){question->max_error, false},
                                      caveat_effects(caveats), BIT(excuse));
    return (struct error_check){figure, owner.metric, evidence, decision,
                                caveat_that_stopped(caveats, decision)};
}

struct error_plan error_plan(const struct question *question,
                             const struct scenario_result *scenario,
                             const struct variant_result *variant)
{
    struct error_plan plan = {.breadth = variant->agent.by_cgroup ? BREADTH_CGROUP : BREADTH_ALL};
    enum excuse excuse =
        question_sets_aside(question, scenario) ? EXCUSE_OTHER_SCENARIO : EXCUSE_NONE;
    EACH(metric, scenario->metrics) {
        if (!is_judged(question, scenario, *metric))
            continue;
        struct error_check check =
            check_of(question, scenario, FIGURE_SHARE, figure_owner_of(variant, *metric), excuse);
        if (!isnan(check.evidence.value))
            plan.checks[plan.count++] = check;
        else if (plan.breadth == BREADTH_ALL)
            plan.breadth = BREADTH_TIME;
    }

    /* Figures by cgroup have no idle task: what it is billed counts in their share. */
    if (!plan.count || variant->agent.by_cgroup)
        return plan;

    struct figure_owner owner = figure_owner_of(variant, TIME_METRIC);
    struct error_check idle = check_of(question, scenario, FIGURE_IDLE_SHARE, owner,
                                       is_kepler(variant) ? EXCUSE_IDLE_SETTING : excuse);
    plan.needs_idle_setting = is_kepler(variant) && idle.decision.finding == FINDING_EXCUSED;
    plan.checks[plan.count++] = idle;
    return plan;
}
