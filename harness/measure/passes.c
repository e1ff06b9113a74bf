#include "measure/passes.h"

#include "analysis/recommend.h"
#include "analysis/slowdown.h"
#include "base/clock.h"
#include "host/access.h"
#include "measure/work_pass.h"
#include "scenario/describe.h"

#include <string.h>
#include <sys/param.h>

#define WORK_BLOCKS 20
/* Half the width of an interval on a slowdown or a measure that is narrow enough. */
#define PACE_PRECISION 0.005
/* Whatever the time limit, since fewer give next to no interval. */
#define SURE_SLOT_BLOCKS 6
#define SURE_RUN_BLOCKS 3

static bool take_blocks(struct session *session, enum pass pass, const struct pass_ops *ops,
                        struct error *err)
{
    if (!session->scenario->passes[pass])
        return true;
    size_t blocks = pass == PASS_WORK ? WORK_BLOCKS : blocks_planned(session, pass);
    if (!measure_loop(ops, session, NULL, EXACT_STEPS(blocks), err))
        return false;
    return session_checkpoint(session, err);
}

const struct pass_ops *pace_pass(const struct scenario *scenario, enum pass pass)
{
    return pass == PASS_SLOWDOWN && scenario_counts_progress(scenario) ? &slowdown_pass
                                                                       : &runs_pass;
}

struct pace_judge {
    struct session *session;
    enum pass pass;
};

static bool pace_lacks_precision(void *context)
{
    const struct pace_judge *judge = context;
    slowdown_summarise(judge->session->run.pool, judge->session->out);
    return slowdown_widest_reach(judge->session->out, judge->pass) > PACE_PRECISION;
}

/* The two passes share their time. */
static uint64_t pace_limit_ns(const struct scenario *scenario)
{
    bool has_both = scenario->passes[PASS_SLOWDOWN] && scenario->passes[PASS_MEASURES];
    return scenario->pace_limit_ns / (has_both ? 2 : 1);
}

static bool measure_pace(struct session *session, enum pass pass, struct error *err)
{
    const struct scenario *scenario = session->scenario;
    const struct pass_ops *ops = pace_pass(scenario, pass);
    if (!scenario->passes[pass] || !blocks_have_players(session, pass))
        return true;

    size_t planned = scenario->pace_limit_ns ? 0 : scenario->blocks;
    struct pace_judge judge = {session, pass};
    struct stopping stopping = EXACT_STEPS(scenario->blocks);
    if (!planned) {
        stopping.wants_more = pace_lacks_precision;
        stopping.context = &judge;
        stopping.longest_ns = pace_limit_ns(scenario);
        stopping.sure_steps = ops == &runs_pass ? SURE_RUN_BLOCKS : SURE_SLOT_BLOCKS;
    }
    if (!measure_loop(ops, session, &planned, stopping, err))
        return false;
    return session_checkpoint(session, err);
}

struct judge {
    struct session *session;
    bool *wanted; /* for each variant */
};

static bool lacks_precision(void *context)
{
    struct session *session = ((struct judge *)context)->session;
    session_summarise(session);
    return !session->out->precision.reached && !isnan(session->out->precision.widest);
}

static bool has_undecided(void *context)
{
    SCOPED_POOL(pool);
    struct judge *judge = context;
    struct session *session = judge->session;
    size_t count = session->out->variants.count;
    session_summarise(session);
    memcpy(judge->wanted, recommend_wants_rounds(pool, session->run.result, session->out),
           count * sizeof(bool));
    return memchr(judge->wanted, true, count * sizeof(bool));
}

static bool take_rounds(struct session *session, struct error *err)
{
    SCOPED_POOL(pool);
    const struct scenario *scenario = session->scenario;
    struct judge judge = {session, NEW_ARRAY(pool, bool, scenario->variants.count)};
    memset(judge.wanted, true, scenario->variants.count * sizeof(bool));

    struct stopping stopping = EXACT_STEPS(scenario->rounds);
    if (scenario->until_decided || scenario->precision > 0) {
        stopping.wants_more = scenario->until_decided ? has_undecided : lacks_precision;
        stopping.longest_ns = scenario->time_limit_ns;
        stopping.context = &judge;
    }
    return measure_loop(&accuracy_pass, session, judge.wanted, stopping, err);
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
        !(passes[PASS_COST] || passes[PASS_SLOWDOWN] || passes[PASS_MEASURES] ||
          passes[PASS_HISTOGRAM] || passes[PASS_WORK]))
        return FAIL(err, "%s", missing);
    WARN(session, "the accuracy pass is left out: %s", missing);
    passes[PASS_ACCURACY] = false;
    return true;
}

static bool measure_cost(struct session *session, enum pass pass, struct error *err)
{
    return take_blocks(session, pass, &cost_pass, err);
}

/* A block has every variant in it, so when an agent fails the pass starts again without it. */
static bool outlast_agents(struct session *session, enum pass pass,
                           bool (*measure)(struct session *, enum pass, struct error *),
                           struct error *err)
{
    struct scenario_result *out = session->out;
    const struct scenario_result before = *out;
    while (!measure(session, pass, err)) {
        if (!session_drop_failed_agent(session, err))
            return false;
        out->slots.count = before.slots.count;
        out->drains.count = before.drains.count;
        out->slowdown_slots.count = before.slowdown_slots.count;
        out->readings.count = before.readings.count;
    }
    return true;
}

static bool take_passes(struct session *session, struct error *err)
{
    if (!outlast_agents(session, PASS_COST, measure_cost, err))
        return false;
    if (!measure_errors(session, err))
        return false;
    if (!outlast_agents(session, PASS_SLOWDOWN, measure_pace, err))
        return false;
    if (!outlast_agents(session, PASS_MEASURES, measure_pace, err))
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
    if (!complete)
        return CONTEXT(err, "%s", scenario->name);
    return session_checkpoint(session, err);
}

uint64_t measure_expected_ns(const struct scenario *scenario)
{
    uint64_t total_ns =
        scenario->passes[PASS_COST] ? cost_reader_samples(scenario) * scenario->interval_ns : 0;
    for (int pass = 0; pass < PASS_COUNT; pass++) {
        if (!scenario->passes[pass])
            continue;
        bool is_of_pace = pass == PASS_SLOWDOWN || pass == PASS_MEASURES;
        if (is_of_pace && pace_pass(scenario, pass) == &runs_pass)
            return 0;

        if (is_of_pace && scenario->pace_limit_ns)
            total_ns += pace_limit_ns(scenario);
        else if (pass == PASS_WORK)
            total_ns += WORK_BLOCKS * WORK_BLOCK_NS;
        else if (pass != PASS_ACCURACY)
            total_ns += blocks_expected_ns(scenario, pass);
        else if (scenario->duration_ns == DURATION_ONCE || scenario->precision > 0)
            return 0;
        else if (scenario->until_decided)
            total_ns += MAX(scenario->time_limit_ns, scenario_turns_ns(scenario));
        else
            total_ns += scenario->rounds * scenario_turns_ns(scenario);
    }
    return total_ns;
}
