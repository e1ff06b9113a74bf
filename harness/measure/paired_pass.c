#include "measure/paired_pass.h"

#include "base/clock.h"
#include "base/random.h"
#include "measure/changeover.h"
#include "measure/slot.h"

#include <sys/param.h>

#define WARM_UP_NS (2 * MILLISECOND_NS)
/* Fewer than a run asks for, since a gate has many more slots. */
#define CALLS_PER_SAMPLE 4
#define AGEING_NS (200 * MILLISECOND_NS)
#define LONGEST_SLOT_NS (300 * MILLISECOND_NS)

struct pairs {
    struct blocks *blocks;
    struct paired_options options;
    timed_reader_list long_lived;
    struct subject **subjects; /* the same, for waiting */
    uint64_t drained_ns;
};

static bool load_long_lived(struct pool *pool, struct pairs *self, struct error *err)
{
    struct session *session = self->blocks->session;
    timed_reader_list wanted = {0};
    EACH(player, self->blocks->players)
        for (size_t i = 0; i < self->options.long_lived_loads[*player]; i++)
            ADD(pool, wanted)->player = *player;
    size_t *order = NEW_ARRAY(pool, size_t, wanted.count);
    random_permutation(&session->random, order, wanted.count);
    self->subjects = NEW_ARRAY(pool, struct subject *, wanted.count);
    for (size_t i = 0; i < wanted.count; i++) {
        size_t player = wanted.items[order[i]].player;
        struct subject *subject = self->subjects[i] =
            session_load(session, pool, player, false, err);
        if (!subject || !subject_reset(subject, err) || !blocks_wait(self->blocks, NULL, 0, err))
            return false;
        PUSH(pool, self->long_lived,
             (struct timed_reader){player, subject, subject_reader_ns(subject)});
    }
    self->drained_ns = clock_now_ns();
    return true;
}

static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    struct pairs *self = NEW(pool, struct pairs);
    self->options = *(struct paired_options *)options;
    self->blocks = blocks_begin_open_ended(pool, session, PASS_COST, err);
    if (!self->blocks)
        return NULL;
    changeover_hasten(pool, session->scenario->variants);
    return program_stats_enable(pool, err) && load_long_lived(pool, self, err) ? self : NULL;
}

/* In a new order each time, since the first program on a hook warms the cache for the others. */
static bool activate_long_lived(struct pairs *self, size_t *order, struct error *err)
{
    random_permutation(&self->blocks->session->random, order, self->long_lived.count);
    for (size_t position = 0; position < self->long_lived.count; position++)
        if (!subject_activate(self->subjects[order[position]], err) || !clock_sleep_until(0, err))
            return false;
    return true;
}

static bool read_long_lived(struct pool *pool, struct pairs *self, struct usage **usages,
                            struct error *err)
{
    *usages = NEW_ARRAY(pool, struct usage, self->long_lived.count);
    for (size_t load = 0; load < self->long_lived.count; load++)
        if (!subject_usage(self->subjects[load], pool, &(*usages)[load], err))
            return false;
    return true;
}

static bool load_fresh(struct pool *pool, struct pairs *self, struct subject **fresh,
                       struct error *err)
{
    struct blocks *blocks = self->blocks;
    size_t *order = NEW_ARRAY(pool, size_t, blocks->players.count);
    random_permutation(&blocks->session->random, order, blocks->players.count);
    for (size_t i = 0; i < blocks->players.count; i++) {
        size_t player = blocks->players.items[order[i]];
        fresh[player] = session_load(blocks->session, pool, player, false, err);
        if (!fresh[player] || !blocks_wait(blocks, NULL, 0, err))
            return false;
    }
    return true;
}

