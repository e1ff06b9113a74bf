/*
 * Paired runs: in each block the workloads run from start to end once under each variant, and once
 * under none. They give the workloads' measures, or else a job's slowdown from its elapsed time.
 */
#include "measure/passes.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "host/tracepoint.h"

#include <sys/param.h>

#define NO_VARIANT SIZE_MAX
/* For the kernel to finish with the last run's variant. */
#define LEAD_IN_NS (40 * MILLISECOND_NS)

struct runs {
    struct session *session;
    LIST(size_t) players; /* positions among the scenario's variants, and NO_VARIANT */
    struct order order;
    size_t done;
    size_t planned;
    uint64_t last_block_ns;
};

struct one_run {
    struct session *session;
    const struct variant_spec *spec; /* NULL, as is the next, with nothing attached */
    struct subject *subject;
    struct wait_options waiting;
};

/* A run may be shorter than the interval, so it starts anywhere in one, to get its share of drains.
 */
static uint64_t draw_phase_ns(struct session *session)
{
    return (uint64_t)(random_unit(&session->random) * (double)session->scenario->interval_ns);
}

static bool set_up(struct pool *pool, struct one_run *run, size_t player, struct error *err)
{
    struct session *session = run->session;
    const struct scenario *scenario = session->scenario;
    enum lifetime lifetime = scenario_has_measures(scenario) ? LIFE_UNTIL_MEASURED : LIFE_ONCE;
    tracepoint_await_closing();
    run->waiting = (struct wait_options){workloads_prepare(pool, scenario, lifetime, err),
                                         &run->subject, 1, NULL, NULL};
    if (!run->waiting.workloads)
        return false;

    uint64_t lead_in_ns = LEAD_IN_NS;
    if (player != NO_VARIANT) {
        run->spec = &scenario->variants.items[player];
        run->subject = session_load(session, pool, player, false, err);
        if (!run->subject || !subject_activate(run->subject, err))
            return false;
        lead_in_ns += spec_settle_ns(run->spec);
    }
    if (run->spec && run->spec->agent) {
        subject_poll_every(run->subject, scenario->interval_ns);
        lead_in_ns += draw_phase_ns(session);
    }
    if (!session_bring_up(session, &run->waiting, err))
        return false;
    return session_wait(session, &run->waiting, clock_now_ns() + lead_in_ns, err);
}

/* Its totals are read in each interval, as an exporter would. */
static bool await_end(struct one_run *run, struct error *err)
{
    const struct scenario *scenario = run->session->scenario;
    uint64_t deadline_ns = clock_now_ns() + scenario->timeout_ns;
    uint64_t wait_ns = draw_phase_ns(run->session);
    for (; clock_now_ns() < deadline_ns; wait_ns = scenario->interval_ns) {
        SCOPED_POOL(pool);
        uint64_t drain_ns = MIN(clock_now_ns() + wait_ns, deadline_ns);
        if (!session_wait(run->session, &run->waiting, drain_ns, err))
            return false;
        if (workloads_ended(run->waiting.workloads))
            return true;
        if (run->subject && !subject_drain(run->subject, pool, &(charge_list){0}, err))
            return false;
    }
    return FAIL(err,
                "a workload that is measured by its runs did not end within %gs; have it end, or "
                "raise --timeout",
                (double)scenario->timeout_ns / 1e9);
}

static void keep_readings(const struct one_run *run, struct slowdown_slot whole)
{
    struct session *session = run->session;
    struct pool *pool = session->run.pool;
    const struct scenario *scenario = session->scenario;
    if (!scenario_has_measures(scenario))
        PUSH(pool, session->out->slowdown_slots, whole);

    for (size_t i = 0; i < scenario->workloads.count; i++) {
        const struct measure_reading *reading = workloads_readings(run->waiting.workloads, i);
        EACH(measure, scenario->workloads.items[i].measures) {
            PUSH(pool, session->out->readings,
                 (struct reading_row){whole.block, whole.variant, measure->name, reading->value,
                                      reading->resolution,
                                      *reading->unit ? pool_strdup(pool, reading->unit) : NULL});
            reading++;
        }
    }
}

