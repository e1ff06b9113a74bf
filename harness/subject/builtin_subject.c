/* The subject that is one of our own BPF objects. */
#include "subject/ops.h"

#include "base/text.h"
#include "host/constants.h"
#include "host/failures.h"
#include "host/loader.h"
#include "subject/layout.h"
#include "subject/survey.h"

#include <bpf/bpf.h>
#include <string.h>

#define MEBIBYTE ((size_t)1 << 20)
#define THREAD_MAP_ENTRIES 131072

static bool size_hashes(struct bpf_object *object, const struct subject_options *options,
                        struct error *err)
{
    static const char *const cpu_arrays[COUNTER_MAX] = {"sm_previous0", "sm_previous1",
                                                        "sm_previous2"};
    for (int i = 0; i < COUNTER_MAX; i++)
        if (!loader_resize(object, cpu_arrays[i], (size_t)cpus_limit(), err))
            return false;
    return loader_resize(object, "sm_starts", options->map_entries, err) &&
           loader_resize(object, "sm_processes", options->map_entries, err) &&
           loader_resize(object, "sm_threads", options->by_thread ? THREAD_MAP_ENTRIES : 1, err);
}

static struct bpf_object *open_sized(struct pool *pool, const void *opening, struct error *err)
{
    const struct variant_spec *spec = ((const struct opening *)opening)->spec;
    const struct subject_options *options = ((const struct opening *)opening)->options;
    struct settings settings = {spec->value, spec->off_ms, options->seed,
                                (__u32)options->counters->open.count, options->by_thread};
    struct bpf_object *object = loader_open_embedded(pool, spec->builtin->embedded, err);
    if (!object || !constant_set_bytes(object, "settings", &settings, sizeof settings, err) ||
        (spec->totals == TOTALS_HASH && !size_hashes(object, options, err)))
        return NULL;
    /* The reader empties it ten times a second. */
    if (spec->totals == TOTALS_TASK_STORAGE &&
        !loader_resize(object, "sm_ended",
                       loader_ring_size(MEBIBYTE / 4, 2 * MEBIBYTE, 64 * MEBIBYTE), err))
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
    unseeded.seed = 0;
    struct bpf_object *object = open_sized(scope, &(struct opening){spec, &unseeded}, err);
    if (!object)
        return false;
    survey_object(pool, (struct bytes){memcpy(pool_alloc(scope, size, 1), embedded, size), size},
                  object, spec);
    EACH(program, spec->programs) {
        bool iterates = text_starts(program->section, "iter/");
        program->role = iterates ? ROLE_READER : ROLE_ATTACHED;
        program->reason = iterates ? "the reader runs it, and is billed its time" : NULL;
    }
    return subject_runs(spec, options, err);
}

static bool open_readers(struct subject *subject, bool by_thread, struct error *err)
{
    struct layout threads = model_layout;
    threads.map = "sm_threads";
    if (subject->spec->totals == TOTALS_NONE)
        return true;
    if (subject->spec->totals == TOTALS_TASK_STORAGE)
        return (subject->reader = task_reader_open(subject->pool, subject->object, err));
    if (by_thread && !(subject->thread_reader = hash_reader_open(subject->pool, subject->object,
                                                                 &threads, OWNER_THREAD_COPY, err)))
        return false;
    return (subject->reader = hash_reader_open(subject->pool, subject->object, &model_layout,
                                               OWNER_PROCESS, err));
}

static bool open_builtin(struct subject *subject, const struct subject_options *options,
                         struct error *err)
{
    if (programs_load(subject, options, open_sized, err) &&
        loader_fill_counters(subject->object, options->counters, err) &&
        open_readers(subject, options->by_thread, err))
        return true;
    /* A program of our own that the verifier refuses is this kernel's lack, not the user's. */
    err->status = STATUS_CANNOT_MEASURE;
    return false;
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
    if (subject->spec->builtin->time_from_scheduler)
        result_count_failure(pool, failures, "task storage", "no totals at a task's end",
                             (double)subject->reader->lost_totals);
}

const struct subject_ops builtin_ops = {.list_programs = list_programs,
                                        .open = open_builtin,
                                        .activate = programs_activate,
                                        .usage = programs_usage,
                                        .add_failures = add_failures};
