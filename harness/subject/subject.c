#include "subject/ops.h"

#include "base/clock.h"
#include "host/loader.h"

#include <sys/param.h>

static const struct subject_ops *ops_of(const struct variant_spec *spec)
{
    if (!spec->builtin)
        return spec->agent ? &agent_ops : &object_ops;
    return spec->builtin->embedded ? &builtin_ops : &poller_ops;
}

static bool blame(const struct variant_spec *spec, struct error *err)
{
    if (spec->habits)
        spec->habits->has_failed = true;
    return CONTEXT(err, "%s", spec->name);
}

bool subject_blame(const struct subject *subject, struct error *err)
{
    return blame(subject->spec, err);
}

static void deactivate(void *argument)
{
    subject_deactivate(argument);
}

static struct subject *open_unnamed(struct pool *pool, const struct variant_spec *spec,
                                    const struct subject_options *options, struct error *err)
{
    struct subject *subject = NEW(pool, struct subject);
    *subject = (struct subject){.ops = ops_of(spec),
                                .pool = pool,
                                .spec = spec,
                                .counters = options->counters,
                                .opened_ns = clock_now_ns(),
                                .peak_cpus = NAN};
    if (!subject->ops->open(subject, options, err))
        return NULL;
    pool_defer(pool, deactivate, subject);
    return subject;
}

static bool activate_unnamed(struct subject *subject, struct error *err)
{
    subject->active = pool_new();
    return !subject->ops->activate || subject->ops->activate(subject, err);
}

bool subject_runs(const struct variant_spec *spec, const struct subject_options *options,
                  struct error *err)
{
    SCOPED_POOL(pool);
    struct subject *subject = open_unnamed(pool, spec, options, err);
    return subject && activate_unnamed(subject, err);
}

bool subject_try(struct pool *pool, struct variant_spec *spec,
                 const struct subject_options *options, struct error *err)
{
    const struct subject_ops *ops = ops_of(spec);
    return (ops->list_programs ? ops->list_programs(pool, spec, options, err)
                               : subject_runs(spec, options, err)) ||
           blame(spec, err);
}

struct subject *subject_open(struct pool *pool, const struct variant_spec *spec,
                             const struct subject_options *options, struct error *err)
{
    struct subject *subject = open_unnamed(pool, spec, options, err);
    if (!subject)
        blame(spec, err);
    return subject;
}

bool subject_activate(struct subject *subject, struct error *err)
{
    return activate_unnamed(subject, err) || subject_blame(subject, err);
}

void subject_deactivate(struct subject *subject)
{
    pool_free(subject->active);
    subject->active = NULL;
}

bool subject_usage(struct subject *subject, struct pool *pool, struct usage *usage,
                   struct error *err)
{
    *usage = (struct usage){0};
    return !subject->ops->usage || subject->ops->usage(subject, pool, usage, err) ||
           subject_blame(subject, err);
}

struct counting *subject_counting(const struct subject *subject)
{
    return subject->counting;
}

double subject_map_bytes(const struct subject *subject)
{
    return subject->object ? loader_map_bytes(subject->object) : 0;
}

/* The first drain may hold what processes used before it was loaded. */
static void note_peak(struct subject *subject, const struct charge *charge)
{
    double age_ns = (double)(clock_now_ns() - subject->opened_ns);
    if (subject->was_drained && charge->pid)
        subject->peak_cpus = fmax(subject->peak_cpus, charge->values[0] / age_ns);
}

double subject_peak_cpus(const struct subject *subject)
{
    return subject->peak_cpus;
}

bool subject_drain(struct subject *subject, struct pool *pool, charge_list *charges,
                   struct error *err)
{
    if (!subject->reader || !subject->reader->drain)
        return true;
    size_t before = charges->count;
    uint64_t began_ns = clock_cpu_ns();
    bool drained = subject->reader->drain(subject->reader, pool, charges, err);
    subject->reader_ns += clock_cpu_ns() - began_ns;
    subject->entries_read += charges->count - before;
    for (size_t i = before; i < charges->count; i++)
        note_peak(subject, &charges->items[i]);
    subject->was_drained = true;

    if (drained && subject->thread_reader)
        drained = subject->thread_reader->drain(subject->thread_reader, pool, charges, err);
    return drained || subject_blame(subject, err);
}

static bool on_readers_time(struct subject *subject, reader_step *step, struct error *err)
{
    if (!step)
        return true;
    uint64_t began_ns = clock_cpu_ns();
    bool done = step(subject->reader, err);
    subject->reader_ns += clock_cpu_ns() - began_ns;
    return done;
}

bool subject_poll_now(struct subject *subject, struct error *err)
{
    return !subject->reader || on_readers_time(subject, subject->reader->poll, err) ||
           subject_blame(subject, err);
}

void subject_poll_every(struct subject *subject, uint64_t period_ns)
{
    subject->poll_period_ns = period_ns;
    subject->poll_due_ns = clock_now_ns() + period_ns / 10;
}

bool subject_tend(struct subject *subject, uint64_t *wake_ns, struct error *err)
{
    if (subject->ops->tend && subject->active && !subject->ops->tend(subject, err))
        return subject_blame(subject, err);
    if (!subject->reader)
        return true;
    if (!subject->poll_period_ns)
        return on_readers_time(subject, subject->reader->gather, err);
    uint64_t now_ns = clock_now_ns();
    if (now_ns >= subject->poll_due_ns) {
        if (!subject_poll_now(subject, err))
            return false;
        uint64_t period_ns = subject->poll_period_ns;
        bool on_time = subject->poll_due_ns + period_ns > now_ns;
        subject->poll_due_ns = (on_time ? subject->poll_due_ns : now_ns) + period_ns;
    }
    *wake_ns = MIN(*wake_ns, subject->poll_due_ns);
    return true;
}

bool subject_reset(struct subject *subject, struct error *err)
{
    SCOPED_POOL(pool);
    charge_list discarded = {0};
    uint64_t wake_ns = 0;
    subject->poll_due_ns = 0;
    return subject_tend(subject, &wake_ns, err) && subject_drain(subject, pool, &discarded, err);
}

uint64_t subject_reader_ns(const struct subject *subject)
{
    return subject->reader_ns;
}

void subject_add_failures(struct subject *subject, struct pool *pool, failure_list *failures)
{
    if (subject->ops->add_failures)
        subject->ops->add_failures(subject, pool, failures);
}

bool subject_describe(struct subject *subject, struct pool *pool, struct variant_result *variant,
                      struct error *err)
{
    return !subject->ops->describe || subject->ops->describe(subject, pool, variant, err) ||
           subject_blame(subject, err);
}