static bool check_units(const struct scenario_result *out, size_t first_new, struct error *err)
{
    for (size_t i = first_new; i < out->readings.count; i++) {
        const struct reading_row *row = &out->readings.items[i];
        const struct reading_row *first = out->readings.items;
        while (!text_equal(first->measure, row->measure))
            first++;
        if (!text_same(first->unit, row->unit))
            return FAIL(err,
                        "the measure \"%s\" was printed in units that cannot be compared; have it "
                        "printed in one",
                        row->measure);
    }
    return true;
}

static bool take_run(struct runs *self, size_t player, struct error *err)
{
    SCOPED_POOL(pool);
    struct one_run run = {.session = self->session};
    if (!set_up(pool, &run, player, err))
        return false;

    struct workloads *workloads = run.waiting.workloads;
    struct tally began = tally_now();
    double cpu_ns = workloads_cpu_ns(workloads, false);
    if (!workloads_start(workloads, err) || !await_end(&run, err))
        return false;

    cpu_ns = workloads_cpu_ns(workloads, false) - cpu_ns;

    /* The whole job is one unit of progress. */
    struct tally part = tally_add_since(&self->session->in_slots, began);
    size_t first_new = self->session->out->readings.count;
    keep_readings(&run, (struct slowdown_slot){.block = (int64_t)self->done,
                                               .variant = run.spec ? run.spec->name : NULL,
                                               .slots = 1,
                                               .wall_ns = workloads_elapsed_ns(workloads),
                                               .progress = 1,
                                               .switches = part.machine.switches,
                                               .cpu_ns = cpu_ns});
    if (!scenario_has_agents(self->session->scenario) && !isnan(cpu_ns)) {
        self->session->foreign_ns += part.machine.busy_ns - part.harness_cpu_ns - cpu_ns;
        self->session->foreign_wall_ns += part.wall_ns;
    }
    return check_units(self->session->out, first_new, err) && workloads_stop(workloads, err);
}

/* Takes back the rows that the result has gained since it had so many. */
static void roll_back(struct scenario_result *out, const struct scenario_result *before)
{
    out->slowdown_slots.count = before->slowdown_slots.count;
    out->readings.count = before->readings.count;
}

static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    const struct scenario *scenario = session->scenario;
    struct runs *self = NEW(pool, struct runs);
    *self = (struct runs){.session = session, .planned = *(const size_t *)options};
    for (size_t i = 0; i < scenario->variants.count; i++)
        if (session->usable[i] && blocks_include(&scenario->variants.items[i], PASS_MEASURES))
            PUSH(pool, self->players, i);
    PUSH(pool, self->players, NO_VARIANT);
    self->order = order_new(pool, self->players.count, random_next(&session->random));

    /* The first run fills the caches, so it does not count. */
    struct scenario_result before = *session->out;
    session_step(session, "warm-up run", 1, 1, 0);
    bool warmed_up = take_run(self, NO_VARIANT, err);
    roll_back(session->out, &before);
    return warmed_up ? self : NULL;
}

static bool take_block(void *state, struct error *err)
{
    struct runs *self = state;
    struct scenario_result before = *self->session->out;
    uint64_t began_ns = clock_now_ns();
    session_step(self->session, "paired runs, block", self->done + 1, self->planned,
                 self->last_block_ns);
    for (size_t position = 0; position < self->players.count; position++) {
        if (!take_run(self, self->players.items[order_at(&self->order, self->done, position)],
                      err)) {
            roll_back(self->session->out, &before);
            return false;
        }
    }

    self->done++;
    self->last_block_ns = clock_now_ns() - began_ns;
    return session_checkpoint(self->session, err);
}

const struct pass_ops runs_pass = {begin, take_block, NULL, NULL};
