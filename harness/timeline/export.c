#include "timeline/export.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "report/escape.h"

#include <inttypes.h>
#include <sys/param.h>

static const char *counter_name(const struct timeline *timeline, size_t counter)
{
    return timeline_scenario(timeline)->metrics.items[1 + counter];
}

/* COUNTER_MAX if it was not recorded. */
static size_t find_counter(const struct timeline *timeline, const char *name, const char *alias)
{
    for (size_t i = 0; i < timeline->counter_count; i++)
        if (text_equal(counter_name(timeline, i), name) ||
            text_equal(counter_name(timeline, i), alias))
            return i;
    return COUNTER_MAX;
}

static size_t cycles_of(const struct timeline *timeline)
{
    return find_counter(timeline, "cycles", "cpu-cycles");
}

static size_t instructions_of(const struct timeline *timeline)
{
    return cycles_of(timeline) == COUNTER_MAX ? COUNTER_MAX
                                              : find_counter(timeline, "instructions", NULL);
}

static void begin_csv(FILE *stream, const struct timeline *timeline)
{
    fputs("start_ns,duration_ns,cpu,pid,tid,comm,workload", stream);
    for (size_t i = 0; i < timeline->counter_count; i++) {
        fputc(',', stream);
        write_csv_text(stream, counter_name(timeline, i));
    }
    fputs(instructions_of(timeline) < COUNTER_MAX ? ",instructions_per_cycle" : "", stream);
    fputs(cycles_of(timeline) < COUNTER_MAX ? ",effective_mhz\n" : "\n", stream);
}

static void csv_slice(FILE *stream, const struct timeline *timeline,
                      const struct timeline_event *event, bool first_on_cpu, uint64_t origin_ns)
{
    const struct timeline_task *task = &timeline->tasks.items[event->task];
    size_t cycles = cycles_of(timeline);
    size_t instructions = instructions_of(timeline);
    (void)first_on_cpu, (void)origin_ns;
    fprintf(stream, "%" PRIu64 ",%" PRIu64 ",%u,%u,%u,", event->time_ns - event->slice_ns,
            event->slice_ns, event->cpu, task->pid, task->tid);
    write_csv_text(stream, timeline_task_name(task));
    fprintf(stream, ",%u", task->workload);
    for (size_t i = 0; i < timeline->counter_count; i++)
        fprintf(stream, ",%llu", event->slice_counts[i]);
    if (instructions < COUNTER_MAX && cycles < COUNTER_MAX)
        write_csv_number(stream, (double)event->slice_counts[instructions] /
                                     (double)event->slice_counts[cycles]);
    if (cycles < COUNTER_MAX)
        write_csv_number(stream,
                         (double)event->slice_counts[cycles] / (double)event->slice_ns * 1000);
    fputc('\n', stream);
}

/* The Trace Event Format, with one made-up process whose threads are the CPUs. */
static void begin_perfetto(FILE *stream, const struct timeline *timeline)
{
    (void)timeline;
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_name\","
          "\"pid\":1,\"args\":{\"name\":\"CPUs\"}}",
          stream);
}

static void perfetto_slice(FILE *stream, const struct timeline *timeline,
                           const struct timeline_event *event, bool first_on_cpu,
                           uint64_t origin_ns)
{
    const struct timeline_task *task = &timeline->tasks.items[event->task];
    /* The viewer holds times as doubles, and at a long uptime drops slices that then seem to
     * overlap. */
    uint64_t start_ns = MAX(event->time_ns - event->slice_ns, origin_ns) - origin_ns;
    uint64_t length_ns = MAX(event->time_ns, origin_ns) - origin_ns - start_ns;
    /* Thread ids 0 and 1 would be taken for the idle task and the process itself. */
    uint32_t track = event->cpu + 2;
    if (first_on_cpu)
        fprintf(stream,
                ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":1,\"tid\":%u,\"args\":{\"name\":"
                "\"CPU %u\"}}",
                track, event->cpu);
    fprintf(stream,
            ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"ts\":%" PRIu64 ".%03" PRIu64
            ",\"dur\":%" PRIu64 ".%03" PRIu64 ",\"name\":",
            track, start_ns / 1000, start_ns % 1000, length_ns / 1000, length_ns % 1000);
    write_json_text(stream, timeline_task_name(task));
    fprintf(stream, ",\"args\":{\"pid\":%u,\"tid\":%u", task->pid, task->tid);
    for (size_t i = 0; i < timeline->counter_count; i++) {
        fputc(',', stream);
        write_json_text(stream, counter_name(timeline, i));
        fprintf(stream, ":%llu", event->slice_counts[i]);
    }
    fputs("}}", stream);
}

static const struct export_format formats[] = {
    {"csv", begin_csv, csv_slice, ""},
    {"perfetto", begin_perfetto, perfetto_slice, "\n]}\n"},
};

const struct export_format *export_format_named(const char *name, struct error *err)
{
    size_t row = 0;
    return PARSE_NAME(name, "format", formats, &row, err) ? &formats[row] : NULL;
}

/* What lasts from one round of a file to the next. */
struct exporting {
    const struct export_format *format;
    FILE *stream;
    text_list *warnings;
    bool *cpus_seen;
    bool begun;
    uint64_t origin_ns;
};

static bool export_round(struct timeline *timeline, struct exporting *self, struct error *err)
{
    struct timeline_event event = {0};
    while (event.kind != EVENT_END && !ferror(self->stream)) {
        if (interrupt_requested())
            return FAIL(err, "interrupted");
        if (!timeline_next(timeline, &event, err))
            return false;
        if (!self->begun)
            self->format->begin(self->stream, timeline);
        self->begun = true;
        for (size_t i = 0; event.kind == EVENT_INTERVAL && i < timeline->counter_count; i++)
            if (event.scales[i] > 1.01)
                result_note(timeline->pool, self->warnings,
                            "%s was multiplexed, so single slices miss part of its count",
                            counter_name(timeline, i));
        if (event.kind == EVENT_SWITCH && event.next != IDLE_TASK && self->origin_ns == UINT64_MAX)
            self->origin_ns = event.time_ns;
        if (event.kind != EVENT_SWITCH || !event.has_slice || event.task == IDLE_TASK)
            continue;
        self->format->slice(self->stream, timeline, &event, !self->cpus_seen[event.cpu],
                            self->origin_ns);
        self->cpus_seen[event.cpu] = true;
    }
    timeline_add_warnings(timeline, timeline->pool, self->warnings);
    timeline_warn_of_losses(timeline->pool, self->warnings, timeline->switches, timeline->dropped,
                            timeline->breaks);
    return true;
}

bool export_timeline(struct timeline *timeline, const struct export_format *format, FILE *stream,
                     text_list *warnings, struct error *err)
{
    const struct timeline *first = timeline;
    struct exporting self = {format,   stream,
                             warnings, NEW_ARRAY(timeline->pool, bool, TIMELINE_CPU_LIMIT),
                             false,    UINT64_MAX};
    while (export_round(timeline, &self, err)) {
        if (!timeline->has_another) {
            fputs(format->ending, stream);
            return true;
        }
        if (!(timeline = timeline_following(timeline, err)) ||
            !timeline_check_alike(first, timeline, err))
            break;
    }
    return false;
}
