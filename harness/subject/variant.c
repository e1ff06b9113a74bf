#include "subject/variant.h"

#include "base/clock.h"
#include "host/constants.h"
#include "host/failures.h"
#include "host/loader.h"
#include "subject/layout.h"
#include "subject/object.h"
#include "subject/readers.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/param.h>

#define MEBIBYTE ((size_t)1 << 20)
#define THREAD_MAP_ENTRIES 131072

struct variant {
    struct pool *pool;
    const struct variant_spec *spec;
    struct bpf_object *object;          /* NULL for one that uses no BPF */
    struct bpf_program *switch_program; /* NULL if it has none */
    struct reader *reader;
    struct reader *thread_reader;
    uint64_t reader_ns;
    uint64_t poll_due_ns;
    uint64_t entries_read;
};

static struct bpf_object *open_builtin(struct pool *pool, const struct variant_spec *spec,
                                       const struct variant_options *options, struct error *err)
{
    struct settings settings = {spec->value, spec->off_ms, options->seed,
                                (__u32)options->counters->open.count, options->by_thread};
    struct bpf_object *object = loader_open_embedded(pool, spec->builtin->embedded, err);
    if (!object || !constant_set_bytes(object, "settings", &settings, sizeof settings, err))
        return NULL;
    loader_resize(object, "sm_starts", options->map_entries);
    loader_resize(object, "sm_processes", options->map_entries);
    loader_resize(object, "sm_threads", options->by_thread ? THREAD_MAP_ENTRIES : 1);
    /* The reader empties it ten times a second. */
    loader_resize(object, "sm_ended", loader_ring_size(MEBIBYTE / 4, 2 * MEBIBYTE, 64 * MEBIBYTE));
    for (int i = 0; i < COUNTER_MAX; i++)
        loader_resize(object, pool_printf(pool, "sm_previous%d", i), (size_t)cpus_limit());
    return object;
}

static bool fill_counters(struct variant *variant, const struct counters *counters,
                          struct error *err)
{
    if (variant->spec->builtin)
        return loader_fill_counters(variant->object, counters, err);
    const struct layout *layout = &variant->spec->layout;
    if (layout->event_arrays[0]) {
        for (size_t i = 0; i < counters->open.count; i++)
            if (layout->event_arrays[i] &&
                !loader_fill_events(variant->object, layout->event_arrays[i],
                                    &counters->open.items[i], err))
                return false;
        return true;
    }
    /* Nothing says which array is which. Reads from empty ones would fail, and cost too little. */
    size_t filled = 0;
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, variant->object)
        if (counters->open.count && bpf_map__type(map) == BPF_MAP_TYPE_PERF_EVENT_ARRAY &&
            !loader_fill_events(variant->object, bpf_map__name(map),
                                &counters->open.items[filled++ % counters->open.count], err))
            return false;
    return true;
}

static bool load_programs(struct variant *variant, const struct variant_options *options,
                          struct error *err)
{
    const struct variant_spec *spec = variant->spec;
    variant->object =
        spec->builtin ? open_builtin(variant->pool, spec, options, err)
                      : object_open(variant->pool, spec, options->counters->open.count > 0, err);
    if (!variant->object || !loader_load(variant->object, err))
        return false;
    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, variant->object)
        if (bpf_program__autoload(program) &&
            strstr(bpf_program__section_name(program), "/sched_switch"))
            variant->switch_program = program;
    return fill_counters(variant, options->counters, err);
}

static struct reader *open_hash_readers(struct variant *variant, bool by_thread, struct error *err)
{
    const struct layout *layout = variant->spec->builtin ? &model_layout : &variant->spec->layout;
    if (variant->spec->builtin && by_thread) {
        struct layout threads = model_layout;
        threads.map = "sm_threads";
        variant->thread_reader =
            hash_reader_open(variant->pool, variant->object, &threads, OWNER_THREAD_COPY, err);
        if (!variant->thread_reader)
            return NULL;
    }
    return hash_reader_open(variant->pool, variant->object, layout,
                            layout->keyed_by_thread ? OWNER_TID : OWNER_PROCESS, err);
}

static bool open_reader(struct variant *variant, bool by_thread, struct error *err)
{
    switch (variant->spec->totals) {
    case TOTALS_NONE:
        return true;
    case TOTALS_HASH:
        variant->reader = open_hash_readers(variant, by_thread, err);
        break;
    case TOTALS_TASK_STORAGE:
        variant->reader = task_reader_open(variant->pool, variant->object, err);
        break;
    case TOTALS_PROCFS:
        variant->reader = procfs_reader_open(variant->pool, err);
        break;
    }
    return variant->reader != NULL;
}

