#include "observe/ops.h"

#include "base/clock.h"
#include "base/text.h"

static const struct observer_ops *const all_ops[OBSERVER_COUNT] = {&unclaimed_ops, &frequency_ops,
                                                                   &rstat_ops};

struct observers {
    struct pool *result_pool;
    struct observers_result *result;
    void *states[OBSERVER_COUNT];
    text_list missing[OBSERVER_COUNT];
    bool chosen[OBSERVER_COUNT];
    double cpus;
    uint64_t collected_ns;
};

struct observation *observer_result(struct observers_result *result, enum observer_kind kind)
{
    return (struct observation *)((char *)result + all_ops[kind]->offset);
}

const struct shape *observer_shape(enum observer_kind kind)
{
    return all_ops[kind]->shape;
}

bool observer_works(const struct observers *observers, enum observer_kind kind)
{
    return observers->states[kind] != NULL;
}

void observers_redirect(struct observers *observers, struct pool *result_pool,
                        struct observers_result *result)
{
    observers->result_pool = result_pool;
    observers->result = result;
    for (int kind = 0; kind < OBSERVER_COUNT; kind++) {
        if (!observers->chosen[kind])
            continue;
        accumulate(&observer_result(result, kind)->wall_ns, 0);
        EACH(reason, observers->missing[kind])
            result_note(result_pool, &observer_result(result, kind)->missing, "%s", *reason);
    }
}

struct observers *observers_open(struct pool *pool, const bool chosen[OBSERVER_COUNT],
                                 struct pool *result_pool, struct observers_result *result)
{
    struct observers *observers = NEW(pool, struct observers);
    observers->cpus = (double)cpus_online(pool).count;
    for (int kind = 0; kind < OBSERVER_COUNT; kind++) {
        observers->chosen[kind] = chosen[kind];
        observers->states[kind] =
            chosen[kind] ? all_ops[kind]->open(pool, &observers->missing[kind]) : NULL;
    }
    observers_redirect(observers, result_pool, result);
    return observers;
}

/* What one has gathered while other programs were loading is collected and thrown away. */
static bool discard_findings(const struct observer_ops *ops, void *state, struct error *err)
{
    SCOPED_POOL(pool);
    struct harvest harvest = {
        .pool = pool, .result = shape_blank(ops->shape, pool_alloc(pool, 1, ops->shape->size))};
    return ops->collect(state, &harvest, err);
}

bool observers_start(struct observers *observers, struct error *err)
{
    for (int kind = 0; kind < OBSERVER_COUNT; kind++) {
        const struct observer_ops *ops = all_ops[kind];
        void *state = observers->states[kind];
        if (state && !(ops->start ? ops->start(state, err) : discard_findings(ops, state, err)))
            return CONTEXT(err, "%s", observer_names[kind]);
    }
    observers->collected_ns = clock_now_ns();
    return true;
}

bool observers_tend(struct observers *observers, struct error *err)
{
    for (int kind = 0; kind < OBSERVER_COUNT; kind++)
        if (observers->states[kind] && all_ops[kind]->tend &&
            !all_ops[kind]->tend(observers->states[kind], err))
            return CONTEXT(err, "%s", observer_names[kind]);
    return true;
}

static bool collect(struct observers *observers, const struct charge_log *log, bool ends_round,
                    struct error *err)
{
    uint64_t now_ns = clock_now_ns();
    double span_ns = (double)(now_ns - observers->collected_ns);
    observers->collected_ns = now_ns;
    if (!observers_tend(observers, err))
        return false;
    for (int kind = 0; kind < OBSERVER_COUNT; kind++) {
        struct harvest harvest = {observers->result_pool,
                                  observer_result(observers->result, kind),
                                  log,
                                  span_ns,
                                  observers->cpus,
                                  ends_round};
        if (!observers->states[kind])
            continue;
        if (!all_ops[kind]->collect(observers->states[kind], &harvest, err))
            return CONTEXT(err, "%s", observer_names[kind]);
        harvest.result->wall_ns += span_ns;
    }
    return true;
}

bool observers_collect(struct observers *observers, const struct charge_log *log, struct error *err)
{
    return collect(observers, log, false, err);
}

bool observers_finish(struct observers *observers, const struct charge_log *log, struct error *err)
{
    return collect(observers, log, true, err);
}

void harvest_mean(const struct harvest *harvest, double *mean, double value)
{
    if (!isnan(value))
        *mean = isnan(*mean) ? value
                             : *mean + (value - *mean) * harvest->span_ns /
                                           (harvest->result->wall_ns + harvest->span_ns);
}

void harvest_cost(const struct harvest *harvest, const char *source, double calls, double time_ns)
{
    struct source_cost *cost = NULL;
    EACH(listed, harvest->result->costs)
        if (text_equal(listed->source, source))
            cost = listed;
    if (!cost) {
        cost = ADD(harvest->pool, harvest->result->costs);
        *cost = (struct source_cost){source, 0, NAN, NAN};
    }
    double earlier_ns = cost->calls > 0 ? cost->calls * cost->ns_per_call : 0;
    cost->calls += calls;
    cost->ns_per_call = cost->calls > 0 ? (earlier_ns + time_ns) / cost->calls : NAN;
    harvest_mean(harvest, &cost->cpu_fraction, time_ns / (harvest->span_ns * harvest->cpus));
}

bool harvest_programs(const struct harvest *harvest, const char *source, struct bpf_object *object,
                      struct program_stats *last, struct error *err)
{
    struct program_stats now;
    if (!loader_stats(object, &now, err))
        return false;
    struct program_stats growth = program_stats_growth(*last, now);
    harvest_cost(harvest, source, (double)growth.run_count, (double)growth.run_time_ns);
    *last = now;
    return true;
}
