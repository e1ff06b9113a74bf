/*
 * The slowdown pass: the workload's own pace under each variant and under none, with
 * statistics off.
 */
#include "measure/passes.h"

static bool measure_slot(struct slots *slots, size_t player, struct slowdown_slot *slot,
                         struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = slots->session;
    struct variant *variant = NULL;
    double progress = 0;
    double cpu_ns = 0;
    if (!slots_warm_up(pool, slots, player, &variant, err))
        return false;
    struct tally began = tally_now();
    workloads_progress(slots->workloads, &progress, &cpu_ns);
    if (!slots_wait(slots, variant, slots_length_ns(session->scenario, player), err))
        return false;
    workloads_progress(slots->workloads, &slot->progress, &slot->cpu_ns);
    struct tally part = tally_add_since(&session->in_slots, began);
    slot->round = (int64_t)slots->round;
    slot->variant = variant ? session->scenario->variants.items[player].name : NULL;
    slot->wall_ns = part.wall_ns;
    slot->switches = part.machine.switches;
    slot->progress -= progress;
    slot->cpu_ns -= cpu_ns;
    if (slot->progress == 0)
        WARN(session, "no slowdown can be measured where the workload counts no progress");
    return true;
}

bool slowdown_round(struct slots *slots, struct error *err)
{
    struct scenario_result *out = slots->session->out;
    size_t count_before = out->slowdown_slots.count;
    for (size_t position = 0; position < slots->players.count; position++) {
        if (!measure_slot(slots, slots_player(slots, position),
                          ADD(slots->session->run.pool, out->slowdown_slots), err)) {
            out->slowdown_slots.count = count_before;
            return false;
        }
    }
    slots->round++;
    return true;
}
