#include "timeline/trace_line.h"

#include "timeline/scan.h"

#include <stddef.h>
#include <string.h>

/* The CPU comes after a task's name, its ids and perhaps a buffer's name, so about this early. */
#define CPU_COLUMN_LIMIT 64

static bool priority(const char **at)
{
    uint32_t unused = 0;
    literal(at, "-");
    return id(at, &unused);
}

/* "123.456789:", in seconds. */
static bool timestamp(const char **at, uint64_t *time_ns)
{
    const char *probe = *at;
    uint64_t part_ns = 0;
    if (!whole(&probe, 9000000000, time_ns) || !fraction(&probe, &part_ns) || !literal(&probe, ":"))
        return false;
    *time_ns = *time_ns * 1000000000 + part_ns;
    *at = probe;
    return true;
}

/* "1234us+:", as the kernel's latency format has it. The sign marks a long delay. */
static bool microseconds(const char **at, uint64_t *time_ns)
{
    const char *probe = *at;
    if (!whole(&probe, UINT64_C(9000000000000000), time_ns) || !literal(&probe, "us") || !*probe ||
        probe[1] != ':')
        return false;
    *time_ns *= 1000;
    *at = probe + 2;
    return true;
}

/* "d..2. 123.456789: (+3000) ", of which the flags and the difference are optional. */
static bool flags_and_time(const char **at, struct trace_line *line)
{
    spaces(at);
    if (!timestamp(at, &line->time_ns) &&
        !(word(at) && spaces(at) &&
          (timestamp(at, &line->time_ns) || microseconds(at, &line->time_ns))))
        return false;
    spaces(at);
    return !text_starts(*at, "(+") || (word(at) && spaces(at));
}

/* From "[001]", or in the latency format from the "-71   1" that ends a task and runs into flags.
 */
static bool cpu_and_time(const char **at, struct trace_line *line)
{
    uint32_t tid = 0;
    if (literal(at, "["))
        return id(at, &line->cpu) && literal(at, "]") && flags_and_time(at, line);
    return literal(at, "-") && id(at, &tid) && spaces(at) && id(at, &line->cpu) && **at &&
           !strchr(" \t", **at) && flags_and_time(at, line);
}

/* sched_switch as the kernel prints it, as bare fields, and as libtraceevent's plugin does. */
static const struct form {
    const char *start, *before_prev_id, *before_prev_priority, *before_state, *arrow,
        *before_next_id, *before_next_priority, *finish;
} forms[] = {
    {"prev_comm=", " prev_pid=", " prev_prio=", " prev_state=", " ==> next_comm=", " next_pid=",
     " next_prio=", ""},
    {"prev_comm=", " prev_pid=", " prev_prio=", " prev_state=", " next_comm=", " next_pid=",
     " next_prio=", ""},
    {"", ":", " [", "] ", " ==> ", ":", " [", "]"},
};

static void keep_name(struct trace_side *side, const char *name, const char *end)
{
    size_t length = (size_t)(end - name);
    memset(side->name, 0, COMM_SIZE);
    memcpy(side->name, name, length < COMM_SIZE ? length : COMM_SIZE - 1);
}

/* A name can hold spaces, colons and brackets, so every place where it could end is tried. */
static bool next_side(const char *name, const struct form *form, struct trace_line *line)
{
    for (const char *end = strstr(name, form->before_next_id); end;
         end = strstr(end + 1, form->before_next_id)) {
        const char *at = end + strlen(form->before_next_id);
        if (id(&at, &line->next.tid) && literal(&at, form->before_next_priority) && priority(&at) &&
            literal(&at, form->finish) && spaces(&at) && !*at) {
            keep_name(&line->next, name, end);
            return true;
        }
    }
    return false;
}

static bool both_sides(const char *name, const struct form *form, struct trace_line *line)
{
    if (!literal(&name, form->start))
        return false;
    for (const char *end = strstr(name, form->before_prev_id); end && end - name < CPU_COLUMN_LIMIT;
         end = strstr(end + 1, form->before_prev_id)) {
        const char *at = end + strlen(form->before_prev_id);
        if (!id(&at, &line->prev.tid) || !literal(&at, form->before_prev_priority) ||
            !priority(&at) || !literal(&at, form->before_state))
            continue;
        line->prev_died = *at == 'X' || *at == 'Z' || *at == 'x' || !strncmp(at, "16 ", 3) ||
                          !strncmp(at, "32 ", 3);
        if (word(&at) && literal(&at, form->arrow) && next_side(at, form, line)) {
            keep_name(&line->prev, name, end);
            return true;
        }
    }
    return false;
}

/* "name 12 " or "name 10/12 ", up to `end`. A task that has been reaped is ":-1 -1". */
static void leading_task(const char *text, const char *end, struct trace_side *side)
{
    while (end > text && end[-1] == ' ')
        end--;
    const char *ids = end;
    while (ids > text && strchr(DIGITS "/-", ids[-1]))
        ids--;

    const char *slash = memchr(ids, '/', (size_t)(end - ids));
    const char *tid = slash ? slash + 1 : ids;
    if (!id(&tid, &side->tid)) {
        side->tid = TID_UNSTATED;
        return;
    }

    text += strspn(text, " ");
    while (ids > text && ids[-1] == ' ')
        ids--;
    if (text < ids && *text != ':')
        keep_name(side, text, ids);
}

