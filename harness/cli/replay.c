#include "timeline/replay.h"
#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/outcome.h"
#include "cli/plan.h"

static const struct option own_options[] = {
    {"rounds", "N", "phases and seeds of the samplers, for each recorded round (default 1)"},
    {"program-cost", "TIME",
     "of one call of probe, such as 1200ns (default: as it was recorded, or 0)"},
    {"interval", "TIME", "between drains (default: where the recording drained)"},
    {"by-thread", NULL, "score the Kepler models and adaptive by thread too"},
    {0},
};

/* The replay itself finds copies by their content, but a pipe cannot be read twice. */
static bool check_paths(const struct outcome *outcome, text_list paths, struct error *err)
{
    EACH(path, paths) {
        if (!outcome_check_spares(outcome, *path, err))
            return false;
        for (const char *const *other = paths.items; other < path; other++)
            if (text_equal(*path, *other) || file_is_same(*path, *other))
                return REJECT(err, "%s is given twice", *path);
    }
    return true;
}

static bool read_options(const struct arguments *arguments, struct replay_options *options,
                         struct error *err)
{
    const char *cost = argument(arguments, "program-cost");
    text_list paths = arguments->operands;
    *options = (struct replay_options){
        {paths.items + 1, paths.count - 1, 0}, NAN, .threads = cpus_allowed(arguments->pool).count};
    if (cost && !parse_nanoseconds(cost, &options->program_ns, err))
        return CONTEXT(err, "--program-cost");
    if (options->program_ns > (double)MILLISECOND_NS)
        return REJECT(err, "--program-cost: \"%s\" is over a millisecond", cost);
    return true;
}

static enum status run_replay(const struct arguments *arguments, struct error *err)
{
    struct pool *pool = arguments->pool;
    struct outcome outcome;
    struct replay_options options;
    if (!outcome_begin(arguments, &outcome, err) || !read_options(arguments, &options, err))
        return err->status;
    if (!check_paths(&outcome, arguments->operands, err))
        return err->status;

    struct timeline *timeline = timeline_open(pool, arguments->operands.items[0], err);
    if (!timeline)
        return err->status;
    struct scenario scenario = replay_scenario(timeline);
    /* The figures are of the host that was recorded, not of this one. */
    outcome.result.host = timeline->header.host;
    outcome.result.label = outcome.result.label ? outcome.result.label : timeline->header.label;
    interrupt_catch();
    if (!plan_apply_options(arguments, &scenario, err) || !scenario_settle(pool, &scenario, err))
        return err->status;

    /* Only a gate can be inconclusive. */
    if (!replay(pool, timeline, &scenario, options, &outcome.result, err))
        return err->status == STATUS_INCONCLUSIVE ? STATUS_BAD_INPUT : err->status;
    if (!outcome_claim_folder(&outcome, err))
        return err->status;
    outcome.result.stopped_by =
        outcome.result.scenarios.items->complete ? NULL : "a timeline was cut off";
    return outcome_publish(&outcome, true, err);
}

const struct command replay_command = {
    .name = "replay",
    .operands = "FILE...",
    .summary = "Score variants and objects on timelines or a tracer's files, without root",
    .examples =
        "  switchmark replay mixed.timeline --rates 0,1,10,100,1000 --variant paired:100\n"
        "  switchmark replay a.timeline b.timeline --rates 1..1000 --rounds 20\n"
        "  switchmark replay mixed.timeline --object my.o --layout my.yaml --rates 1..1000\n"
        "  perf script | switchmark replay - --seed 1\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = {variant_options, own_options, outcome_options},
    .run = run_replay,
};
