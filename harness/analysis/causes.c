#include "analysis/causes.h"

#include "analysis/pairing.h"
#include "analysis/work.h"
#include "base/text.h"

#include <stdlib.h>

#define MOST_CAUSES 5
/* A smaller change for each run is what two counts of the same program can differ by. */
#define LEAST_CHANGE 0.0005
/* Causes under this part of the greatest are left out. */
#define LEAST_PART 0.02
/* For ranking only, where the host gave no price. */
#define ASSUMED_CALL_NS 20
#define ASSUMED_INSTRUCTION_NS 0.3

/* The text of the nearest line of code below (1) or above (-1). NULL if there is none. */
static const char *neighbour(const struct program_result *program, struct source_place place,
                             int way)
{
    const struct source_place *nearest = NULL;
    EACH(line, program->work.lines)
        if (text_equal(line->place.file, place.file) && way * (line->place.line - place.line) > 0 &&
            (!nearest || way * (line->place.line - nearest->line) < 0))
            nearest = &line->place;
    return nearest ? nearest->text : NULL;
}

/* Two versions of a program. Either may be NULL. */
struct versions {
    const struct program_result *before;
    const struct program_result *after;
};

/* How many of its two neighbours a line of the later version had in the earlier. */
static int old_neighbours(struct versions versions, struct source_place place)
{
    int most = 0;
    if (!versions.before)
        return 0;
    EACH(line, versions.before->work.lines) {
        int same = 0;
        for (int way = -1; way <= 1 && work_same_place(line->place, place); way += 2)
            same += text_equal(neighbour(versions.before, line->place, way),
                               neighbour(versions.after, place, way));
        most = same > most ? same : most;
    }
    return most;
}

/*
 * `change` has an amount on one side only. Lines with one text are added up, and the place named is
 * the one of them that ran and looks newest.
 */
static void add_change(struct pool *pool, cause_list *causes, struct versions versions,
                       struct cause change)
{
    EACH(known, *causes) {
        if (!text_same(known->helper, change.helper) ||
            !work_same_place(known->place, change.place))
            continue;
        if (change.after > 0 && (known->after == 0 || old_neighbours(versions, change.place) <
                                                          old_neighbours(versions, known->place)))
            known->place = change.place;
        known->before += change.before;
        known->after += change.after;
        known->ns += change.ns;
        return;
    }
    PUSH(pool, *causes, change);
}

static struct cause change_of(struct cause like, double amount, double price_ns, bool later)
{
    *(later ? &like.after : &like.before) = amount;
    like.ns = (later ? amount : -amount) * price_ns;
    return like;
}

static void add_version(struct pool *pool, cause_list *causes, struct work_pair pair,
                        struct versions versions, bool later)
{
    const struct program_result *program = later ? versions.after : versions.before;
    if (!work_is_counted(program))
        return;
    struct cause like = {.scenario = pair.scenario->name,
                         .program = versions.after ? versions.after->name : program->name};
    EACH(call, program->work.calls) {
        double price_ns = work_call_price(pair.scenario, later ? pair.after : pair.before, call);
        like.helper = call->helper;
        like.place = call->place;
        add_change(pool, causes, versions, change_of(like, call->calls, price_ns, later));
    }
    EACH(line, program->work.lines) {
        like.helper = NULL;
        like.place = line->place;
        add_change(
            pool, causes, versions,
            change_of(like, line->instructions, work_instruction_price(pair.scenario), later));
    }
}

static double weight_of(const struct cause *cause)
{
    double assumed_ns =
        (cause->after - cause->before) * (cause->helper ? ASSUMED_CALL_NS : ASSUMED_INSTRUCTION_NS);
    return isnan(cause->ns) || cause->ns == 0 ? assumed_ns : cause->ns;
}

static int by_size(const void *left, const void *right)
{
    return (fabs(weight_of(left)) < fabs(weight_of(right))) -
           (fabs(weight_of(left)) > fabs(weight_of(right)));
}

cause_list causes_by_line(struct pool *pool, struct work_pair pair,
                          const struct program_result *before, const struct program_result *after)
{
    cause_list all = {0};
    cause_list changed = {0};
    add_version(pool, &all, pair, (struct versions){before, after}, true);
    add_version(pool, &all, pair, (struct versions){before, after}, false);
    EACH(cause, all)
        if (fabs(cause->after - cause->before) >= LEAST_CHANGE)
            PUSH(pool, changed, *cause);
    if (changed.count)
        qsort(changed.items, changed.count, sizeof *changed.items, by_size);
    return changed;
}

struct ranked_cause {
    struct cause cause;
    double group_weight; /* of all the changes in that helper, or in instructions */
    double weight;
};

typedef LIST(struct ranked_cause) ranking;

static int by_rank(const void *left, const void *right)
{
    const struct ranked_cause *first = left;
    const struct ranked_cause *last = right;
    if (first->group_weight != last->group_weight)
        return first->group_weight < last->group_weight ? 1 : -1;
    return (first->weight < last->weight) - (first->weight > last->weight);
}

