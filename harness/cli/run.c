#include "analysis/rounds.h"
#include "base/clock.h"
#include "base/parse.h"
#include "cli/outcome.h"
#include "cli/plan.h"
#include "cli/progress.h"
#include "measure/passes.h"

#include <sys/param.h>

/* The default limit holds the first rounds, even where hardware counters take two for each. */
#define LIMIT_ROUNDS 10
#define SHORTEST_LIMIT_NS (120 * SECOND_NS)
/* The default where the rounds' length is not known, and for --precision. */
#define OPEN_LIMIT_NS (600 * SECOND_NS)
#define PACE_LIMIT_NS (50 * SECOND_NS)

static const struct option run_options[] = {
    {"precision", "PART", "take rounds until every interval on share is this narrow, such as 5%"},
    {"time-limit", "TIME",
     "for each scenario's rounds (default 2m or more), and for its slowdown (50s)"},
    {0},
};

static bool plan_precision(const struct arguments *arguments, struct scenario *scenario,
                           struct error *err)
{
    if (!parse_fraction(argument(arguments, "precision"), 0.999, &scenario->precision, err))
        return CONTEXT(err, "--precision");
    if (!(scenario->precision > 0 && scenario->precision <= 1) || !scenario->passes[PASS_ACCURACY])
        return REJECT(err,
                      "--precision must be above 0 and at most 100%%, and needs the accuracy pass");
    if (!argument(arguments, "time-limit"))
        scenario->time_limit_ns = OPEN_LIMIT_NS;
    return true;
}

static void plan_deciding(struct scenario *scenario)
{
    uint64_t rounds_ns = LIMIT_ROUNDS * scenario_turns_ns(scenario);
    scenario->until_decided = true;
    scenario->rounds = LEAST_DECIDING_ROUNDS;
    if (!scenario->time_limit_ns)
        scenario->time_limit_ns = rounds_ns ? MAX(rounds_ns, SHORTEST_LIMIT_NS) : OPEN_LIMIT_NS;
}

static bool plan_run(const struct arguments *arguments, struct scenario *scenario,
                     struct error *err)
{
    bool has_rounds = scenario->rounds;
    bool has_blocks = scenario->blocks;
    scenario->as_kepler_does = true;
    if (!scenario_settle(arguments->pool, scenario, err))
        return false;

    if (!has_blocks && (scenario->passes[PASS_SLOWDOWN] || scenario->passes[PASS_MEASURES]))
        scenario->pace_limit_ns = scenario->time_limit_ns ? scenario->time_limit_ns : PACE_LIMIT_NS;

    if (argument(arguments, "precision"))
        return plan_precision(arguments, scenario, err);
    if (!has_rounds && scenario->passes[PASS_ACCURACY])
        plan_deciding(scenario);
    else if (argument(arguments, "time-limit") && !scenario->pace_limit_ns)
        return REJECT(err, "--time-limit is for accuracy rounds or slowdown blocks whose number is "
                           "not fixed; for a "
                           "workload, give --timeout");
    return true;
}

static enum status run_scenarios(const struct arguments *arguments, struct error *err)
{
    struct outcome outcome;
    scenario_list scenarios = {0};
    uint64_t expected_ns = 0;
    bool predictable = true;
    bool may_end_sooner = false;
    if (!outcome_begin(arguments, &outcome, err) ||
        !plan_scenarios(arguments, "quick", (uint64_t)outcome.result.seed, &scenarios, err))
        return err->status;
    EACH(scenario, scenarios) {
        if (!plan_run(arguments, scenario, err))
            return err->status;
        expected_ns += measure_expected_ns(scenario);
        predictable = predictable && measure_expected_ns(scenario);
        may_end_sooner = may_end_sooner || scenario->until_decided || scenario->pace_limit_ns;
    }
    if (!outcome_take_machine(&outcome, err) || !outcome_claim_folder(&outcome, err))
        return err->status;

    agent_failures failures = {0};
    struct run run = {arguments->pool,
                      &outcome.result,
                      progress_begin(predictable ? expected_ns : 0, may_end_sooner),
                      .checkpoint = outcome_checkpoint,
                      .checkpoint_context = &outcome,
                      .failures = &failures};
    bool complete = true;
    for (size_t i = 0; complete && i < scenarios.count; i++)
        complete = measure_scenario(run, &scenarios.items[i], err);

    /* The last failure is printed by whoever gets the status. */
    enum status status = outcome_publish(&outcome, complete, err);
    if (status == STATUS_OK && failures.count) {
        *err = failures.items[--failures.count];
        status = err->status;
    }
    EACH(failure, failures)
        print_error(failure);
    return status;
}

const struct command run_command = {
    .name = "run",
    .operands = "[SCENARIO...] [-- COMMAND...]",
    .summary = "Measure the cost and error of each variant on a workload",
    .examples = "  sudo switchmark run quick\n"
                "  sudo switchmark run mixed build --rates 0,10,100 --variant exact\n"
                "  sudo switchmark run --object kepler.bpf.o --rates 0,1000 --out results/kepler\n"
                "  sudo switchmark run mixed --agents examples/kepler.yaml --rates 0,10,1000\n"
                "  sudo switchmark run redis --passes slowdown --rates 0,1000\n"
                "  sudo switchmark run --passes accuracy -- make -B -j4\n"
                "  sudo switchmark run --cgroup /system.slice --duration 30s\n",
    .most_operands = SIZE_MAX,
    .options = {run_options, variant_options, live_options, outcome_options},
    .measures = true,
    .run = run_scenarios,
};
