#include "timeline/trace_sorter.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define LINE_LIMIT 65536
/* Of text between two switches. A Systrace page begins with megabytes of script. */
#define GAP_LIMIT ((size_t)64 << 20)
/* A name has 15 characters, and a line has the outgoing one twice. Few have more than one newline.
 */
#define MOST_CONTINUATIONS 6
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct entry {
    struct trace_line line;
    size_t number;
};

struct trace_sorter {
    struct timeline *timeline;
    FILE *entries;
    size_t count;
    size_t switches;
    bool out_of_order;
    bool is_markup; /* a page that holds a trace, so most of it is not meant to be events */
    uint64_t latest_ns;
    uint64_t *latest_on_cpu_ns;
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
    while (length && strchr("\r\n", text[length - 1]))
        text[--length] = '\0';
    if (length >= strlen(escaped_end) &&
        text_equal(text + length - strlen(escaped_end), escaped_end))
        text[length - strlen(escaped_end)] = '\0';
}

/* Of a line that is too long for any tracer's, or that holds a NUL, it keeps the beginning. */
static bool read_line(struct trace_sorter *self)
{
    size_t length = 0;
    int byte = 0;
    while ((byte = getc_unlocked(self->timeline->stream)) != EOF) {
        if (++self->gap_bytes > GAP_LIMIT)
            return false;
        if (byte == '\n')
            break;
        if (length < LINE_LIMIT - 1)
            self->text[length++] = (char)(byte ? byte : '?');
    }

    self->text[length] = '\0';
    self->whole = byte == '\n';
    if (!length && !self->whole)
        return false;
    if (++self->line_number == 1 && text_starts(self->text, BYTE_ORDER_MARK))
        memmove(self->text, self->text + strlen(BYTE_ORDER_MARK),
                length + 1 - strlen(BYTE_ORDER_MARK));
    trim(self->text, strlen(self->text));
    self->is_markup = self->is_markup || (!self->count && *self->text == '<');
    return true;
}

/* A loss has no time of its own, and goes after the last switch on its CPU. */
static void keep(struct trace_sorter *self, struct trace_line line)
{
    uint64_t *latest_ns =
        line.cpu == CPU_UNKNOWN ? &self->latest_ns : &self->latest_on_cpu_ns[line.cpu];
    if (line.kind == LINE_SWITCH) {
        self->out_of_order = self->out_of_order || line.time_ns < self->latest_ns;
        self->latest_ns = *latest_ns = line.time_ns;
        self->switches++;
        self->gap_bytes = 0;
    }
    struct entry entry = {line, self->count++};
    entry.line.time_ns = *latest_ns;
    fwrite(&entry, sizeof entry, 1, self->entries);
}

static void count_line(struct unread_lines *lines, size_t number)
{
    lines->first = lines->count++ ? lines->first : number;
}

static void give_up_joining(struct trace_sorter *self)
{
    if (!self->joined_from)
        return;
    count_line(&self->timeline->damaged_lines, self->joined_from);
    keep(self, (struct trace_line){.kind = LINE_DAMAGED, .cpu = self->joined_cpu});
    self->joined_from = 0;
}

/* Returns whether the text belongs to the damaged switch before it. */
static bool join(struct trace_sorter *self)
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

static void take_line(struct trace_sorter *self)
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

static int by_time(const void *left, const void *right)
{
    const struct entry *first = left;
    const struct entry *second = right;
    if (first->line.time_ns != second->line.time_ns)
        return first->line.time_ns < second->line.time_ns ? -1 : 1;
    return first->number < second->number ? -1 : 1;
}

static bool sort(struct trace_sorter *self)
{
    size_t size = self->count * sizeof(struct entry);
    struct entry *entries =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(self->entries), 0);
    if (entries == MAP_FAILED)
        return false;
    qsort(entries, self->count, sizeof *entries, by_time);
    return munmap(entries, size) == 0;
}

static bool refuse_for_no_switch(const struct trace_sorter *self, struct error *err)
{
    const struct timeline *timeline = self->timeline;
    if (timeline->damaged_lines.count)
        return REJECT(err,
                      "%s: line %zu: no sched_switch line can be read; each needs its CPU, its "
                      "time in seconds and both tasks",
                      timeline->path, timeline->damaged_lines.first);
    if (timeline->foreign_lines.count * 2 > self->line_number || timeline->cut_off)
        return REJECT(err,
                      "%s: line %zu: not a switchmark timeline, nor text from perf script, "
                      "trace-cmd report or the kernel's trace file",
                      timeline->path,
                      timeline->foreign_lines.count ? timeline->foreign_lines.first : 1);
    return REJECT(err, "%s: line %zu: the file ends without one sched_switch event", timeline->path,
                  self->line_number);
}

static bool read_all(struct trace_sorter *self, struct error *err)
{
    while (read_line(self)) {
        take_line(self);
        if (ferror_unlocked(self->entries))
            return FAIL(err, "cannot write a temporary file: %m");
        if (interrupt_requested())
            return FAIL(err, "interrupted");
    }
    if (self->gap_bytes > GAP_LIMIT)
        return REJECT(err,
                      "%s: line %zu: no sched_switch event in %zu MiB of text, which is the limit; "
                      "give a timeline, or a trace of that event",
                      self->timeline->path, self->line_number + 1, GAP_LIMIT >> 20);

    give_up_joining(self);
    if (!timeline_check_stream(self->timeline, err))
        return false;
    if (!self->switches)
        return refuse_for_no_switch(self, err);
    return (fflush(self->entries) == 0 && !ferror(self->entries) &&
            (!self->out_of_order || sort(self)) && fseek(self->entries, 0, SEEK_SET) == 0) ||
           FAIL(err, "cannot write a temporary file: %m");
}

struct trace_sorter *trace_sorter_new(struct timeline *timeline, struct error *err)
{
    struct trace_sorter *self = NEW(timeline->pool, struct trace_sorter);
    self->timeline = timeline;
    self->latest_on_cpu_ns = NEW_ARRAY(timeline->pool, uint64_t, TIMELINE_CPU_LIMIT);
    self->entries = file_temporary(timeline->pool, err);
    return self->entries && read_all(self, err) ? self : NULL;
}

bool trace_sorter_next(struct trace_sorter *sorter, struct trace_line *line)
{
    struct entry entry;
    if (fread(&entry, sizeof entry, 1, sorter->entries) != 1)
        return false;
    *line = entry.line;
    return true;
}
