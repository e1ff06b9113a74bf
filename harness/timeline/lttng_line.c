/* One line of an LTTng trace, as babeltrace prints it. */
#include "timeline/trace_line.h"

#include "base/clock.h"
#include "timeline/scan.h"

/* The states of a task that has ended. */
#define DEAD_STATES 0x30

/* "[1700000000.123456789]", or "[10:00:01.123456789]" with or without a date. */
static bool time_in_brackets(const char **at, uint64_t *time_ns, bool *is_time_of_day)
{
    uint64_t seconds = 0;
    uint64_t part = 0;
    if (!literal(at, "["))
        return false;
    if (strspn(*at, DIGITS "-") == strlen("2000-01-01") && (*at)[strlen("2000-01-01")] == ' ')
        *at += strlen("2000-01-01 ");
    if (!whole(at, 9000000000, &seconds))
        return false;

    *is_time_of_day = **at == ':' && seconds < 24;
    for (int field = 0; *is_time_of_day && field < 2; field++) {
        if (!literal(at, ":") || !whole(at, 60, &part))
            return false;
        seconds = 60 * seconds + part;
    }
    if (!fraction(at, &part))
        return false;
    *time_ns = seconds * SECOND_NS + part;
    return literal(at, "]");
}

/* Steps to just after it. */
static bool skip_to(const char **at, const char *text)
{
    const char *found = strstr(*at, text);
    if (found)
        *at = found + strlen(text);
    return found != NULL;
}

/* From its opening quote. */
static bool quoted_name(const char **at, struct trace_side *side)
{
    size_t length = 0;
    if (!literal(at, "\""))
        return false;
    for (; **at && **at != '"'; ++*at) {
        bool is_escaped = **at == '\\' && (*at)[1];
        *at += is_escaped;
        if (length < COMM_SIZE - 1)
            side->name[length++] = (char)(is_escaped && **at == 'n' ? '\n' : **at);
    }
    return literal(at, "\"");
}

/* LTTng says "tid", and a perf.data that was converted to its format "pid". */
static bool task_fields(const char **at, const char *side_name, struct trace_side *side)
{
    return skip_to(at, side_name) && literal(at, "comm = ") && quoted_name(at, side) &&
           literal(at, ", ") && literal(at, side_name) &&
           (literal(at, "tid = ") || literal(at, "pid = ")) && id(at, &side->tid);
}

static bool switch_fields(const char *at, struct trace_line *line)
{
    uint64_t state = 0;
    if (!skip_to(&at, "cpu_id = ") || !id(&at, &line->cpu)) {
        line->cpu = CPU_UNKNOWN;
        return false;
    }
    if (!task_fields(&at, "prev_", &line->prev) || !skip_to(&at, "prev_state = "))
        return false;

    /* Later versions print it as an enumeration, with its number last. */
    if (literal(&at, "("))
        skip_to(&at, "container = ");
    line->prev_died = whole(&at, UINT64_MAX, &state) && state & DEAD_STATES;
    return task_fields(&at, "next_", &line->next) && skip_to(&at, "}");
}

/* "WARNING: Tracer discarded 5 events between [...] and [...] in trace ..." */
static bool loss_warning(const char *at, struct trace_line *line)
{
    if (!literal(&at, "WARNING: Tracer ") && !literal(&at, "[warning] Tracer "))
        return false;

    *line = (struct trace_line){.kind = LINE_LOSS, .cpu = CPU_UNKNOWN};
    if (!skip_to(&at, "discarded ") || !whole(&at, UINT64_MAX, &line->lost))
        line->lost = 1;
    if (skip_to(&at, "between ") && time_in_brackets(&at, &line->time_ns, &line->is_time_of_day) &&
        literal(&at, " and "))
        time_in_brackets(&at, &line->until_ns, &line->is_time_of_day);
    return true;
}

bool lttng_line_parse(const char *text, struct trace_line *line)
{
    if (loss_warning(text, line))
        return true;
    if (!time_in_brackets(&text, &line->time_ns, &line->is_time_of_day))
        return false;

    const char *fields = strstr(text, ": {");
    size_t length = strlen("sched_switch");
    if (!fields)
        return false;

    line->kind = LINE_IGNORED;
    if ((size_t)(fields - text) > length && text_starts(fields - length, "sched_switch") &&
        strchr(" :", *(fields - length - 1)))
        line->kind = switch_fields(fields, line) ? LINE_SWITCH : LINE_DAMAGED;
    return true;
}
