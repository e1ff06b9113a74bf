/*
 * The slowdown pass: the pace of a running workload under each variant and under none, with
 * statistics off. A host drifts within a second, so a variant stays loaded, and in its turn each
 * slot with it attached lies between two without:
 *
 *     half off | on | off | on | half off
 *
 * Nothing else is kept on its tracepoints, so it pays what it would when deployed. docs/slowdown.md
 * has the measurements behind this.
 */
#include "measure/passes.h"

#include "base/clock.h"
#include "base/random.h"
#include "host/tracepoint.h"

#include <sys/param.h>

/* For which a variant is attached in its turn, unless one slot is longer. */
#define TURN_NS (100 * MILLISECOND_NS)
/* The kernel frees an object's maps in the background, after it has been unloaded. */
#define FREEING_NS (40 * MILLISECOND_NS)

/* A variant that stays loaded between its slots. */
struct player {
    struct pool *load; /* NULL, as is the next, while it is not loaded */
    struct subject *subject;
    double attached_ns;     /* in the slots of this load */
    uint64_t changeover_ns; /* that attaching and detaching it have lately taken */
};

struct switching {
    struct blocks *blocks;
    const struct scenario *scenario;
    struct player *players; /* for each variant */
};

static void unload(void *argument)
{
    struct player *player = argument;
    pool_free(player->load);
    *player = (struct player){.changeover_ns = player->changeover_ns};
}

static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    const struct scenario *scenario = session->scenario;
    struct switching *self = NEW(pool, struct switching);
    *self = (struct switching){blocks_begin(pool, session, PASS_SLOWDOWN, err), scenario,
                               NEW_ARRAY(pool, struct player, scenario->variants.count)};
    if (!self->blocks)
        return NULL;

    self->blocks->planned = *(const size_t *)options;
    for (size_t i = 0; i < scenario->variants.count; i++)
        pool_defer(pool, unload, &self->players[i]);
    return self;
}

/* A total that is brought up to date only now and then is true just after it has moved. */
static bool read_at_next_move(struct blocks *blocks, struct subject *subject, double *done,
                              uint64_t *time_ns, struct error *err)
{
    struct wait_options waiting = {
        .workloads = blocks->workloads, .subjects = &subject, .subject_count = 1};
    if (!session_await_progress(blocks->session, &waiting, err))
        return false;

    *time_ns = clock_now_ns();
    return workloads_progress(blocks->workloads, done, err);
}

/* Adds one slot to `sum`. `subject` is active, or NULL. */
static bool measure_slot(struct blocks *blocks, struct subject *subject, uint64_t length_ns,
                         struct slowdown_slot *sum, struct error *err)
{
    double done[2];
    uint64_t times_ns[2];
    struct tally began = tally_now();
    double cpu_ns = workloads_cpu_ns(blocks->workloads, true);
    if (!read_at_next_move(blocks, subject, &done[0], &times_ns[0], err))
        return false;
    if (!blocks_wait(blocks, subject, length_ns, err))
        return false;
    if (!read_at_next_move(blocks, subject, &done[1], &times_ns[1], err))
        return false;

    /* Switches and CPU time take long to read, so they are read outside the slot, and scaled. */
    cpu_ns = workloads_cpu_ns(blocks->workloads, true) - cpu_ns;
    struct tally around = tally_add_since(&blocks->session->in_slots, began);
    double wall_ns = (double)(times_ns[1] - times_ns[0]);
    sum->slots++;
    sum->wall_ns += wall_ns;
    sum->progress += done[1] - done[0];
    sum->switches += around.machine.switches * wall_ns / around.wall_ns;
    sum->cpu_ns += cpu_ns * wall_ns / around.wall_ns;
    return true;
}

/* Detaching does not stop an agent, nor a timer. */
static bool needs_unloading(const struct variant_spec *spec)
{
    return spec->agent || spec_defers_work(spec);
}

static bool measure_fresh_load(struct blocks *blocks, size_t index, uint64_t length_ns,
                               struct slowdown_slot *sum, struct error *err)
{
    SCOPED_POOL(pool);
    struct subject *subject = NULL;
    return blocks_warm_up(pool, blocks, index, &subject, err) &&
           measure_slot(blocks, subject, length_ns, sum, err);
}

