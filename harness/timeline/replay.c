#include "timeline/replay.h"

#include "analysis/rounds.h"
#include "analysis/work.h"
#include "base/text.h"
#include "buckets.h"
#include "scenario/describe.h"
#include "scenario/load.h"
#include "subject/builtin/simulator.h"
#include "timeline/player.h"

#include <inttypes.h>

/* Of variants times phases. Each takes about 5 KB, however short the timeline. */
#define LANES_LIMIT 100000

struct scenario replay_scenario(const struct timeline *timeline)
{
    const struct scenario_result *recorded = timeline_scenario(timeline);
    struct scenario scenario = scenario_defaults(recorded->name);
    scenario.description =
        scenario_public_description(timeline->pool, recorded->name, recorded->description);
    scenario.interval_ns = (uint64_t)recorded->interval_ns;
    scenario.passes[PASS_ACCURACY] = true;
    scenario.rounds = 1;
    scenario.company = COMPANY_SIDE_BY_SIDE;
    return scenario;
}

/* An event that this host has never heard of has no total in the kernel either. */
static event_list counted_in(struct pool *pool, const struct scenario_result *recorded)
{
    event_list counted = {0};
    for (size_t metric = 1; metric < recorded->metrics.count; metric++) {
        struct event event;
        struct error unknown;
        const char *name = recorded->metrics.items[metric];
        PUSH(pool, counted,
             (struct event){.name = name,
                            .truth = event_parse(pool, name, &event, &unknown) ? event.truth
                                                                               : TRUTH_EXACT});
    }
    return counted;
}

static void add_notes_on_objects(struct pool *pool, struct scenario_result *out)
{
    bool is_imported = text_equal(out->timeline.source, SOURCE_IMPORTED);
    EACH(variant, out->variants) {
        EACH(program, variant->programs)
            if (text_equal(program->role, ROLE_UNUSABLE))
                result_note(pool, &out->notes, "%s is left out: %s.", program->name,
                            program->reason);
        if (variant->sha256 && is_imported && text_list_has(variant->bills, BILLS_CGROUP))
            result_note(pool, &out->notes,
                        "A tracer's file has no cgroups, so objects find every task in the root.");
    }
}

static void add_notes_on_models(struct pool *pool, struct scenario_result *out)
{
    bool has_model = false;
    EACH(variant, out->variants)
        has_model = has_model || text_equal(variant->kind, "model");

    result_note(pool, &out->notes,
                "Replayed: nothing was timed, and there are no races between CPUs%s.",
                has_model ? "; the models' maps never evict" : "");
    if (out->timeline.program_ns > 0)
        result_note(pool, &out->notes, "It takes the models' own run time to be %.0f ns a call.",
                    out->timeline.program_ns);
    else
        result_note(pool, &out->notes,
                    "It leaves out a program's own run time, which flatters probe on short slices; "
                    "replay's --program-cost gives that.");
}

static void add_notes(struct pool *pool, struct scenario_result *out)
{
    const struct timeline_result *timeline = &out->timeline;
    add_notes_on_models(pool, out);
    add_notes_on_objects(pool, out);
    if (timeline->count > 1)
        result_note(pool, &out->notes, "Its intervals are over %.0f independent rounds%s.",
                    timeline->count, timeline->phases > 1 ? ", each the mean of its phases" : "");
    else if (timeline->phases > 1)
        result_note(pool, &out->notes,
                    "Its intervals are over %.0f phases of one timeline, so they leave out how one "
                    "run differs from the next.",
                    timeline->phases);
    if (text_equal(timeline->source, SOURCE_IMPORTED))
        result_note(
            pool, &out->notes,
            "This trace has thread ids and wall-clock time only: each thread is scored as a "
            "process, and truth is the sum of its whole slices, not the kernel's accounting.");
    if (text_equal(timeline->source, SOURCE_SYNTHETIC))
        result_note(pool, &out->notes,
                    "Synthetic: this timeline was generated from a model, not recorded on a host.");
}

static void warn_of_differences(const struct study *study, const struct timeline *first,
                                const struct timeline *other)
{
    const struct scenario_result *left = timeline_scenario(first);
    const struct scenario_result *right = timeline_scenario(other);
    if ((!first->wall_clock_only && !text_equal(left->name, right->name)) ||
        islessgreater(left->cpus, right->cpus) ||
        !text_same(first->header.host.cpu, other->header.host.cpu))
        result_note(
            study->pool, study->warnings,
            "%s is of another scenario or host than %s, so the pooled figures are a mixture",
            other->path, first->path);
    if (left->interval_ns != right->interval_ns &&
        left->interval_ns == (double)study->scenario->interval_ns)
        result_note(study->pool, study->warnings,
                    "%s was recorded at another interval, and is drained at that of %s",
                    other->path, first->path);
}

