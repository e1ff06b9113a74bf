#include "measure/work_pass.h"

#include "base/clock.h"
#include "base/random.h"
#include "measure/changeover.h"
#include "measure/prices.h"

/* For a run that had begun when its program was detached. */
#define SETTLING_NS MILLISECOND_NS
/* Reading every map whole takes longer than reading the counts. */
#define BLOCKS_PER_CENSUS 4

struct counted_run {
    struct blocks *blocks;
    LIST(struct subject *) subjects;
    LIST(size_t) players; /* for each, its position among the variants */
    uint64_t drained_ns;
};

static void measure_prices(struct session *session)
{
    struct error why;
    if (!result_is_emulated(session->run.result) &&
        !prices_measure(session->run.pool, &session->counters, &session->out->prices, &why))
        result_note(session->run.pool, &session->out->notes, "No prices for the helpers: %s.",
                    why.message);
}

static bool load_all(struct pool *pool, struct counted_run *self, struct session *session,
                     struct error *err)
{
    for (size_t i = 0; i < session->out->variants.count; i++) {
        const struct variant_result *variant = &session->out->variants.items[i];
        if (!variant->programs.count || !variant->can.countable)
            continue;
        struct subject *subject = session_load_counting(session, pool, i, err);
        if (!subject || !subject_reset(subject, err) || !clock_sleep_until(0, err))
            return false;
        counting_take_census(subject_counting(subject));
        PUSH(pool, self->subjects, subject);
        PUSH(pool, self->players, i);
    }
    return true;
}

/* Counts are read only while nothing runs, so that no run is counted in part. */
static bool run_together(struct counted_run *self, struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = self->blocks->session;
    struct wait_options waiting = {.workloads = self->blocks->workloads,
                                   .subjects = self->subjects.items,
                                   .subject_count = self->subjects.count};
    size_t *order = NEW_ARRAY(pool, size_t, self->subjects.count);
    random_permutation(&session->random, order, self->subjects.count);
    for (size_t i = 0; i < self->subjects.count; i++)
        if (!subject_activate(self->subjects.items[order[i]], err))
            return false;
    if (!session_wait(session, &waiting, clock_now_ns() + WORK_BLOCK_NS, err))
        return false;
    for (size_t i = 0; i < self->subjects.count; i++)
        subject_deactivate(self->subjects.items[order[i]]);
    return blocks_wait(self->blocks, NULL, SETTLING_NS, err);
}

bool work_pass_restart(void *state, struct error *err)
{
    struct counted_run *pass = state;
    EACH(subject, pass->subjects)
        if (!counting_restart(subject_counting(*subject), err))
            return false;
    return true;
}

/* The first block meets every task for the first time, so it is only a warm-up. */
static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    (void)options;
    struct counted_run *self = NEW(pool, struct counted_run);
    measure_prices(session);
    if (!load_all(pool, self, session, err) ||
        !(self->blocks = blocks_begin_open_ended(pool, session, PASS_WORK, err)))
        return NULL;
    changeover_hasten(pool, session->scenario->variants);
    self->drained_ns = clock_now_ns();
    return run_together(self, err) && work_pass_restart(self, err) ? self : NULL;
}

static bool take_block(void *state, struct error *err)
{
    struct counted_run *pass = state;
    struct session *session = pass->blocks->session;
    struct tally began = tally_now();
    session_step(session, "work block", pass->blocks->done + 1, 0, WORK_BLOCK_NS);
    if (!run_together(pass, err))
        return false;
    struct work_sample like = {.block = (int64_t)pass->blocks->done++,
                               .wall_ns = tally_add_since(&session->in_counting, began).wall_ns};
    bool drains = clock_now_ns() - pass->drained_ns >= session->scenario->interval_ns;
    pass->drained_ns = drains ? clock_now_ns() : pass->drained_ns;
    for (size_t i = 0; i < pass->subjects.count; i++) {
        struct subject *subject = pass->subjects.items[i];
        like.variant = session->out->variants.items[pass->players.items[i]].name;
        if (!counting_read(subject_counting(subject), like, &session->out->work_samples, err))
            return false;
        if (like.block % BLOCKS_PER_CENSUS == 0)
            counting_take_census(subject_counting(subject));
        if (drains && !subject_reset(subject, err))
            return false;
        session_note_use(session, pass->players.items[i], subject);
    }
    return true;
}

static bool end(void *state, struct error *err)
{
    struct counted_run *pass = state;
    for (size_t i = 0; i < pass->subjects.count; i++) {
        if (!subject_reset(pass->subjects.items[i], err))
            return false;
        session_note_use(pass->blocks->session, pass->players.items[i], pass->subjects.items[i]);
    }
    return blocks_end(pass->blocks, err);
}

const struct pass_ops work_pass = {begin, take_block, end, NULL};
