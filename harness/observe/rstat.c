/* What reading cgroup statistics costs: the rstat lock, and the flush that a read sets off. */
#include "observe/ops.h"

#include "base/text.h"
#include "host/access.h"
#include "host/failures.h"
#include "observers/observer_abi.h"
#include "observers/rstat.bytes.h"

#include <linux/btf.h>

/* Oldest first. The first runs with the lock held; the others take it, once for each CPU. */
static const char *const flush_functions[] = {"cgroup_rstat_flush_locked", "cgroup_rstat_flush",
                                              "css_rstat_flush"};

static const char *const lock_hooks[] = {"cgroup_rstat_lock_contended", "cgroup_rstat_locked",
                                         "cgroup_rstat_unlock"};

#define NO_YIELDS                                                                                  \
    "yields: this kernel retakes the lock for every CPU, so a yield cannot be told apart"

struct rstat {
    struct pool *pool;
    struct bpf_object *locks; /* either may be NULL; they are loaded apart so that one can fail */
    struct bpf_object *flushes;
    const char *flush_function;
    struct rstat_counts last;
    failure_list last_failures;
    struct program_stats lock_stats;
    struct program_stats flush_stats;
};

/* With `function` the flush programs, else the lock programs. */
static struct bpf_object *load(struct pool *pool, const char *function, struct error *err)
{
    struct bpf_object *object = loader_open_embedded(pool, rstat_object_bytes, err);
    struct bpf_program *program = NULL;
    if (!object)
        return NULL;
    bpf_object__for_each_program(program, object) {
        bool on_function = bpf_program__type(program) == BPF_PROG_TYPE_TRACING;
        bpf_program__set_autoload(program, on_function == (function != NULL));
        if (on_function && function)
            bpf_program__set_attach_target(program, 0, function);
    }
    return loader_load(object, err) && loader_attach_all(pool, object, 0, err) ? object : NULL;
}

static void open_locks(struct rstat *self, text_list *missing)
{
    struct error err;
    size_t before = missing->count;
    for (size_t i = 0; i < COUNT_OF(lock_hooks); i++)
        if (!kernel_has_tracepoint(lock_hooks[i]))
            result_note(self->pool, missing,
                        "locks: this kernel has no %s tracepoint; it came with Linux 6.10",
                        lock_hooks[i]);
    if (missing->count == before && !(self->locks = load(self->pool, NULL, &err)))
        result_note(self->pool, missing, "locks: %s", err.message);
    if (self->locks && self->flush_function != flush_functions[0])
        result_note(self->pool, missing, NO_YIELDS);
}

static void *open_rstat(struct pool *pool, text_list *missing)
{
    struct rstat *self = NEW(pool, struct rstat);
    struct error err;
    self->pool = pool;
    for (size_t i = 0; i < COUNT_OF(flush_functions) && !self->flush_function; i++)
        self->flush_function =
            kernel_has(flush_functions[i], BTF_KIND_FUNC) ? flush_functions[i] : NULL;
    if (!self->flush_function)
        result_note(pool, missing, "flushes: this kernel has none of the known flush functions");
    else if (!(self->flushes = load(pool, self->flush_function, &err)))
        result_note(pool, missing, "flushes: fentry on %s: %s", self->flush_function, err.message);
    open_locks(self, missing);
    return self->locks || self->flushes ? self : NULL;
}

#define WORD_COUNT (sizeof(struct rstat_counts) / sizeof(__u64))

/* The counts are all words, and each object fills its own, so they can be summed blindly. */
static bool read_growth(struct rstat *self, struct rstat_counts *growth, struct error *err)
{
    SCOPED_POOL(pool);
    struct bpf_object *const objects[] = {self->locks, self->flushes};
    struct rstat_counts now = {0};
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        size_t cpu_count = 0;
        const __u64 *words =
            objects[i] ? loader_per_cpu(pool, objects[i], "sm_counts", &cpu_count, err) : NULL;
        if (objects[i] && !words)
            return false;
        for (size_t word = 0; word < cpu_count * WORD_COUNT; word++)
            ((__u64 *)&now)[word % WORD_COUNT] += words[word];
    }
    for (size_t word = 0; word < WORD_COUNT; word++)
        ((__u64 *)growth)[word] = ((__u64 *)&now)[word] - ((__u64 *)&self->last)[word];
    self->last = now;
    return true;
}

/* What a hook that is missing would have counted stays NAN. */
static void add(bool hooked, double *total, __u64 amount)
{
    if (hooked)
        accumulate(total, (double)amount);
}

static struct rstat_level *level_row(struct pool *pool, struct rstat_result *result, int64_t level)
{
    EACH(row, result->levels)
        if (row->level == level)
            return row;
    PUSH(pool, result->levels, (struct rstat_level){level, NAN, NAN, NAN, NAN, NAN});
    struct rstat_level *row = &result->levels.items[result->levels.count - 1];
    for (; row > result->levels.items && row[-1].level > level; row--) {
        struct rstat_level lower = *row;
        *row = row[-1];
        row[-1] = lower;
    }
    return row;
}

