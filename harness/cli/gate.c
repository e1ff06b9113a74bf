#include "gate/gate.h"
#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/outcome.h"
#include "cli/plan.h"
#include "cli/progress.h"
#include "report/gate_wording.h"

#include <sys/param.h>

#define DEFAULT_MARGIN 0.05
#define DEFAULT_LIMIT_NS (60 * SECOND_NS)
#define DEFAULT_LIMIT_WITH_AGENTS_NS (300 * SECOND_NS)
/* For writing the result and drawing its figures. */
#define REPORTING_NS SECOND_NS
/* Without --time-limit. Starting up comes on top, and under emulation takes far longer. */
#define COUNTING_LIMIT_NS (10 * SECOND_NS)

static const struct option gate_options[] = {
    {"base", "SPEC", "the variant, object or agent as it was"},
    {"candidate", "SPEC", "as it would become"},
    {"base-cmd", "COMMAND",
     "in place of --base: an agent to start, judged on cost; no shell runs it"},
    {"candidate-cmd", "COMMAND", "likewise for --candidate"},
    {"by", "WHAT", "time (default), or work: counts alone, which hold on a noisy host"},
    {"margin", "PART", "how much dearer the candidate may be (default 5%)"},
    {"error-margin", "PART", "how much more error it may have (default 5%, in points)"},
    {"accept", "LIST", "programs, counters, time, cgroup, totals or hooks that may go uncompared"},
    {"time-limit", "TIME",
     "for the whole gate (default 60s, or 5m with agents, for each variant scored alone)"},
    {"self-check", NULL, "find the smallest regression that this machine resolves"},
    {0},
};

static bool read_margin(const struct arguments *arguments, const char *option, double *margin,
                        struct error *err)
{
    const char *text = argument(arguments, option);
    *margin = DEFAULT_MARGIN;
    return !text || parse_fraction(text, 0.999, margin, err) || CONTEXT(err, "--%s", option);
}

static bool has_side(const struct arguments *arguments, const char *side)
{
    return argument(arguments, side) ||
           argument(arguments, pool_printf(arguments->pool, "%s-cmd", side));
}

static bool read_limits(const struct arguments *arguments, struct gate_options *options,
                        uint64_t *time_limit_ns, struct error *err)
{
    const char *time_limit = argument(arguments, "time-limit");
    static const char *const ways[] = {"time", "work"};
    size_t way = 0;
    if (argument(arguments, "by") &&
        !PARSE_NAME(argument(arguments, "by"), "measure", ways, &way, err))
        return CONTEXT(err, "--by");
    *options = (struct gate_options){.by_work = way == 1,
                                     .counting_limit_ns = time_limit ? 0 : COUNTING_LIMIT_NS};
    if (options->by_work && argument(arguments, "self-check"))
        return REJECT(err, "--self-check is of the timed gate; leave out --by work");
    *time_limit_ns = DEFAULT_LIMIT_NS;
    if (!read_margin(arguments, "margin", &options->margin, err) ||
        !read_margin(arguments, "error-margin", &options->error_margin, err))
        return false;
    EACH(given, arguments->options) {
        text_list names = text_equal(given->name, "accept")
                              ? parse_split(arguments->pool, given->value, ',')
                              : (text_list){0};
        EACH(name, names)
            if (**name)
                PUSH(arguments->pool, options->accepted, *name);
    }
    if (has_side(arguments, "base") != has_side(arguments, "candidate"))
        return REJECT(err, "--base and --candidate go together");
    if (argument(arguments, "self-check") &&
        (has_side(arguments, "base") || arguments->operands.count > 1))
        return REJECT(err, "--self-check brings its own programs, and takes at most one scenario");
    return !time_limit || parse_duration(time_limit, time_limit_ns, err) ||
           CONTEXT(err, "--time-limit");
}

static bool read_side(const struct arguments *arguments, const char *side,
                      struct scenario *scenario, struct variant_spec *spec, struct error *err)
{
    struct pool *pool = arguments->pool;
    const char *command = argument(arguments, pool_printf(pool, "%s-cmd", side));
    if (!command)
        return spec_parse(pool, argument(arguments, side), NULL, &scenario->setup, spec, err) ||
               CONTEXT(err, "--%s", side);
    if (argument(arguments, side))
        return REJECT(err, "--%s and --%s-cmd both give that side; give one", side, side);
    const struct agent_spec *agent = agent_from_command(pool, side, command, err);
    if (!agent)
        return CONTEXT(err, "--%s-cmd", side);
    PUSH(pool, scenario->setup.agents, agent);
    plan_keep_arguments(arguments, scenario);
    *spec = spec_of_agent(pool, agent, NULL);
    return true;
}

