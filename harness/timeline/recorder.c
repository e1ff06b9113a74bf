#include "timeline/recorder.h"

#include "base/clock.h"

#include <string.h>

#define FLUSH_PERIOD_NS (100 * MILLISECOND_NS)
/* Above every real id. */
#define FIRST_STRANGER_ID (1U << 23)

struct recorder {
    struct event_sink sink;
    struct pool *pool;
    struct timeline_writer *writer;
    bool keep_names;
    size_t counter_count;
    struct index numbers; /* in the timeline, by address */
    uint32_t task_count;
    uint64_t flush_due_ns;
    struct recorder_counts counts;
};

static bool begin(struct event_sink *sink, const struct result *run,
                  const struct scenario_result *scenario, struct error *err)
{
    struct recorder *recorder = (struct recorder *)sink;
    recorder->counter_count = scenario->metrics.count - 1;
    recorder->task_count = 0;
    pool_release(recorder->numbers.slots);
    recorder->numbers = (struct index){0};
    return writer_begin(recorder->writer, run, scenario, SOURCE_RECORDED, err);
}

static uint32_t number_anew(struct recorder *recorder, uint64_t address)
{
    index_put(recorder->pool, &recorder->numbers, address, 0, ++recorder->task_count);
    return recorder->task_count;
}

/*
 * A task outside the PID namespace is known only from its switches, and gets an id of our
 * making.
 */
static uint32_t number_of(struct recorder *recorder, uint64_t address)
{
    uint32_t number = address ? index_get(&recorder->numbers, address, 0) : IDLE_TASK;
    if (number != INDEX_NONE)
        return number;
    number = number_anew(recorder, address);
    struct timeline_task stranger = {.tid = FIRST_STRANGER_ID + number,
                                     .pid = FIRST_STRANGER_ID + number};
    writer_add(recorder->writer,
               &(struct timeline_event){.kind = EVENT_EXISTING, .cpu = CPU_UNKNOWN, .task = number},
               &stranger);
    return number;
}

static void add_task(struct event_sink *sink, const struct task_table *table, uint32_t task,
                     const struct task_event *reported)
{
    struct recorder *recorder = (struct recorder *)sink;
    static const enum event_kind kinds[] = {EVENT_FORK,    EVENT_EXEC,     EVENT_EXIT,
                                            EVENT_FREE,    EVENT_SNAPSHOT, EVENT_SNAPSHOT,
                                            EVENT_SNAPSHOT};
    const struct known_task *known = &table->tasks.items[task];
    const struct logged_process *process = &table->log->processes.items[known->process];
    struct timeline_event event = {.kind = table->begun ? kinds[reported->kind] : EVENT_EXISTING,
                                   .cpu = reported->kind <= TASK_EVENT_FREE ? reported->cpu
                                                                            : CPU_UNKNOWN,
                                   .time_ns = reported->time_ns};
    struct timeline_task about = {known->tid,
                                  process->pid,
                                  process->local_pid,
                                  process->workload,
                                  process->start_ns,
                                  process->cgroup_id,
                                  {0},
                                  "",
                                  reported->start_ns};
    if (table->begun && known->crossed)
        event.kind = known->outside ? EVENT_LEAVE : EVENT_JOIN;
    memcpy(about.totals, known->totals, sizeof about.totals);
    if (process->workload || recorder->keep_names)
        memcpy(about.name, process->comm, COMM_SIZE);
    if (event.kind == EVENT_FORK)
        event.parent = number_of(recorder, reported->parent);
    event.task = index_get(&recorder->numbers, reported->task, 0);
    if (event.task == INDEX_NONE || reported->kind == TASK_EVENT_FORK)
        event.task = number_anew(recorder, reported->task);
    writer_add(recorder->writer, &event, &about);
}

static void add_switch(struct event_sink *sink, const struct switch_event *reported)
{
    struct recorder *recorder = (struct recorder *)sink;
    struct timeline_event event = {.kind = EVENT_SWITCH,
                                   .cpu = reported->cpu,
                                   .time_ns = reported->time_ns,
                                   .runtime_ns = reported->prev_runtime_ns};
    event.task = number_of(recorder, reported->prev);
    event.next = number_of(recorder, reported->next);
    for (size_t i = 0; i < recorder->counter_count; i++)
        event.readings[i] = reported->readings[i];
    sink->add_drops(sink, reported->cpu, reported->dropped);
    writer_add(recorder->writer, &event, NULL);
    recorder->counts.switches++;
}

static void add_cgroup(struct event_sink *sink, const struct logged_cgroup *cgroup)
{
    writer_add(((struct recorder *)sink)->writer,
               &(struct timeline_event){
                   .kind = EVENT_CGROUP, .cgroup_id = cgroup->id, .cgroup_name = cgroup->name},
               NULL);
}

static void add_cost(struct event_sink *sink, uint64_t program_ns)
{
    writer_add(((struct recorder *)sink)->writer,
               &(struct timeline_event){.kind = EVENT_COST, .program_ns = program_ns}, NULL);
}

static void add_drops(struct event_sink *sink, uint32_t cpu, uint64_t count)
{
    struct recorder *recorder = (struct recorder *)sink;
    if (count)
        writer_add(recorder->writer,
                   &(struct timeline_event){.kind = EVENT_DROP, .cpu = cpu, .dropped = count},
                   NULL);
    recorder->counts.dropped += count;
}

static void end_interval(struct event_sink *sink, const double scales[COUNTER_MAX])
{
    struct recorder *recorder = (struct recorder *)sink;
    struct timeline_event event = {.kind = EVENT_INTERVAL};
    memcpy(event.scales, scales, sizeof event.scales);
    writer_add(recorder->writer, &event, NULL);
}

static bool flush(struct event_sink *sink, struct error *err)
{
    struct recorder *recorder = (struct recorder *)sink;
    if (clock_now_ns() < recorder->flush_due_ns)
        return true;
    recorder->flush_due_ns = clock_now_ns() + FLUSH_PERIOD_NS;
    return writer_flush(recorder->writer, err);
}

struct event_sink *recorder_new(struct pool *pool, struct timeline_writer *writer, bool keep_names)
{
    struct recorder *recorder = NEW(pool, struct recorder);
    *recorder = (struct recorder){
        .sink = {begin, add_task, add_switch, add_cgroup, add_cost, add_drops, end_interval, flush},
        .pool = pool,
        .writer = writer,
        .keep_names = keep_names};
    return &recorder->sink;
}

struct recorder_counts recorder_counts(const struct event_sink *recorder)
{
    return ((const struct recorder *)recorder)->counts;
}