/* The long-lived loads run for at least as long as the block's slots will. */
static bool load_while_others_run(struct pool *pool, struct pairs *self, struct subject **fresh,
                                  struct error *err)
{
    struct blocks *blocks = self->blocks;
    struct session *session = blocks->session;
    size_t count = self->long_lived.count;
    struct wait_options waiting = {
        .workloads = blocks->workloads, .subjects = self->subjects, .subject_count = count};
    size_t *order = NEW_ARRAY(pool, size_t, count);
    struct usage *before = NULL;
    struct usage *after = NULL;
    if (!activate_long_lived(self, order, err) || !read_long_lived(pool, self, &before, err))
        return false;
    uint64_t least_ns =
        MAX(2 * session->scenario->slot_ns, *self->options.ages_faster ? AGEING_NS : 0);
    uint64_t began_ns = clock_now_ns();
    if (!load_fresh(pool, self, fresh, err) ||
        !session_wait(session, &waiting, began_ns + least_ns, err) ||
        !read_long_lived(pool, self, &after, err))
        return false;
    uint64_t wall_ns = clock_now_ns() - began_ns;
    for (size_t position = 0; position < count; position++) {
        size_t load = order[position];
        struct slot slot = slot_of_growth(blocks, self->long_lived.items[load].player,
                                          &before[load], &after[load], wall_ns);
        slot.position = (int64_t)position;
        PUSH(session->run.pool, session->out->long_lived_slots,
             (struct long_lived_slot){(int64_t)load, false, slot});
        subject_deactivate(self->subjects[load]);
    }
    return true;
}

static bool drain_if_due(struct pairs *self, struct error *err)
{
    uint64_t wall_ns = clock_now_ns() - self->drained_ns;
    if (wall_ns < self->options.drain_period_ns)
        return true;
    self->drained_ns += wall_ns;
    return slot_drain_readers(self->blocks->session, self->long_lived, wall_ns, err);
}

static bool measure_alone(struct blocks *blocks, size_t player, struct subject *subject,
                          struct slot *slot, struct error *err)
{
    struct slot_rule rule = {slot_length_ns(blocks->session->scenario, player), CALLS_PER_SAMPLE,
                             LONGEST_SLOT_NS};
    bool measured = subject_activate(subject, err) &&
                    blocks_wait(blocks, subject, WARM_UP_NS, err) &&
                    slot_measure(blocks, player, subject, rule, slot, err);
    subject_deactivate(subject);
    return measured;
}

static bool measure_long_lived_alone(struct pairs *self, size_t player, struct error *err)
{
    struct session *session = self->blocks->session;
    size_t load = 0;
    while (self->long_lived.items[load].player != player)
        load++;
    struct long_lived_slot *kept = ADD(session->run.pool, session->out->long_lived_slots);
    *kept = (struct long_lived_slot){.load = (int64_t)load, .alone = true};
    return measure_alone(self->blocks, player, self->subjects[load], &kept->slot, err);
}

static bool measure_block(struct pairs *self, struct error *err)
{
    SCOPED_POOL(pool);
    struct blocks *blocks = self->blocks;
    struct session *session = blocks->session;
    struct subject **fresh = NEW_ARRAY(pool, struct subject *, session->scenario->variants.count);
    if (!load_while_others_run(pool, self, fresh, err) || !drain_if_due(self, err))
        return false;
    for (size_t position = 0; position < blocks->players.count; position++) {
        size_t player = blocks_player(blocks, position);
        struct slot *slot = ADD(session->run.pool, session->out->slots);
        if (!measure_alone(blocks, player, fresh[player], slot, err))
            return false;
        slot->position = (int64_t)position;
    }
    EACH(player, blocks->players) {
        if ((self->options.alone_too && !measure_long_lived_alone(self, *player, err)) ||
            !session_retire(session, *player, fresh[*player], err))
            return false;
    }
    return true;
}

static bool take_step(void *state, struct error *err)
{
    struct pairs *pass = state;
    struct scenario_result *out = pass->blocks->session->out;
    size_t slots = out->slots.count;
    size_t long_lived_slots = out->long_lived_slots.count;
    if (measure_block(pass, err)) {
        pass->blocks->done++;
        return true;
    }
    out->slots.count = slots;
    out->long_lived_slots.count = long_lived_slots;
    return false;
}

static bool end(void *state, struct error *err)
{
    struct pairs *pass = state;
    EACH(load, pass->long_lived) {
        /* Untimed, so that what it billed since its last drain is seen too. */
        if (!subject_reset(load->subject, err))
            return false;
        if (!session_retire(pass->blocks->session, load->player, load->subject, err))
            return false;
    }
    return blocks_end(pass->blocks, err);
}

const struct pass_ops paired_pass = {begin, take_step, end, NULL};
