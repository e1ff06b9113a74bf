#include "gate/gate.h"
#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/outcome.h"
#include "cli/plan.h"
#include "cli/progress.h"
#include "cli/repeating.h"
#include "report/gate_wording.h"

#include <sys/param.h>
#include <sys/stat.h>

#define DEFAULT_MARGIN 0.05
#define DEFAULT_MEMORY_MARGIN 0.25
#define DEFAULT_LIMIT_NS (60 * SECOND_NS)
#define DEFAULT_LIMIT_WITH_AGENTS_NS (300 * SECOND_NS)
/* For writing the result and drawing its figures. */
#define REPORTING_NS SECOND_NS
#define REPLAY_SEED 1

static const struct option gate_options[] = {
    {"base", "SPEC", "the variant, object or agent as it was"},
    {"candidate", "SPEC", "as it would become"},
    {"base-cmd", "COMMAND",
     "in place of --base: an agent to start, judged on cost; no shell runs it"},
    {"candidate-cmd", "COMMAND", "likewise for --candidate"},
    {"by", "WHAT", "time (default); work: counts alone, for a noisy host; or replay: without root"},
    {"timeline", "FILE", "for --by replay, in place of a synthetic host"},
    {"margin", "PART", "how much dearer the candidate may be (default 5%)"},
    {"error-margin", "PART", "how much more error it may have (default 5%, in points)"},
    {"memory-margin", "PART", "how much more memory it may take (default 25%)"},
    {"accept", "LIST", "what may go unmeasured or be lost, by the names that the verdict gives"},
    {"time-limit", "TIME",
     "for the whole gate (default 60s a mode, or 5m with agents, for each variant scored alone)"},
    {"self-check", NULL, "find the smallest regression that this machine resolves"},
    {0},
};

static bool read_margin(const struct arguments *arguments, const char *option, double *margin,
                        struct error *err)
{
    const char *text = argument(arguments, option);
    return !text || parse_fraction(text, 0.999, margin, err) || CONTEXT(err, "--%s", option);
}

static bool has_side(const struct arguments *arguments, const char *side)
{
    return argument(arguments, side) ||
           argument(arguments, pool_printf(arguments->pool, "%s-cmd", side));
}

static bool read_demands(const struct arguments *arguments, struct demands *demands,
                         struct error *err)
{
    enum { TIME, WORK, REPLAY };
    static const char *const ways[] = {"time", "work", BY_REPLAY};
    size_t way = plan_is_by_replay(arguments) ? REPLAY : TIME;
    if (argument(arguments, "by") &&
        !PARSE_NAME(argument(arguments, "by"), "measure", ways, &way, err))
        return CONTEXT(err, "--by");
    *demands = (struct demands){DEFAULT_MARGIN, DEFAULT_MARGIN, DEFAULT_MEMORY_MARGIN,
                                .by_work = way != TIME, .by_replay = way == REPLAY};
    if (!read_margin(arguments, "margin", &demands->margin, err) ||
        !read_margin(arguments, "error-margin", &demands->error_margin, err) ||
        !read_margin(arguments, "memory-margin", &demands->memory_margin, err))
        return false;

    EACH(given, arguments->options) {
        if (!text_equal(given->name, "accept"))
            continue;
        text_list names = parse_split(arguments->pool, given->value, ',');
        EACH(name, names)
            if (**name)
                PUSH(arguments->pool, demands->accepted, *name);
    }
    return true;
}

static bool check_replay_usage(const struct arguments *arguments, const struct demands *demands,
                               struct error *err)
{
    const char *timeline = argument(arguments, "timeline");
    struct stat status;
    if (!demands->by_replay)
        return !timeline || REJECT(err, "--timeline goes with --by replay");
    if (arguments->command.count || argument(arguments, "cgroup") || argument(arguments, "system"))
        return REJECT(err, "--by replay runs no workload; record one, and give --timeline");
    if (text_equal(timeline, "-") ||
        (timeline && stat(timeline, &status) == 0 && S_ISFIFO(status.st_mode)))
        return REJECT(err, "--timeline is read once for each mode, so it cannot be a pipe");
    return true;
}

