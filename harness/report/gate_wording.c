#include "report/gate_wording.h"

#include "base/text.h"
#include "report/check_wording.h"
#include "report/sections.h"

#include <string.h>

/* With "INCONCLUSIVE: " before it and a full stop after, the first line has 160 characters. */
#define SUMMARY_WIDTH 145
/* Of the checks that one excuse settled. */
#define MOST_NAMED 4
/* Bills that are still further off than this have gained nothing worth saying. */
#define MOST_ERROR_OF_A_GAIN 0.2

typedef LIST(const struct check *) check_refs;

/* Lower comes first. A check that follows from another comes after it. */
static int rank_of(const struct check *check)
{
    int rank = 4 * (int)check->kind + check->long_lived;
    if (check->reason == REASON_MODE_SKIPPED || check->reason == REASON_FEW_BLOCKS)
        return rank + 100;

    /* A check of error or of cost says more, where one is broken. */
    if (check->reason == REASON_BILLS_NOTHING)
        return 4 * CHECK_WORK + 3;
    return rank;
}

static check_refs in_order(struct pool *pool, const struct gate *gate, enum verdict verdict)
{
    check_refs found = {0};
    EACH(check, gate->checks) {
        if (check->verdict != verdict)
            continue;
        size_t at = found.count;
        ADD(pool, found);
        for (; at > 0 && rank_of(found.items[at - 1]) > rank_of(check); at--)
            found.items[at] = found.items[at - 1];
        found.items[at] = check;
    }
    return found;
}

static bool is_whole(const struct check *check)
{
    return (check->kind == CHECK_COST || check->kind == CHECK_WORK) &&
           !text_equal(check->per, "call");
}

/* Whether an earlier check of the list has said the same in other words. */
static bool repeats(check_refs checks, const struct check *check)
{
    for (const struct check **other = checks.items; *other != check; other++) {
        bool is_same_subject = (*other)->kind == check->kind &&
                               text_same((*other)->about, check->about) &&
                               text_equal((*other)->scenario, check->scenario);
        bool is_same_cost =
            is_whole(*other) && is_whole(check) && text_equal((*other)->scenario, check->scenario);
        bool follows_from_time = check->reason == REASON_BILLS_NOTHING &&
                                 (*other)->reason == check->reason &&
                                 text_equal((*other)->about, TIME_METRIC);
        if (is_same_cost || follows_from_time)
            return true;
        if (is_same_subject && (check->long_lived || (check->kind == CHECK_ERROR &&
                                                      !text_equal(check->about, TIME_METRIC))))
            return true;
    }
    return false;
}

static text_list clauses_of(struct pool *pool, const struct result *result, check_refs checks)
{
    text_list clauses = {0};
    EACH(check, checks)
        if (!repeats(checks, *check))
            text_list_add_new(pool, &clauses, check_clause(pool, result, *check));
    return clauses;
}

static bool is_gain(const struct check *check)
{
    if (check->kind == CHECK_ERROR)
        return check->high < 0 && check->value < -check->limit &&
               check->after < MOST_ERROR_OF_A_GAIN;
    if (check->kind == CHECK_MEMORY)
        return check->value < 1 / check->limit && check->before - check->after > 1 << 20;
    if (check->kind == CHECK_LINES)
        return check->after < check->before - 2 * (check->limit - check->before);
    return is_whole(check) && check->high < 1 && check->value < 2 - check->limit &&
           (!check->long_lived || isnan(check->calls));
}

/* A candidate that has stopped doing its job, or whose cost is partly hidden, has gained nothing.
 */
static check_refs gains_of(struct pool *pool, const struct gate *gate)
{
    check_refs gains = {0};
    EACH(check, gate->checks) {
        bool spoils = check->kind == CHECK_JOB || check->kind == CHECK_GAP ||
                      check->kind == CHECK_HOOKS || check->kind == CHECK_SLOWDOWN;
        bool is_stuck = check->verdict == VERDICT_INCONCLUSIVE && !check->wants_samples;
        if (spoils && (is_stuck || check->verdict == VERDICT_REGRESSION))
            return gains;
    }

    check_refs met = in_order(pool, gate, VERDICT_PASS);
    EACH(check, met)
        if (is_gain(*check))
            PUSH(pool, gains, *check);
    return gains;
}

static const char *some_names(struct pool *pool, text_list names)
{
    size_t more = names.count > MOST_NAMED ? names.count - MOST_NAMED : 0;
    names.count -= more;
    return pool_printf(pool, "%s%s", text_join(pool, names, "; "),
                       more ? pool_printf(pool, "; %zu more", more) : "");
}

static const char *excused_name(struct pool *pool, const struct check *check)
{
    const char *name = check->name;
    if (check->reason == REASON_SIDE_PATH)
        name = pool_printf(pool, "%s (%s)", name, check->detail);
    return check->where ? pool_printf(pool, "%s %s", name, check->where) : name;
}

