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
    struct demands demands;
    uint64_t each_ns;
    uint64_t deadline_ns;
};

/* Gates `candidate_name` against `probe` on cost alone, and gives one check for the whole. */
static bool trial(const struct self_check *self, const char *candidate_name, const char *name,
                  struct check *whole, struct error *err)
{
    struct pool *pool = self->run.pool;
    struct variant_spec base;
    struct variant_spec candidate;
    if (!spec_parse(pool, "probe", NULL, NULL, &base, err) ||
        !spec_parse(pool, candidate_name, NULL, NULL, &candidate, err))
        return false;
    if (spec_same(&base, &candidate, NULL))
        candidate.name = "probe (candidate)";

    struct gate_part part = {*self->scenario, &base, &candidate,
                             .policy = {.demands = self->demands}};
    struct scenario *scenario = &part.scenario;
    scenario->name = pool_printf(pool, "%s, %s", scenario->name, name);
    memset(&scenario->budgets, 0, sizeof scenario->budgets);
    memset(&scenario->setup, 0, sizeof scenario->setup);
    memset(scenario->passes, 0, sizeof scenario->passes);
    memset(scenario->observers, 0, sizeof scenario->observers);
    scenario->passes[PASS_COST] = true;

    check_list checks = {0};
    uint64_t deadline_ns = MIN(clock_now_ns() + self->each_ns, self->deadline_ns);
    if (!gate_plan(pool, &part, self->each_ns, err) ||
        !gate_measure(self->run, (part_list){&part, 1, 0}, deadline_ns, &checks, err))
        return false;

    enum verdict verdict = policy_verdict(checks);
    *whole = checks.items[0];
    EACH(check, checks)
        if (whole->verdict != verdict && check->verdict == verdict)
            *whole = *check;
    whole->name = name;
    return true;
}

/* Adds more and more cost until the gate catches it, which is the self-check's success. */
static bool find_smallest(const struct self_check *self, double cost_per_step, struct error *err)
{
    struct pool *pool = self->run.pool;
    struct gate *gate = &self->run.result->gate;
    for (int doublings = 0;
         ldexp(SMALLEST_EXCESS, doublings) < LARGEST_EXCESS && isnan(gate->resolves); doublings++) {
        double added = self->demands.margin + ldexp(SMALLEST_EXCESS, doublings);
        if (clock_now_ns() + self->each_ns / 3 > self->deadline_ns)
            break;

        struct check check;
        const char *padded =
            pool_printf(pool, "padded:%.0f", fmin(ceil(added / cost_per_step), 20000));
        if (!trial(self, padded, pool_printf(pool, "%.3g%% added", 100 * added), &check, err))
            return false;

        /* Here the limit is a minimum, and one that is not reached only leads to a larger cost. */
        bool caught = check.verdict == VERDICT_REGRESSION;
        check.verdict = caught ? VERDICT_PASS : VERDICT_EXCUSED;
        check.at_least = true;
        PUSH(pool, gate->checks, check);
        gate->resolves = caught ? check.value - 1 : NAN;
    }
    return true;
}

bool gate_self_check(struct run run, const struct scenario *scenario, struct demands demands,
                     uint64_t deadline_ns, struct error *err)
{
    struct gate *gate = &run.result->gate;
    struct self_check self = {run, scenario, demands,
                              (deadline_ns - MIN(clock_now_ns(), deadline_ns)) / 4, deadline_ns};
    struct check identical;
    if (!trial(&self, "probe", "identical", &identical, err))
        return false;
    PUSH(run.pool, gate->checks, identical);

    struct check calibration;
    if (!trial(&self, pool_printf(run.pool, "padded:%d", CALIBRATION_STEPS), "calibration",
               &calibration, err))
        return false;
    double cost_per_step = (calibration.value - 1) / CALIBRATION_STEPS;
    if (cost_per_step > 0 && !find_smallest(&self, cost_per_step, err))
        return false;

    bool resolves = identical.verdict == VERDICT_PASS && !isnan(gate->resolves);
    gate->verdict = resolves ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
    return true;
}
