#include "base/clock.h"
#include "base/parse.h"
#include "cli/outcome.h"
#include "timeline/synthetic.h"

#include <inttypes.h>

static const struct option generate_options[] = {
    {"output", "FILE", "the timeline to write"},
    {"cpus", "N", "of the imagined host (default 160)"},
    {"duration", "TIME", "of the timeline (default 3s)"},
    {"varied", NULL, "give it threads, cgroups, short lives and counters"},
    {"seed", "N", "the same seed gives the same file (default: random)"},
    {"overwrite", NULL, "replace an earlier file"},
    {0},
};

static bool generate(const struct arguments *arguments, struct error *err)
{
    const char *path = argument(arguments, "output");
    const char *cpus_text = argument(arguments, "cpus");
    const char *duration_text = argument(arguments, "duration");
    uint64_t cpus = 160;
    uint64_t duration_ns = 3 * SECOND_NS;
    uint64_t switches = 0;
    struct outcome outcome;
    if (!path)
        return REJECT(err, "generate needs -o FILE");
    if (cpus_text && !parse_count(cpus_text, 1, TIMELINE_CPU_LIMIT, &cpus, err))
        return CONTEXT(err, "--cpus");
    if (duration_text && !parse_duration(duration_text, &duration_ns, err))
        return CONTEXT(err, "--duration");
    struct timeline_writer *writer =
        outcome_begin(arguments, &outcome, err)
            ? writer_create(arguments->pool, path, outcome.overwrite, err)
            : NULL;
    if (!writer)
        return false;
    outcome.result.label = SOURCE_SYNTHETIC;
    outcome.result.started = outcome.result.command = NULL;
    interrupt_catch();
    struct synthetic_host host = {cpus, duration_ns, argument(arguments, "varied")};
    if (!synthetic_generate(writer, &outcome.result, host, &switches, err))
        return false;
    printf("%s: %" PRIu64 " synthetic switches on %" PRIu64 " CPUs, seed %" PRId64 "\n", path,
           switches, cpus, outcome.result.seed);
    return finish_output(err);
}

static enum status run_generate(const struct arguments *arguments, struct error *err)
{
    return generate(arguments, err) ? STATUS_OK : err->status;
}

const struct command generate_command = {
    .name = "generate",
    .operands = "-o FILE",
    .summary = "Make a synthetic timeline for a host of any size",
    .examples = "  switchmark generate --cpus 1024 --duration 3s --seed 1 -o large.timeline\n",
    .options = {generate_options},
    .run = run_generate,
};