static text_list excuses_of(struct pool *pool, const struct gate *gate)
{
    text_list phrases = {0};
    EACH(check, gate->checks)
        if (check->excuse)
            text_list_add_new(pool, &phrases, excuse_phrase(check->excuse));

    text_list lines = {0};
    EACH(phrase, phrases) {
        text_list names = {0};
        EACH(check, gate->checks)
            if (text_equal(excuse_phrase(check->excuse), *phrase))
                text_list_add_new(pool, &names, excused_name(pool, check));
        PUSH(pool, lines, pool_printf(pool, "%s: %s", *phrase, some_names(pool, names)));
    }
    return lines;
}

static text_list remedies_of(struct pool *pool, const struct gate *gate, check_refs losses,
                             check_refs undecided)
{
    const check_refs lists[] = {losses, undecided};
    text_list remedies = {0};
    text_list names = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        EACH(each, lists[i]) {
            const struct check *check = *each;
            if (losses.count && check->wants_samples)
                continue;
            if (check_remedy(gate, check))
                text_list_add_new(pool, &remedies, check_remedy(gate, check));
            if (check_invites_accepting(check))
                text_list_add_new(pool, &names, check->about);
        }
    }

    const char *words[] = {"--accept", text_join(pool, names, ",")};
    if (names.count)
        PUSH(pool, remedies,
             pool_printf(pool, "%sif that is meant, give %s", remedies.count ? "or, " : "",
                         text_shell_words(pool, (text_list){words, COUNT_OF(words), 0})));
    return remedies;
}

static size_t count_of_kind(const struct gate *gate, enum check_kind kind)
{
    size_t count = 0;
    EACH(check, gate->checks)
        count += check->kind == kind;
    return count;
}

/* Where an agent's cost lies, so that work that has moved shows even if the whole is the same. */
static void add_agents_parts(struct pool *pool, const struct result *result, text_list *notes)
{
    EACH(scenario, result->scenarios) {
        const struct variant_result *base = result_variant(scenario, result->gate.base);
        const struct variant_result *candidate = result_variant(scenario, result->gate.candidate);
        if (!base || !candidate || !candidate->agent.name ||
            isnan(candidate->cost.cpu_fraction.value))
            continue;

        const struct cost *before = &base->cost;
        const struct cost *after = &candidate->cost;
        PUSH(pool, *notes,
             pool_printf(
                 pool,
                 "%sBPF went from %s%% to %s%% of the machine, and user space from %s%% to %s%%.",
                 result->scenarios.count > 1 ? pool_printf(pool, "On %s, ", scenario->name) : "",
                 page_number(pool, before->cpu_fraction.value - before->reader_fraction.value,
                             STYLE_PERCENT),
                 page_number(pool, after->cpu_fraction.value - after->reader_fraction.value,
                             STYLE_PERCENT),
                 page_number(pool, before->reader_fraction.value, STYLE_PERCENT),
                 page_number(pool, after->reader_fraction.value, STYLE_PERCENT)));
    }
}

static text_list notes_of(struct pool *pool, const struct result *result)
{
    const struct gate *gate = &result->gate;
    text_list notes = {0};
    add_agents_parts(pool, result, &notes);
    if (!result->scenarios.count)
        return notes;

    const struct scenario_result *first = result->scenarios.items;
    if (text_equal(gate->by, BY_REPLAY))
        PUSH(pool, notes,
             pool_printf(
                 pool,
                 "This was replayed on %.0f %s switches of %.0f CPUs. No verifier saw the code.",
                 first->timeline.switches, first->timeline.source, first->cpus));
    if (gate->identical)
        PUSH(pool, notes,
             result_variant(first, gate->base)->agent.name
                 ? "Both sides are the same command."
                 : "Both sides are the same bytes with the same settings.");
    return notes;
}

/* In some mode its share error was met, and in none was a loss accepted. */
static bool errors_hold(const struct gate *gate)
{
    bool any = false;
    EACH(check, gate->checks) {
        if (check->kind == CHECK_ERROR && check->excuse == EXCUSE_ACCEPTED_LOSS)
            return false;
        any = any || (text_equal(check->name, "share") && check->verdict == VERDICT_PASS);
    }
    return any;
}

/* The largest gain in cost; else the first gain; else how near the dearest mode came to its limit.
 */
