#include "base/parse.h"
#include "cli/outcome.h"
#include "cli/plan.h"
#include "cli/progress.h"
#include "measure/passes.h"

static const struct option run_options[] = {
    {"precision", "PART", "take rounds until every interval on share is this narrow, such as 5%"},
    {"time-limit", "TIME", "for those rounds, in each scenario (default 10m)"},
    {0},
};

static bool read_precision(const struct arguments *arguments, struct scenario *scenario,
                           struct error *err)
{
    const char *precision = argument(arguments, "precision");
    const char *limit = argument(arguments, "time-limit");
    if (!precision)
        return !limit ||
               REJECT(err, "--time-limit goes with --precision; for a workload, give --timeout");
    if (!parse_fraction(precision, 0.999, &scenario->precision, err))
        return CONTEXT(err, "--precision");
    if (!(scenario->precision > 0 && scenario->precision <= 1) || !scenario->passes[PASS_ACCURACY])
        return REJECT(err,
                      "--precision must be above 0 and at most 100%%, and needs the accuracy pass");
    return !limit || parse_duration(limit, &scenario->precision_limit_ns, err) ||
           CONTEXT(err, "--time-limit");
}

static enum status run_scenarios(const struct arguments *arguments, struct error *err)
{
    struct outcome outcome;
    scenario_list scenarios = {0};
    uint64_t expected_ns = 0;
    bool predictable = true;
    if (!outcome_begin(arguments, &outcome, err) ||
        !plan_scenarios(arguments, "quick", (uint64_t)outcome.result.seed, &scenarios, err))
        return err->status;
    EACH(scenario, scenarios) {
        if (!scenario_settle(arguments->pool, scenario, err) ||
            !read_precision(arguments, scenario, err))
            return err->status;
        expected_ns += measure_expected_ns(scenario);
        predictable = predictable && measure_expected_ns(scenario);
    }
    if (!outcome_take_machine(&outcome, err) || !outcome_claim_folder(&outcome, err))
        return err->status;

    struct run run = {arguments->pool, &outcome.result,
                      progress_begin(predictable ? expected_ns : 0, false), NULL};
    bool complete = true;
    for (size_t i = 0; complete && i < scenarios.count; i++)
        complete = (i == 0 || outcome_checkpoint(&outcome, err)) &&
                   measure_scenario(run, &scenarios.items[i], err);
    return outcome_publish(&outcome, complete, err);
}

const struct command run_command = {
    .name = "run",
    .operands = "[SCENARIO...] [-- COMMAND...]",
    .summary = "Measure the cost and error of each variant on a workload",
    .examples = "  sudo switchmark run quick\n"
                "  sudo switchmark run mixed build --rates 0,10,100 --variant exact\n"
                "  sudo switchmark run --object kepler.bpf.o --rates 0,1000 --out results/kepler\n"
                "  sudo switchmark run mixed --agents examples/kepler.yaml --rates 0,10,1000\n"
                "  sudo switchmark run --passes accuracy -- make -B -j4\n"
                "  sudo switchmark run --cgroup /system.slice --duration 30s\n",
    .most_operands = SIZE_MAX,
    .options = {run_options, variant_options, live_options, outcome_options},
    .measures = true,
    .run = run_scenarios,
};