/* Each switch has an OUT and an IN. The first says enough. */
static enum line_kind perf_record(const char *text, const char *cpu, const char *at,
                                  struct trace_line *line)
{
    uint32_t pid = 0;
    if (!literal(&at, "_CPU_WIDE OUT"))
        return LINE_IGNORED;

    line->is_perf_record = true;
    leading_task(text, cpu, &line->prev);
    line->prev_died = line->prev.tid == TID_UNSTATED;
    spaces(&at);
    literal(&at, "preempt");
    spaces(&at);
    if (!literal(&at, "next pid/tid:"))
        return LINE_DAMAGED;
    spaces(&at);
    return id(&at, &pid) && literal(&at, "/") && id(&at, &line->next.tid) ? LINE_SWITCH
                                                                          : LINE_DAMAGED;
}

/* `cpu` is where its CPU begins, and `at` what follows its time. */
static enum line_kind event_line(const char *text, const char *cpu, const char *at,
                                 struct trace_line *line)
{
    uint64_t period = 0;
    if (literal(&at, "PERF_RECORD_SWITCH"))
        return perf_record(text, cpu, at, line);
    if (literal(&at, "PERF_RECORD_LOST"))
        return literal(&at, " lost ") && whole(&at, UINT64_MAX, &line->lost) ? LINE_LOSS
                                                                             : LINE_IGNORED;
    whole(&at, UINT64_MAX, &period);
    spaces(&at);
    literal(&at, "sched:");
    if (!literal(&at, "sched_switch:"))
        return LINE_IGNORED;
    spaces(&at);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (both_sides(at, &forms[i], line))
            return LINE_SWITCH;
    return LINE_DAMAGED;
}

/*
 * "CPU:1 [LOST 20 EVENTS]" from the kernel, "CPU:1 [20 EVENTS DROPPED]" from trace-cmd. The names
 * of a file and of an instance may come first, each with a colon.
 */
static bool loss_marker(const char *at, struct trace_line *line)
{
    for (spaces(&at); !text_starts(at, "CPU:"); spaces(&at))
        if (!word(&at) || at[-1] != ':')
            return false;
    if (!literal(&at, "CPU:") || !id(&at, &line->cpu) || !literal(&at, " [") ||
        !strstr(at, "EVENTS"))
        return false;
    literal(&at, "LOST ");
    if (!whole(&at, UINT64_MAX, &line->lost))
        line->lost = 1;
    return true;
}

/* The trace file's heading says how many of its oldest entries were overwritten. */
static bool overwritten(const char *at, struct trace_line *line)
{
    uint64_t kept = 0;
    if (!literal(&at, "# entries-in-buffer/entries-written: ") || !whole(&at, UINT64_MAX, &kept) ||
        !literal(&at, "/") || !whole(&at, UINT64_MAX, &line->lost) || line->lost <= kept)
        return false;
    line->lost -= kept;
    line->cpu = CPU_UNKNOWN;
    return true;
}

/* Headings, comments and call chains. */
static bool is_furniture(const char *text)
{
    static const char *const beginnings[] = {"#",     "\t",         " => ", "=> ",
                                             "cpus=", "version = ", "CPU "};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (text_starts(text, beginnings[i]))
            return true;
    return !text[strspn(text, " ")];
}

/* A viewer's script may name the event, but has no task's id after it. */
static bool mentions_switch(const char *text)
{
    const char *name = strstr(text, "sched_switch:");
    const char *arrow = name ? strstr(name, " ==> ") : NULL;
    return arrow && *text != '#' && arrow - name < 2 * (ptrdiff_t)CPU_COLUMN_LIMIT &&
           strpbrk(name, DIGITS) && strpbrk(name, DIGITS) < arrow &&
           !memchr(name, '\\', (size_t)(arrow - name));
}

struct trace_line trace_line_parse(const char *text)
{
    struct trace_line line = {.kind = LINE_FOREIGN};
    if (lttng_line_parse(text, &line))
        return line;

    line = (struct trace_line){.kind = LINE_FOREIGN};
    if (loss_marker(text, &line) || overwritten(text, &line)) {
        line.kind = LINE_LOSS;
        return line;
    }
    for (const char *sign = strpbrk(text, "[-"); sign && sign - text < CPU_COLUMN_LIMIT;
         sign = strpbrk(sign + 1, "[-")) {
        const char *at = sign;
        if (cpu_and_time(&at, &line) &&
            (line.kind = event_line(text, sign, at, &line)) != LINE_IGNORED)
            return line;
    }
    if (line.kind == LINE_FOREIGN && mentions_switch(text))
        return (struct trace_line){.kind = LINE_DAMAGED, .cpu = CPU_UNKNOWN};
    if (line.kind == LINE_FOREIGN && is_furniture(text))
        line.kind = LINE_IGNORED;
    return line;
}
