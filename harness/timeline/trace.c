/*
 * Reads a tracer's file as a timeline. It has thread ids only, so each thread stands as a
 * process.
 */
#include "timeline/timeline.h"

#include "base/clock.h"
#include "base/index.h"
#include "base/text.h"
#include "result/fields.h"
#include "timeline/trace_sorter.h"

#include <libgen.h>
#include <string.h>

struct trace {
    struct trace_sorter *sorter;
    struct index numbers; /* of the living tasks, by thread id */
    uint64_t time_ns;
    bool has_slice; /* of a task that is not idle */
};

static uint32_t number_of(struct timeline *timeline, const struct trace_side *side,
                          uint64_t time_ns)
{
    struct trace *self = timeline->state;
    if (side->tid == 0)
        return IDLE_TASK;
    uint32_t number = index_get(&self->numbers, side->tid, 0);
    if (number == INDEX_NONE) {
        number = (uint32_t)timeline->tasks.count;
        index_put(timeline->pool, &self->numbers, side->tid, 0, number);
        PUSH(timeline->pool, timeline->tasks,
             (struct timeline_task){.tid = side->tid,
                                    .pid = side->tid,
                                    .local_pid = side->tid,
                                    .workload = 1,
                                    .process_start_ns = time_ns});
    }
    if (*side->name)
        memcpy(timeline->tasks.items[number].name, side->name, COMM_SIZE);
    return number;
}

static void take_line(struct timeline *timeline, const struct trace_line *line,
                      struct timeline_event *event)
{
    struct trace *self = timeline->state;
    const struct scenario_result *scenario = timeline_scenario(timeline);
    *event = (struct timeline_event){.kind = EVENT_DROP,
                                     .cpu = line->cpu == CPU_UNKNOWN ? 0 : line->cpu,
                                     .time_ns = self->time_ns,
                                     .dropped = line->lost};
    for (size_t cpu = 0; line->cpu == CPU_UNKNOWN && (double)cpu < scenario->cpus; cpu++)
        timeline->cpus[cpu].unbroken = false;
    if (line->kind != LINE_SWITCH)
        return;

    /* Where nothing says who left the CPU, the slice is left out. */
    const struct timeline_cpu *cpu = &timeline->cpus[line->cpu];
    event->kind = EVENT_SWITCH;
    event->time_ns = self->time_ns = line->time_ns;
    event->task = cpu->unbroken ? cpu->running : IDLE_TASK;
    if (line->prev.tid != TID_UNSTATED)
        event->task = number_of(timeline, &line->prev, line->time_ns);
    event->next = number_of(timeline, &line->next, line->time_ns);
    self->has_slice = self->has_slice ||
                      (cpu->unbroken && cpu->running == event->task && event->task != IDLE_TASK);
    if (line->prev_died)
        index_remove(&self->numbers, timeline->tasks.items[event->task].tid, 0);
}

static bool read_event(struct timeline *timeline, struct timeline_event *event, struct error *err)
{
    struct trace *self = timeline->state;
    struct trace_line line;
    if (trace_sorter_next(self->sorter, &line)) {
        take_line(timeline, &line, event);
        return true;
    }
    *event = (struct timeline_event){.kind = EVENT_END, .time_ns = self->time_ns};
    /* A tracer that follows one process sees it leave a CPU, and never sees it arrive. */
    return (self->has_slice && timeline->breaks * 2 <= timeline->switches) ||
           REJECT(err,
                  "%s: too few switches follow on from the one before to make slices, as in a "
                  "trace of one process; "
                  "record all CPUs, as with perf record -a",
                  timeline->path);
}

bool trace_begin(struct timeline *timeline, struct error *err)
{
    struct trace *self = timeline->state = NEW(timeline->pool, struct trace);
    shape_blank(&result_shape, &timeline->header);
    struct scenario_result *scenario =
        ADD_BLANK(timeline->pool, timeline->header.scenarios, scenario_shape);
    scenario->name =
        pool_strdup(timeline->pool, basename(pool_strdup(timeline->pool, timeline->path)));
    scenario->counters = "none";
    scenario->interval_ns = 3.0 * SECOND_NS;
    scenario->timeline.source = SOURCE_IMPORTED;
    PUSH(timeline->pool, scenario->metrics, TIME_METRIC);
    timeline->read = read_event;
    timeline->wall_clock_only = true;

    uint32_t cpus = 0;
    self->sorter = trace_sorter_new(timeline->pool, err);
    if (!self->sorter)
        return false;
    if (!(timeline->input->is_perfetto ? perfetto_read : trace_lines_read)(timeline, self->sorter,
                                                                           err) ||
        !trace_sorter_finish(self->sorter, &cpus, err))
        return false;
    scenario->cpus = cpus;
    return true;
}
