#include "timeline/replay.h"
#include "base/clock.h"
#include "cli/outcome.h"
#include "cli/plan.h"

static const struct option replay_options[] = {
    {"interval", "TIME", "between drains (default: where the recording drained)"},
    {"by-thread", NULL, "score the Kepler models by thread too"},
    {0},
};

static enum status run_replay(const struct arguments *arguments, struct error *err)
{
    struct pool *pool = arguments->pool;
    struct outcome outcome;
    struct timeline *timeline = outcome_begin(arguments, &outcome, err)
                                    ? timeline_open(pool, arguments->operands.items[0], err)
                                    : NULL;
    if (!timeline)
        return err->status;
    struct scenario scenario = replay_scenario(timeline);
    /* The figures are of the host that was recorded, not of this one. */
    outcome.result.host = timeline->header.host;
    outcome.result.label = outcome.result.label ? outcome.result.label : timeline->header.label;
    interrupt_catch();
    if (!plan_apply_options(arguments, &scenario, err) || !scenario_settle(pool, &scenario, err) ||
        !replay(pool, timeline, &scenario, &outcome.result, err) ||
        !outcome_claim_folder(&outcome, err))
        return err->status;
    outcome.result.stopped_by = timeline->cut_off ? "the timeline was cut off" : NULL;
    return outcome_publish(&outcome, true, err);
}

const struct command replay_command = {
    .name = "replay",
    .operands = "FILE",
    .summary = "Score built-in variants on a timeline or a tracer's text, without root",
    .examples = "  switchmark replay mixed.timeline --rates 0,1,10,100,1000 --variant paired:100\n"
                "  perf script | switchmark replay - --seed 1\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = {variant_options, replay_options, outcome_options},
    .run = run_replay,
};
