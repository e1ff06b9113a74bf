/* The subject that is one of our own BPF objects. */
#include "subject/ops.h"

#include "base/clock.h"
#include "base/text.h"
#include "host/access.h"
#include "host/constants.h"
#include "host/failures.h"
#include "host/loader.h"
#include "host/procfs.h"
#include "subject/object/layout.h"
#include "subject/object/roles.h"
#include "subject/object/survey.h"

#include <bpf/bpf.h>
#include <string.h>

#define MEBIBYTE ((size_t)1 << 20)
#define THREAD_MAP_ENTRIES 131072
#define BIRTH_PROGRAM "sm_task_born"

static bool size_hashes(struct bpf_object *object, const struct subject_options *options,
                        struct error *err)
{
    for (int i = 0; i < COUNTER_MAX; i++)
        if (!loader_resize(object, model_layout.cpu_arrays[i], (size_t)cpus_limit(), err))
            return false;
    return loader_resize(object, "sm_starts", options->map_entries, err) &&
           loader_resize(object, "sm_processes", options->map_entries, err) &&
           loader_resize(object, "sm_threads", options->by_thread ? THREAD_MAP_ENTRIES : 1, err);
}

static uint64_t overflow_period(const struct variant_spec *spec, const struct counter *counter)
{
    return spec->value * event_frequency(counter->event);
}

static bool is_for_overflows(const struct variant_spec *spec, const struct program_spec *program)
{
    return spec->builtin->value_kind == VALUE_PERIOD && text_equal(program->section, "perf_event");
}

/* Its name ends in the position of its counter. NULL if the run has no such counter. */
static const struct counter *overflow_counter(const struct program_spec *program,
                                              const struct counters *counters)
{
    size_t position = (size_t)(program->name[strlen(program->name) - 1] - '0');
    return position < counters->open.count ? &counters->open.items[position] : NULL;
}

static struct bpf_object *open_sized(struct pool *pool, const void *opening, struct error *err)
{
    const struct variant_spec *spec = ((const struct opening *)opening)->spec;
    const struct subject_options *options = ((const struct opening *)opening)->options;
    struct settings settings = {.value = spec->value,
                                .off_ms = spec->off_ms,
                                .seed = options->seed,
                                .counter_count = (__u32)options->counters->open.count,
                                .by_thread = options->by_thread,
                                .confined = procfs_is_confined(),
                                .lacks_pmu = spec->skips_counters};
    for (size_t i = 0;
         spec->builtin->value_kind == VALUE_PERIOD && i < options->counters->open.count; i++)
        settings.periods[i] = overflow_period(spec, &options->counters->open.items[i]);
    struct bpf_object *object = loader_open_embedded(pool, spec->builtin->embedded, err);
    if (!object || !constant_set_bytes(object, "settings", &settings, sizeof settings, err) ||
        (spec->totals == TOTALS_HASH && !size_hashes(object, options, err)))
        return NULL;
    /* The reader empties a ring ten times a second. */
    size_t ring_size = loader_ring_size(MEBIBYTE / 4, 2 * MEBIBYTE, 64 * MEBIBYTE);
    if (spec->totals == TOTALS_TASK_STORAGE && !loader_resize(object, "sm_ended", ring_size, err))
        return NULL;
    if (spec->totals == TOTALS_CPU_TABLES &&
        !(loader_resize(object, "sm_sent", ring_size, err) &&
          loader_resize(object, "sm_tables", (size_t)cpus_limit(), err)))
        return NULL;
    return object;
}

static bool list_programs(struct pool *pool, struct variant_spec *spec,
                          const struct subject_options *options, struct error *err)
{
    SCOPED_POOL(scope);
    struct subject_options unseeded = *options;
    size_t size = 0;
    const void *embedded = spec->builtin->embedded(&size);
    if (spec->totals == TOTALS_TASK_STORAGE && !kernel_has_task_storage())
        return FAIL(err, "this kernel has no BPF task storage");
    unseeded.seed = 0;
    struct bpf_object *object = open_sized(scope, &(struct opening){spec, &unseeded}, err);
    if (!object)
        return false;
    survey_object(pool, (struct bytes){memcpy(pool_alloc(scope, size, 1), embedded, size), size},
                  object, spec);
    EACH(program, spec->programs) {
        program->role = ROLE_ATTACHED;
        if (text_starts(program->section, "iter/") || text_equal(program->section, "raw_tp")) {
            program->role = ROLE_READER;
            program->reason = "the reader runs it, and is billed its time";
        } else if (is_for_overflows(spec, program) &&
                   !overflow_counter(program, options->counters)) {
            program->role = ROLE_NOT_CHOSEN;
            program->reason = "this run has no counter for it";
        }
    }
    return subject_runs(spec, options, err);
}

