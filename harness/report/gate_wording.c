#include "report/gate_wording.h"

#include "analysis/work.h"
#include "base/text.h"
#include "report/sections.h"

/* Other checks that failed are named, but only this many. */
#define MOST_NAMED 4

static bool is(const struct check *check, const char *verdict)
{
    return text_equal(check->verdict, verdict);
}

static bool of_kind(const struct check *check, const char *kind)
{
    return text_equal(check->kind, kind);
}

static const char *cause_phrase(const struct check *check)
{
    static const char *const phrases[][2] = {
        {CAUSE_EMULATED, "meaningless under emulation"},
        {CAUSE_FEW_CALLS, "from too few calls to judge"},
        {CAUSE_FEW_ROUNDS, "too few rounds fit the time limit"},
        {CAUSE_FEW_BLOCKS, "too few blocks fit the time limit"},
        {CAUSE_LOWER_BOUND, "one cost is only a lower bound"},
        {CAUSE_SUSPECT_TRUTH, "truth is suspect"},
        {CAUSE_NO_TRUTH, "the workload gave nothing to score it against"},
        {CAUSE_UNINFORMATIVE, "the scenario is uninformative"},
        {CAUSE_UNCHANGED, "its own code is unchanged"},
        {CAUSE_YOUNG, "too few to be sure that maps have filled"},
        {CAUSE_NONE_IN_BASE, "the base has next to none, so the ratio is too low"},
        {CAUSE_MAIN_PATH, "its main path never ran"},
        {CAUSE_SIDE_PATH, "some changed lines never ran"},
        {CAUSE_NOT_COUNTED, "its work was not counted"},
        {CAUSE_MINOR, "too small a part to resolve"},
        {CAUSE_LEFT_OUT, "left out"},
        {CAUSE_NEVER_CALLED, "never called"},
        {CAUSE_UNREADABLE, "cannot be read"},
        {CAUSE_UNEVEN, "but the long slots differ, and they decide"},
        {CAUSE_IDLE,
         "but neither side ran a program or used CPU time; is a daemon doing the work?"},
        {CAUSE_BILLS_NOTHING, "only the base bills any"},
    };
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (text_equal(check->cause, phrases[i][0]))
            return phrases[i][1];
    return NULL;
}

static const char *note_of(struct pool *pool, const struct check *check)
{
    text_list notes = {0};
    if (isfinite(check->change_ns.value))
        PUSH(pool, notes,
             pool_printf(pool, "%+.0f ns a %s", page_rounded(check->change_ns.value, 0),
                         check->per));
    if (of_kind(check, CHECK_ERROR))
        PUSH(pool, notes, "candidate less base");
    if (!isnan(check->calls))
        PUSH(pool, notes, pool_printf(pool, "after %.0f calls", check->calls));
    if (cause_phrase(check))
        PUSH(pool, notes, cause_phrase(check));
    if (check->accepted)
        PUSH(pool, notes, "accepted");
    return notes.count ? text_join(pool, notes, ", ") : NULL;
}

static const char *remedy(struct pool *pool, const struct check *check, const char *first)
{
    if (check->accepted)
        return ", which was accepted";
    if (check->advisory)
        return "";
    return pool_printf(pool, " (%s%s--accept %s)", first ? first : "",
                       first ? ", or give " : "to allow that, give ", check->about);
}

static const char *gap_clause(struct pool *pool, const struct check *check)
{
    const char *detail = check->detail ? pool_printf(pool, ": %s", check->detail) : "";
    if (text_equal(check->cause, CAUSE_LEFT_OUT))
        return pool_printf(pool, "%s is new or changed, but was left out%s%s", check->about, detail,
                           remedy(pool, check, NULL));
    if (text_equal(check->cause, CAUSE_NEVER_CALLED))
        return pool_printf(pool, "%s is new or changed, but was never called%s", check->about,
                           remedy(pool, check, "use a workload that calls it"));
    if (text_equal(check->cause, CAUSE_FEW_CALLS))
        return pool_printf(pool, "%s is new, and was called too seldom to judge%s", check->about,
                           remedy(pool, check, "use a workload that calls it more"));
    if (text_equal(check->cause, CAUSE_MAIN_PATH))
        return pool_printf(pool, "the main path of %s never ran%s%s", check->about, detail,
                           remedy(pool, check, MAIN_PATH_REMEDY));
    if (text_equal(check->cause, CAUSE_SIDE_PATH))
        return pool_printf(pool, "some changed lines of %s never ran while its work was counted%s",
                           check->about, detail);
    if (text_equal(check->cause, CAUSE_NOT_COUNTED))
        return pool_printf(pool, "the work of %s was not counted%s%s", check->about, detail,
                           remedy(pool, check, NULL));
    if (text_equal(check->cause, CAUSE_FEW_BLOCKS))
        return pool_printf(pool, "no time was left to see what %s reached%s", check->about,
                           remedy(pool, check, "raise --time-limit"));
    if (text_equal(check->cause, CAUSE_BILLS_NOTHING))
        return pool_printf(pool, "the base bills %s, and the candidate bills none%s", check->about,
                           remedy(pool, check, NULL));
    return pool_printf(pool, "the base's %s can be read and the candidate's cannot%s%s",
                       check->about, detail,
                       remedy(pool, check, "describe it in the scenario's layout"));
}