static bool measure_kept_load(struct blocks *blocks, struct player *player, uint64_t length_ns,
                              struct slowdown_slot *sum, struct error *err)
{
    uint64_t began_ns = clock_now_ns();
    if (!subject_activate(player->subject, err))
        return false;
    uint64_t attaching_ns = clock_now_ns() - began_ns;
    if (!measure_slot(blocks, player->subject, length_ns, sum, err))
        return false;

    began_ns = clock_now_ns();
    subject_deactivate(player->subject);
    tracepoint_await_closing();
    player->changeover_ns = (player->changeover_ns + attaching_ns + clock_now_ns() - began_ns) / 2;
    return true;
}

static bool measure_attached(struct switching *self, size_t index, uint64_t length_ns,
                             struct slowdown_slot *sum, struct error *err)
{
    if (!needs_unloading(&self->scenario->variants.items[index]))
        return measure_kept_load(self->blocks, &self->players[index], length_ns, sum, err);

    if (!measure_fresh_load(self->blocks, index, length_ns, sum, err))
        return false;
    tracepoint_await_closing();
    return blocks_wait(self->blocks, NULL, FREEING_NS, err);
}

/* A new load takes the place of a drain. It also keeps one load's luck in memory from deciding. */
static bool have_loaded(struct switching *self, size_t index, struct error *err)
{
    struct player *player = &self->players[index];
    if (needs_unloading(&self->scenario->variants.items[index]) ||
        (player->subject && player->attached_ns < (double)self->scenario->interval_ns))
        return true;

    unload(player);
    player->load = pool_new();
    player->subject = session_load(self->blocks->session, player->load, index, false, err);
    return player->subject && blocks_wait(self->blocks, NULL, FREEING_NS, err);
}

/* None is shorter than its changeover, or than a period of the variant's own. */
static uint64_t typical_slot_ns(const struct switching *self, size_t index)
{
    uint64_t slot_ns = MAX(self->scenario->short_slot_ns, slot_period_ns(self->scenario, index));
    if (needs_unloading(&self->scenario->variants.items[index]))
        return MAX(slot_ns, TURN_NS);
    return MAX(slot_ns, self->players[index].changeover_ns);
}

/* It varies by a quarter each way, so that slots do not fall in step with a periodic workload. */
static uint64_t draw_length_ns(const struct switching *self, size_t index, uint64_t typical_ns)
{
    uint64_t period_ns = slot_period_ns(self->scenario, index);
    double factor = 0.75 + random_unit(&self->blocks->session->random) / 2;
    uint64_t periods = (uint64_t)llround(factor * (double)typical_ns / (double)period_ns);
    return MAX(periods, 1) * period_ns;
}

static bool take_turn(struct switching *self, size_t index, struct error *err)
{
    struct blocks *blocks = self->blocks;
    const char *name = self->scenario->variants.items[index].name;
    struct slowdown_slot on = {.block = (int64_t)blocks->done, .variant = name};
    struct slowdown_slot off = {.block = (int64_t)blocks->done, .against = name};
    uint64_t typical_ns = typical_slot_ns(self, index);
    if (!have_loaded(self, index, err))
        return false;

    if (!measure_slot(blocks, NULL, draw_length_ns(self, index, typical_ns) / 2, &off, err))
        return false;
    for (uint64_t left = MAX(TURN_NS / typical_ns, 1); left > 0; left--) {
        uint64_t off_ns = draw_length_ns(self, index, typical_ns) / (left == 1 ? 2 : 1);
        if (!measure_attached(self, index, draw_length_ns(self, index, typical_ns), &on, err))
            return false;
        if (!measure_slot(blocks, NULL, off_ns, &off, err))
            return false;
    }

    self->players[index].attached_ns += on.wall_ns;
    PUSH(blocks->session->run.pool, blocks->session->out->slowdown_slots, on);
    PUSH(blocks->session->run.pool, blocks->session->out->slowdown_slots, off);
    return true;
}

static bool take_block(void *state, struct error *err)
{
    struct switching *self = state;
    struct scenario_result *out = self->blocks->session->out;
    size_t count_before = out->slowdown_slots.count;
    for (size_t position = 0; position < self->blocks->players.count; position++) {
        if (!take_turn(self, blocks_player(self->blocks, position), err)) {
            out->slowdown_slots.count = count_before;
            return false;
        }
    }
    self->blocks->done++;
    return true;
}

static bool end(void *state, struct error *err)
{
    return blocks_end(((struct switching *)state)->blocks, err);
}

const struct pass_ops slowdown_pass = {begin, take_block, end, NULL};
