#include "measure/session.h"

#include "analysis/cost.h"
#include "analysis/rounds.h"
#include "analysis/slowdown.h"
#include "analysis/work.h"
#include "base/clock.h"
#include "base/random.h"
#include "host/access.h"
#include "measure/conditions.h"
#include "measure/warnings.h"
#include "scenario/describe.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

/* Each checkpoint writes the whole result, so together they get this and a part of the time. */
#define CHECKPOINTS_FREE_NS (2 * SECOND_NS)
#define CHECKPOINTS_PART 0.05
#define PULSE_NS (100 * MILLISECOND_NS)
#define RECORDING_PULSE_NS (20 * MILLISECOND_NS)

static struct subject_options options_for(struct session *session, size_t index, bool by_thread)
{
    static const struct counters none;
    const struct variant_spec *spec = &session->scenario->variants.items[index];
    if (spec->builtin && spec->builtin->differs_by_thread)
        by_thread = session->scenario->by_thread;
    return (struct subject_options){spec->skips_counters ? &none : &session->counters,
                                    random_next(&session->random),
                                    by_thread,
                                    session->scenario->map_entries,
                                    {0}};
}

struct subject *session_load(struct session *session, struct pool *pool, size_t index,
                             bool by_thread, struct error *err)
{
    struct subject_options options = options_for(session, index, by_thread);
    return subject_open(pool, &session->scenario->variants.items[index], &options, err);
}

struct subject *session_load_counting(struct session *session, struct pool *pool, size_t index,
                                      struct error *err)
{
    struct subject_options options = options_for(session, index, false);
    options.counts_into =
        (struct counting_target){session->run.pool, &session->out->variants.items[index]};
    const struct variant_spec *spec = &session->scenario->variants.items[index];
    struct subject *subject = subject_open(pool, spec, &options, err);
    EACH(map, options.counts_into.variant->maps)
        map->use = spec_map_use(spec, map->name);
    return subject;
}

void session_note_use(struct session *session, size_t index, const struct subject *subject)
{
    struct variant_result *out = &session->out->variants.items[index];
    out->peak_billing = fmax(out->peak_billing, subject_peak_cpus(subject) / session->out->cpus);
    if (!session->scenario->variants.items[index].agent)
        out->map_bytes = fmax(out->map_bytes, subject_map_bytes(subject));
}

bool session_retire(struct session *session, size_t index, struct subject *subject,
                    struct error *err)
{
    struct variant_result *out = &session->out->variants.items[index];
    subject_add_failures(subject, session->run.pool, &out->failures);
    session_note_use(session, index, subject);
    if (!session->scenario->variants.items[index].builtin)
        return subject_describe(subject, session->run.pool, out, err);
    out->failed_calls = 0;
    EACH(failure, out->failures)
        out->failed_calls += failure->count;
    return true;
}

static bool has_other_variant(const struct session *session, size_t index)
{
    const spec_list *specs = &session->scenario->variants;
    for (size_t i = 0; i < specs->count; i++)
        if (i != index && session->usable[i] && !spec_is(&specs->items[i], "empty"))
            return true;
    return false;
}

static bool may_drop_agent(const struct session *session, size_t index, const struct error *err)
{
    const struct agent_habits *habits = session->scenario->variants.items[index].habits;
    return session->run.failures && habits && habits->has_failed && !interrupt_requested() &&
           err->status == STATUS_CANNOT_MEASURE && has_other_variant(session, index);
}

static void drop_agent(struct session *session, size_t index, const struct error *err)
{
    struct error failure = *err;
    session->usable[index] = false;
    error_prefix(&failure, "%s", session->scenario->name);
    PUSH(session->run.pool, *session->run.failures, failure);
}

/* What a later round refuses was no truer in the earlier ones. */
static void forget_scores(struct variant_result *variant)
{
    memset(variant->errors, 0, sizeof variant->errors);
    variant->windows.count = 0;
    EACH_FIGURE(figure) {
        struct estimate *estimate = figure_place(figure, figure_owner_of(variant, NULL));
        if (figure->pass == PASS_ACCURACY && estimate)
            *estimate = NO_ESTIMATE;
    }
}

bool session_drop_failed_agent(struct session *session, const struct error *err)
{
    for (size_t i = 0; i < session->scenario->variants.count; i++) {
        if (!session->usable[i] || !may_drop_agent(session, i, err))
            continue;
        drop_agent(session, i, err);
        forget_scores(&session->out->variants.items[i]);
        session->out->variants.items[i].agent.failure =
            pool_strdup(session->run.pool, err->message);
        return true;
    }
    return false;
}