static const char *percent_change(struct pool *pool, double ratio)
{
    double percent = fabs(ratio - 1) < 0.0005 ? 0 : 100 * (ratio - 1);
    return isnan(ratio) ? "no bound" : pool_printf(pool, "%+.*f%%", fabs(percent) < 100, percent);
}

static const char *age_phrase(struct pool *pool, const struct check *check)
{
    if (!check->long_lived)
        return "";
    return isnan(check->calls) ? "in long slots "
                               : pool_printf(pool, "after %.0f calls ", check->calls);
}

static const char *cost_clause(struct pool *pool, const struct check *check)
{
    const char *who = of_kind(check, CHECK_PROGRAM) ? check->about : "the candidate";
    const char *cause = cause_phrase(check);
    if (isnan(check->value))
        return pool_printf(pool, "the cost of %s could not be measured: %s", who,
                           cause ? cause : "it was never called");
    return pool_printf(
        pool, "%s%s costs %s%s (%s to %s; margin %g%%)%s%s%s", age_phrase(pool, check), who,
        percent_change(pool, check->value),
        text_equal(check->per, PER_WORKLOAD_TIME) ? "" : pool_printf(pool, " a %s", check->per),
        percent_change(pool, check->low), percent_change(pool, check->high),
        100 * (check->limit - 1),
        isfinite(check->change_ns.value)
            ? pool_printf(pool, ", %+.0f ns", page_rounded(check->change_ns.value, 0))
            : "",
        cause ? pool_printf(pool, ", %s", cause) : "",
        of_kind(check, CHECK_PROGRAM) && text_equal(check->cause, CAUSE_FEW_CALLS)
            ? remedy(pool, check, "use a workload that calls it more")
            : "");
}

static const char *work_clause(struct pool *pool, const struct check *check)
{
    const char *who = check->about ? check->about : "the candidate";
    const char *cause = text_equal(check->cause, CAUSE_YOUNG) ? NULL : cause_phrase(check);
    if (text_equal(check->cause, CAUSE_NONE_IN_BASE))
        return pool_printf(pool, "%s has %s where the base has next to none", who, check->detail);
    if (isnan(check->value))
        return pool_printf(pool, "the %s of %s could not be counted: %s", check->detail, who,
                           cause ? cause : "it never ran");
    return pool_printf(pool, "%s has %s %s%s (%s to %s; margin %g%%)%s%s", who,
                       percent_change(pool, check->value), check->detail,
                       check->about ? " a call" : "", percent_change(pool, check->low),
                       percent_change(pool, check->high), 100 * (check->limit - 1),
                       cause ? pool_printf(pool, ", %s", cause) : "",
                       check->about && text_equal(check->cause, CAUSE_FEW_CALLS)
                           ? remedy(pool, check, "use a workload that calls it more")
                           : "");
}

static const char *hooks_clause(struct pool *pool, const struct check *check)
{
    struct estimate change = check->change_ns;
    const char *figure =
        isnan(change.high)
            ? "what that costs could not be bounded"
            : pool_printf(pool, "with them the workload takes %+.0f ns a %s (%s to %s)",
                          change.value, check->per, page_number(pool, change.low, STYLE_COUNT),
                          page_number(pool, change.high, STYLE_COUNT));
    bool holds_up =
        is(check, VERDICT_REGRESSION) || (is(check, VERDICT_INCONCLUSIVE) && !check->advisory);
    return pool_printf(pool, "the attach kinds differ (%s), and %s%s", check->detail, figure,
                       holds_up || check->accepted ? remedy(pool, check, NULL) : "");
}

