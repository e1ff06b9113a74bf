#include "measure/agent_pass.h"

#include "measure/changeover.h"
#include "measure/slot.h"

#include <sys/param.h>

#define LONG_SLOT_INTERVALS 3

struct agent_blocks {
    struct blocks *blocks;
    struct agent_pass_options options;
};

static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    struct agent_blocks *self = NEW(pool, struct agent_blocks);
    self->options = *(struct agent_pass_options *)options;
    self->blocks = blocks_begin_open_ended(pool, session, PASS_COST, err);
    if (!self->blocks)
        return NULL;
    changeover_hasten(pool, (spec_list){0});
    return program_stats_enable(pool, err) ? self : NULL;
}

static bool measure_slot(struct blocks *blocks, size_t position, bool is_long, struct slot *slot,
                         struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = blocks->session;
    const struct scenario *scenario = session->scenario;
    struct timed_reader reader = {.player = blocks_player(blocks, position)};
    bool has_reader = !scenario->variants.items[reader.player].agent;
    struct slot_rule rule = {.length_ns = (is_long ? LONG_SLOT_INTERVALS : 1) *
                                          roundup(scenario->slot_ns, scenario->interval_ns)};
    if (!blocks_warm_up(pool, blocks, reader.player, &reader.subject, err) ||
        (has_reader && !subject_reset(reader.subject, err)))
        return false;
    reader.reader_ns = subject_reader_ns(reader.subject);
    if (!slot_measure(blocks, reader.player, reader.subject, rule, slot, err) ||
        (has_reader && !is_long &&
         !slot_drain_readers(session, (timed_reader_list){&reader, 1, 0}, rule.length_ns, err)))
        return false;
    slot->position = (int64_t)position;
    return session_retire(session, reader.player, reader.subject, err);
}

static bool take_block(void *state, struct error *err)
{
    SCOPED_POOL(pool);
    struct agent_blocks *self = state;
    struct blocks *blocks = self->blocks;
    bool is_long = self->options.wants_long_block(self->options.context);
    struct scenario_result *out = blocks->session->out;
    struct slot *slots = NEW_ARRAY(pool, struct slot, blocks->players.count);
    for (size_t position = 0; position < blocks->players.count; position++)
        if (!measure_slot(blocks, position, is_long, &slots[position], err))
            return false;
    for (const struct slot *slot = slots; slot < slots + blocks->players.count; slot++) {
        if (is_long)
            PUSH(blocks->session->run.pool, out->long_lived_slots,
                 (struct long_lived_slot){(int64_t)out->long_lived_slots.count, true, *slot});
        else
            PUSH(blocks->session->run.pool, out->slots, *slot);
    }
    blocks->done++;
    return true;
}

static bool end(void *state, struct error *err)
{
    return blocks_end(((struct agent_blocks *)state)->blocks, err);
}

const struct pass_ops agent_pass = {begin, take_block, end, NULL};