/* An object is read afresh for each scenario, since each may name its own layout. */
static bool read_sides(const struct arguments *arguments, struct scenario *scenario,
                       struct gate_options *options, struct error *err)
{
    struct variant_spec *sides = NEW_ARRAY(arguments->pool, struct variant_spec, 2);
    if (!has_side(arguments, "base"))
        return true;
    if (!read_side(arguments, "base", scenario, &sides[0], err) ||
        !read_side(arguments, "candidate", scenario, &sides[1], err))
        return false;
    if (text_equal(sides[0].name, sides[1].name))
        sides[1].name = pool_printf(arguments->pool, "%s (candidate)", sides[1].name);
    if (plan_names_variants(arguments) && !scenario->budgets.count)
        return REJECT(
            err, "--variant, --rates and --object do not apply to --base and --candidate; "
                 "give each side its rate, as sampled:N, agent:NAME:N or PATH.o:SAMPLE_RATE=N");
    options->base = &sides[0];
    options->candidate = &sides[1];
    return true;
}

/* Each scenario gets an equal part of the time that is left. */
static bool judge(struct run run, scenario_list scenarios, const struct gate_options *each,
                  uint64_t deadline_ns, struct error *err)
{
    for (size_t i = 0; i < scenarios.count; i++) {
        uint64_t now_ns = MIN(clock_now_ns(), deadline_ns);
        if (!gate_scenario(run, &scenarios.items[i], &each[i],
                           now_ns + (deadline_ns - now_ns) / (scenarios.count - i), err))
            return false;
    }
    gate_conclude(run.pool, run.result, each);
    word_gate(run.pool, run.result);
    return true;
}

static enum status run_gate(const struct arguments *arguments, struct error *err)
{
    struct outcome outcome;
    struct gate_options options;
    uint64_t time_limit_ns = 0;
    scenario_list scenarios = {0};
    bool self_check = argument(arguments, "self-check");
    if (!outcome_begin(arguments, &outcome, err) ||
        !read_limits(arguments, &options, &time_limit_ns, err) ||
        !plan_scenarios(arguments, "gate", (uint64_t)outcome.result.seed, &scenarios, err))
        return err->status;
    struct gate_options *each = NEW_ARRAY(arguments->pool, struct gate_options, scenarios.count);
    options.scenario_count = scenarios.count;
    for (size_t i = 0; !self_check && i < scenarios.count; i++) {
        each[i] = options;
        if (!read_sides(arguments, &scenarios.items[i], &each[i], err))
            return err->status;
        if (scenarios.items[i].setup.agents.count && !argument(arguments, "time-limit"))
            time_limit_ns = DEFAULT_LIMIT_WITH_AGENTS_NS;
    }
    size_t turns = 1;
    for (size_t i = 0; !self_check && i < scenarios.count; i++) {
        struct scenario *scenario = &scenarios.items[i];
        if (!gate_plan(arguments->pool, scenario, &each[i], time_limit_ns / scenarios.count, err))
            return err->status;
        turns = MAX(turns, scenario->passes[PASS_ACCURACY] ? scenario_turns(scenario) : 1);
    }
    /* Variants that are scored alone take that many more rounds. */
    time_limit_ns *= argument(arguments, "time-limit") ? 1 : turns;
    if (!outcome_take_machine(&outcome, err) || !outcome_claim_folder(&outcome, err))
        return err->status;

    struct gate *gate = &outcome.result.gate;
    struct run run = {arguments->pool, &outcome.result, progress_begin(time_limit_ns, true),
                      .checkpoint = outcome_checkpoint, .checkpoint_context = &outcome};
    uint64_t deadline_ns =
        clock_now_ns() + time_limit_ns - MIN(time_limit_ns / 8, REPORTING_NS + time_limit_ns / 100);
    gate->verdict = VERDICT_INCONCLUSIVE;
    gate->summary = "the gate did not finish, so there is no verdict.";
    bool complete = self_check ? gate_self_check(run, scenarios.items, &options, deadline_ns, err)
                               : judge(run, scenarios, each, deadline_ns, err);
    if (complete && self_check)
        word_self_check(run.pool, run.result, time_limit_ns);
    enum status status = outcome_publish(&outcome, complete, err);
    if (status != STATUS_OK || text_equal(gate->verdict, VERDICT_PASS))
        return status;
    return text_equal(gate->verdict, VERDICT_REGRESSION) ? STATUS_REGRESSION : STATUS_INCONCLUSIVE;
}

const struct command gate_command = {
    .name = "gate",
    .operands = "[SCENARIO...] [--base SPEC --candidate SPEC] [-- COMMAND...]",
    .summary = "Judge a candidate against its base, and check budgets",
    .examples =
        "  sudo switchmark gate --base old.o --candidate new.o\n"
        "  sudo switchmark gate --base old.o:SAMPLE_RATE=1000 --candidate new.o:SAMPLE_RATE=1000\n"
        "  sudo switchmark gate --by work --margin 1% --base old.o --candidate new.o\n"
        "  sudo switchmark gate --base-cmd 'old/agent -v' --candidate-cmd 'new/agent -v'\n"
        "  sudo switchmark gate budgets.yaml\n"
        "  sudo switchmark gate --self-check\n",
    .most_operands = SIZE_MAX,
    .options = {gate_options, variant_options, live_options, outcome_options},
    .measures = true,
    .run = run_gate,
};
