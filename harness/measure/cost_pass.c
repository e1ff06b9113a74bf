/* The cost pass: the kernel's statistics for each variant alone, then its reader's time. */
#include "measure/passes.h"

#include "base/clock.h"
#include "base/random.h"

#define CALLS_PER_SAMPLE 20
#define SLOT_GROWTH_LIMIT 10

static double calls_needed(const struct variant_spec *spec)
{
    if (!spec_has_switch_program(spec))
        return 0;
    return CALLS_PER_SAMPLE *
           (spec->builtin && spec->builtin->value_kind == VALUE_WINDOW ? 1 : spec->scale);
}

static bool measure_slot(struct slots *slots, size_t player, struct slot *slot, struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = slots->session;
    const struct variant_spec *spec = &session->scenario->variants.items[player];
    struct variant *variant = NULL;
    struct variant_usage before;
    struct variant_usage after;
    if (!slots_warm_up(pool, slots, player, &variant, err))
        return false;

    struct tally began = tally_now();
    if (!variant_usage(variant, &before, err))
        return false;
    uint64_t began_ns = clock_now_ns();
    for (int length = 1; length <= SLOT_GROWTH_LIMIT; length++) {
        if (!slots_wait(slots, variant, slots_length_ns(session->scenario, player), err) ||
            !variant_usage(variant, &after, err))
            return false;
        slot->too_few_calls =
            (double)(after.on_switch.run_count - before.on_switch.run_count) < calls_needed(spec);
        if (!slot->too_few_calls)
            break;
    }
    slot->wall_ns = (double)(clock_now_ns() - began_ns);
    tally_add_since(&session->in_slots, began);

    struct program_stats growth = program_stats_growth(before.on_switch, after.on_switch);
    slot->variant = spec->name;
    slot->run_time_ns = (double)growth.run_time_ns;
    slot->run_count = (double)growth.run_count;
    slot->recursion_misses = (double)growth.recursion_misses;
    slot->other_time_ns = (double)(after.other_time_ns - before.other_time_ns);
    session_retire(session, player, variant);
    return true;
}

bool cost_round(struct slots *slots, struct error *err)
{
    slot_list *kept = &slots->session->out->slots;
    size_t count_before = kept->count;
    for (size_t position = 0; position < slots->players.count; position++) {
        struct slot slot = {.round = (int64_t)slots->round, .position = (int64_t)position};
        if (!measure_slot(slots, slots_player(slots, position), &slot, err)) {
            kept->count = count_before;
            return false;
        }
        PUSH(slots->session->run.pool, *kept, slot);
    }
    slots->round++;
    return true;
}

static bool sample_readers(struct session *session, const struct wait_options *waiting,
                           struct error *err)
{
    SCOPED_POOL(pool);
    uint64_t *before_ns = NEW_ARRAY(pool, uint64_t, waiting->variant_count);
    uint64_t began_ns = clock_now_ns();
    for (size_t i = 0; i < waiting->variant_count; i++)
        before_ns[i] = waiting->variants[i] ? variant_reader_ns(waiting->variants[i]) : 0;
    if (!session_wait(session, waiting, began_ns + session->scenario->interval_ns, err))
        return false;
    double machine_ns = (double)(clock_now_ns() - began_ns) * session->out->cpus;
    /* The first reader to walk the tasks warms the cache for the others. */
    size_t *order = NEW_ARRAY(pool, size_t, waiting->variant_count);
    random_permutation(&session->random, order, waiting->variant_count);
    for (size_t position = 0; position < waiting->variant_count; position++) {
        SCOPED_POOL(scope);
        size_t i = order[position];
        struct variant *variant = waiting->variants[i];
        charge_list charges = {0};
        if (variant && !variant_drain(variant, scope, &charges, err))
            return false;
        double reader_ns = variant ? (double)(variant_reader_ns(variant) - before_ns[i]) : 0;
        if (session->usable[i])
            PUSH(session->run.pool, session->out->variants.items[i].cost.reader_fraction.samples,
                 reader_ns / machine_ns);
    }
    return true;
}

/* A drain has a fixed part and a part for each process, so only a whole interval shows its cost. */
bool cost_readers(struct slots *slots, size_t samples, struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = slots->session;
    size_t count = session->scenario->variants.count;
    struct variant **variants = NEW_ARRAY(pool, struct variant *, count);
    struct wait_options waiting = {
        .workloads = slots->workloads, .variants = variants, .variant_count = count};
    for (size_t i = 0; i < count; i++) {
        if (!session->usable[i] || session->scenario->variants.items[i].totals == TOTALS_NONE)
            continue;
        variants[i] = session_load(session, pool, i, false, err);
        if (!variants[i] || !variant_attach(variants[i], err))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (variants[i] && !variant_reset(variants[i], err))
            return false;
    for (size_t sample = 0; sample < samples; sample++) {
        session_step(session, "readers", sample + 1, samples, session->scenario->interval_ns);
        if (!sample_readers(session, &waiting, err))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (variants[i])
            session_retire(session, i, variants[i]);
    return true;
}
