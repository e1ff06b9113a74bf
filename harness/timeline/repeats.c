#include "timeline/repeats.h"

#define SLICES_PER_FINGERPRINT 4
#define FIRST_KEPT 1024
#define THEN_ONE_IN 1024
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

void repeats_begin_round(struct repeats *repeats, const struct timeline *timeline)
{
    repeats->round_in_file = timeline->offset ? repeats->round_in_file + 1 : 1;
    repeats->fingerprint = 0;
    repeats->slices = 0;

    const char *name = pool_strdup(repeats->pool, timeline->path);
    if (repeats->round_in_file > 1)
        name = pool_printf(repeats->pool, "round %zu of %s", repeats->round_in_file, name);
    PUSH(repeats->pool, repeats->rounds, name);
}

static bool keep_fingerprint(struct repeats *repeats, struct error *err)
{
    uint32_t round = (uint32_t)repeats->rounds.count - 1;
    uint32_t owner = index_get(&repeats->owners, repeats->fingerprint, 0);
    if (owner != INDEX_NONE && owner != round)
        return REJECT(err,
                      "%s repeats switches of %s, so it is a copy and no new round; leave one out",
                      repeats->rounds.items[round], repeats->rounds.items[owner]);

    index_put(repeats->pool, &repeats->owners, repeats->fingerprint, 0, round);
    return true;
}

static uint64_t hash_slice(const struct timeline *timeline, const struct timeline_event *event)
{
    uint64_t place = (uint64_t)event->cpu << 32 | timeline->tasks.items[event->task].tid;
    uint64_t when = event->time_ns ^ event->slice_ns << 32;
    uint64_t product = (when + place * GOLDEN_RATIO) * GOLDEN_RATIO;
    return product ^ product >> 32;
}

bool repeats_check(struct repeats *repeats, const struct timeline *timeline,
                   const struct timeline_event *event, struct error *err)
{
    /* A round of very few slices has only the fingerprint with which it ends. */
    if (event->kind == EVENT_END && repeats->slices)
        return keep_fingerprint(repeats, err);
    if (event->kind != EVENT_SWITCH || !event->has_slice)
        return true;

    /* Each shift pushes out what was left of the oldest slice. */
    repeats->fingerprint <<= 64 / SLICES_PER_FINGERPRINT;
    repeats->fingerprint += hash_slice(timeline, event);
    if (++repeats->slices < SLICES_PER_FINGERPRINT)
        return true;
    if (repeats->slices > FIRST_KEPT && repeats->fingerprint % THEN_ONE_IN != 0)
        return true;
    return keep_fingerprint(repeats, err);
}
