#include "measure/passes.h"

#include "analysis/rounds.h"
#include "base/clock.h"
#include "host/access.h"
#include "measure/work_pass.h"
#include "scenario/describe.h"

#include <sys/param.h>

#define WORK_BLOCKS 20

static bool take_blocks(struct session *session, enum pass pass, const struct pass_ops *ops,
                        struct error *err)
{
    if (!session->scenario->passes[pass])
        return true;
    size_t blocks = pass == PASS_WORK ? WORK_BLOCKS : blocks_planned(session, pass);
    return measure_loop(ops, session, NULL, EXACT_STEPS(blocks), err);
}

static bool lacks_precision(void *context, bool early)
{
    (void)early;
    struct scenario_result *out = ((struct session *)context)->out;
    rounds_summarise(out);
    return !out->precision.reached && !isnan(out->precision.widest);
}

static bool take_rounds(struct session *session, struct error *err)
{
    struct stopping stopping = EXACT_STEPS(session->scenario->rounds);
    if (!isnan(session->out->precision.target)) {
        stopping.wants_more = lacks_precision;
        stopping.longest_ns = session->scenario->precision_limit_ns;
        stopping.context = session;
    }
    return measure_loop(&accuracy_pass, session, NULL, stopping, err);
}

/* NULL if this kernel has what the accuracy pass takes. */
static const char *missing_for_accuracy(const struct session *session)
{
    if (!kernel_has_ring_buffers() || !kernel_has_task_iterators())
        return "truth takes BPF ring buffers and task iterators, which this kernel lacks";
    if (describe_needs_reference(session->counted) && !kernel_has_task_storage())
        return "these counters are scored against exact, which takes BPF task storage; --counters "
               "software needs none";
    return NULL;
}

/* The check comes last, since a command such as make does its real work only the first time. */
static bool measure_errors(struct session *session, struct error *err)
{
    bool *passes = session->scenario->passes;
    if (!passes[PASS_ACCURACY])
        return true;
    const char *missing = missing_for_accuracy(session);
    if (!missing)
        return take_rounds(session, err) && accuracy_check_reference(session, err);
    if (session->run.recorder || session->scenario->precision > 0 ||
        !(passes[PASS_COST] || passes[PASS_SLOWDOWN] || passes[PASS_HISTOGRAM] ||
          passes[PASS_WORK]))
        return FAIL(err, "%s", missing);
    WARN(session, "the accuracy pass is left out: %s", missing);
    passes[PASS_ACCURACY] = false;
    return true;
}

static bool take_passes(struct session *session, struct error *err)
{
    if (!take_blocks(session, PASS_COST, &cost_pass, err))
        return false;
    if (!measure_errors(session, err))
        return false;
    if (!take_blocks(session, PASS_SLOWDOWN, &slowdown_pass, err))
        return false;
    if (!take_blocks(session, PASS_HISTOGRAM, &histogram_pass, err))
        return false;
    return take_blocks(session, PASS_WORK, &work_pass, err);
}

bool measure_scenario(struct run run, struct scenario *scenario, struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = session_open(pool, run, scenario, err);
    if (!session)
        return false;
    run.progress->extend(accuracy_check_expected_ns(session));
    bool complete = take_passes(session, err);
    session_finish(session, complete);
    return complete || CONTEXT(err, "%s", scenario->name);
}

uint64_t measure_expected_ns(const struct scenario *scenario)
{
    uint64_t total_ns =
        scenario->passes[PASS_COST] ? cost_reader_samples(scenario) * scenario->interval_ns : 0;
    size_t scored = 0;
    uint64_t round_ns = scenario->duration_ns;
    EACH(spec, scenario->variants) {
        scored += spec->totals != TOTALS_NONE;
        round_ns = MAX(round_ns, scenario->duration_ns + 2 * spec_settle_ns(spec));
    }
    for (int pass = 0; pass < PASS_COUNT; pass++) {
        if (!scenario->passes[pass])
            continue;
        if (pass == PASS_ACCURACY &&
            (scenario->duration_ns == DURATION_ONCE || scenario->precision > 0))
            return 0;
        if (pass == PASS_WORK) {
            total_ns += WORK_BLOCKS * WORK_BLOCK_NS;
            continue;
        }
        total_ns += pass == PASS_ACCURACY
                        ? scenario->rounds * (scenario->isolate ? scored : 1) * round_ns
                        : blocks_expected_ns(scenario, pass);
    }
    return total_ns;
}
