/*
 * Reads a tracer's text as a timeline. It has thread ids only, so each thread stands as a
 * process.
 */
#include "timeline/timeline.h"

#include "base/clock.h"
#include "base/index.h"
#include "base/text.h"
#include "result/fields.h"
#include "timeline/trace_line.h"

#include <string.h>

#define LINE_LIMIT 65536

struct trace_text {
    char line[LINE_LIMIT];
    size_t line_number;
    struct index numbers; /* of the living tasks, by thread id */
    uint64_t time_ns;
};

static uint32_t number_of(struct timeline *timeline, const struct trace_side *side,
                          uint64_t time_ns)
{
    struct trace_text *self = timeline->state;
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
    memcpy(timeline->tasks.items[number].name, side->name, COMM_SIZE);
    return number;
}

static void take_line(struct timeline *timeline, const struct trace_line *line,
                      struct timeline_event *event)
{
    struct trace_text *self = timeline->state;
    struct scenario_result *scenario = timeline->header.scenarios.items;
    *event = (struct timeline_event){.kind = EVENT_DROP,
                                     .cpu = line->cpu == CPU_UNKNOWN ? 0 : line->cpu,
                                     .time_ns = self->time_ns,
                                     .dropped = line->lost};
    if (line->kind == LINE_LOSS)
        return;
    event->kind = EVENT_SWITCH;
    event->time_ns = self->time_ns = line->time_ns;
    event->task = number_of(timeline, &line->prev, line->time_ns);
    event->next = number_of(timeline, &line->next, line->time_ns);
    scenario->cpus = fmax(scenario->cpus, line->cpu + 1.0);
    if (line->prev_died)
        index_remove(&self->numbers, line->prev.tid, 0);
}

static bool refuse(const struct timeline *timeline, const struct trace_line *line,
                   struct error *err)
{
    const struct trace_text *self = timeline->state;
    const char *why = "not a switchmark timeline, nor a line from perf script, trace-cmd report or "
                      "the kernel's trace file with its CPU and time in seconds";
    if (line->kind == LINE_DAMAGED)
        why = "this sched_switch line is damaged";
    else if (line->kind != LINE_FOREIGN)
        why = "the CPU number is too large";
    else if (text_starts(self->line, "PERFILE2") || text_starts(self->line, "\x17\x08\x44"))
        why = "this is a tracer's binary file; print it with perf script or trace-cmd report first";
    return REJECT(err, "%s: line %zu: %s", timeline->path, self->line_number, why);
}

static bool read_event(struct timeline *timeline, struct timeline_event *event, struct error *err)
{
    struct trace_text *self = timeline->state;
    while (fgets(self->line, sizeof self->line, timeline->stream)) {
        size_t length = strlen(self->line);
        bool ended = length && self->line[length - 1] == '\n';
        while (length && strchr("\r\n", self->line[length - 1]))
            self->line[--length] = '\0';
        bool marked = ++self->line_number == 1 && text_starts(self->line, "\xef\xbb\xbf");
        struct trace_line line = trace_line_parse(self->line + (marked ? 3 : 0));
        /* A NUL byte, or a line far longer than any tracer's. */
        if (!ended && !feof(timeline->stream))
            line.kind = LINE_FOREIGN;
        if (line.kind == LINE_IGNORED)
            continue;
        bool usable = (line.kind == LINE_SWITCH || line.kind == LINE_LOSS) &&
                      (line.cpu < TIMELINE_CPU_LIMIT || line.cpu == CPU_UNKNOWN);
        timeline->cut_off = !usable && !ended && feof(timeline->stream) && timeline->switches;
        if (timeline->cut_off)
            break;
        if (!usable)
            return refuse(timeline, &line, err);
        take_line(timeline, &line, event);
        return true;
    }
    if (ferror(timeline->stream))
        return REJECT(err, "%s: line %zu: %m", timeline->path, self->line_number + 1);
    *event = (struct timeline_event){.kind = EVENT_END, .time_ns = self->time_ns};
    return timeline->switches ||
           REJECT(err, "%s: line %zu: the file ends without one sched_switch event", timeline->path,
                  self->line_number);
}

bool trace_text_begin(struct timeline *timeline, struct error *err)
{
    (void)err;
    shape_blank(&result_shape, &timeline->header);
    struct scenario_result *scenario =
        ADD_BLANK(timeline->pool, timeline->header.scenarios, scenario_shape);
    scenario->name = basename(timeline->path);
    scenario->counters = "none";
    scenario->interval_ns = 3.0 * SECOND_NS;
    scenario->timeline.source = SOURCE_IMPORTED;
    PUSH(timeline->pool, scenario->metrics, TIME_METRIC);
    timeline->state = NEW(timeline->pool, struct trace_text);
    timeline->read = read_event;
    timeline->wall_clock_only = true;
    return true;
}
