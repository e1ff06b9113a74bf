#include "timeline/timeline.h"

#include "base/file.h"
#include "base/text.h"
#include "timeline/format.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool timeline_check_stream(const struct timeline *timeline, struct error *err)
{
    if (timeline->input->problem)
        return REJECT(err, "%s: %s", timeline->path, timeline->input->problem);
    return !ferror(timeline->stream) || REJECT(err, "%s: %m", timeline->path);
}

static bool begin(struct timeline *timeline, struct error *err)
{
    timeline->cpus = NEW_ARRAY(timeline->pool, struct timeline_cpu, TIMELINE_CPU_LIMIT);
    memcpy(ADD(timeline->pool, timeline->tasks)->name, "idle", sizeof "idle");
    int first = ungetc(getc(timeline->stream), timeline->stream);
    if (first == EOF && timeline->input->without_switches && !timeline->input->problem)
        return REJECT(err, "%s: %s", timeline->path, timeline->input->without_switches);
    if (first == EOF)
        return timeline_check_stream(timeline, err) &&
               REJECT(err, "%s: offset 0: the file is empty", timeline->path);
    return first == (unsigned char)FORMAT_MAGIC[0] ? recording_begin(timeline, err)
                                                   : trace_begin(timeline, err);
}

/* `input` is NULL if it could not be opened. */
static struct timeline *open_input(struct pool *pool, struct input *input, const char *path,
                                   struct error *err)
{
    if (!input) {
        error_prefix(err, "%s", path);
        return NULL;
    }

    struct timeline *timeline = NEW(pool, struct timeline);
    *timeline =
        (struct timeline){.pool = pool, .path = path, .stream = input->stream, .input = input};
    return begin(timeline, err) ? timeline : NULL;
}

struct timeline *timeline_open_stream(struct pool *pool, FILE *stream, const char *path,
                                      struct error *err)
{
    return open_input(pool, input_of_stream(pool, stream, err), path, err);
}

static bool read_nothing(struct timeline *timeline, struct timeline_event *event, struct error *err)
{
    (void)timeline, (void)err;
    event->kind = EVENT_END;
    return true;
}

struct timeline *timeline_following(struct timeline *timeline, struct error *err)
{
    struct timeline *next = NEW(timeline->pool, struct timeline);
    *next = (struct timeline){.pool = timeline->pool,
                              .path = timeline->path,
                              .stream = timeline->stream,
                              .input = timeline->input,
                              .offset = timeline->offset};
    pool_release(timeline->state);
    pool_release(timeline->cpus);
    pool_release(timeline->tasks.items);
    if (begin(next, err))
        return next;
    if (!feof(next->stream) || next->input->problem)
        return NULL;
    /* The file ends inside this round's header. */
    next->header = timeline->header;
    next->cut_off = true;
    next->read = read_nothing;
    return next;
}

struct timeline *timeline_open(struct pool *pool, const char *path, struct error *err)
{
    if (text_equal(path, "-"))
        return timeline_open_stream(pool, stdin, "standard input", err);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return open_input(pool, input_of_folder(pool, path, err), path, err);

    FILE *stream = pool_stream(pool, fopen(path, "re"));
    if (!stream)
        REJECT(err, "%s: %m", path);
    return stream ? timeline_open_stream(pool, stream, path, err) : NULL;
}

static void follow_switch(struct timeline *timeline, struct timeline_event *event)
{
    struct timeline_cpu *cpu = &timeline->cpus[event->cpu];
    event->has_slice =
        cpu->unbroken && cpu->running == event->task && event->time_ns >= cpu->since_ns;
    event->slice_ns = event->time_ns - cpu->since_ns;
    timeline->switches++;
    timeline->breaks += cpu->unbroken && !event->has_slice;
    for (size_t i = 0; i < timeline->counter_count; i++) {
        event->slice_counts[i] =
            event->readings[i] > cpu->readings[i] ? event->readings[i] - cpu->readings[i] : 0;
        cpu->readings[i] = event->readings[i];
    }
    cpu->unbroken = true;
    cpu->running = event->next;
    cpu->since_ns = event->time_ns;

    __u64 *runtime_ns = &timeline->tasks.items[event->task].totals[TOTAL_RUNTIME_NS];
    if (timeline->wall_clock_only)
        event->runtime_ns = *runtime_ns + (event->has_slice ? event->slice_ns : 0);
    *runtime_ns = event->runtime_ns;
}

