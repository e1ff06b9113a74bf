/*
 * The slowdown pass: the workload's own pace under each variant and under none, with
 * statistics off.
 */
#include "measure/passes.h"

static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    (void)options;
    return blocks_begin(pool, session, PASS_SLOWDOWN, err);
}

static bool measure_slot(struct blocks *blocks, size_t player, struct slowdown_slot *slot,
                         struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = blocks->session;
    struct subject *subject = NULL;
    if (!blocks_warm_up(pool, blocks, player, &subject, err))
        return false;
    struct tally began = tally_now();
    double progress = fmax(workloads_progress(blocks->workloads), 0);
    double cpu_ns = workloads_cpu_ns(blocks->workloads, true);
    if (!blocks_wait(blocks, subject, slot_length_ns(session->scenario, player), err))
        return false;
    slot->progress = fmax(workloads_progress(blocks->workloads), 0) - progress;
    slot->cpu_ns = workloads_cpu_ns(blocks->workloads, true) - cpu_ns;
    struct tally part = tally_add_since(&session->in_slots, began);
    slot->block = (int64_t)blocks->done;
    slot->variant = subject ? session->scenario->variants.items[player].name : NULL;
    slot->wall_ns = part.wall_ns;
    slot->switches = part.machine.switches;
    if (slot->progress == 0)
        WARN(session, "no slowdown can be measured where the workload counts no progress");
    return true;
}

static bool take_block(void *state, struct error *err)
{
    struct blocks *blocks = state;
    struct scenario_result *out = blocks->session->out;
    size_t count_before = out->slowdown_slots.count;
    for (size_t position = 0; position < blocks->players.count; position++) {
        if (!measure_slot(blocks, blocks_player(blocks, position),
                          ADD(blocks->session->run.pool, out->slowdown_slots), err)) {
            out->slowdown_slots.count = count_before;
            return false;
        }
    }
    blocks->done++;
    return true;
}

const struct pass_ops slowdown_pass = {begin, take_block, blocks_end, NULL};