static const char *figure_clause(struct pool *pool, const struct check *check)
{
    const char *cause = cause_phrase(check);
    if (of_kind(check, CHECK_ERROR) && !is(check, VERDICT_INCONCLUSIVE))
        return pool_printf(pool, "its %s is %s by %.1f points", check->name,
                           check->value > 0 ? "worse" : "better", 100 * fabs(check->value));
    if (is(check, VERDICT_REGRESSION))
        return pool_printf(pool, "%s breaks its budget%s", check->name,
                           check->long_lived ? " once it has run a while" : "");
    if (text_equal(check->cause, CAUSE_MAIN_PATH) || text_equal(check->cause, CAUSE_NOT_COUNTED))
        return pool_printf(pool, "%s could not be resolved, since %s", check->name,
                           gap_clause(pool, check));
    if (text_equal(check->cause, CAUSE_UNREADABLE))
        return pool_printf(pool, "%s leaves out the reading of its totals%s", check->name,
                           remedy(pool, check, "describe them in the scenario's layout"));
    if (text_equal(check->cause, CAUSE_LEFT_OUT))
        return pool_printf(pool, "%s leaves out %s: %s%s", check->name, check->about, check->detail,
                           remedy(pool, check, NULL));
    return pool_printf(pool, "%s could not be resolved%s%s", check->name, cause ? ": " : "",
                       cause ? cause : "");
}

static const char *clause_of(struct pool *pool, const struct result *result,
                             const struct check *check)
{
    const char *where =
        result->scenarios.count > 1 ? pool_printf(pool, "on %s ", check->scenario) : "";
    const char *(*clause)(struct pool *, const struct check *) = figure_clause;
    if (of_kind(check, CHECK_GAP))
        clause = gap_clause;
    else if (of_kind(check, CHECK_WORK))
        clause = work_clause;
    else if (of_kind(check, CHECK_HOOKS))
        clause = hooks_clause;
    else if (of_kind(check, CHECK_COST) || of_kind(check, CHECK_PROGRAM))
        clause = cost_clause;
    return pool_printf(pool, "%s%s", where, clause(pool, check));
}

/* A check of all programs together, on fresh loads. */
static bool is_total(const struct check *check)
{
    return (of_kind(check, CHECK_COST) && !check->long_lived) ||
           (of_kind(check, CHECK_WORK) && !check->about);
}

static bool decides(const struct gate *gate, const struct check *check)
{
    return is(check, gate->verdict) && (is(check, VERDICT_REGRESSION) || !check->advisory) &&
           !(is(check, VERDICT_PASS) && !is_total(check));
}

/* Of the checks that decided, one that gives a reason; else the first. NULL if none stands out. */
static const struct check *leading_check(const struct gate *gate)
{
    const struct check *first = NULL;
    EACH(check, gate->checks) {
        if (!decides(gate, check))
            continue;
        if (of_kind(check, CHECK_GAP))
            return check;
        first = first ? first : check;
    }
    return first;
}

static bool improves(const struct check *check)
{
    if (!is(check, VERDICT_PASS) || check->long_lived || of_kind(check, CHECK_BUDGET) ||
        of_kind(check, CHECK_HOOKS))
        return false;
    return of_kind(check, CHECK_ERROR) ? check->high < -check->limit
                                       : check->high < 2 - check->limit;
}

/* What is said in full even if it did not lead. */
static bool is_told(const struct gate *gate, const struct check *check)
{
    if (is_total(check) || of_kind(check, CHECK_HOOKS) || of_kind(check, CHECK_GAP))
        return true;
    return decides(gate, check) && is(check, VERDICT_REGRESSION) && !check->long_lived &&
           (of_kind(check, CHECK_PROGRAM) || of_kind(check, CHECK_BUDGET));
}

static const char *some_names(struct pool *pool, text_list names)
{
    size_t more = names.count > MOST_NAMED ? names.count - MOST_NAMED : 0;
    names.count -= more;
    return pool_printf(pool, "%s%s", text_join(pool, names, "; "),
                       more ? pool_printf(pool, "; %zu more", more) : "");
}