static bool check_usage(const struct arguments *arguments, const struct demands *demands,
                        struct error *err)
{
    if (has_side(arguments, "base") != has_side(arguments, "candidate"))
        return REJECT(err, "--base and --candidate go together");
    if (!check_replay_usage(arguments, demands, err))
        return false;
    if (!argument(arguments, "self-check"))
        return true;
    if (demands->by_work)
        return REJECT(err, "--self-check is of the timed gate; leave out --by");
    return (!has_side(arguments, "base") && arguments->operands.count <= 1) ||
           REJECT(err, "--self-check brings its own programs, and takes at most one scenario");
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
static bool read_sides(const struct arguments *arguments, struct gate_part *part, struct error *err)
{
    struct scenario *scenario = &part->scenario;
    struct variant_spec *sides = NEW_ARRAY(arguments->pool, struct variant_spec, 2);
    if (!has_side(arguments, "base"))
        return true;
    if (!read_side(arguments, "base", scenario, &sides[0], err) ||
        !read_side(arguments, "candidate", scenario, &sides[1], err))
        return false;
    if (text_equal(sides[0].name, sides[1].name))
        sides[1].name = pool_printf(arguments->pool, "%s (candidate)", sides[1].name);
    if ((argument(arguments, "variant") || argument(arguments, "object")) &&
        !scenario->budgets.count)
        return REJECT(err, "--variant and --object do not apply to --base and --candidate");
    part->base = &sides[0];
    part->candidate = &sides[1];
    return true;
}

static bool read_parts(const struct arguments *arguments, scenario_list scenarios,
                       struct demands demands, part_list *parts, struct error *err)
{
    struct pool *pool = arguments->pool;
    rate_list rates = {0};
    EACH(given, arguments->options)
        if (text_equal(given->name, "rates") && !rates_parse(pool, given->value, &rates, err))
            return CONTEXT(err, "--rates");

    EACH(scenario, scenarios) {
        struct gate_part part = {.scenario = *scenario, .policy = {.demands = demands}};
        if (scenarios.count > 1)
            part.policy.where = pool_printf(pool, "on %s", scenario->name);
        if (!read_sides(arguments, &part, err) || !gate_add_modes(pool, part, rates, parts, err))
            return false;
    }
    return true;
}

/* With no limit given, each mode has the default, for each variant that is scored alone. */
static bool plan_parts(struct pool *pool, part_list parts, size_t scenario_count,
                       uint64_t *time_limit_ns, struct error *err)
{
    bool is_default = !*time_limit_ns;
    uint64_t default_ns = DEFAULT_LIMIT_NS;
    EACH(part, parts)
        if (part->scenario.setup.agents.count)
            default_ns = DEFAULT_LIMIT_WITH_AGENTS_NS;
    if (is_default)
        *time_limit_ns = default_ns * parts.count / scenario_count;

    size_t turns = 1;
    EACH(part, parts) {
        if (!gate_plan(pool, part, *time_limit_ns / parts.count, err))
            return false;
        if (is_default && part->scenario.passes[PASS_ACCURACY])
            turns = MAX(turns, scenario_turns(&part->scenario));
    }
    *time_limit_ns *= turns;
    return true;
}

/* What the command line asks for. With no parts, it is the self-check. */
struct request {
    struct demands demands;
    scenario_list scenarios;
    part_list parts;
    uint64_t time_limit_ns;
    const char *timeline;
};

static bool read_request(const struct arguments *arguments, uint64_t seed, struct request *request,
                         struct error *err)
{
    const char *time_limit = argument(arguments, "time-limit");
    if (!read_demands(arguments, &request->demands, err) ||
        !check_usage(arguments, &request->demands, err))
        return false;
    if (time_limit && !parse_duration(time_limit, &request->time_limit_ns, err))
        return CONTEXT(err, "--time-limit");
    if (!plan_scenarios(arguments, "gate", seed, &request->scenarios, err))
        return false;

