/* Reads a tracer's text, line by line, into a sorter. */
#include "timeline/trace_sorter.h"

#include "base/clock.h"
#include "base/text.h"

#include <string.h>

#define LINE_LIMIT 65536
/* Of text between two switches. A Systrace page begins with megabytes of script. */
#define GAP_LIMIT ((size_t)64 << 20)
/* A name has 15 characters, and a line has the outgoing one twice. Few have more than one newline.
 */
#define MOST_CONTINUATIONS 6
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

#define DAY_NS (86400 * SECOND_NS)

struct text_reader {
    struct timeline *timeline;
    struct trace_sorter *sorter;
    bool has_events;
    bool is_markup;     /* a page that holds a trace, so most of it is not meant to be events */
    uint64_t latest_ns; /* where times are of the day, with the days that have passed */
    size_t line_number;
    size_t gap_bytes; /* read since the last switch */
    char text[LINE_LIMIT];
    bool whole; /* the text has its line ending */
    /* A switch that cannot be read yet, since a name in it may have a newline. */
    char joined[LINE_LIMIT];
    size_t joined_from; /* its first line, or 0 */
    uint32_t joined_cpu;
};

/* Older Systrace pages hold the trace in a string, with each line's end escaped. */
static void trim(char *text, size_t length)
{
    static const char escaped_end[] = "\\n\\";
    if (length >= strlen(escaped_end) &&
        text_equal(text + length - strlen(escaped_end), escaped_end))
        text[length - strlen(escaped_end)] = '\0';
}

/* Of a line that is too long for any tracer's, or that holds a NUL, it keeps the beginning. */
static bool read_line(struct text_reader *self)
{
    size_t length = 0;
    int byte = 0;
    while ((byte = getc_unlocked(self->timeline->stream)) != EOF) {
        if (++self->gap_bytes > GAP_LIMIT)
            return false;
        if (byte == '\n' || byte == '\r')
            break;
        if (length < LINE_LIMIT - 1)
            self->text[length++] = (char)(byte ? byte : '?');
    }

    int following = byte == '\r' ? getc_unlocked(self->timeline->stream) : EOF;
    while (following == '\r')
        following = getc_unlocked(self->timeline->stream);
    if (following != '\n')
        ungetc(following, self->timeline->stream);

    self->text[length] = '\0';
    self->whole = byte != EOF;
    if (!length && !self->whole)
        return false;
    if (++self->line_number == 1 && text_starts(self->text, BYTE_ORDER_MARK))
        memmove(self->text, self->text + strlen(BYTE_ORDER_MARK),
                length + 1 - strlen(BYTE_ORDER_MARK));
    trim(self->text, strlen(self->text));
    self->is_markup = self->is_markup || (!self->has_events && *self->text == '<');
    return true;
}

/* Lines with a time of day come in order, so a time that is far earlier is on the next day. */
static uint64_t with_days(const struct text_reader *self, uint64_t time_ns)
{
    time_ns += self->latest_ns / DAY_NS * DAY_NS;
    if (time_ns + DAY_NS / 2 < self->latest_ns)
        return time_ns + DAY_NS;
    return time_ns > self->latest_ns + DAY_NS / 2 && time_ns >= DAY_NS ? time_ns - DAY_NS : time_ns;
}

static void keep(struct text_reader *self, struct trace_line line)
{
    if (line.is_time_of_day) {
        line.until_ns = line.until_ns ? with_days(self, line.until_ns) : 0;
        self->latest_ns = line.time_ns = with_days(self, line.time_ns);
    }
    if (line.kind == LINE_SWITCH)
        self->gap_bytes = 0;
    self->has_events = true;
    trace_sorter_add(self->sorter, line);
}

static void count_line(struct unread_lines *lines, size_t number)
{
    lines->first = lines->count++ ? lines->first : number;
}

static void give_up_joining(struct text_reader *self)
{
    if (!self->joined_from)
        return;
    count_line(&self->timeline->damaged_lines, self->joined_from);
    keep(self, (struct trace_line){.kind = LINE_DAMAGED, .cpu = self->joined_cpu});
    self->joined_from = 0;
}

/* Returns whether the text belongs to the damaged switch before it. */
static bool join(struct text_reader *self)
{
    size_t length = strlen(self->joined);
    if (!self->joined_from || self->line_number - self->joined_from > MOST_CONTINUATIONS ||
        length + strlen(self->text) + 2 > LINE_LIMIT)
        return false;
    stpcpy(stpcpy(self->joined + length, "\n"), self->text);
    struct trace_line line = trace_line_parse(self->joined);
    if (line.kind == LINE_SWITCH && line.cpu < TIMELINE_CPU_LIMIT) {
        keep(self, line);
        self->joined_from = 0;
    }
    return true;
}

static void take_line(struct text_reader *self)
{
    struct trace_line line = trace_line_parse(self->text);
    if (line.kind == LINE_FOREIGN && join(self))
        return;
    give_up_joining(self);
    if (line.kind != LINE_IGNORED && line.kind != LINE_FOREIGN && line.cpu >= TIMELINE_CPU_LIMIT &&
        line.cpu != CPU_UNKNOWN)
        line = (struct trace_line){.kind = LINE_DAMAGED, .cpu = CPU_UNKNOWN};
    if (line.kind == LINE_SWITCH || line.kind == LINE_LOSS) {
        keep(self, line);
    } else if (!self->whole && line.kind != LINE_IGNORED && !self->is_markup) {
        self->timeline->cut_off = true;
    } else if (line.kind == LINE_DAMAGED) {
        stpcpy(self->joined, self->text);
        self->joined_from = self->line_number;
        self->joined_cpu = line.cpu;
    } else if (line.kind == LINE_FOREIGN && !self->is_markup) {
        count_line(&self->timeline->foreign_lines, self->line_number);
    }
}

static bool refuse_for_no_switch(const struct text_reader *self, struct error *err)
{
    const struct timeline *timeline = self->timeline;
    if (timeline->input->without_switches)
        return REJECT(err, "%s: %s", timeline->path, timeline->input->without_switches);
    if (timeline->damaged_lines.count)
        return REJECT(err,
                      "%s: line %zu: no sched_switch line can be read; each needs its CPU, its "
                      "time in seconds and both tasks",
                      timeline->path, timeline->damaged_lines.first);
    if (timeline->foreign_lines.count * 2 > self->line_number || timeline->cut_off)
        return REJECT(err,
                      "%s: line %zu: not a switchmark timeline, nor text from perf script, "
                      "trace-cmd report, babeltrace or the kernel's trace file",
                      timeline->path,
                      timeline->foreign_lines.count ? timeline->foreign_lines.first : 1);
    return REJECT(err, "%s: line %zu: the file ends without one sched_switch event", timeline->path,
                  self->line_number);
}

bool trace_lines_read(struct timeline *timeline, struct trace_sorter *sorter, struct error *err)
{
    SCOPED_POOL(pool);
    struct text_reader *self = NEW(pool, struct text_reader);
    self->timeline = timeline;
    self->sorter = sorter;
    while (read_line(self)) {
        take_line(self);
        if (!trace_sorter_check(sorter, err))
            return false;
    }
    if (self->gap_bytes > GAP_LIMIT)
        return REJECT(err,
                      "%s: line %zu: no sched_switch event in %zu MiB of text, which is the limit; "
                      "give a timeline, or a trace of that event",
                      self->timeline->path, self->line_number + 1, GAP_LIMIT >> 20);

    give_up_joining(self);
    if (!timeline_check_stream(self->timeline, err))
        return false;
    return trace_sorter_has_switches(sorter) || refuse_for_no_switch(self, err);
}
