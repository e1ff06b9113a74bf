#include "cli/progress.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define LOG_PERIOD_NS (5 * SECOND_NS)
#define REDRAW_PERIOD_NS (250 * MILLISECOND_NS)

static struct {
    bool on_terminal;
    bool drawn;
    bool is_limit;
    uint64_t began_ns;
    uint64_t total_ns;
    uint64_t done_ns; /* as planned, of the steps before this one */
    uint64_t step_ns;
    uint64_t step_began_ns;
    uint64_t shown_ns;
    char step[200];
} meter;

static void show(void)
{
    uint64_t now_ns = meter.shown_ns = clock_now_ns();
    uint64_t elapsed_ns = now_ns - meter.began_ns;
    uint64_t spent_ns = meter.is_limit
                            ? elapsed_ns
                            : meter.done_ns + MIN(now_ns - meter.step_began_ns, meter.step_ns);
    double left_ns = (double)(meter.total_ns - MIN(spent_ns, meter.total_ns));
    /* What is left will probably overrun its plan as much as what is done. */
    if (spent_ns > 2 * SECOND_NS)
        left_ns *= fmin((double)elapsed_ns / (double)spent_ns, 3);
    fprintf(stderr, "%s%s, ", meter.on_terminal ? "\r\033[K" : "", meter.step);
    if (meter.total_ns)
        fprintf(stderr, "%s %.0f s left", meter.is_limit ? "at most" : "about",
                ceil(left_ns / 1e9));
    else
        fprintf(stderr, "%.0f s so far", (double)elapsed_ns / 1e9);
    fputs(meter.on_terminal ? "" : "\n", stderr);
    meter.drawn = meter.on_terminal;
}

static void step(const char *scenario, const char *what, size_t number, size_t count,
                 uint64_t expected_ns)
{
    SCOPED_POOL(pool);
    meter.done_ns += meter.step_ns;
    meter.step_ns = expected_ns;
    meter.step_began_ns = clock_now_ns();
    snprintf(meter.step, sizeof meter.step, "%s: %s %zu%s",
             text_shorten(pool, text_printable(pool, scenario), 28), what, number,
             count ? pool_printf(pool, " of %zu", count) : "");
    if (meter.on_terminal || number == 1 || meter.step_began_ns - meter.shown_ns > LOG_PERIOD_NS)
        show();
}

static void pulse(void)
{
    if (meter.on_terminal && *meter.step && clock_now_ns() - meter.shown_ns > REDRAW_PERIOD_NS)
        show();
}

static void extend(uint64_t more_ns)
{
    if (meter.total_ns && !meter.is_limit)
        meter.total_ns += more_ns;
}

const struct progress *progress_begin(uint64_t expected_ns, bool is_limit)
{
    static const struct progress progress = {step, pulse, extend};
    meter.on_terminal = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
    meter.began_ns = clock_now_ns();
    meter.total_ns = expected_ns;
    meter.is_limit = is_limit;
    return &progress;
}

void progress_clear(void)
{
    if (meter.drawn)
        fputs("\r\033[K", stderr);
    meter.drawn = false;
}
