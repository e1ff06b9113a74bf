#include "scenario/scenario.h"

#include "base/parse.h"

#include <string.h>
#include <strings.h>

const char *const observer_names[OBSERVER_COUNT] = {"unclaimed", "frequency", "rstat"};

#define SETTER(name)                                                                               \
    static bool name(struct pool *pool __attribute__((unused)), struct scenario *scenario,         \
                     const char *text, struct error *err)

SETTER(set_duration)
{
    scenario->duration_ns = DURATION_ONCE;
    return strcasecmp(text, "once") == 0 || parse_duration(text, &scenario->duration_ns, err);
}

SETTER(set_timeout)
{
    if (!parse_duration(text, &scenario->timeout_ns, err))
        return false;
    scenario->start_limit_ns = scenario->timeout_ns;
    return true;
}

SETTER(set_interval)
{
    return parse_duration(text, &scenario->interval_ns, err);
}

SETTER(set_slot)
{
    if (!parse_duration(text, &scenario->slot_ns, err))
        return false;
    scenario->short_slot_ns = scenario->slot_ns;
    return true;
}

SETTER(set_rounds)
{
    return parse_count(text, 1, ROUNDS_LIMIT, &scenario->rounds, err);
}

SETTER(set_blocks)
{
    return parse_count(text, 1, ROUNDS_LIMIT, &scenario->blocks, err);
}

SETTER(set_map_entries)
{
    return parse_count(text, 1, 1 << 22, &scenario->map_entries, err);
}

SETTER(set_counters)
{
    scenario->events = (event_list){0};
    return counter_choice_parse(text, &scenario->counters, err);
}

SETTER(set_events)
{
    return events_parse(pool, text, &scenario->events, err);
}

SETTER(set_time_limit)
{
    return parse_duration(text, &scenario->time_limit_ns, err);
}

SETTER(set_isolate)
{
    bool alone = false;
    bool parsed = parse_switch(text, &alone, err);
    scenario->company = alone ? COMPANY_ALONE : COMPANY_SIDE_BY_SIDE;
    return parsed;
}

SETTER(set_side_by_side)
{
    bool together = false;
    bool parsed = parse_switch(text, &together, err);
    scenario->company = together ? COMPANY_SIDE_BY_SIDE : COMPANY_ALONE;
    return parsed;
}

SETTER(set_by_thread)
{
    return parse_switch(text, &scenario->by_thread, err);
}

static bool choose(struct pool *pool, const char *text, const char *what, const char *const *names,
                   size_t count, bool *chosen, struct error *err)
{
    text_list words = parse_split(pool, text, ',');
    EACH(word, words) {
        size_t row = 0;
        if (!parse_name(*word, what, names, count, sizeof *names, &row, err))
            return false;
        chosen[row] = true;
    }
    return true;
}

SETTER(set_passes)
{
    memset(scenario->passes, 0, sizeof scenario->passes);
    return choose(pool, text, "pass", pass_names, PASS_COUNT, scenario->passes, err);
}

SETTER(set_observers)
{
    return choose(pool, text, "observer", observer_names, OBSERVER_COUNT, scenario->observers, err);
}

const struct setting settings[] = {
    {"counters", "SET", "auto (default), hardware, software or none", set_counters},
    {"events", "LIST", "up to 3 other counters, by their perf names", set_events},
    {"passes", "LIST",
     "cost, accuracy, slowdown, measures, work, histogram (default: all but the last)", set_passes},
    {"duration", "TIME", "of one accuracy round (default 3s), or \"once\"", set_duration},
    {"rounds", "N", "of the accuracy pass (default: until each variant is decided)", set_rounds},
    {"time_limit", "TIME", NULL, set_time_limit},
    {"blocks", "N", "of the passes that use slots (default 12; for slowdown, until precise)",
     set_blocks},
    {"slot", "TIME", "of one variant, attached (default 100ms; for slowdown, 50ms)", set_slot},
    {"interval", "TIME", "between drains of the maps (default 3s)", set_interval},
    {"timeout", "TIME", "for a workload to end (default 1h), or to get going (20s)", set_timeout},
    {"isolate", NULL, "score each variant alone, as run does by default", set_isolate},
    {"side_by_side", NULL, "score all variants on the same switches", set_side_by_side},
    {"by_thread", NULL, "score the Kepler models and adaptive by thread too", set_by_thread},
    {"map_entries", "N", "of the Kepler models' hashes (default 32768)", set_map_entries},
    {"observe", "NAME", "unclaimed, frequency or rstat; repeatable", set_observers},
};

const size_t setting_count = COUNT_OF(settings);