static bool open_readers(struct subject *subject, bool by_thread, struct error *err)
{
    struct layout threads = model_layout;
    threads.map = "sm_threads";
    threads.owner = OWNER_THREAD_COPY;
    if (subject->spec->totals == TOTALS_NONE)
        return true;
    if (subject->spec->totals == TOTALS_TASK_STORAGE)
        return (subject->reader = task_reader_open(subject->pool, subject->object, err));
    if (subject->spec->totals == TOTALS_CPU_TABLES)
        return (subject->reader =
                    table_reader_open(subject->pool, subject->object, by_thread, err));
    if (by_thread &&
        !(subject->thread_reader = hash_reader_open(subject->pool, subject->object, &threads, err)))
        return false;
    return (subject->reader = hash_reader_open(subject->pool, subject->object, &model_layout, err));
}

static bool open_builtin(struct subject *subject, const struct subject_options *options,
                         struct error *err)
{
    if (programs_load(subject, options, open_sized, err) &&
        loader_fill_counters(subject->object, options->counters, err) &&
        open_readers(subject, options->by_thread, err)) {
        loader_fill_readings(subject->object, model_layout.cpu_arrays, options->counters);
        return true;
    }
    /* A program of our own that the verifier refuses is this kernel's lack, not the user's. */
    err->status = STATUS_CANNOT_MEASURE;
    return false;
}

static bool attach(struct subject *subject, const struct program_spec *program, struct error *err)
{
    const struct variant_spec *spec = subject->spec;
    struct bpf_program *loaded = bpf_object__find_program_by_name(subject->object, program->name);
    if (program->hook.kind != HOOK_SAMPLE)
        return programs_attach(subject, program, err);
    if (!is_for_overflows(spec, program))
        return loader_attach_to_timers(subject->active, loaded, SECOND_NS / spec->value, err);
    const struct counter *counter = overflow_counter(program, subject->counters);
    return loader_attach_to_overflows(subject->active, loaded, counter->event,
                                      overflow_period(spec, counter), err);
}

/* Every task must have its totals before anything is billed: first those to come, then the living.
 */
static bool activate(struct subject *subject, struct error *err)
{
    const struct program_spec *birth = spec_program(subject->spec, BIRTH_PROGRAM);
    if (birth && !(attach(subject, birth, err) && task_reader_visit_all(subject->reader, err)))
        return false;
    EACH(program, subject->spec->programs)
        if (program != birth && roles_attaches(program) && !attach(subject, program, err))
            return false;
    return true;
}

/* An LRU hash evicts in silence. What was entered before a drain and not read by it is gone. */
static double count_evicted(struct subject *subject)
{
    struct shared_state state = {0};
    struct error ignored;
    __u32 key = 0;
    bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(subject->object, ".bss"), &key, &state);
    return subject_reset(subject, &ignored)
               ? fmax((double)state.entered - (double)subject->entries_read, 0)
               : 0;
}

static void add_failures(struct subject *subject, struct pool *pool, failure_list *failures)
{
    failures_add(subject->object, pool, failures);
    if (subject->spec->totals == TOTALS_HASH)
        result_count_failure(pool, failures, "map update", CAUSE_EVICTED, count_evicted(subject));
    if (subject->spec->totals == TOTALS_TASK_STORAGE && subject->spec->builtin->time_from_scheduler)
        result_count_failure(pool, failures, "task storage", "no totals at a task's end",
                             (double)subject->reader->lost_totals);
}

const struct subject_ops builtin_ops = {.list_programs = list_programs,
                                        .open = open_builtin,
                                        .activate = activate,
                                        .usage = programs_usage,
                                        .add_failures = add_failures};
