/* Gates on a timeline, where both sides meet the same events and no kernel takes part. */
#include "gate/gate.h"

#include "base/clock.h"
#include "base/text.h"
#include "result/fields.h"
#include "timeline/replay.h"
#include "timeline/synthetic.h"

#define HOST_CPUS 64
#define HOST_NS (2 * SECOND_NS)
/* Two samplers that land on the same switches differ by no chance, so less will do. */
#define SHORT_HOST_NS SECOND_NS
#define HOST_NAME "the synthetic host"

/* One of these is NULL. */
struct source {
    const char *path;
    FILE *synthetic;
};

static bool generate(struct pool *pool, int64_t seed, uint64_t duration_ns, struct source *source,
                     struct error *err)
{
    struct result run;
    uint64_t switches = 0;
    shape_blank(&result_shape, &run);
    run.schema = RESULT_SCHEMA;
    run.seed = seed;
    run.label = SOURCE_SYNTHETIC;
    source->synthetic = file_temporary(pool, err);
    return source->synthetic &&
           synthetic_generate(writer_on(pool, fileno(source->synthetic), "a temporary file"), &run,
                              (struct synthetic_host){HOST_CPUS, duration_ns, true}, &switches,
                              err);
}

static struct timeline *open_source(struct pool *pool, struct source source, struct error *err)
{
    if (source.path)
        return timeline_open(pool, source.path, err);
    rewind(source.synthetic);
    return timeline_open_stream(pool, source.synthetic, HOST_NAME, err);
}

/* A replay leaves programs out, which must not reach the live gate's own. */
static spec_list copies_of(struct pool *pool, spec_list specs)
{
    spec_list copies = {0};
    EACH(spec, specs) {
        struct variant_spec *copy = ADD(pool, copies);
        *copy = *spec;
        copy->programs = (program_spec_list){0};
        EACH(program, spec->programs)
            PUSH(pool, copy->programs, *program);
    }
    return copies;
}

/* Adds a scenario of that name, with those variants. On failure it adds none. */
static bool replay_as(struct run run, struct source source, const char *name,
                      const struct scenario *like, struct replay_options options, struct error *err)
{
    struct timeline *timeline = open_source(run.pool, source, err);
    if (!timeline)
        return false;

    struct scenario scenario = replay_scenario(timeline);
    size_t count = run.result->scenarios.count;
    scenario.name = name;
    scenario.rates_from = like->rates_from;
    scenario.rounds = like->rounds;
    scenario.setup = like->setup;
    scenario.variants = copies_of(run.pool, like->variants);
    options.program_ns = NAN;
    options.threads = cpus_allowed(run.pool).count;
    options.phases_if_needed = true;
    if (!replay(run.pool, timeline, &scenario, options, run.result, err)) {
        run.result->scenarios.count = count;
        return false;
    }

    if (!options.skips_work)
        run.result->host = timeline->header.host;
    return true;
}

bool gate_replay(struct run run, part_list parts, const char *timeline, uint64_t deadline_ns,
                 check_list *checks, struct error *err)
{
    struct source source = {.path = timeline};
    if (!timeline && !generate(run.pool, run.result->seed, HOST_NS, &source, err))
        return false;

    EACH(part, parts) {
        struct replay_options options = {.samples_work = true, .deadline_ns = deadline_ns};
        part->policy.scenario_count = parts.count;
        for (enum pass pass = 0; pass < PASS_COUNT; pass++)
            part->policy.spent[pass] = 1;

        if (!replay_as(run, source, part->scenario.name, &part->scenario, options, err)) {
            if (err->status != STATUS_INCONCLUSIVE)
                return false;
            part->policy.why_not_replayed = pool_strdup(run.pool, err->message);
            continue;
        }

        const struct scenario_result *out =
            &run.result->scenarios.items[run.result->scenarios.count - 1];
        if (!out->complete)
            return REJECT(err, "%s is cut off, so it cannot settle a gate", timeline);
        if (!gate_check_budgets(run.pool, &part->scenario, out, err))
            return false;
    }
    *checks = gate_checks(run, parts);
    return true;
}

static bool has_excused_samplers(const struct gate_part *part, check_list checks)
{
    if (!part->base || !part->base->path || !part->candidate->path || !(part->base->scale > 1))
        return false;
    EACH(check, checks)
        if (check->excuse == EXCUSE_BASE_IS_WRONG &&
            text_equal(check->scenario, part->scenario.name))
            return true;
    return false;
}

static void replay_samplers(struct run run, struct source source, struct gate_part *part,
                            uint64_t deadline_ns)
{
    const char *name = pool_printf(run.pool, "%s, replayed", part->scenario.name);
    struct scenario like = part->scenario;
    struct error ignored;
    like.rounds = GATE_PHASES;
    like.variants.count = 2;
    if (!replay_as(run, source, name, &like,
                   (struct replay_options){.skips_work = true, .deadline_ns = deadline_ns},
                   &ignored))
        return;

    const struct variant_result *sides =
        run.result->scenarios.items[run.result->scenarios.count - 1].variants.items;
    if (sides[0].work.acted_on == sides[1].work.acted_on && result_is_scored(&sides[0]))
        part->policy.replayed = name;
    else
        run.result->scenarios.count--;
}

bool gate_replay_samplers(struct run run, part_list parts, uint64_t deadline_ns, check_list *checks,
                          struct error *err)
{
    struct source source = {0};
    if (policy_verdict(*checks) == VERDICT_REGRESSION)
        return true;

    EACH(part, parts) {
        if (!has_excused_samplers(part, *checks))
            continue;
        if (!source.synthetic && !generate(run.pool, run.result->seed, SHORT_HOST_NS, &source, err))
            return false;
        replay_samplers(run, source, part, deadline_ns);
    }
    *checks = gate_checks(run, parts);
    return !interrupt_requested() || FAIL(err, "interrupted");
}
