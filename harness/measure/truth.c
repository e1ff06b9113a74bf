#include "measure/truth.h"

#include "base/clock.h"
#include "host/constants.h"
#include "host/failures.h"
#include "host/loader.h"
#include "host/streams.h"
#include "truth.bytes.h"

#include <sys/param.h>

#define MEBIBYTE ((size_t)1 << 20)
/* A kernel with lazy RCU callbacks may hold a task for 10 s. */
#define SETTLE_TIMEOUT_NS (20 * SECOND_NS)

struct truth_reader {
    struct task_table table;
    struct bpf_object *object;
    struct ring *ring;
    struct bpf_link *iterator;
    struct event_sink *recorder;
    struct pool *recording; /* holds the switch program's link */
    /* The workloads' tasks in the last snapshot, and those of them that had not ended. */
    size_t members_seen;
    size_t running_members_seen;
    bool is_behind;
};

static uint32_t take(struct truth_reader *truth, const struct task_event *event)
{
    uint32_t task = task_table_take(&truth->table, event);
    if (truth->recorder && task != INDEX_NONE)
        truth->recorder->add_task(truth->recorder, &truth->table, task, event);
    return task;
}

static int receive(void *context, void *data, size_t size)
{
    struct truth_reader *truth = context;
    (void)size;
    if (*(const __u16 *)data != TASK_EVENT_SWITCH)
        take(truth, data);
    else if (truth->recorder)
        truth->recorder->add_switch(truth->recorder, data);
    return 0;
}

bool truth_tend(struct truth_reader *truth, struct error *err)
{
    return ring_consume(truth->ring, err) &&
           (!truth->recorder || truth->recorder->flush(truth->recorder, err));
}

/* The ring is read in between, so that each task's birth is known before it is reported. */
bool truth_snapshot(struct truth_reader *truth, struct error *err)
{
    SCOPED_POOL(pool);
    struct bytes output;
    if (!iterator_run(pool, truth->iterator, &output, err))
        return false;
    uint64_t taken_ns = clock_now_ns();
    if (!truth_tend(truth, err))
        return false;

    truth->members_seen = truth->running_members_seen = 0;
    for (size_t i = 0; i < output.size / sizeof(struct task_event); i++) {
        uint32_t position = take(truth, (const struct task_event *)output.data + i);
        const struct known_task *task =
            position == INDEX_NONE ? NULL : &truth->table.tasks.items[position];
        if (task && task_table_is_member(&truth->table, task)) {
            truth->members_seen++;
            truth->running_members_seen += !task->ended;
        }
    }
    if (truth->table.history)
        history_mark(truth->table.history, (double)taken_ns);
    return true;
}

static bool load(struct pool *pool, struct truth_reader *truth, const struct truth_options *options,
                 struct error *err)
{
    __u32 counter_count = (__u32)options->counted.count;
    struct bpf_object *object = truth->object = loader_open_embedded(pool, truth_object_bytes, err);
    if (!object ||
        !constant_set_bytes(object, "counter_count", &counter_count, sizeof counter_count, err) ||
        !constant_set_bytes(object, "target_cgroup_id", &options->cgroup_id,
                            sizeof options->cgroup_id, err))
        return false;
    bpf_program__set_autoload(bpf_object__find_program_by_name(object, "sm_record"),
                              options->recorder != NULL);
    bpf_program__set_autoload(bpf_object__find_program_by_name(object, "sm_truth_move"),
                              options->cgroup_id != 0);
    size_t ring_size = options->recorder
                           ? loader_ring_size(16 * MEBIBYTE, 32 * MEBIBYTE, 512 * MEBIBYTE)
                           : loader_ring_size(MEBIBYTE / 2, 4 * MEBIBYTE, 64 * MEBIBYTE);
    return loader_resize(object, "sm_task_events", ring_size, err) && loader_load(object, err) &&
           loader_fill_counters(object, options->counters, err) &&
           (truth->ring = ring_open(pool, object, "sm_task_events", receive, truth, err)) &&
           (truth->iterator = iterator_open(pool, object, "sm_truth_all", err));
}

static bool attach(struct pool *pool, const struct truth_reader *truth, const char *program,
                   struct error *err)
{
    return loader_attach(pool, bpf_object__find_program_by_name(truth->object, program), err);
}

static void stop_recording(void *argument)
{
    struct truth_reader *truth = argument;
    pool_free(truth->recording);
    truth->recording = NULL;
}