    if (argument(arguments, "self-check")) {
        request->time_limit_ns = time_limit ? request->time_limit_ns : DEFAULT_LIMIT_NS;
        return true;
    }
    if (!read_parts(arguments, request->scenarios, request->demands, &request->parts, err))
        return false;
    return plan_parts(arguments->pool, request->parts, request->scenarios.count,
                      &request->time_limit_ns, err);
}

static bool judge(struct run run, const struct request *request, struct error *err)
{
    uint64_t limit_ns = request->time_limit_ns;
    uint64_t deadline_ns =
        clock_now_ns() + limit_ns - MIN(limit_ns / 8, REPORTING_NS + limit_ns / 100);
    if (!request->parts.count) {
        if (!gate_self_check(run, request->scenarios.items, request->demands, deadline_ns, err))
            return false;
        word_self_check(run.pool, run.result, limit_ns);
        return true;
    }

    check_list *checks = &run.result->gate.checks;
    if (request->demands.by_replay) {
        if (!gate_replay(run, request->parts, request->timeline, deadline_ns, checks, err))
            return false;
    } else if (!gate_measure(run, request->parts, deadline_ns, checks, err) ||
               !gate_replay_samplers(run, request->parts, deadline_ns, checks, err)) {
        return false;
    }
    gate_conclude(run.pool, run.result, request->parts);
    word_gate(run.pool, run.result);
    return true;
}

/* A replay takes nothing of this host, and has a fixed seed so that its verdict never changes. */
static bool make_ready(const struct arguments *arguments, const struct request *request,
                       struct outcome *outcome, struct error *err)
{
    if (!request->demands.by_replay)
        return outcome_take_machine(outcome, err);

    interrupt_catch();
    if (!argument(arguments, "seed")) {
        outcome->result.seed = REPLAY_SEED;
        outcome->result.command = repeating_command(arguments, REPLAY_SEED);
    }
    return !request->timeline || outcome_check_spares(outcome, request->timeline, err);
}

static enum status run_gate(const struct arguments *arguments, struct error *err)
{
    struct outcome outcome;
    struct request request = {.timeline = argument(arguments, "timeline")};
    if (!outcome_begin(arguments, &outcome, err) ||
        !read_request(arguments, (uint64_t)outcome.result.seed, &request, err))
        return err->status;
    if (!make_ready(arguments, &request, &outcome, err) || !outcome_claim_folder(&outcome, err))
        return err->status;

    struct gate *gate = &outcome.result.gate;
    struct run run = {arguments->pool, &outcome.result, progress_begin(request.time_limit_ns, true),
                      .checkpoint = outcome_checkpoint, .checkpoint_context = &outcome};
    gate->verdict = VERDICT_INCONCLUSIVE;
    gate->summary = "the gate did not finish, so there is no verdict.";
    enum status status = outcome_publish(&outcome, judge(run, &request, err), err);
    if (status != STATUS_OK || gate->verdict == VERDICT_PASS)
        return status;
    return gate->verdict == VERDICT_REGRESSION ? STATUS_REGRESSION : STATUS_INCONCLUSIVE;
}

const struct command gate_command = {
    .name = "gate",
    .operands = "[SCENARIO...] [--base SPEC --candidate SPEC] [-- COMMAND...]",
    .summary = "Judge a candidate against its base, and check budgets",
    .examples = "  sudo switchmark gate --base old.o --candidate new.o\n"
                "  sudo switchmark gate --base old.o --candidate new.o --rates 0,100\n"
                "  sudo switchmark gate --by work --margin 1% --base old.o --candidate new.o\n"
                "  switchmark gate --by replay --base old.o --candidate new.o\n"
                "  sudo switchmark gate --base-cmd 'old/agent -v' --candidate-cmd 'new/agent -v'\n"
                "  sudo switchmark gate budgets.yaml\n"
                "  sudo switchmark gate --self-check\n",
    .most_operands = SIZE_MAX,
    .options = {gate_options, variant_options, live_options, outcome_options},
    .measures = true,
    .run = run_gate,
};
