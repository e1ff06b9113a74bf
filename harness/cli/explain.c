#include "base/clock.h"
#include "base/text.h"
#include "cli/outcome.h"
#include "cli/plan.h"
#include "cli/progress.h"
#include "measure/passes.h"
#include "scenario/load.h"
#include "subject/object/object_maps.h"

#include <string.h>
#include <sys/param.h>

/* A slot must be able to grow until a sampled variant has taken enough samples. */
#define LEAST_SLOT_NS (50 * MILLISECOND_NS)

static const struct option explain_options[] = {
    {"scenario", "SCENARIO", "the workload to count under (default: gate)"},
    {"counters", "SET", "auto (default), hardware, software or none"},
    {"events", "LIST", "up to 3 other counters, by their perf names"},
    {"keep-arguments", NULL, KEEP_ARGUMENTS_HELP},
    {0},
};

static bool add_variants(const struct arguments *arguments, struct scenario *scenario,
                         text_list *names, struct error *err)
{
    scenario->variants = (spec_list){0};
    scenario->rates_from = "the command line";
    EACH(operand, arguments->operands) {
        struct variant_spec *spec = ADD(arguments->pool, scenario->variants);
        if (!spec_parse(arguments->pool, *operand, NULL, &scenario->setup, spec, err) ||
            !spec_check_countable(spec, err))
            return false;
        if (text_list_has(*names, spec->name))
            spec->name = pool_printf(arguments->pool, "%s (2)", spec->name);
        PUSH(arguments->pool, *names, spec->name);
    }
    return object_maps_check_names(&scenario->setup, scenario->variants, err);
}

/* It times the programs too, to say how much of their cost the counts account for. */
static bool plan_explaining(const struct arguments *arguments, struct result *result,
                            struct scenario *scenario, struct error *err)
{
    const char *name = argument(arguments, "scenario");
    struct surroundings surroundings = {cpus_allowed(arguments->pool), (uint64_t)result->seed,
                                        true};
    if (!scenario_load(arguments->pool, name ? name : "gate", &surroundings, scenario, err) ||
        !plan_apply_settings(arguments, scenario, err) ||
        !add_variants(arguments, scenario, &result->explains, err))
        return false;
    scenario->slot_ns = MAX(scenario->slot_ns, LEAST_SLOT_NS);
    memset(scenario->passes, 0, sizeof scenario->passes);
    memset(scenario->observers, 0, sizeof scenario->observers);
    scenario->passes[PASS_COST] = scenario->passes[PASS_WORK] = scenario->skips_readers = true;
    return scenario_fill_defaults(arguments->pool, scenario, err);
}

static enum status run_explain(const struct arguments *arguments, struct error *err)
{
    struct outcome outcome;
    struct scenario scenario;
    if (!outcome_begin(arguments, &outcome, err) ||
        !plan_explaining(arguments, &outcome.result, &scenario, err) ||
        !outcome_take_machine(&outcome, err) || !outcome_claim_folder(&outcome, err))
        return err->status;
    struct run run = {arguments->pool, &outcome.result,
                      progress_begin(measure_expected_ns(&scenario), false), .recorder = NULL};
    return outcome_publish(&outcome, measure_scenario(run, &scenario, err), err);
}

const struct command explain_command = {
    .name = "explain",
    .operands = "SPEC [SPEC]",
    .summary = "Count a program's work line by line, or show how two differ",
    .examples = "  sudo switchmark explain probe\n"
                "  sudo switchmark explain old.o new.o\n"
                "  sudo switchmark explain sampled:1000 late-skip:1000 --scenario mixed\n",
    .least_operands = 1,
    .most_operands = 2,
    .options = {explain_options, outcome_options},
    .run = run_explain,
};