/* A call that only moved to another line is no cause, so a helper must have grown as a whole. */
static void rank_program(struct pool *pool, struct work_pair pair,
                         const struct program_result *program, ranking *ranked)
{
    cause_list changes =
        causes_by_line(pool, pair, program_counterpart(pair.after, program, pair.before), program);
    EACH(cause, changes) {
        struct ranked_cause entry = {*cause, 0, weight_of(cause) * program->work.runs};
        double group_change = 0;
        EACH(other, changes) {
            entry.group_weight +=
                text_same(other->helper, cause->helper) ? weight_of(other) * program->work.runs : 0;
            group_change +=
                text_same(other->helper, cause->helper) ? other->after - other->before : 0;
        }
        if (cause->after > cause->before && entry.group_weight > 0 && group_change > -LEAST_CHANGE)
            PUSH(pool, *ranked, entry);
    }
}

/* Whether it was compared with its counterpart, or is new. */
static bool is_comparable(struct work_pair pair, const struct program_result *program)
{
    const struct program_result *before = program_counterpart(pair.after, program, pair.before);
    return program->work.runs > 0 && (!before || work_is_counted(before));
}

cause_list causes_likeliest(struct pool *pool, struct work_pair pair, const char *program)
{
    SCOPED_POOL(scope);
    ranking ranked = {0};
    cause_list causes = {0};
    double greatest = 0;
    EACH(each, pair.after->programs)
        if (is_comparable(pair, each) && (!program || text_equal(each->name, program) ||
                                          text_equal(each->role, ROLE_TAIL_CALLED)))
            rank_program(scope, pair, each, &ranked);
    if (ranked.count)
        qsort(ranked.items, ranked.count, sizeof *ranked.items, by_rank);
    EACH(entry, ranked)
        greatest = fmax(greatest, fmin(entry->weight, entry->group_weight));
    EACH(entry, ranked)
        if (causes.count < MOST_CAUSES &&
            fmin(entry->weight, entry->group_weight) >= LEAST_PART * greatest)
            PUSH(pool, causes, entry->cause);
    return causes;
}

/* Adds the variant's time for each run of `unit`; with `whole`, that of its other programs too. */
static void add_times(struct work_pair pair, const struct variant_result *variant,
                      const struct program_result *unit, bool whole, int sign,
                      struct time_change *change)
{
    EACH(program, variant->programs) {
        bool tail_called = text_equal(program->role, ROLE_TAIL_CALLED);
        if (!(program == unit || tail_called || whole) || !(program->work.runs > 0))
            continue;
        double runs = program->work.runs / unit->work.runs;
        change->with_others = change->with_others || program != unit;
        change->estimated_ns += sign * runs * work_estimate_ns(pair.scenario, variant, program);
        /* A rare program may have run while it was counted, and never while it was timed. */
        if (!tail_called && (program == unit || !isnan(program->ns_per_call.value)))
            change->measured_ns += sign * runs * program->ns_per_call.value;
    }
}

struct time_change causes_time_change(struct pool *pool, struct work_pair pair, const char *program)
{
    const struct program_result *unit =
        program ? result_program(pair.after, program) : work_leading_program(pair.after);
    const struct program_result *before = program_counterpart(pair.after, unit, pair.before);
    struct time_change change = {unit ? unit->name : NULL, 0, 0, false, {0}};
    if (!unit || !is_comparable(pair, unit) ||
        (pair.before && !program && !(before && before->work.runs > 0)))
        return (struct time_change){NULL, NAN, NAN, false, {0}};
    add_times(pair, pair.after, unit, !program, 1, &change);
    if (pair.before && before)
        add_times(pair, pair.before, before, !program, -1, &change);
    cause_list causes = causes_likeliest(pool, pair, program);
    EACH(cause, causes)
        if (cause->helper && isnan(cause->ns))
            text_list_add_new(pool, &change.unpriced, cause->helper);
    return change;
}

cause_list causes_of_difference(struct pool *pool, struct work_pair pair)
{
    if (!pair.before || !(causes_time_change(pool, pair, NULL).estimated_ns < 0))
        return causes_likeliest(pool, pair, NULL);
    cause_list causes =
        causes_likeliest(pool, (struct work_pair){pair.scenario, pair.after, pair.before}, NULL);
    EACH(cause, causes) {
        struct cause reversed = *cause;
        cause->before = reversed.after;
        cause->after = reversed.before;
        cause->ns = -reversed.ns;
    }
    return causes;
}

const struct check *causes_check_to_explain(const struct gate *gate)
{
    EACH(check, gate->checks)
        if (check->verdict == VERDICT_REGRESSION && !check->at_least &&
            check->kind != CHECK_SLOWDOWN && (check->per || check->kind == CHECK_WORK))
            return check;
    return NULL;
}

struct work_pair causes_pair_of(const struct result *result, const struct check *check)
{
    struct work_pair pair = {0};
    EACH(scenario, result->scenarios)
        pair.scenario = text_equal(scenario->name, check->scenario) ? scenario : pair.scenario;
    pair.after =
        result_variant(pair.scenario, check->variant ? check->variant : result->gate.candidate);
    if (!check->variant)
        pair.before = result_variant(pair.scenario, result->gate.base);
    return pair;
}

const char *causes_program_of(const struct check *check)
{
    bool is_of_all = check->kind == CHECK_HOOKS || check->reason == REASON_YOUNG;
    return is_of_all ? NULL : check->about;
}
