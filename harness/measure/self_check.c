/* `gate --self-check`: the gate, tried on programs whose difference is known. */
#include "measure/gate.h"

#include "base/clock.h"
#include "base/text.h"

#include <string.h>
#include <sys/param.h>

#define CALIBRATION_STEPS 200
#define SMALLEST_EXCESS 0.025
#define LARGEST_EXCESS 0.5

/* Gates `candidate_name` against `probe` on cost alone, and names the check `name`. */
static struct check *trial(struct run run, struct scenario scenario, struct gate_options options,
                           const char *candidate_name, const char *name, struct error *err)
{
    struct variant_spec base;
    struct variant_spec candidate;
    if (!spec_parse(run.pool, "probe", NULL, NULL, &base, err) ||
        !spec_parse(run.pool, candidate_name, NULL, NULL, &candidate, err))
        return NULL;
    if (spec_same(&base, &candidate, NULL))
        candidate.name = "probe (candidate)";
    options.base = &base;
    options.candidate = &candidate;
    scenario.name = pool_printf(run.pool, "%s, %s", scenario.name, name);
    memset(&scenario.budgets, 0, sizeof scenario.budgets);
    memset(scenario.passes, 0, sizeof scenario.passes);
    scenario.passes[PASS_COST] = true;
    /* As strict as a gate on cost, wape, share and each counter. */
    if (!gate_plan(run.pool, &scenario, &options, err) ||
        !gate_scenario(run, &scenario, &options, 3 + COUNTER_MAX, err))
        return NULL;
    struct check *check = &run.result->gate.checks.items[run.result->gate.checks.count - 1];
    check->name = name;
    return check;
}

/* Adds more and more cost until the gate catches it, which is the self-check's success. */
static bool find_smallest(struct run run, const struct scenario *scenario,
                          const struct gate_options *each, double cost_per_step,
                          uint64_t deadline_ns, struct error *err)
{
    struct gate *gate = &run.result->gate;
    for (int doublings = 0;
         ldexp(SMALLEST_EXCESS, doublings) < LARGEST_EXCESS && isnan(gate->resolves); doublings++) {
        double added = each->margin + ldexp(SMALLEST_EXCESS, doublings);
        struct gate_options options = *each;
        uint64_t now_ns = clock_now_ns();
        if (now_ns + each->time_limit_ns / 3 > deadline_ns)
            break;
        options.time_limit_ns = MIN(each->time_limit_ns, deadline_ns - now_ns);
        struct check *check =
            trial(run, *scenario, options,
                  pool_printf(run.pool, "padded:%.0f", fmin(ceil(added / cost_per_step), 20000)),
                  pool_printf(run.pool, "%.3g%% added", 100 * added), err);
        if (!check)
            return false;
        bool caught = text_equal(check->verdict, VERDICT_REGRESSION);
        check->verdict = caught ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
        check->note = caught ? "caught" : "not caught";
        check->at_least = true;
        check->advisory = !caught;
        gate->resolves = caught ? check->value - 1 : NAN;
    }
    return true;
}

bool gate_self_check(struct run run, const struct scenario *scenario,
                     const struct gate_options *options, struct error *err)
{
    struct gate *gate = &run.result->gate;
    uint64_t deadline_ns = clock_now_ns() + options->time_limit_ns;
    struct gate_options each = {.margin = options->margin,
                                .time_limit_ns = options->time_limit_ns / 4};
    const struct check *check = trial(run, *scenario, each, "probe", "identical", err);
    if (!check)
        return false;
    const char *identical = check->verdict;
    check = trial(run, *scenario, each, pool_printf(run.pool, "padded:%d", CALIBRATION_STEPS),
                  "calibration", err);
    if (!check)
        return false;
    double cost_per_step = (check->value - 1) / CALIBRATION_STEPS;
    gate->checks.count--;
    if (cost_per_step > 0 && !find_smallest(run, scenario, &each, cost_per_step, deadline_ns, err))
        return false;

    bool sound = text_equal(identical, VERDICT_PASS);
    const char *first =
        sound ? "identical programs pass"
              : pool_printf(run.pool, "identical programs did not pass (%s)", identical);
    gate->verdict = sound && !isnan(gate->resolves) ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
    gate->summary = isnan(gate->resolves)
                        ? pool_printf(run.pool,
                                      "%s, and no added cost was caught in time; raise "
                                      "--time-limit, or quieten the machine.",
                                      first)
                        : pool_printf(run.pool,
                                      "%s; the smallest regression resolved was %.1f%%, at a "
                                      "margin of %g%% and within %.0f s.",
                                      first, 100 * gate->resolves, 100 * options->margin,
                                      (double)each.time_limit_ns / 1e9);
    return true;
}
