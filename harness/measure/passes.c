#include "measure/passes.h"

#include "analysis/rounds.h"
#include "base/clock.h"
#include "host/access.h"
#include "host/priority.h"
#include "measure/work_pass.h"
#include "scenario/describe.h"

#include <sys/param.h>

#define READER_SAMPLES 3
#define WORK_BLOCKS 20

static bool repeat(struct blocks *blocks, bool (*block)(struct blocks *, struct error *),
                   struct error *err)
{
    while (blocks->done < blocks->planned)
        if (!block(blocks, err))
            return false;
    return true;
}

static size_t reader_samples(const struct scenario *scenario)
{
    return scenario->skips_readers ? 0 : MIN(scenario->blocks, READER_SAMPLES);
}

static bool slot_pass(struct session *session, enum pass pass, struct error *err)
{
    SCOPED_POOL(pool);
    if (!session->scenario->passes[pass])
        return true;
    struct blocks *blocks = blocks_begin(pool, session, pass, err);
    if (!blocks)
        return false;
    /* Not changeover_hasten(), whose placeholder programs would slow the slowdown's baseline. */
    priority_raise_for(pool);
    bool done = false;
    if (pass == PASS_COST)
        done = program_stats_enable(pool, err) && repeat(blocks, cost_block, err) &&
               cost_readers(blocks, reader_samples(session->scenario), err);
    else
        done = pass == PASS_SLOWDOWN ? repeat(blocks, slowdown_block, err)
                                     : histogram_pass(blocks, err);
    return done && blocks_end(blocks, err);
}

/* No round starts that would end past the limit. */
static bool take_precise_rounds(struct session *session, struct error *err)
{
    const struct scenario *scenario = session->scenario;
    uint64_t began_ns = clock_now_ns();
    for (size_t round = 0; round < ROUNDS_LIMIT; round++) {
        if (!accuracy_round(session, round, 0, err))
            return false;
        uint64_t spent_ns = clock_now_ns() - began_ns;
        rounds_summarise(session->out);
        if ((session->out->precision.reached && round + 1 >= scenario->rounds) ||
            isnan(session->out->precision.widest) ||
            spent_ns + spent_ns / (round + 1) > scenario->precision_limit_ns)
            break;
    }
    return true;
}

static bool take_rounds(struct session *session, struct error *err)
{
    if (!isnan(session->out->precision.target))
        return take_precise_rounds(session, err);
    for (size_t round = 0; round < session->scenario->rounds; round++)
        if (!accuracy_round(session, round, session->scenario->rounds, err))
            return false;
    return true;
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
static bool accuracy_pass(struct session *session, struct error *err)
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

static bool count_work(struct session *session, struct error *err)
{
    SCOPED_POOL(pool);
    if (!session->scenario->passes[PASS_WORK])
        return true;
    struct work_pass *pass = work_pass_begin(pool, session, err);
    for (int block = 0; pass && block < WORK_BLOCKS; block++)
        if (!work_pass_block(pass, err))
            return false;
    return pass && work_pass_end(pass, err);
}

bool measure_scenario(struct run run, struct scenario *scenario, struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = session_open(pool, run, scenario, err);
    if (!session)
        return false;
    run.progress->extend(accuracy_check_expected_ns(session));
    bool complete = slot_pass(session, PASS_COST, err) && accuracy_pass(session, err) &&
                    slot_pass(session, PASS_SLOWDOWN, err) &&
                    slot_pass(session, PASS_HISTOGRAM, err) && count_work(session, err);
    session_finish(session, complete);
    return complete || CONTEXT(err, "%s", scenario->name);
}

uint64_t measure_expected_ns(const struct scenario *scenario)
{
    uint64_t total_ns =
        scenario->passes[PASS_COST] ? reader_samples(scenario) * scenario->interval_ns : 0;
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