/* A built-in variant that this kernel cannot run is dropped, as an agent may be. */
static bool try_variants(struct session *session, struct pool *pool, text_list *reasons,
                         struct error *err)
{
    size_t count = session->scenario->variants.count;
    bool any = false;
    memset(session->usable, true, count * sizeof(bool));
    for (size_t i = 0; i < count; i++) {
        struct variant_spec *spec = &session->scenario->variants.items[i];
        struct subject_options options = options_for(session, i, false);
        session->usable[i] = subject_try(session->run.pool, spec, &options, err);
        PUSH(pool, *reasons, session->usable[i] ? NULL : pool_strdup(pool, err->message));
        any = any || (session->usable[i] && (!spec_is(spec, "empty") || count == 1));
        if (session->usable[i])
            continue;

        if (may_drop_agent(session, i, err))
            drop_agent(session, i, err);
        else if (!spec->builtin || err->code == EMFILE || err->code == ENOMEM)
            return false;
    }
    EACH(reason, *reasons)
        if (!any && *reason)
            return FAIL(err, "%s", *reason);
    return true;
}

/* Software counters stand in for hardware ones, but Kepler would not read them, nor pay for them.
 */
static bool spare_kepler_the_stand_ins(struct scenario *scenario, bool has_pmu)
{
    bool any = false;
    if (!scenario->as_kepler_does || has_pmu || scenario->counters != COUNTERS_AUTO ||
        scenario->events.count)
        return false;
    EACH(spec, scenario->variants) {
        spec->skips_counters = spec_stands_for_kepler(spec);
        any = any || spec->skips_counters;
    }
    return any;
}

struct session *session_open(struct pool *pool, struct run run, struct scenario *scenario,
                             struct error *err)
{
    struct session *session = NEW(pool, struct session);
    *session = (struct session){
        .run = run, .scenario = scenario, .opened_ns = clock_now_ns(), .idle_watts = NAN};
    session->random = (uint64_t)run.result->seed + run.result->scenarios.count;
    /* Hardware counters are scored against exact. */
    bool needs_software = scenario->counters == COUNTERS_AUTO && scenario->passes[PASS_ACCURACY] &&
                          !kernel_has_task_storage();
    if (!counters_open(pool, needs_software ? COUNTERS_SOFTWARE : scenario->counters,
                       scenario->events, &session->counters, err))
        return NULL;
    EACH(counter, session->counters.open)
        PUSH(pool, session->counted, counter->event);
    if (scenario->passes[PASS_ACCURACY] &&
        !describe_add_reference(run.pool, scenario, session->counted, err))
        return NULL;

    struct conditions conditions = conditions_before(run.pool);
    conditions.kepler_reads_in_vain = spare_kepler_the_stand_ins(scenario, conditions.has_pmu);
    warn_before(session);
    session->usable = NEW_ARRAY(pool, bool, scenario->variants.count);
    session->exporter_habits = NEW_ARRAY(pool, struct exporter_habits, scenario->variants.count);
    if (!try_variants(session, pool, &session->why_unusable, err))
        return NULL;

    cpu_list online = cpus_online(pool);
    session->online = cpus_format(pool, online);
    session->out =
        describe_scenario(run.pool, run.result, scenario, session->counters.set, session->counted);
    session->out->cpus = (double)online.count;
    session->out->conditions = conditions;
    session->out->until_decided = scenario->until_decided;
    if (conditions.kepler_reads_in_vain)
        result_note(run.pool, &session->out->notes,
                    "With no PMU, Kepler reads no counters, so here its variants read none. "
                    "--counters software has them read the stand-ins too.");
    if (scenario->precision > 0 && scenario->passes[PASS_ACCURACY])
        session->out->precision.target = scenario->precision;
    for (size_t i = 0; i < session->why_unusable.count; i++) {
        if (session->usable[i])
            continue;
        if (scenario->variants.items[i].agent) {
            session->out->variants.items[i].agent.failure =
                pool_strdup(run.pool, session->why_unusable.items[i]);
            continue;
        }
        WARN(session, "dropped, as it cannot run here: %s", session->why_unusable.items[i]);
        session->out->variants.items[i].programs.count = 0;
        result_note(run.pool, &session->out->variants.items[i].notes,
                    "Not measured: it cannot run on this host.");
    }
    return session;
}

static void note_gaps(struct session *session)
{
    const struct scenario *scenario = session->scenario;
    struct pool *pool = session->run.pool;
    text_list *notes = &session->out->notes;
    if (!scenario->passes[PASS_COST])
        result_note(pool, notes, "No cost figures: the cost pass was not run.");
    if (!scenario->passes[PASS_ACCURACY])
        result_note(pool, notes, "No error figures: the accuracy pass was not run.");
    if (slowdown_is_of_job(session->out))
        result_note(pool, notes,
                    "The slowdown is of the job's elapsed time. A job that runs for a fixed time "
                    "shows none, unless it has progress or measures.");
    if (scenario->lacks_pace)
        result_note(pool, notes, "No slowdown: it takes " SLOWDOWN_NEEDS ".");
}

