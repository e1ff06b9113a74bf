/* A run's cost pass: the kernel's statistics for each variant alone, then its reader's time. */
#include "measure/passes.h"

#include "base/clock.h"
#include "measure/slot.h"

#include <sys/param.h>

#define CALLS_PER_SAMPLE 20
#define SLOT_GROWTH_LIMIT 10
#define READER_SAMPLES 3

static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    (void)options;
    struct blocks *blocks = blocks_begin(pool, session, PASS_COST, err);
    return blocks && program_stats_enable(pool, err) ? blocks : NULL;
}

static bool measure_slot(struct blocks *blocks, size_t position, struct slot *slot,
                         struct error *err)
{
    SCOPED_POOL(pool);
    size_t player = blocks_player(blocks, position);
    uint64_t length_ns = slot_length_ns(blocks->session->scenario, player);
    struct slot_rule rule = {length_ns, CALLS_PER_SAMPLE, SLOT_GROWTH_LIMIT * length_ns};
    struct subject *subject = NULL;
    if (!blocks_warm_up(pool, blocks, player, &subject, err) ||
        !slot_measure(blocks, player, subject, rule, slot, err))
        return false;
    slot->position = (int64_t)position;
    return session_retire(blocks->session, player, subject, err);
}

static bool take_block(void *state, struct error *err)
{
    struct blocks *blocks = state;
    slot_list *kept = &blocks->session->out->slots;
    size_t count_before = kept->count;
    for (size_t position = 0; position < blocks->players.count; position++) {
        if (!measure_slot(blocks, position, ADD(blocks->session->run.pool, *kept), err)) {
            kept->count = count_before;
            return false;
        }
    }
    blocks->done++;
    return true;
}

/* A drain has a fixed part and a part for each process, so only a whole interval shows its cost. */
static bool time_readers(struct blocks *blocks, size_t intervals, struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = blocks->session;
    size_t count = session->scenario->variants.count;
    const struct variant_spec *specs = session->scenario->variants.items;
    struct subject **subjects = NEW_ARRAY(pool, struct subject *, count);
    struct wait_options waiting = {
        .workloads = blocks->workloads, .subjects = subjects, .subject_count = count};
    timed_reader_list readers = {0};
    uint64_t interval_ns = 0; /* with no reader there is nothing to wait for */
    for (size_t i = 0; i < count; i++) {
        if (!session->usable[i] || specs[i].totals == TOTALS_NONE || specs[i].agent)
            continue;
        interval_ns = session->scenario->interval_ns;
        subjects[i] = session_load(session, pool, i, false, err);
        if (!subjects[i] || !subject_activate(subjects[i], err))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (subjects[i] && !subject_reset(subjects[i], err))
            return false;
        if (session->usable[i] && !specs[i].agent)
            PUSH(pool, readers,
                 (struct timed_reader){i, subjects[i],
                                       subjects[i] ? subject_reader_ns(subjects[i]) : 0});
    }
    for (size_t interval = 0; interval < intervals; interval++) {
        uint64_t began_ns = clock_now_ns();
        session_step(session, "readers, interval", interval + 1, intervals, interval_ns);
        if (!session_wait(session, &waiting, began_ns + interval_ns, err) ||
            !slot_drain_readers(session, readers, clock_now_ns() - began_ns, err))
            return false;
    }
    EACH(reader, readers)
        if (reader->subject && !session_retire(session, reader->player, reader->subject, err))
            return false;
    return true;
}

size_t cost_reader_samples(const struct scenario *scenario)
{
    return scenario->skips_readers ? 0 : MIN(scenario->blocks, READER_SAMPLES);
}

static bool end(void *state, struct error *err)
{
    struct blocks *blocks = state;
    if (!time_readers(blocks, cost_reader_samples(blocks->session->scenario), err))
        return false;
    return blocks_end(blocks, err);
}

const struct pass_ops cost_pass = {begin, take_block, end, NULL};
