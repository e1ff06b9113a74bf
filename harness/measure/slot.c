#include "measure/slot.h"

#include "analysis/cost.h"
#include "base/clock.h"
#include "base/random.h"

#define LONGEST_OVERRUN 1.05

static double samples_apart(const struct variant_spec *spec)
{
    if (!spec_has_switch_program(spec))
        return 0;
    return spec->builtin && spec->builtin->value_kind == VALUE_WINDOW ? 1 : spec->scale;
}

struct slot slot_of_growth(const struct blocks *blocks, size_t player, const struct usage *before,
                           const struct usage *after, uint64_t wall_ns)
{
    struct program_stats growth = program_stats_growth(before->on_switch, after->on_switch);
    struct slot slot = {.block = (int64_t)blocks->done,
                        .variant = blocks->session->scenario->variants.items[player].name,
                        .wall_ns = (double)wall_ns,
                        .run_time_ns = (double)growth.run_time_ns,
                        .run_count = (double)growth.run_count,
                        .recursion_misses = (double)growth.recursion_misses,
                        .buffer_full = after->times_full > before->times_full,
                        .progress = NAN,
                        .switches = NAN,
                        .workload_cpu_ns = NAN};
    struct pool *pool = blocks->session->run.pool;
    /* An agent may have loaded a program meanwhile. */
    EACH(now, after->components) {
        struct component then =
            cost_of(&(struct slot){.components = before->components}, now->name);
        PUSH(pool, slot.components,
             (struct component){pool_strdup(pool, now->name), now->ns - then.ns,
                                now->calls - then.calls});
    }
    return slot;
}

/* Everything that a slot is the growth of. */
struct slot_edge {
    struct usage usage;
    uint64_t time_ns;
    double progress;
    double workload_cpu_ns;
};

static bool read_edge(struct pool *pool, const struct blocks *blocks, struct subject *subject,
                      struct slot_edge *edge, struct error *err)
{
    edge->workload_cpu_ns = workloads_cpu_ns(blocks->workloads, false);
    if (!workloads_progress(blocks->workloads, &edge->progress, err))
        return false;
    edge->time_ns = clock_now_ns();
    return subject_usage(subject, pool, &edge->usage, err);
}

bool slot_measure(struct blocks *blocks, size_t player, struct subject *subject,
                  struct slot_rule rule, struct slot *slot, struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = blocks->session;
    double calls_needed =
        rule.calls_per_sample * samples_apart(&session->scenario->variants.items[player]);
    bool too_few_calls = true;
    struct slot_edge before;
    struct slot_edge after;
    struct tally began = tally_now();
    if (!read_edge(pool, blocks, subject, &before, err))
        return false;
    do {
        struct usage so_far;
        if (!blocks_wait(blocks, subject, rule.length_ns, err) ||
            !subject_usage(subject, pool, &so_far, err))
            return false;
        too_few_calls =
            (double)(so_far.on_switch.run_count - before.usage.on_switch.run_count) < calls_needed;
    } while (too_few_calls && clock_now_ns() - before.time_ns < rule.longest_ns);
    struct tally part = tally_add_since(&session->in_slots, began);
    if (!read_edge(pool, blocks, subject, &after, err))
        return false;

    *slot =
        slot_of_growth(blocks, player, &before.usage, &after.usage, after.time_ns - before.time_ns);
    slot->overran = session->scenario->variants.items[player].totals == TOTALS_SCRAPED &&
                    slot->wall_ns > LONGEST_OVERRUN * (double)rule.length_ns;
    slot->too_few_calls = too_few_calls;
    slot->progress = after.progress - before.progress;
    slot->switches = part.machine.switches;
    slot->workload_cpu_ns = isnan(after.workload_cpu_ns)
                                ? part.machine.busy_ns - part.harness_cpu_ns
                                : after.workload_cpu_ns - before.workload_cpu_ns;
    return true;
}

bool slot_drain_readers(struct session *session, timed_reader_list readers, uint64_t wall_ns,
                        struct error *err)
{
    SCOPED_POOL(pool);
    /* The first reader to walk the tasks warms the cache for the others. */
    size_t *order = NEW_ARRAY(pool, size_t, readers.count);
    random_permutation(&session->random, order, readers.count);
    for (size_t position = 0; position < readers.count; position++) {
        SCOPED_POOL(scope);
        struct timed_reader *reader = &readers.items[order[position]];
        charge_list charges = {0};
        if (reader->subject && !subject_drain(reader->subject, scope, &charges, err))
            return false;
        if (reader->subject)
            session_note_use(session, reader->player, reader->subject);

        uint64_t reader_ns = reader->subject ? subject_reader_ns(reader->subject) : 0;
        PUSH(session->run.pool, session->out->drains,
             (struct drain){session->scenario->variants.items[reader->player].name, (double)wall_ns,
                            (double)(reader_ns - reader->reader_ns)});
        reader->reader_ns = reader_ns;
    }
    return true;
}