void session_summarise(struct session *session)
{
    struct scenario_result *out = session->out;
    const struct tally *slots = &session->in_slots;
    const struct tally *rounds = &session->in_rounds;
    const struct tally *busiest = slots->wall_ns > 0 ? slots : rounds;
    busiest = busiest->wall_ns > 0 ? busiest : &session->in_counting;
    out->switches_per_s = busiest->machine.switches / busiest->wall_ns * 1e9;
    out->harness_cpu_fraction =
        fmax(slots->harness_cpu_ns / slots->wall_ns, rounds->harness_cpu_ns / rounds->wall_ns);
    for (size_t i = 0; i < session->counted.count; i++)
        out->counter_details.items[i].running_fraction =
            (double)session->counted_in_rounds[i].running_ns /
            (double)session->counted_in_rounds[i].enabled_ns;
    cost_summarise(session->run.pool, out);
    slowdown_summarise(session->run.pool, out);
    rounds_summarise(session->run.pool, out);
    conditions_update(session);
}

bool session_checkpoint(struct session *session, struct error *err)
{
    uint64_t began_ns = clock_now_ns();
    uint64_t earned_ns = (uint64_t)(CHECKPOINTS_PART * (double)(began_ns - session->opened_ns));
    if (!session->run.checkpoint || session->checkpoints_ns > CHECKPOINTS_FREE_NS + earned_ns)
        return true;

    session_summarise(session);
    bool saved = session->run.checkpoint(session->run.checkpoint_context, err);
    session->checkpoints_ns += clock_now_ns() - began_ns;
    return saved;
}

void session_finish(struct session *session, bool complete)
{
    session->out->complete = complete;
    session_summarise(session);
    work_summarise(session->out);
    note_gaps(session);
    warn_after(session);
}

bool session_wait(const struct session *session, const struct wait_options *waiting,
                  uint64_t deadline_ns, struct error *err)
{
    do {
        uint64_t wake_ns = MIN(
            deadline_ns, clock_now_ns() + (session->run.recorder ? RECORDING_PULSE_NS : PULSE_NS));
        for (size_t i = 0; i < waiting->subject_count; i++)
            if (waiting->subjects[i] && !subject_tend(waiting->subjects[i], &wake_ns, err))
                return false;
        if (!(waiting->workloads ? workloads_wait(waiting->workloads, wake_ns, err)
                                 : clock_sleep_until(wake_ns, err)) ||
            (waiting->on_wake && !waiting->on_wake(waiting->context, err)))
            return false;
        session->run.progress->pulse();
    } while (clock_now_ns() < deadline_ns &&
             !(waiting->workloads && workloads_ended(waiting->workloads)));
    return true;
}

struct short_wait {
    const struct session *session;
    const struct wait_options *waiting;
};

static bool wait_shortly(const void *context, uint64_t length_ns, struct error *err)
{
    const struct short_wait *wait = context;
    return session_wait(wait->session, wait->waiting, clock_now_ns() + length_ns, err);
}

bool session_bring_up(const struct session *session, const struct wait_options *waiting,
                      struct error *err)
{
    struct short_wait wait = {session, waiting};
    return workloads_bring_up(waiting->workloads, (struct pastime){wait_shortly, &wait}, err);
}

bool session_await_progress(const struct session *session, const struct wait_options *waiting,
                            struct error *err)
{
    struct short_wait wait = {session, waiting};
    return workloads_await_progress(waiting->workloads, (struct pastime){wait_shortly, &wait}, err);
}

void session_step(const struct session *session, const char *what, size_t number, size_t count,
                  uint64_t expected_ns)
{
    session->run.progress->step(session->scenario->name, what, number, count, expected_ns);
}

struct tally tally_now(void)
{
    struct machine_load machine = machine_load_now();
    return (struct tally){(double)clock_now_ns(), (double)clock_cpu_ns(), machine};
}

struct tally tally_add_since(struct tally *total, struct tally before)
{
    struct tally part = {(double)clock_now_ns() - before.wall_ns,
                         (double)clock_cpu_ns() - before.harness_cpu_ns,
                         machine_load_since(before.machine)};
    total->wall_ns += part.wall_ns;
    total->harness_cpu_ns += part.harness_cpu_ns;
    total->machine.busy_ns += part.machine.busy_ns;
    total->machine.stolen_ns += part.machine.stolen_ns;
    total->machine.interrupt_ns += part.machine.interrupt_ns;
    total->machine.switches += part.machine.switches;
    return part;
}
