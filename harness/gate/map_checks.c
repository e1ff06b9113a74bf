/* That the candidate's maps are still written, have room, and do not only grow. As in job_checks.c.
 */
#include "gate/checks.h"

#include "analysis/work.h"
#include "base/text.h"
#include "gate/work_evidence.h"

/* Failures that races cause vary as a count does, and a little with the order of attaching. */
#define FAILURE_ALLOWANCE 1.25
#define FAILURE_DEVIATIONS 4
#define FAILURE_FLOOR 10

/* A map that the base writes in this part of many looks is not written by luck. */
#define STEADILY_WRITTEN 0.5
#define GROWTH_ALLOWANCE 4
#define GROWTH_FLOOR 50
/* A sampler at rate 1000 leaves behind fewer entries than this for each switch, by design. */
#define GROWTH_PER_RUN 0.001

static const struct map_result *map_named(const struct variant_result *variant, const char *name)
{
    EACH(map, variant->maps)
        if (text_equal(map->name, name))
            return map;
    return NULL;
}

/* As ".bss" and its like do. */
static bool holds_variables(const struct map_result *map)
{
    return *map->name == '.';
}

/* That of the same name in `other`; or else one of the same shape, whose name is new. */
static const struct map_result *map_counterpart(const struct variant_result *variant,
                                                const struct map_result *map,
                                                const struct variant_result *other)
{
    if (map_named(other, map->name) || holds_variables(map))
        return map_named(other, map->name);
    EACH(theirs, other->maps)
        if (!map_named(variant, theirs->name) && !holds_variables(theirs) &&
            text_equal(theirs->type, map->type) && theirs->key_bytes == map->key_bytes &&
            theirs->value_bytes == map->value_bytes)
            return theirs;
    return NULL;
}

static size_t count_newly_written(const struct planner *planner)
{
    size_t count = 0;
    EACH(map, planner->candidate->maps) {
        const struct map_result *before = map_counterpart(planner->candidate, map, planner->base);
        count += map->written > 0 && !(before && before->written > 0);
    }
    return count;
}

static void add_unwritten_maps(struct planner *planner)
{
    size_t stand_ins = count_newly_written(planner);
    EACH(before, planner->base->maps) {
        const struct map_result *map = map_counterpart(planner->base, before, planner->candidate);
        if (before->use != MAP_UNKNOWN || !(before->written > 0) || (map && map->written > 0))
            continue;

        /* A map that has gone, or a variable, may have become a map of another kind. */
        if (stand_ins && (!map || holds_variables(before))) {
            stand_ins--;
            continue;
        }

        struct check check = new_job_check(planner, "writes to", before->name, PASS_WORK);
        struct grounds grounds = lost_because(REASON_UNWRITTEN);
        grounds.is_early = is_counting_early(planner);
        if (map && before->written >= (grounds.is_early ? 1 : STEADILY_WRITTEN))
            add_loss(planner, check, grounds);
        else
            add_unknown(planner, check, grounds);
    }
}

/* With `map` NULL, of the calls whose map cannot be told. */
static double failures_on(const struct variant_result *variant, const char *map)
{
    double failures = 0;
    EACH(program, variant->programs)
        EACH(call, program->work.calls)
            if (text_same(call->map, map) && call->failures > 0)
                failures += call->failures;
    return failures;
}

static void add_failures(struct planner *planner, const char *about, double before, double after)
{
    if (after <= FAILURE_ALLOWANCE * before + FAILURE_DEVIATIONS * sqrt(before) + FAILURE_FLOOR)
        return;
    struct check check = new_job_check(planner, "stores to", about, PASS_WORK);
    check.before = before;
    check.after = after;
    add_loss(planner, check, lost_because(REASON_FAILING));
}

static void add_growth(struct planner *planner, const struct map_result *before,
                       const struct map_result *map)
{
    struct check check = new_job_check(planner, "growth of", map->name, PASS_WORK);
    check.before = before ? fmax(before->growth, 0) : 0;
    check.after = map->growth;
    double least = GROWTH_FLOOR;
    if (planner->candidate->scale > 1)
        least = fmax(least, GROWTH_PER_RUN * work_most_runs(planner->candidate));
    if (map->use != MAP_TOTALS && check.after > fmax(least, GROWTH_ALLOWANCE * check.before))
        add_loss(planner, check, lost_because(REASON_GROWING));
}

/* An LRU hash evicts and an array finds nothing, but no update fails. Errors show it for totals. */
static void add_room(struct planner *planner, const struct map_result *before,
                     const struct map_result *map)
{
    bool is_scored = map->use != MAP_UNKNOWN && planner->policy->compares_error;
    if (!before || is_scored || !(map->max_entries < before->most_entries))
        return;
    struct check check = new_job_check(planner, "room in", map->name, PASS_WORK);
    check.before = before->most_entries;
    check.after = map->max_entries;
    add_unknown(planner, check, lost_because(REASON_SHRUNK));
}

static bool is_all_counted(const struct variant_result *variant)
{
    EACH(program, variant->programs)
        if (program_takes_part(program) && !work_is_counted(program))
            return false;
    return true;
}

void add_map_checks(struct planner *planner)
{
    const struct variant_result *base = planner->base;
    const struct variant_result *candidate = planner->candidate;
    if (work_block_count(planner->scenario) < LEAST_WORK_BLOCKS || planner->policy->identical)
        return;
    add_unwritten_maps(planner);

    /* Calls on a map that cannot be told may be on any. */
    double untold = failures_on(base, NULL);
    double all_in_base = untold;
    EACH(map, base->maps)
        all_in_base += failures_on(base, map->name);
    EACH(map, candidate->maps) {
        const struct map_result *before = map_counterpart(candidate, map, base);
        if (is_all_counted(base))
            add_failures(planner, map->name,
                         untold + (before ? failures_on(base, before->name) : 0),
                         failures_on(candidate, map->name));
        add_growth(planner, before, map);
        add_room(planner, before, map);
    }
    if (is_all_counted(base))
        add_failures(planner, ACCEPT_MAPS, all_in_base, failures_on(candidate, NULL));
}