static bool add_timeline(struct study *study, const struct timeline *first,
                         struct timeline *timeline, struct error *err)
{
    struct scenario_result *out = study->out;
    if (!timeline_check_alike(first, timeline, err) || !player_play(study, timeline, err))
        return false;
    out->complete = out->complete && !timeline->cut_off;
    if (!player_scores(study, timeline)) {
        result_note(study->pool, study->warnings, "%s: a round that was cut off is left out",
                    timeline->path);
        return true;
    }
    if (study->program_ns > 0) {
        double mean_ns = fmax(out->timeline.program_ns, 0);
        out->timeline.program_ns = mean_ns + (study->program_ns - mean_ns) / ++study->costed;
    }
    out->cpus = fmax(out->cpus, timeline_scenario(timeline)->cpus);
    accumulate(&out->timeline.count, 1);
    accumulate(&out->timeline.switches, (double)timeline->switches);
    accumulate(&out->timeline.dropped, (double)timeline->dropped);
    accumulate(&out->lost_switches, (double)timeline->breaks);
    warn_of_differences(study, first, timeline);
    timeline_add_warnings(timeline, study->pool, study->warnings);
    return true;
}

static bool add_file(struct study *study, const struct timeline *first, struct timeline *timeline,
                     struct error *err)
{
    while (timeline && add_timeline(study, first, timeline, err)) {
        if (!timeline->has_another)
            return true;
        timeline = timeline_following(timeline, err);
    }
    return false;
}

static bool prepare_variants(struct study *study, struct scenario *scenario, struct error *err)
{
    bool any_samples = false;
    study->objects = NEW_ARRAY(study->scope, struct studied_object, scenario->variants.count);
    EACH(spec, scenario->variants) {
        struct studied_object *object = &study->objects[spec - scenario->variants.items];
        if (spec->agent || (spec->builtin && !spec->builtin->on_switch))
            return REJECT(err,
                          "%s cannot be replayed: only objects can, and built-in variants that "
                          "are driven by switches",
                          spec->name);
        if (spec->path &&
            !(object->prepared = object_prepare(study->pool, spec, study->contents, err)))
            return false;
        any_samples = any_samples ||
                      (spec->path ? prepared_samples(object->prepared) : simulator_samples(spec));
    }

    if (study->options.phases_if_needed && !any_samples)
        scenario->rounds = 1;
    return true;
}

bool replay(struct pool *pool, struct timeline *first, struct scenario *scenario,
            struct replay_options options, struct result *result, struct error *err)
{
    SCOPED_POOL(scope);
    const struct scenario_result *recorded = timeline_scenario(first);
    struct study study = {.pool = pool,
                          .scope = scope,
                          .contents = {first->counter_count, first->wall_clock_only},
                          .scenario = scenario,
                          .options = options,
                          .counted = counted_in(pool, recorded),
                          .warnings = &result->warnings,
                          .repeats = {.pool = pool},
                          .random = (uint64_t)result->seed};
    double wall_ns = 0;
    if (!describe_add_reference(pool, scenario, study.counted, err) ||
        !prepare_variants(&study, scenario, err))
        return false;
    if (scenario->variants.count * scenario->rounds > LANES_LIMIT)
        return REJECT(err,
                      "%zu variants at %" PRIu64 " phases are past the limit of %d for variants "
                      "times phases; give fewer --rates or --rounds",
                      scenario->variants.count, scenario->rounds, LANES_LIMIT);

    struct scenario_result *out = study.out =
        describe_scenario(pool, result, scenario, recorded->counters, study.counted);
    out->complete = true;
    out->timeline.source = recorded->timeline.source;
    out->timeline.phases = (double)scenario->rounds;
    EXTEND(pool, out->timeline.slice_log2_counts, LOG2_BUCKETS);
    if (!add_file(&study, first, first, err))
        return false;
    EACH(path, options.more_paths) {
        SCOPED_POOL(reading);
        if (!add_file(&study, first, timeline_open(reading, *path, err), err))
            return false;
    }
    if (!out->rounds.count)
        return REJECT(err, "every timeline is cut off in its first round, so they cannot be "
                           "pooled; replay each alone");
    if (study.costed && study.costed < out->timeline.count)
        result_note(pool, &result->warnings,
                    "only some of the timelines hold probe's cost, so the others flatter it; "
                    "--program-cost gives all the same");
    EACH(round, out->rounds)
        wall_ns += round->wall_ns / out->timeline.phases;
    out->switches_per_s = out->timeline.switches / wall_ns * 1e9;
    timeline_warn_of_losses(pool, &result->warnings, (uint64_t)out->timeline.switches,
                            (uint64_t)out->timeline.dropped, (uint64_t)out->lost_switches);
    rounds_summarise(pool, out);
    work_summarise(out);
    if (!out->complete && out->truth.cpu_ns == 0)
        return REJECT(err, "%s: it was cut off before the workload ran, so nothing can be scored",
                      first->path);
    add_notes(pool, out);
    return true;
}