bool timeline_next(struct timeline *timeline, struct timeline_event *event, struct error *err)
{
    if (!timeline->read(timeline, event, err))
        return false;
    if (event->kind == EVENT_SWITCH)
        follow_switch(timeline, event);
    if (event->kind == EVENT_DROP) {
        timeline->dropped += event->dropped;
        timeline->cpus[event->cpu].unbroken = false;
    }
    return true;
}

const struct scenario_result *timeline_scenario(const struct timeline *timeline)
{
    return timeline->header.scenarios.items;
}

uint32_t timeline_cpu_count(const struct timeline *timeline)
{
    const struct host_facts *host = &timeline->header.host;
    const char *online = host->cpus_online ? host->cpus_online : "";
    const char *highest = online + strlen(online);
    while (highest > online && isdigit((unsigned char)highest[-1]))
        highest--;

    double count = fmax(fmax(host->cpus_possible, timeline_scenario(timeline)->cpus),
                        strtod(highest, NULL) + 1);
    return (uint32_t)fmin(count, TIMELINE_CPU_LIMIT);
}

static const char *counters_of(struct pool *pool, const struct timeline *timeline)
{
    text_list metrics = timeline_scenario(timeline)->metrics;
    return metrics.count > 1
               ? text_join(pool, (text_list){metrics.items + 1, metrics.count - 1, 0}, ", ")
               : "none";
}

bool timeline_check_alike(const struct timeline *first, const struct timeline *other,
                          struct error *err)
{
    SCOPED_POOL(pool);
    const char *sources[] = {timeline_scenario(first)->timeline.source,
                             timeline_scenario(other)->timeline.source};
    if (!text_equal(counters_of(pool, first), counters_of(pool, other)))
        return REJECT(err,
                      "%s and %s cannot be pooled, since their counters differ: %s, against %s",
                      first->path, other->path, counters_of(pool, first), counters_of(pool, other));
    return text_equal(sources[0], sources[1]) ||
           REJECT(err,
                  "%s and %s cannot be pooled, since their truth differs: one is %s, and one %s",
                  first->path, other->path, sources[0], sources[1]);
}

const char *timeline_task_name(const struct timeline_task *task)
{
    return *task->name || task->workload ? task->name : BACKGROUND_NAME;
}

void timeline_add_warnings(const struct timeline *timeline, struct pool *pool, text_list *warnings)
{
    if (timeline->cut_off)
        result_note(pool, warnings, "the timeline was cut off; it was read up to its last whole %s",
                    !timeline->wall_clock_only     ? "block"
                    : timeline->input->is_perfetto ? "packet"
                                                   : "line");
    if (timeline->damaged_lines.count)
        result_note(pool, warnings,
                    "%s: %zu sched_switch line%s could not be read, from line %zu; the slices "
                    "around are left out",
                    timeline->path, timeline->damaged_lines.count,
                    timeline->damaged_lines.count == 1 ? "" : "s", timeline->damaged_lines.first);
    if (timeline->foreign_lines.count)
        result_note(
            pool, warnings, "%s: %zu line%s not read as an event, from line %zu, and passed over",
            timeline->path, timeline->foreign_lines.count,
            timeline->foreign_lines.count == 1 ? " was" : "s were", timeline->foreign_lines.first);
}

void timeline_warn_of_losses(struct pool *pool, text_list *warnings, uint64_t switches,
                             uint64_t dropped, uint64_t breaks)
{
    if (dropped)
        result_note(pool, warnings,
                    "at least %" PRIu64 " events were lost or dropped while it was recorded; the "
                    "slices around them are left out",
                    dropped);
    if (breaks)
        result_note(pool, warnings,
                    "lost switches: %" PRIu64 " of %" PRIu64
                    " do not follow on from the one before on their CPU",
                    breaks, switches);
}
