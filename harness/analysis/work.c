#include "analysis/work.h"

#include "base/text.h"
#include "host/hook.h"

#include <inttypes.h>
#include <string.h>

/* With less of its code reached, a program has not taken its main path. */
#define LEAST_REACHED (1.0 / 3)
#define MOST_RANGES_NAMED 5
/* Lines this close are named as one range, since comments and braces have no code. */
#define RANGE_GAP 3

bool work_is_counted(const struct program_result *program)
{
    return program && !isnan(program->work.runs);
}

double work_most_runs(const struct variant_result *variant)
{
    double runs = 0;
    EACH(program, variant->programs)
        runs = fmax(runs, program->work.runs);
    return runs;
}

void work_summarise(struct scenario_result *scenario)
{
    EACH(variant, scenario->variants)
        EACH(program, variant->programs)
            if (!program->state && work_is_counted(program))
                program->state = program->work.runs ? STATE_MEASURED : STATE_NEVER_CALLED;
}

const char *work_place_name(struct pool *pool, struct source_place place)
{
    if (!place.file)
        return pool_printf(pool, "instruction %" PRId64, place.line);
    return pool_printf(pool, "%s:%" PRId64, basename(place.file), place.line);
}

bool work_same_place(struct source_place left, struct source_place right)
{
    if (left.text && *left.text && right.text && *right.text)
        return text_equal(left.text, right.text);
    return left.line == right.line &&
           (left.file && right.file ? text_equal(basename(left.file), basename(right.file))
                                    : left.file == right.file);
}

struct reach {
    double kept;
    double reached;
};

static struct reach reach_of(const struct program_result *program)
{
    struct reach reach = {0};
    EACH(line, program->work.lines) {
        reach.kept += line->kept;
        reach.reached += line->reached;
    }
    return reach;
}

bool work_missed_main_path(const struct program_result *program,
                           const struct program_result *before)
{
    if (!(program->work.runs > 0) || !program->work.missed_work)
        return false;
    struct reach now = reach_of(program);
    struct reach then = work_is_counted(before) ? reach_of(before) : now;
    bool only_added = then.reached >= LEAST_REACHED * then.kept && 2 * now.reached >= then.reached;
    return !program->work.had_effect || (now.reached < LEAST_REACHED * now.kept && !only_added);
}

struct line_range {
    struct source_place first;
    int64_t last;
};

typedef LIST(struct line_range) range_list;

static void add_to_ranges(struct pool *pool, range_list *ranges, struct source_place place)
{
    EACH(range, *ranges) {
        if (!text_equal(range->first.file, place.file) ||
            place.line < range->first.line - RANGE_GAP || place.line > range->last + RANGE_GAP)
            continue;
        range->first.line = place.line < range->first.line ? place.line : range->first.line;
        range->last = place.line > range->last ? place.line : range->last;
        return;
    }
    PUSH(pool, *ranges, (struct line_range){place, place.line});
}

const char *work_name_places(struct pool *pool, place_list places)
{
    range_list ranges = {0};
    text_list names = {0};
    EACH(place, places)
        add_to_ranges(pool, &ranges, *place);
    EACH(range, ranges) {
        if (names.count == MOST_RANGES_NAMED) {
            PUSH(pool, names, pool_printf(pool, "%zu more", ranges.count - MOST_RANGES_NAMED));
            break;
        }
        const char *first = work_place_name(pool, range->first);
        PUSH(pool, names,
             range->last == range->first.line
                 ? first
                 : pool_printf(pool, "%s-%" PRId64, first, range->last));
    }
    return names.count ? text_join(pool, names, ", ") : NULL;
}

const char *work_unreached_lines(struct pool *pool, const struct program_result *program)
{
    place_list places = {0};
    EACH(line, program->work.lines)
        if (line->reached < line->kept)
            PUSH(pool, places, line->place);
    return work_name_places(pool, places);
}

static double price_of(const struct scenario_result *scenario, const char *helper,
                       const char *map_type)
{
    double ns = NAN;
    EACH(price, scenario->prices)
        if (text_equal(price->helper, helper) &&
            (isnan(ns) || text_equal(price->map_type, map_type)))
            ns = price->ns;
    return ns;
}

double work_call_price(const struct scenario_result *scenario, const struct variant_result *variant,
                       const struct call_work *call)
{
    const char *map_type = NULL;
    EACH(map, variant->maps)
        map_type = text_equal(map->name, call->map) ? map->type : map_type;
    return price_of(scenario, call->helper, map_type);
}

double work_instruction_price(const struct scenario_result *scenario)
{
    return price_of(scenario, PRICE_OF_INSTRUCTION, NULL);
}

double work_estimate_ns(const struct scenario_result *scenario,
                        const struct variant_result *variant, const struct program_result *program)
{
    double ns = program->work.instructions * work_instruction_price(scenario);
    EACH(call, program->work.calls)
        ns += fmax(call->calls * work_call_price(scenario, variant, call), 0);
    return ns;
}

const struct program_result *work_leading_program(const struct variant_result *variant)
{
    const struct program_result *most = NULL;
    EACH(program, variant->programs) {
        if (!text_equal(program->role, ROLE_ATTACHED) || !(program->work.runs > 0))
            continue;
        if (hook_is_switch(hook_of(program->hook)))
            return program;
        most = most && most->work.runs >= program->work.runs ? most : program;
    }
    return most;
}