struct variant *variant_load(struct pool *pool, const struct variant_spec *spec,
                             const struct variant_options *options, struct error *err)
{
    struct variant *variant = NEW(pool, struct variant);
    *variant = (struct variant){.pool = pool, .spec = spec};
    bool uses_bpf = !spec->builtin || spec->builtin->embedded;
    if ((!uses_bpf || load_programs(variant, options, err)) &&
        open_reader(variant, options->by_thread, err))
        return variant;
    /* A program of our own that the verifier refuses is this kernel's lack, not the user's. */
    if (spec->builtin)
        err->status = STATUS_CANNOT_MEASURE;
    error_prefix(err, "%s", spec->name);
    return NULL;
}

bool variant_attach(struct variant *variant, struct error *err)
{
    uint64_t period_ns = SECOND_NS / MAX(variant->spec->value, 1);
    return !variant->object || loader_attach_all(variant->pool, variant->object, period_ns, err) ||
           CONTEXT(err, "%s", variant->spec->name);
}

bool variant_usage(const struct variant *variant, struct variant_usage *usage, struct error *err)
{
    struct bpf_program *program = NULL;
    *usage = (struct variant_usage){0};
    if (!variant->object)
        return true;
    bpf_object__for_each_program(program, variant->object) {
        struct program_stats stats = {0};
        /* An iterator runs on the reader's time, which is counted there. */
        if (!bpf_program__autoload(program) ||
            bpf_program__expected_attach_type(program) == BPF_TRACE_ITER)
            continue;
        if (!program_stats_read(bpf_program__fd(program), &stats, err))
            return false;
        if (program == variant->switch_program)
            usage->on_switch = stats;
        else
            usage->other_time_ns += stats.run_time_ns;
    }
    return true;
}

bool variant_streams(const struct variant *variant)
{
    return !variant->spec->builtin && object_output_fails(variant->object, variant->switch_program);
}

double variant_map_bytes(const struct variant *variant)
{
    return variant->object ? loader_map_bytes(variant->object) : 0;
}

bool variant_drain(struct variant *variant, struct pool *pool, charge_list *charges,
                   struct error *err)
{
    if (!variant->reader)
        return true;
    size_t before = charges->count;
    uint64_t began_ns = clock_cpu_ns();
    bool drained = variant->reader->drain(variant->reader, pool, charges, err);
    variant->reader_ns += clock_cpu_ns() - began_ns;
    variant->entries_read += charges->count - before;
    if (drained && variant->thread_reader)
        drained = variant->thread_reader->drain(variant->thread_reader, pool, charges, err);
    return drained || CONTEXT(err, "%s", variant->spec->name);
}

static bool on_readers_time(struct variant *variant, reader_step *step, struct error *err)
{
    if (!step)
        return true;
    uint64_t began_ns = clock_cpu_ns();
    bool done = step(variant->reader, err);
    variant->reader_ns += clock_cpu_ns() - began_ns;
    return done;
}

bool variant_poll_now(struct variant *variant, struct error *err)
{
    return !variant->reader || on_readers_time(variant, variant->reader->poll, err);
}

bool variant_tend(struct variant *variant, uint64_t *wake_ns, struct error *err)
{
    if (!variant->reader)
        return true;
    if (!variant->reader->poll)
        return on_readers_time(variant, variant->reader->gather, err);
    uint64_t now_ns = clock_now_ns();
    if (now_ns >= variant->poll_due_ns) {
        if (!variant_poll_now(variant, err))
            return false;
        uint64_t period_ns = variant->spec->value * MILLISECOND_NS;
        bool on_time = variant->poll_due_ns + period_ns > now_ns;
        variant->poll_due_ns = (on_time ? variant->poll_due_ns : now_ns) + period_ns;
    }
    *wake_ns = MIN(*wake_ns, variant->poll_due_ns);
    return true;
}

bool variant_reset(struct variant *variant, struct error *err)
{
    SCOPED_POOL(pool);
    charge_list discarded = {0};
    uint64_t wake_ns = 0;
    variant->poll_due_ns = 0;
    return variant_tend(variant, &wake_ns, err) && variant_drain(variant, pool, &discarded, err);
}

uint64_t variant_reader_ns(const struct variant *variant)
{
    return variant->reader_ns;
}

/* An LRU hash evicts in silence. What was entered before a drain and not read by it is gone. */
static double count_evicted(struct variant *variant)
{
    struct shared_state state = {0};
    struct error ignored;
    __u32 key = 0;
    bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(variant->object, ".bss"), &key, &state);
    return variant_reset(variant, &ignored)
               ? fmax((double)state.entered - (double)variant->entries_read, 0)
               : 0;
}

void variant_add_failures(struct variant *variant, struct pool *pool, failure_list *failures)
{
    if (!variant->object || !variant->spec->builtin)
        return;
    failures_add(variant->object, pool, failures);
    if (variant->spec->totals == TOTALS_HASH)
        result_count_failure(pool, failures, "map update", CAUSE_EVICTED, count_evicted(variant));
    if (variant->spec->builtin->time_from_scheduler)
        result_count_failure(pool, failures, "task storage", "no totals at a task's end",
                             (double)variant->reader->lost_totals);
}
