#include "cli/advice.h"
#include "cli/outcome.h"
#include "cli/plan.h"
#include "cli/progress.h"
#include "measure/passes.h"
#include "timeline/recorder.h"

#include <inttypes.h>
#include <string.h>

static const struct option record_options[] = {
    {"output", "FILE", "the timeline to write"},
    {"all", NULL, "record the whole host, names included, for --duration"},
    {"keep-names", NULL, "keep the names of background processes too"},
    {0},
};

/* Variants run beside the recorder only when their result is asked for. */
static bool plan_recording(const struct arguments *arguments, uint64_t seed, bool with_variants,
                           scenario_list *scenarios, struct error *err)
{
    if (!argument(arguments, "output"))
        return REJECT(err, "record needs -o FILE");
    if (!plan_scenarios(arguments, "quick", seed, scenarios, err))
        return false;
    struct scenario *scenario = scenarios->items;
    if (scenarios->count != 1 || argument(arguments, "isolate"))
        return REJECT(err,
                      "a timeline is of one scenario or command, with all variants side by side");
    if (!argument(arguments, "passes"))
        memset(scenario->passes, 0, sizeof scenario->passes);
    scenario->passes[PASS_ACCURACY] = true;
    scenario->rounds = argument(arguments, "rounds") ? scenario->rounds : 1;
    scenario->company = COMPANY_SIDE_BY_SIDE;
    if (!with_variants) {
        scenario->variants = (spec_list){0};
        if (!spec_parse(arguments->pool, "empty", NULL, NULL,
                        ADD(arguments->pool, scenario->variants), err))
            return false;
    }
    return scenario_settle(arguments->pool, scenario, err) &&
           (!scenario_agents_clash(scenario) ||
            REJECT(err, "agents that serve at one address cannot be recorded side by side"));
}

static enum status run_record(const struct arguments *arguments, struct error *err)
{
    struct pool *pool = arguments->pool;
    const char *path = argument(arguments, "output");
    bool with_result = argument(arguments, "out") || argument(arguments, "passes") ||
                       argument(arguments, "observe") || plan_names_variants(arguments) ||
                       argument(arguments, "agents");
    struct outcome outcome;
    scenario_list scenarios = {0};
    if (!outcome_begin(arguments, &outcome, err) ||
        !plan_recording(arguments, (uint64_t)outcome.result.seed, with_result, &scenarios, err) ||
        !outcome_check_spares(&outcome, path, err) || !outcome_take_machine(&outcome, err) ||
        (with_result && !outcome_claim_folder(&outcome, err)))
        return err->status;
    struct timeline_writer *writer = writer_create(pool, path, outcome.overwrite, err);
    if (!writer)
        return err->status;

    struct event_sink *recorder =
        recorder_new(pool, writer, argument(arguments, "keep-names") || argument(arguments, "all"));
    struct run run = {pool,
                      &outcome.result,
                      progress_begin(measure_expected_ns(scenarios.items), false),
                      .recorder = recorder,
                      .checkpoint = with_result ? outcome_checkpoint : NULL,
                      .checkpoint_context = &outcome};
    struct error ignored;
    bool complete = measure_scenario(run, scenarios.items, err) && writer_end(writer, err);
    if (!complete)
        writer_flush(writer, &ignored);
    struct recorder_counts counts = recorder_counts(recorder);
    progress_clear();
    if (counts.dropped)
        result_note(pool, &outcome.result.warnings,
                    "%" PRIu64 " switches were dropped from the timeline, which marks where",
                    counts.dropped);
    if (writer_bytes(writer))
        fprintf(
            with_result ? stderr : stdout,
            "%s: %" PRIu64 " switches, %" PRIu64 " dropped, %" PRIu64 " bytes (%.1f a switch)%s\n",
            complete ? path : writer_path(writer), counts.switches, counts.dropped,
            writer_bytes(writer), (double)writer_bytes(writer) / fmax((double)counts.switches, 1),
            complete ? "" : ", cut off");
    if (with_result)
        return outcome_publish(&outcome, complete, err);

    outcome.result.complete = complete;
    advice_give(pool, &outcome.result);
    print_warnings(outcome.result.warnings);
    return complete && finish_output(err) ? STATUS_OK : err->status;
}

const struct command record_command = {
    .name = "record",
    .operands = "[SCENARIO] -o FILE [-- COMMAND...]",
    .summary = "Record every switch, to replay or export later",
    .examples =
        "  sudo switchmark record mixed -o mixed.timeline\n"
        "  sudo switchmark record --all --duration 30s -o host.timeline\n"
        "  sudo switchmark record mixed -o twin.timeline --variant probe --out results/twin\n",
    .most_operands = 1,
    .options = {record_options, variant_options, live_options, outcome_options},
    .measures = true,
    .run = run_record,
};