/* The checks that get no clause of their own. */
static void add_the_rest(struct pool *pool, const struct gate *gate, const struct check *leading,
                         text_list *clauses)
{
    text_list also = {0};
    text_list better = {0};
    text_list unresolved = {0};
    size_t budgets_met = 0;
    EACH(check, gate->checks) {
        if (improves(check))
            PUSH(pool, better,
                 pool_printf(pool, "%s by %.0f%s", check->name,
                             100 * (of_kind(check, CHECK_ERROR) ? -check->value : 1 - check->value),
                             of_kind(check, CHECK_ERROR) ? " points" : "%"));
        if (check == leading || is_told(gate, check))
            continue;
        budgets_met += of_kind(check, CHECK_BUDGET) && is(check, VERDICT_PASS);
        if (decides(gate, check) && !is(check, VERDICT_PASS))
            text_list_add_new(pool, &also, check->name);
        else if (is(check, VERDICT_INCONCLUSIVE) &&
                 (of_kind(check, CHECK_ERROR) || text_equal(check->cause, CAUSE_MINOR) ||
                  check->accepted))
            text_list_add_new(pool, &unresolved, check->name);
    }
    if (also.count)
        PUSH(pool, *clauses,
             pool_printf(pool, "also %s (%s)",
                         text_equal(gate->verdict, VERDICT_REGRESSION) ? "worse" : "undecided",
                         some_names(pool, also)));
    if (better.count)
        PUSH(pool, *clauses, pool_printf(pool, "improved (%s)", some_names(pool, better)));
    if (budgets_met)
        PUSH(
            pool, *clauses,
            pool_printf(pool, "%zu budget%s met", budgets_met, budgets_met == 1 ? " is" : "s are"));
    if (unresolved.count && text_equal(gate->verdict, VERDICT_PASS))
        PUSH(pool, *clauses,
             pool_printf(pool, "not resolved, and so left to the cost (%s)",
                         some_names(pool, unresolved)));
}

static bool compared_errors(const struct gate *gate)
{
    EACH(check, gate->checks)
        if (of_kind(check, CHECK_ERROR) || text_equal(check->cause, CAUSE_UNREADABLE))
            return true;
    return false;
}

/* Where an agent's cost lies, so that work that has moved shows even if the whole is the same. */
static void add_agents_parts(struct pool *pool, const struct result *result, text_list *clauses)
{
    EACH(scenario, result->scenarios) {
        const struct variant_result *base = result_variant(scenario, result->gate.base);
        const struct variant_result *candidate = result_variant(scenario, result->gate.candidate);
        if (!base || !candidate || !candidate->agent.name ||
            isnan(candidate->cost.cpu_fraction.value))
            continue;
        const struct cost *before = &base->cost;
        const struct cost *after = &candidate->cost;
        PUSH(pool, *clauses,
             pool_printf(
                 pool,
                 "%sBPF went from %s%% to %s%% of the machine, and user space from %s%% to %s%%",
                 result->scenarios.count > 1 ? pool_printf(pool, "on %s ", scenario->name) : "",
                 page_number(pool, before->cpu_fraction.value - before->reader_fraction.value,
                             STYLE_PERCENT),
                 page_number(pool, after->cpu_fraction.value - after->reader_fraction.value,
                             STYLE_PERCENT),
                 page_number(pool, before->reader_fraction.value, STYLE_PERCENT),
                 page_number(pool, after->reader_fraction.value, STYLE_PERCENT)));
    }
}

void word_gate(struct pool *pool, struct result *result)
{
    struct gate *gate = &result->gate;
    const struct check *leading = leading_check(gate);
    text_list clauses = {0};
    if (leading)
        PUSH(pool, clauses, clause_of(pool, result, leading));
    EACH(check, gate->checks) {
        check->note = note_of(pool, check);
        if (check != leading && is_told(gate, check))
            PUSH(pool, clauses, clause_of(pool, result, check));
    }
    add_agents_parts(pool, result, &clauses);
    add_the_rest(pool, gate, leading, &clauses);
    EACH(check, gate->checks)
        if (text_equal(check->cause, CAUSE_YOUNG) && text_equal(gate->verdict, VERDICT_PASS))
            text_list_add_new(
                pool, &clauses,
                pool_printf(
                    pool,
                    "no copy had more than %.0f calls, so a cost that starts later was not seen",
                    check->calls));
    gate->explanation = gate_explanation(pool, result);
    if (gate->base && !compared_errors(gate))
        PUSH(pool, clauses, "error was not compared");
    if (gate->identical)
        PUSH(pool, clauses,
             result_variant(result->scenarios.items, gate->base)->agent.name
                 ? "both sides are the same command"
                 : "both sides are the same bytes with the same settings");
    gate->summary = pool_printf(pool, "%s.", text_join(pool, clauses, "; "));
}

void word_self_check(struct pool *pool, struct result *result, uint64_t time_limit_ns)
{
    struct gate *gate = &result->gate;
    const struct check *identical = gate->checks.items;
    EACH(check, gate->checks)
        check->note = check == identical        ? note_of(pool, check)
                      : is(check, VERDICT_PASS) ? "caught"
                                                : "not caught";
    const char *first =
        is(identical, VERDICT_PASS)
            ? "identical programs pass"
            : pool_printf(pool, "identical programs did not pass (%s)", identical->verdict);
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