static void add_levels(const struct rstat *self, struct pool *pool,
                       const struct rstat_counts *growth, struct rstat_result *result)
{
    bool yields = self->locks && self->flush_function == flush_functions[0];
    for (int level = 0; level < RSTAT_LEVELS; level++) {
        const __typeof__(growth->levels[0]) *counts = &growth->levels[level];
        add(self->locks, &result->locks, counts->locks);
        add(self->locks, &result->contended, counts->contended);
        add(yields, &result->yielded, counts->with_cpu);
        add(self->flushes, &result->flushes, counts->flushes);
        if (!counts->locks && !counts->flushes)
            continue;
        struct rstat_level *row = level_row(pool, result, level);
        add(self->locks, &row->locks, counts->locks);
        add(self->locks, &row->contended, counts->contended);
        add(yields, &row->yielded, counts->with_cpu);
        add(self->flushes, &row->flushes, counts->flushes);
        add(self->flushes, &row->flush_ns, counts->flush_ns);
    }
}

/* Stable kernels such as 6.12.122 retake the lock under the old function's name too. */
static void check_yields(struct pool *pool, struct rstat_result *result)
{
    double first_takings = result->locks - result->yielded;
    if (result->yielded > first_takings * cpus_limit() / 2)
        result_note(pool, &result->common.missing, NO_YIELDS);
    EACH(reason, result->common.missing) {
        if (!text_equal(*reason, NO_YIELDS))
            continue;
        result->yielded = NAN;
        EACH(level, result->levels)
            level->yielded = NAN;
    }
}

static void add_spans(const struct rstat *self, struct pool *pool,
                      const struct rstat_counts *growth, struct rstat_result *result)
{
    static const char *const names[SPAN_COUNT] = {"wait", "hold", "flush"};
    double *const totals[SPAN_COUNT] = {&result->wait_ns, &result->hold_ns, &result->flush_ns};
    number_list *const histograms[SPAN_COUNT] = {
        &result->wait_log2_counts, &result->hold_log2_counts, &result->flush_log2_counts};
    for (int span = 0; span < SPAN_COUNT; span++) {
        if (!(span == SPAN_FLUSH ? self->flushes : self->locks))
            continue;
        add(true, totals[span], growth->spans[span].total_ns);
        if (!histograms[span]->count)
            EXTEND(pool, *histograms[span], LOG2_BUCKETS);
        for (int bucket = 0; bucket < LOG2_BUCKETS; bucket++)
            histograms[span]->items[bucket] += (double)growth->spans[span].log2_counts[bucket];
        result_count_failure(pool, &result->failures, names[span], "missing start timestamp",
                             (double)growth->spans[span].without_start);
    }
}

static void add_failures(struct rstat *self, struct pool *pool, struct rstat_result *result)
{
    SCOPED_POOL(scope);
    failure_list now = {0};
    if (self->locks)
        failures_add(self->locks, scope, &now);
    if (self->flushes)
        failures_add(self->flushes, scope, &now);
    EACH(earlier, self->last_failures)
        result_count_failure(scope, &now, earlier->operation, earlier->cause, -earlier->count);
    EACH(fresh, now) {
        result_count_failure(pool, &result->failures, fresh->operation, fresh->cause, fresh->count);
        result_count_failure(self->pool, &self->last_failures, fresh->operation, fresh->cause,
                             fresh->count);
    }
}

static bool collect(void *state, const struct harvest *harvest, struct error *err)
{
    struct rstat *self = state;
    struct rstat_result *result = (struct rstat_result *)harvest->result;
    struct rstat_counts growth;
    if (!read_growth(self, &growth, err))
        return false;
    add_levels(self, harvest->pool, &growth, result);
    check_yields(harvest->pool, result);
    add_spans(self, harvest->pool, &growth, result);
    add_failures(self, harvest->pool, result);
    result->flush_function = self->flushes ? self->flush_function : NULL;

    bool flush_includes_wait = self->flushes && self->flush_function != flush_functions[0];
    __u64 spent_ns = growth.spans[self->flushes ? SPAN_FLUSH : SPAN_HOLD].total_ns +
                     (flush_includes_wait ? 0 : growth.spans[SPAN_WAIT].total_ns);
    harvest_mean(harvest, &result->cpu_fraction,
                 (double)spent_ns / (harvest->span_ns * harvest->cpus));
    return (!self->locks ||
            harvest_programs(harvest, "locks", self->locks, &self->lock_stats, err)) &&
           (!self->flushes ||
            harvest_programs(harvest, "flushes", self->flushes, &self->flush_stats, err));
}

const struct observer_ops rstat_ops = {
    &rstat_shape, offsetof(struct observers_result, rstat), open_rstat, NULL, NULL, collect};
