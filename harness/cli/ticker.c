#include "cli/ticker.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/parse.h"

#include <sys/param.h>
#include <time.h>

bool ticker_parse(const struct arguments *arguments, size_t first, struct ticker *ticker,
                  struct error *err)
{
    text_list operands = arguments->operands;
    *ticker = (struct ticker){.interval_ns = SECOND_NS};
    if (operands.count > first + 2)
        return REJECT(err, "\"%s\" is one operand too many", operands.items[first + 2]);
    if (operands.count > first && !parse_seconds(operands.items[first], &ticker->interval_ns, err))
        return CONTEXT(err, "INTERVAL");
    return operands.count <= first + 1 ||
           parse_count(operands.items[first + 1], 1, UINT32_MAX, &ticker->count, err) ||
           CONTEXT(err, "COUNT");
}

bool ticker_next(struct ticker *ticker)
{
    uint64_t now_ns = clock_now_ns();
    /* After a pause, such as Ctrl-Z, it starts afresh and does not catch up. */
    bool on_time = ticker->done && now_ns < ticker->due_ns + ticker->interval_ns / 2;
    ticker->due_ns = (on_time ? ticker->due_ns : now_ns) + ticker->interval_ns;
    return !interrupt_requested() && !stream_has_no_reader(stdout) &&
           (ticker->done++ < ticker->count || !ticker->count);
}

bool ticker_doze(const struct ticker *ticker)
{
    struct error ignored;
    return clock_sleep_until(MIN(ticker->due_ns, clock_now_ns() + SECOND_NS / 10), &ignored) &&
           clock_now_ns() < ticker->due_ns;
}

const char *ticker_stamp(struct pool *pool, const struct arguments *arguments, bool heading)
{
    char text[16] = "TIME      ";
    time_t now = time(NULL);
    struct tm parts;
    if (!heading)
        strftime(text, sizeof text, "%H:%M:%S  ", localtime_r(&now, &parts));
    return argument(arguments, "timestamp") ? pool_strdup(pool, text) : "";
}