static const char *reason_for_pass(struct pool *pool, const struct result *result, check_refs gains)
{
    const struct gate *gate = &result->gate;
    const struct check *best = gains.count ? gains.items[0] : NULL;
    EACH(gain, gains)
        if (is_whole(*gain) && (!is_whole(best) || (*gain)->value < best->value))
            best = *gain;
    if (best)
        return check_clause(pool, result, best);

    size_t budgets = count_of_kind(gate, CHECK_BUDGET);
    const char *met =
        pool_printf(pool, "%zu budget%s met", budgets, budgets == 1 ? " is" : "s are");
    if (!gate->base)
        return met;

    const struct check *whole = gate->checks.items;
    double high = whole->high;
    EACH(check, gate->checks)
        if (is_whole(check) && check->long_lived == whole->long_lived)
            high = fmax(high, check->high);
    const char *change =
        high <= 1 ? "no" : pool_printf(pool, "at most %.1f%%", ceil(1000 * (high - 1)) / 10);
    return pool_printf(
        pool, "the candidate is %s dearer%s (margin %g%%)%s%s%s", change,
        whole->kind == CHECK_WORK ? " by work" : "", page_rounded(100 * (whole->limit - 1), 3),
        errors_hold(gate) ? ", and its errors hold" : "", budgets ? "; " : "", budgets ? met : "");
}

/* A clause that is too long loses its details, which the lists below it keep. */
static const char *first_line_of(struct pool *pool, const char *clause)
{
    char *line = pool_strdup(pool, text_printable(pool, clause));
    for (size_t at = strlen(line); at > 0 && text_width(line) > SUMMARY_WIDTH; at--)
        if (text_starts(line + at, ": ") || text_starts(line + at, "; "))
            line[at] = '\0';
    return pool_printf(pool, "%s.", text_shorten(pool, line, SUMMARY_WIDTH));
}

static const char *summary_of(struct pool *pool, const struct result *result, check_refs gains)
{
    const struct gate *gate = &result->gate;
    const char *reason = "nothing was proven";
    if (gate->verdict == VERDICT_PASS)
        reason = reason_for_pass(pool, result, gains);
    else if (gate->losses.count || gate->undecided.count)
        reason = gate->losses.count ? gate->losses.items[0] : gate->undecided.items[0];

    if (gate->verdict == VERDICT_PASS && gate->base && !count_of_kind(gate, CHECK_ERROR))
        reason = pool_printf(pool, "%s; error was not compared", reason);
    return first_line_of(pool, reason);
}

/* That a cost cannot be bounded is beside the point, once its slowdown has proven it too high. */
static bool is_overtaken(check_refs losses, const struct check *check)
{
    EACH(loss, losses)
        if ((*loss)->kind == CHECK_SLOWDOWN)
            return check->reason == REASON_TIMERS || check->reason == REASON_SYSCALLS;
    return false;
}

void word_gate(struct pool *pool, struct result *result)
{
    struct gate *gate = &result->gate;
    EACH(check, gate->checks)
        check->note = check_note(pool, check);

    check_refs losses = in_order(pool, gate, VERDICT_REGRESSION);
    check_refs gains = gains_of(pool, gate);

    /* Once the gate has failed, what more samples would have settled was not waited for. */
    check_refs open = in_order(pool, gate, VERDICT_INCONCLUSIVE);
    check_refs undecided = {0};
    bool is_stuck = losses.count > 0;
    EACH(check, open)
        is_stuck = is_stuck || !(*check)->wants_samples;
    EACH(check, open)
        if ((!is_stuck || !(*check)->wants_samples || (*check)->is_striking) &&
            !is_overtaken(losses, *check))
            PUSH(pool, undecided, *check);

    gate->losses = clauses_of(pool, result, losses);
    gate->undecided = clauses_of(pool, result, undecided);
    gate->gains = clauses_of(pool, result, gains);
    gate->excused = excuses_of(pool, gate);
    gate->remedies = remedies_of(pool, gate, losses, undecided);
    gate->notes = notes_of(pool, result);
    gate->summary = summary_of(pool, result, gains);
    gate->explanation = gate_explanation(pool, result);
}

void word_self_check(struct pool *pool, struct result *result, uint64_t time_limit_ns)
{
    struct gate *gate = &result->gate;
    const struct check *identical = gate->checks.items;
    EACH(check, gate->checks) {
        if (check == identical)
            check->note = check_note(pool, check);
        else
            check->note = check->verdict == VERDICT_PASS ? "caught" : "not caught";
    }

    const char *first = identical->verdict == VERDICT_PASS
                            ? "identical programs pass"
                            : pool_printf(pool, "identical programs did not pass (%s)",
                                          verdict_names[identical->verdict]);
    if (isnan(gate->resolves))
        gate->summary = pool_printf(
            pool,
            "%s, and no added cost was caught in time; raise --time-limit, or quieten the machine.",
            first);
    else
        gate->summary = pool_printf(pool,
                                    "%s; the smallest regression resolved was %.1f%%, at a margin "
                                    "of %g%% and within %.0f s.",
                                    first, 100 * gate->resolves, 100 * (identical->limit - 1),
                                    (double)time_limit_ns / 4e9);
}
