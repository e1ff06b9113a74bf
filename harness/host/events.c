#include "host/events.h"

#include "base/parse.h"
#include "base/text.h"
#include "host/pmu_event.h"
#include "truth_abi.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HARDWARE(name, code)                                                                       \
    {                                                                                              \
        name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##code, TRUTH_EXACT                                \
    }
#define SOFTWARE(name, code, truth)                                                                \
    {                                                                                              \
        name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##code, truth                                      \
    }

static const struct event named_events[] = {
    HARDWARE("cycles", CPU_CYCLES),
    HARDWARE("cpu-cycles", CPU_CYCLES),
    HARDWARE("instructions", INSTRUCTIONS),
    HARDWARE("cache-references", CACHE_REFERENCES),
    HARDWARE("cache-misses", CACHE_MISSES),
    HARDWARE("branches", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-misses", BRANCH_MISSES),
    HARDWARE("bus-cycles", BUS_CYCLES),
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
    HARDWARE("ref-cycles", REF_CPU_CYCLES),
    SOFTWARE("cpu-clock", CPU_CLOCK, TRUTH_RUNTIME),
    SOFTWARE("page-faults", PAGE_FAULTS, TRUTH_FAULTS),
    SOFTWARE("faults", PAGE_FAULTS, TRUTH_FAULTS),
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN, TRUTH_MINOR_FAULTS),
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ, TRUTH_MAJOR_FAULTS),
    SOFTWARE("context-switches", CONTEXT_SWITCHES, TRUTH_SWITCHES),
    SOFTWARE("cs", CONTEXT_SWITCHES, TRUTH_SWITCHES),
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS, TRUTH_EXACT),
    SOFTWARE("migrations", CPU_MIGRATIONS, TRUTH_EXACT),
};

/* Rows are in the order of the kernel's enums. */
static bool parse_cache_event(struct pool *pool, const char *name, struct event *event)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const outcomes[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
    for (uint64_t cache = 0; cache < COUNT_OF(caches); cache++) {
        for (uint64_t outcome = 0; outcome < 2 * COUNT_OF(outcomes); outcome++) {
            const char *known =
                pool_printf(pool, "%s-%s", caches[cache], outcomes[outcome / 2][outcome % 2]);
            if (strcasecmp(name, known) == 0) {
                *event =
                    (struct event){known, PERF_TYPE_HW_CACHE,
                                   cache | (outcome / 2) << 8 | (outcome % 2) << 16, TRUTH_EXACT};
                return true;
            }
        }
    }
    return false;
}

bool event_parse(struct pool *pool, const char *name, struct event *event, struct error *err)
{
    size_t row = 0;
    if (strchr(name, '/'))
        return pmu_event_parse(name, event, err);
    if (name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")]) {
        *event = (struct event){name, PERF_TYPE_RAW, strtoull(name + 1, NULL, 16), TRUTH_EXACT};
        return true;
    }
    if (parse_cache_event(pool, name, event))
        return true;
    if (!PARSE_NAME(name, "event", named_events, &row, err))
        return false;
    *event = named_events[row];
    return true;
}

/* A comma between two slashes belongs to its event. */
static text_list split_events(struct pool *pool, const char *names)
{
    text_list pieces = parse_split(pool, names, ',');
    text_list whole = {0};
    bool is_open = false;
    EACH(piece, pieces) {
        if (is_open)
            whole.items[whole.count - 1] =
                pool_printf(pool, "%s,%s", whole.items[whole.count - 1], *piece);
        else
            PUSH(pool, whole, *piece);
        const char *last = whole.items[whole.count - 1];
        is_open = strchr(last, '=') && strchr(last, '/') && strchr(last, '/') == strrchr(last, '/');
    }
    return whole;
}

bool events_parse(struct pool *pool, const char *names, event_list *events, struct error *err)
{
    text_list pieces = split_events(pool, names);
    *events = (event_list){0};
    if (pieces.count > COUNTER_MAX)
        return REJECT(err, "%zu events, but a variant reads at most %d", pieces.count, COUNTER_MAX);
    EACH(name, pieces) {
        struct event event;
        if (!event_parse(pool, *name, &event, err))
            return false;
        EACH(earlier, *events)
            if (text_equal(earlier->name, event.name))
                return REJECT(err, "event \"%s\" is given twice", event.name);
        PUSH(pool, *events, event);
    }
    return true;
}

double event_true_value(enum event_truth truth, const double *totals)
{
    switch (truth) {
    case TRUTH_RUNTIME:
        return totals[TOTAL_RUNTIME_NS];
    case TRUTH_FAULTS:
        return totals[TOTAL_MINOR_FAULTS] + totals[TOTAL_MAJOR_FAULTS];
    case TRUTH_MINOR_FAULTS:
        return totals[TOTAL_MINOR_FAULTS];
    case TRUTH_MAJOR_FAULTS:
        return totals[TOTAL_MAJOR_FAULTS];
    case TRUTH_SWITCHES:
        return totals[TOTAL_SWITCHES];
    default:
        return 0;
    }
}

uint64_t event_frequency(struct event event)
{
    bool is_clock =
        event.config == PERF_COUNT_SW_CPU_CLOCK || event.config == PERF_COUNT_SW_TASK_CLOCK;
    bool is_miss = event.config == PERF_COUNT_HW_CACHE_REFERENCES ||
                   event.config == PERF_COUNT_HW_CACHE_MISSES ||
                   event.config == PERF_COUNT_HW_BRANCH_MISSES;
    if (event.type == PERF_TYPE_SOFTWARE)
        return is_clock ? 10000 : 1;
    if (event.type == PERF_TYPE_HW_CACHE)
        is_miss = event.config >> 16 == PERF_COUNT_HW_CACHE_RESULT_MISS;
    return is_miss && event.type != PERF_TYPE_RAW ? 100 : 10000;
}
