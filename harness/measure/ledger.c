#include "measure/ledger.h"

#include "base/clock.h"
#include "host/constants.h"
#include "host/failures.h"
#include "host/loader.h"
#include "host/streams.h"
#include "ledger.skel.h"
#include "timeline/recorder.h"

#define MEBIBYTE ((size_t)1 << 20)
/* A kernel with lazy RCU callbacks may hold a task for 10 s. */
#define SETTLE_TIMEOUT_NS (20 * SECOND_NS)

struct ledger {
    struct census census;
    struct bpf_object *object;
    struct ring_buffer *ring;
    struct bpf_link *iterator;
    struct recorder *recorder;
    struct pool *recording; /* holds the switch program's link */
};

static void take(struct ledger *ledger, const struct sighting *sighting)
{
    uint32_t task = census_take(&ledger->census, sighting);
    if (ledger->recorder && task != INDEX_NONE)
        recorder_task(ledger->recorder, &ledger->census, task, sighting);
}

static int receive(void *context, void *data, size_t size)
{
    struct ledger *ledger = context;
    (void)size;
    if (*(const __u16 *)data == SIGHTING_SWITCH)
        recorder_switch(ledger->recorder, data);
    else
        take(ledger, data);
    return 0;
}

bool ledger_tend(struct ledger *ledger, struct error *err)
{
    return ring_consume(ledger->ring, err) &&
           (!ledger->recorder || recorder_flush(ledger->recorder, err));
}

/* The ring is read in between, so that each task's birth is known before it is sighted. */
bool ledger_snapshot(struct ledger *ledger, struct error *err)
{
    SCOPED_POOL(pool);
    struct bytes output;
    if (!iterator_run(pool, ledger->iterator, &output, err) || !ledger_tend(ledger, err))
        return false;
    for (size_t i = 0; i < output.size / sizeof(struct sighting); i++)
        take(ledger, (const struct sighting *)output.data + i);
    return true;
}

static bool load(struct pool *pool, struct ledger *ledger, const struct ledger_options *options,
                 struct error *err)
{
    __u32 counter_count = (__u32)options->counted.count;
    struct bpf_object *object = ledger->object =
        loader_open_embedded(pool, ledger_bpf__elf_bytes, err);
    if (!object ||
        !constant_set_bytes(object, "counter_count", &counter_count, sizeof counter_count, err) ||
        !constant_set_bytes(object, "target_cgroup_id", &options->cgroup_id,
                            sizeof options->cgroup_id, err))
        return false;
    bpf_program__set_autoload(bpf_object__find_program_by_name(object, "sm_record"),
                              options->recorder != NULL);
    loader_resize(object, "sm_sightings",
                  options->recorder ? loader_ring_size(16 * MEBIBYTE, 32 * MEBIBYTE, 512 * MEBIBYTE)
                                    : loader_ring_size(MEBIBYTE / 2, 4 * MEBIBYTE, 64 * MEBIBYTE));
    return loader_load(object, err) && loader_fill_counters(object, options->counters, err) &&
           (ledger->ring = ring_open(pool, object, "sm_sightings", receive, ledger, err)) &&
           (ledger->iterator = iterator_open(pool, object, "sm_ledger_all", err));
}

static bool attach(struct pool *pool, const struct ledger *ledger, const char *program,
                   struct error *err)
{
    return loader_attach(pool, bpf_object__find_program_by_name(ledger->object, program), err);
}

static void stop_recording(void *argument)
{
    struct ledger *ledger = argument;
    pool_free(ledger->recording);
    ledger->recording = NULL;
}

static bool follow_tasks(struct pool *pool, struct ledger *ledger, struct error *err)
{
    SCOPED_POOL(scope);
    struct bytes unused;
    /* The first run teaches the programs which PID namespace is ours. */
    return iterator_run(scope, ledger->iterator, &unused, err) &&
           attach(pool, ledger, "sm_ledger_free", err) &&
           attach(pool, ledger, "sm_ledger_last", err) &&
           attach(pool, ledger, "sm_ledger_exit", err) &&
           attach(pool, ledger, "sm_ledger_exec", err) &&
           attach(pool, ledger, "sm_ledger_fork", err);
}

bool ledger_begin(struct pool *pool, struct ledger *ledger, struct error *err)
{
    if (!ledger_snapshot(ledger, err))
        return false;
    ledger->census.begun = true;
    ledger->recording = pool_new();
    pool_defer(pool, stop_recording, ledger);
    return !ledger->recorder || attach(ledger->recording, ledger, "sm_record", err);
}

struct ledger *ledger_open(struct pool *pool, struct books *books,
                           const struct ledger_options *options, struct error *err)
{
    struct ledger *ledger = NEW(pool, struct ledger);
    ledger->census = (struct census){
        .books = books, .counted = options->counted, .membership = options->membership};
    ledger->recorder = options->recorder;
    if (load(pool, ledger, options, err) && follow_tasks(pool, ledger, err))
        return ledger;
    err->status = STATUS_CANNOT_MEASURE;
    error_prefix(err, "the truth ledger");
    return NULL;
}

static double dropped_events(const struct ledger *ledger)
{
    SCOPED_POOL(pool);
    failure_list failures = {0};
    double count = 0;
    failures_add(ledger->object, pool, &failures);
    EACH(failure, failures)
        count += failure->count;
    return count;
}

bool ledger_settle(struct ledger *ledger, bool until_freed, struct error *err)
{
    const size_t *awaited =
        until_freed ? &ledger->census.unfreed_members : &ledger->census.running_members;
    /* The release of a task that was dropped from the ring will never be seen. */
    uint64_t deadline_ns =
        clock_now_ns() + (dropped_events(ledger) > 0 ? SECOND_NS : SETTLE_TIMEOUT_NS);
    while (ledger_tend(ledger, err)) {
        if (!*awaited || clock_now_ns() > deadline_ns)
            return true;
        if (!clock_sleep_until(clock_now_ns() + 10 * MILLISECOND_NS, err))
            break;
    }
    return false;
}

double ledger_losses(const struct ledger *ledger)
{
    return dropped_events(ledger) + (double)ledger->census.running_members;
}

size_t ledger_unfreed(const struct ledger *ledger)
{
    return ledger->census.unfreed_members;
}

bool ledger_is_confined(const struct ledger *ledger)
{
    EACH(process, ledger->census.books->processes)
        if (process->local_pid != process->pid)
            return true;
    return false;
}

bool ledger_finish_recording(struct ledger *ledger, struct error *err)
{
    SCOPED_POOL(pool);
    size_t count = 0;
    stop_recording(ledger);
    const __u64 *dropped = loader_per_cpu(pool, ledger->object, "sm_dropped", &count, err);
    for (size_t cpu = 0; dropped && cpu < count; cpu++)
        recorder_drop(ledger->recorder, (uint32_t)cpu, dropped[cpu]);
    return dropped != NULL;
}
