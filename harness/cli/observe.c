#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/outcome.h"
#include "cli/ticker.h"
#include "host/access.h"
#include "host/programs.h"
#include "observe/observer.h"
#include "report/report.h"
#include "result/store.h"

#include <stdlib.h>

static const struct option observe_options[] = {
    {"timestamp", NULL, "show the time of each interval"},
    {"json", NULL, "a line of JSON for each interval"},
    {0},
};

static double source_fraction(const struct observation *observation, const char *source)
{
    EACH(cost, observation->costs)
        if (text_equal(cost->source, source))
            return cost->cpu_fraction;
    return NAN;
}

static void print_unclaimed(struct pool *pool, const struct arguments *arguments,
                            const struct unclaimed_result *unclaimed, bool first)
{
    static const char *const headings[] = {"sampled %",     "traced %",      "difference",
                                           "utilisation %", "sampler CPU %", "tracer CPU %"};
    const double values[] = {unclaimed->sampled,
                             unclaimed->traced,
                             unclaimed->difference,
                             unclaimed->utilisation,
                             source_fraction(&unclaimed->common, "sampled"),
                             source_fraction(&unclaimed->common, "traced")};
    for (int heading = first; heading >= 0; heading--) {
        fputs(ticker_stamp(pool, arguments, heading), stdout);
        for (size_t i = 0; i < COUNT_OF(values); i++)
            printf("%s%*s", i ? "  " : "", (int)text_width(headings[i]),
                   heading ? headings[i] : page_number(pool, values[i], STYLE_PERCENT));
        putchar('\n');
    }
    if (first)
        print_warnings(unclaimed->common.missing);
}

static bool print_json(struct pool *pool, enum observer_kind kind,
                       const struct observation *observation, struct error *err)
{
    char *fields = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&fields, &size);
    if (!memory)
        return FAIL(err, "cannot write JSON: %m");
    shape_write(memory, observer_shape(kind), observation, true);
    fclose(memory);
    printf("{\"observer\":\"%s\",\"time\":\"%s\",%s\n", observer_names[kind],
           outcome_timestamp(pool), fields + 1);
    free(fields);
    return true;
}

static bool observe_interval(const struct arguments *arguments, enum observer_kind kind,
                             struct observers *observers, const struct ticker *ticker,
                             struct error *err)
{
    SCOPED_POOL(pool);
    struct scenario_result *scenario =
        shape_blank(&scenario_shape, NEW(pool, struct scenario_result));
    struct observers_result *found = &scenario->observers;
    observers_redirect(observers, pool, found);
    while (ticker_doze(ticker))
        if (!observers_tend(observers, err))
            return false;
    if (!observers_collect(observers, NULL, err))
        return false;
    if (argument(arguments, "json"))
        return print_json(pool, kind, observer_result(found, kind), err) && finish_output(err);
    if (kind == OBSERVER_UNCLAIMED) {
        print_unclaimed(pool, arguments, &found->unclaimed, ticker->done == 1);
        return finish_output(err);
    }
    printf("%s%s%s", ticker->done > 1 ? "\n" : "", ticker_stamp(pool, arguments, false),
           argument(arguments, "timestamp") ? "\n" : "");
    return report_to_file(NULL, report_text,
                          &(struct report){.page = report_observations(pool, found)}, err);
}

static bool observe(const struct arguments *arguments, struct error *err)
{
    struct pool *pool = arguments->pool;
    struct ticker ticker;
    bool chosen[OBSERVER_COUNT] = {0};
    size_t kind = 0;
    if (!PARSE_NAME(arguments->operands.items[0], "observer", observer_names, &kind, err) ||
        !ticker_parse(arguments, 1, &ticker, err) || !access_prepare(err) ||
        !program_stats_enable(pool, err))
        return false;
    chosen[kind] = true;
    interrupt_catch();
    struct scenario_result *first = shape_blank(&scenario_shape, NEW(pool, struct scenario_result));
    struct observers *observers = observers_open(pool, chosen, pool, &first->observers);
    if (!observer_works(observers, kind))
        return FAIL(err, "%s cannot be observed on this host:\n  %s", observer_names[kind],
                    text_join(pool, observer_result(&first->observers, kind)->missing, "\n  "));
    if (!observers_start(observers, err))
        return false;
    while (ticker_next(&ticker))
        if (!observe_interval(arguments, kind, observers, &ticker, err))
            return false;
    return true;
}

static enum status run_observe(const struct arguments *arguments, struct error *err)
{
    return observe(arguments, err) ? STATUS_OK : err->status;
}

const struct command observe_command = {
    .name = "observe",
    .operands = "unclaimed|frequency|rstat [INTERVAL [COUNT]]",
    .summary = "Watch unclaimed idle, CPU frequency or cgroup flush cost",
    .examples = "  sudo switchmark observe unclaimed -T 1 10\n"
                "  sudo switchmark observe frequency 5 1\n"
                "  sudo switchmark observe rstat --json 500ms\n",
    .least_operands = 1,
    .most_operands = 3,
    .options = {observe_options},
    .run = run_observe,
};
