/* `gate --self-check`: the gate, tried on programs whose difference is known. */
#include "gate/gate.h"

#include "base/clock.h"
#include "base/text.h"

#include <string.h>
#include <sys/param.h>

#define CALIBRATION_STEPS 200
#define SMALLEST_EXCESS 0.025
#define LARGEST_EXCESS 0.5

struct self_check {
    struct run run;
    const struct scenario *scenario;
    struct gate_options options;
    uint64_t each_ns;
    uint64_t deadline_ns;
};

/* Gates `candidate_name` against `probe` on cost alone, and keeps one check for the whole. */
static struct check *trial(const struct self_check *self, const char *candidate_name,
                           const char *name, struct error *err)
{
    struct pool *pool = self->run.pool;
    check_list *checks = &self->run.result->gate.checks;
    size_t first = checks->count;
    struct scenario scenario = *self->scenario;
    struct gate_options options = self->options;
    struct variant_spec base;
    struct variant_spec candidate;
    if (!spec_parse(pool, "probe", NULL, NULL, &base, err) ||
        !spec_parse(pool, candidate_name, NULL, NULL, &candidate, err))
        return NULL;
    if (spec_same(&base, &candidate, NULL))
        candidate.name = "probe (candidate)";
    options.base = &base;
    options.candidate = &candidate;
    scenario.name = pool_printf(pool, "%s, %s", scenario.name, name);
    memset(&scenario.budgets, 0, sizeof scenario.budgets);
    memset(&scenario.setup, 0, sizeof scenario.setup);
    memset(scenario.passes, 0, sizeof scenario.passes);
    memset(scenario.observers, 0, sizeof scenario.observers);
    scenario.passes[PASS_COST] = true;
    if (!gate_plan(pool, &scenario, &options, self->each_ns, err) ||
        !gate_scenario(self->run, &scenario, &options,
                       MIN(clock_now_ns() + self->each_ns, self->deadline_ns), err))
        return NULL;
    struct check *check = &checks->items[first];
    check_list own = {check, checks->count - first, 0};
    const char *verdict = policy_verdict(own);
    EACH(other, own)
        if (!text_equal(check->verdict, verdict) && text_equal(other->verdict, VERDICT_REGRESSION))
            *check = *other;
    check->verdict = verdict;
    check->name = name;
    checks->count = first + 1;
    return check;
}

/* Adds more and more cost until the gate catches it, which is the self-check's success. */
static bool find_smallest(const struct self_check *self, double cost_per_step, struct error *err)
{
    struct pool *pool = self->run.pool;
    struct gate *gate = &self->run.result->gate;
    for (int doublings = 0;
         ldexp(SMALLEST_EXCESS, doublings) < LARGEST_EXCESS && isnan(gate->resolves); doublings++) {
        double added = self->options.margin + ldexp(SMALLEST_EXCESS, doublings);
        if (clock_now_ns() + self->each_ns / 3 > self->deadline_ns)
            break;
        struct check *check =
            trial(self, pool_printf(pool, "padded:%.0f", fmin(ceil(added / cost_per_step), 20000)),
                  pool_printf(pool, "%.3g%% added", 100 * added), err);
        if (!check)
            return false;
        bool caught = text_equal(check->verdict, VERDICT_REGRESSION);
        check->verdict = caught ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
        check->at_least = true;
        check->advisory = !caught;
        gate->resolves = caught ? check->value - 1 : NAN;
    }
    return true;
}

bool gate_self_check(struct run run, const struct scenario *scenario,
                     const struct gate_options *options, uint64_t deadline_ns, struct error *err)
{
    struct gate *gate = &run.result->gate;
    struct self_check self = {run, scenario, *options,
                              (deadline_ns - MIN(clock_now_ns(), deadline_ns)) / 4, deadline_ns};
    const struct check *check = trial(&self, "probe", "identical", err);
    if (!check)
        return false;
    bool sound = text_equal(check->verdict, VERDICT_PASS);
    check = trial(&self, pool_printf(run.pool, "padded:%d", CALIBRATION_STEPS), "calibration", err);
    if (!check)
        return false;
    double cost_per_step = (check->value - 1) / CALIBRATION_STEPS;
    gate->checks.count--;
    if (cost_per_step > 0 && !find_smallest(&self, cost_per_step, err))
        return false;
    gate->verdict = sound && !isnan(gate->resolves) ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
    return true;
}