static bool follow_tasks(struct pool *pool, struct truth_reader *truth, struct error *err)
{
    SCOPED_POOL(scope);
    struct bytes unused;
    /* The first run teaches the programs which PID namespace is ours. */
    return iterator_run(scope, truth->iterator, &unused, err) &&
           attach(pool, truth, "sm_truth_free", err) && attach(pool, truth, "sm_truth_last", err) &&
           attach(pool, truth, "sm_truth_exit", err) && attach(pool, truth, "sm_truth_exec", err) &&
           attach(pool, truth, "sm_truth_fork", err) &&
           (!truth->table.membership.by_cgroup || attach(pool, truth, "sm_truth_move", err));
}

bool truth_begin(struct pool *pool, struct truth_reader *truth, struct error *err)
{
    if (!truth_snapshot(truth, err))
        return false;
    truth->table.begun = true;
    truth->recording = pool_new();
    pool_defer(pool, stop_recording, truth);
    return !truth->recorder || attach(truth->recording, truth, "sm_record", err);
}

struct truth_reader *truth_open(struct pool *pool, struct charge_log *log,
                                const struct truth_options *options, struct error *err)
{
    struct truth_reader *truth = NEW(pool, struct truth_reader);
    truth->table = (struct task_table){.log = log,
                                       .history = options->history,
                                       .counted = options->counted,
                                       .membership = options->membership};
    truth->recorder = options->recorder;
    if (load(pool, truth, options, err) && follow_tasks(pool, truth, err))
        return truth;
    err->status = STATUS_CANNOT_MEASURE;
    error_prefix(err, "the truth reader");
    return NULL;
}

static double dropped_events(const struct truth_reader *truth)
{
    SCOPED_POOL(pool);
    failure_list failures = {0};
    double count = 0;
    failures_add(truth->object, pool, &failures);
    EACH(failure, failures)
        count += failure->count;
    return count;
}

/* The end of a task that was dropped from the ring will never be seen. */
static uint64_t waiting_deadline_ns(const struct truth_reader *truth)
{
    return clock_now_ns() + (dropped_events(truth) > 0 ? SECOND_NS : SETTLE_TIMEOUT_NS);
}

bool truth_catch_up(struct truth_reader *truth, bool until_freed, struct error *err)
{
    const struct task_table *table = &truth->table;
    uint64_t deadline_ns = waiting_deadline_ns(truth);
    for (uint64_t pause_ns = MILLISECOND_NS; table->membership.keepers.count;
         pause_ns += pause_ns / 2) {
        if (!truth_snapshot(truth, err))
            return false;
        truth->is_behind = until_freed ? table->unfreed_members > truth->members_seen
                                       : table->running_members > truth->running_members_seen;
        if (!truth->is_behind || clock_now_ns() > deadline_ns)
            break;
        if (!clock_sleep_until(MIN(clock_now_ns() + pause_ns, deadline_ns), err))
            return false;
    }
    return true;
}

bool truth_is_behind(const struct truth_reader *truth)
{
    return truth->is_behind;
}

void truth_stop_logging(struct truth_reader *truth)
{
    truth->table.stopped = true;
    truth->recorder = NULL;
}

double truth_unlogged_ns(const struct truth_reader *truth)
{
    return truth->table.unlogged_ns;
}

bool truth_await_ends(struct truth_reader *truth, struct error *err)
{
    uint64_t deadline_ns = waiting_deadline_ns(truth);
    while (truth_tend(truth, err)) {
        if (!truth->table.running_members || clock_now_ns() > deadline_ns)
            return true;
        if (!clock_sleep_until(clock_now_ns() + 10 * MILLISECOND_NS, err))
            break;
    }
    return false;
}

double truth_losses(const struct truth_reader *truth)
{
    return dropped_events(truth) + (double)truth->table.running_members;
}

bool truth_is_confined(const struct truth_reader *truth)
{
    EACH(process, truth->table.log->processes)
        if (process->local_pid != process->pid)
            return true;
    return false;
}

bool truth_finish_recording(struct truth_reader *truth, struct error *err)
{
    SCOPED_POOL(pool);
    size_t count = 0;
    stop_recording(truth);
    const __u64 *dropped = loader_per_cpu(pool, truth->object, "sm_dropped", &count, err);
    for (size_t cpu = 0; dropped && cpu < count; cpu++)
        truth->recorder->add_drops(truth->recorder, (uint32_t)cpu, dropped[cpu]);
    return dropped != NULL;
}
