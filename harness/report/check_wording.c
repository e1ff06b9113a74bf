#include "report/check_wording.h"

#include "analysis/work.h"
#include "base/text.h"
#include "report/caveat_wording.h"
#include "report/page.h"

#define LONGER "raise --time-limit"
#define LONGER_TIMELINE "give a longer --timeline"
#define OTHER_TIMELINE "give a --timeline that runs it, or gate by work"
#define OTHER_WORKLOAD "give a scenario whose workload runs it"
/* From here up, a ratio reads better as "times". */
#define LEAST_TIMES 2

/* `phrase` says why a figure decides nothing, or what a fact is in a few words. */
static const struct {
    const char *phrase;
    const char *remedy;
} reasons[REASON_COUNT] = {
    [REASON_FEW_CALLS] = {"there were too few calls to judge", OTHER_WORKLOAD " more often"},
    [REASON_FEW_ROUNDS] = {"too few rounds fit the time limit", LONGER},
    [REASON_FEW_BLOCKS] = {"too few blocks fit the time limit", LONGER},
    [REASON_YOUNG] = {"it had too few calls for its maps to have filled",
                      LONGER ", or give a workload that switches more often"},
    [REASON_LOWER_BOUND] = {"it is only a lower bound", "measure its slowdown with `run`"},
    [REASON_BASE_LOWER_BOUND] = {"the base's is only a lower bound",
                                 "measure both slowdowns with `run`"},
    [REASON_BOTH_LOWER_BOUNDS] = {"both are only lower bounds",
                                  "measure both slowdowns with `run`"},
    [REASON_NO_TRUTH] = {"the workload gave nothing to score it against",
                         "give another scenario, on a host with cgroup v2"},
    [REASON_NONE_IN_BASE] = {"the base has next to none", NULL},
    [REASON_IDLE] = {"neither side ran a program or used CPU time",
                     "if a daemon does the work, start that as the agent"},
    [REASON_NO_RATIO] = {"it was 0 in some run, and so has no ratio",
                         "have it printed with more digits"},
    [REASON_CROWDED] = {"other processes left the CPUs no idle time", "gate on a quieter host"},
    [REASON_LEFT_OUT] = {"left out", "gate it on a host that can run it"},
    [REASON_NEVER_CALLED] = {"never called", OTHER_WORKLOAD},
    [REASON_MAIN_PATH] = {"its main path never ran", MAIN_PATH_REMEDY},
    [REASON_SIDE_PATH] = {"changed lines never ran",
                          "give a scenario whose workload runs those lines"},
    [REASON_REMOVED_LINES] = {"removed lines never ran", OTHER_TIMELINE},
    [REASON_NOT_COUNTED] = {"its work was not counted", NULL},
    [REASON_MODE_SKIPPED] = {"not measured", NULL},
    [REASON_NOT_REPLAYED] = {"not replayed", "gate by work or by time"},
    [REASON_FEW_SWITCHES] = {"too few switches", LONGER_TIMELINE},
    [REASON_HOOKS] = {"it cannot be bounded", "gate by time, on a quiet host"},
    [REASON_SYSCALLS] = {"every system call becomes slower", "hook a function in its place"},
    [REASON_TIMERS] = {"no statistic has its timers",
                       "do that work in a program, or in the reader"},
    [REASON_WAKE_UPS] = {"counts cannot see what that costs", "gate by time"},
    [REASON_UNREADABLE] = {"cannot be read", "describe them in the scenario's layout"},
    [REASON_BILLS_NOTHING] = {"only the base bills any", NULL},
    [REASON_NEITHER_BILLS] = {"neither side bills any", "check the layout, or give lower --rates"},
    [REASON_BILLS_THREADS] = {"under the ids of threads",
                              "key its totals by the process, or say so in the layout"},
    [REASON_IMPOSSIBLE] = {"more than is possible", "look for a subtraction that wraps"},
    [REASON_REMOVED] = {"only the base has it", NULL},
    [REASON_NO_LONGER_RUNS] = {"only the base's runs", "see that it is attached"},
    [REASON_NO_EFFECT] = {"only the base's writes anything", NULL},
    [REASON_SHRUNK] = {"too small for what the base's held", "give the map more room"},
    [REASON_FEWER_PROCESSES] = {"fewer than the base has", NULL},
    [REASON_UNWRITTEN] = {"only the base writes it", NULL},
    [REASON_FAILING] = {"they now fail", "give the map more room"},
    [REASON_GROWING] = {"it only grows", "delete the entries that are done with"},
};

const char *excuse_phrase(enum excuse excuse)
{
    static const char *const phrases[EXCUSE_COUNT] = {
        [EXCUSE_SAME_CODE] = "the same code, maps and settings",
        [EXCUSE_TOO_SMALL] = "too small to matter",
        [EXCUSE_MINOR_PART] = "a small part of the total, and under 1.5 times as dear",
        [EXCUSE_FAILURE_PATH] = "reached only when a helper fails",
        [EXCUSE_BASE_IS_WRONG] = "the base's own share error is over 20%",
        [EXCUSE_OTHER_SCENARIO] = "measured in another scenario or mode",
        [EXCUSE_ACCEPTED] = "accepted",
        [EXCUSE_ACCEPTED_LOSS] = "accepted",
        [EXCUSE_IDLE_SETTING] = "a setting leaves out the idle task",
    };
    return phrases[excuse];
}

/* NULL if only its interval stands in the way. */
static const char *obstacle_of(const struct check *check)
{
    return check->stopped_by ? caveat_obstacle(check->stopped_by) : reasons[check->reason].phrase;
}

/* What was not measured. */
static const char *gap_clause(struct pool *pool, const struct check *check)
{
    const char *about = check->about;
    const char *detail = check->detail ? pool_printf(pool, ": %s", check->detail) : "";
    switch (check->reason) {
    case REASON_LEFT_OUT:
        return pool_printf(pool, "%s is new or changed, but was left out%s", about, detail);
    case REASON_NEVER_CALLED:
        return pool_printf(pool, "%s is new or changed, but was never called", about);
    case REASON_FEW_CALLS:
        return pool_printf(pool, "%s is new, and was called too seldom to judge", about);
    case REASON_MAIN_PATH:
        return pool_printf(pool, "the main path of %s never ran%s", about, detail);
    case REASON_SIDE_PATH:
        return pool_printf(pool, "changed lines of %s never ran%s", about, detail);
    case REASON_REMOVED_LINES:
        return pool_printf(pool, "lines that are gone from %s never ran in the base%s", about,
                           detail);
    case REASON_NOT_COUNTED:
        return pool_printf(pool, "the work of %s was not counted%s", about, detail);
    case REASON_MODE_SKIPPED:
        return "nothing was measured, since the gate could no longer pass";
    case REASON_NOT_REPLAYED:
        return check->detail;
    case REASON_FEW_SWITCHES:
        return "the timeline has too few switches in a round; it takes 100,000";
    case REASON_SYSCALLS:
        return pool_printf(pool, "%s makes every system call slower, by more than a gate can bound",
                           check->detail);
    case REASON_TIMERS:
        return pool_printf(pool, "%s starts a timer or queues work, whose cost a gate cannot bound",
                           check->detail);
    case REASON_WAKE_UPS:
        return "it wakes its reader more often, and counts cannot see what that costs";
    default:
        return "no time was left to see which lines ran and which maps were written";
    }
}

static const char *fact_clause(struct pool *pool, const struct check *check)
{
    const char *about = check->about;
    const char *detail = check->detail ? pool_printf(pool, ": %s", check->detail) : "";
    switch (check->reason) {
    case REASON_UNREADABLE:
        return pool_printf(pool, "the base's %s can be read and the candidate's cannot%s", about,
                           detail);
    case REASON_BILLS_NOTHING:
        return pool_printf(pool, "the base bills %s, and the candidate bills none", about);
    case REASON_NEITHER_BILLS:
        return "neither side bills any time to the workload";
    case REASON_BILLS_THREADS:
        return pool_printf(
            pool, "it bills threads in place of processes, and so loses %.0f%% of the time",
            100 * check->after);
    case REASON_IMPOSSIBLE:
        return pool_printf(
            pool, "it bills more time than the CPUs had: %.3g times as much, to one process",
            check->after);
    case REASON_REMOVED:
        return pool_printf(pool, "the program %s has been removed", about);
    case REASON_NO_LONGER_RUNS:
        return pool_printf(pool, "the program %s is loaded, but no longer runs", about);
    case REASON_NO_EFFECT:
        return pool_printf(pool, "the program %s no longer writes anything", about);
    case REASON_SHRUNK:
        return pool_printf(pool,
                           "the map %s now has room for %.0f entries, and the base's held %.0f",
                           about, check->after, check->before);
    case REASON_FEWER_PROCESSES:
        return pool_printf(pool, "it has fewer processes than the base: %.0f of %.0f", check->after,
                           check->before);
    case REASON_UNWRITTEN:
        return pool_printf(pool, "it no longer writes the map %s, which the base writes", about);
    case REASON_FAILING:
        return pool_printf(pool, "its updates of %s now fail: %.0f times, against %.0f in the base",
                           about, check->after, check->before);
    case REASON_GROWING:
        return pool_printf(
            pool, "the map %s only grows: it gained %.0f entries while the base's gained %.0f",
            about, check->after, check->before);
    default:
        return gap_clause(pool, check);
    }
}

/* Tenths matter only near the margin. */
static const char *percent(struct pool *pool, double fraction)
{
    int decimals = fabs(fraction) < 0.0995;
    return pool_printf(pool, "%.*f%%", decimals, page_rounded(100 * fraction, decimals));
}

/* As in "36% dearer (29% to 42%; margin 5%)". `each` follows the comparison. */
static const char *comparison(struct pool *pool, const struct check *check, const char *each)
{
    bool is_bounded = !isnan(check->low) && !isnan(check->high);
    const char *margin =
        pool_printf(pool, "margin %g%%", page_rounded(100 * (check->limit - 1), 3));
    if (check->value >= LEAST_TIMES)
        return pool_printf(
            pool, "%.1f times as dear%s%s", check->value, each,
            is_bounded ? pool_printf(pool, " (%.1f to %.1f)", check->low, check->high) : "");

    bool is_cheaper = check->value < 1;
    double sign = is_cheaper ? -1 : 1;
    const char *range = pool_printf(
        pool, "%s to %s", percent(pool, sign * ((is_cheaper ? check->high : check->low) - 1)),
        percent(pool, sign * ((is_cheaper ? check->low : check->high) - 1)));
    if (check->verdict != VERDICT_PASS)
        range = pool_printf(pool, "%s; %s", range, margin);
    return pool_printf(pool, "%s %s%s (%s)", percent(pool, sign * (check->value - 1)),
                       is_cheaper ? "cheaper" : "dearer", each, is_bounded ? range : margin);
}

static const char *cost_clause(struct pool *pool, const struct check *check)
{
    bool is_of_program = text_equal(check->per, "call");
    const char *who = is_of_program ? check->about : "the candidate";
    const char *obstacle = check->verdict == VERDICT_INCONCLUSIVE ? obstacle_of(check) : NULL;
    if (check->reason == REASON_YOUNG && obstacle)
        return pool_printf(
            pool,
            "no copy had more than %.0f calls, and it takes %.0f to show a cost that starts late",
            check->calls, check->after);
    if (obstacle || isnan(check->value))
        return pool_printf(pool, "the %s of %s is not known: %s",
                           check->kind == CHECK_WORK ? "work" : "cost", who,
                           obstacle ? obstacle : "it never ran");

    const char *age = "";
    if (check->long_lived)
        age = isnan(check->calls) ? "in long slots, "
                                  : pool_printf(pool, "after %.0f calls, ", check->calls);
    const char *each = pool_printf(pool, "%s%s", is_of_program ? " a call" : "",
                                   check->kind == CHECK_WORK ? " by work" : "");
    return pool_printf(pool, "%s%s %s %s", age, who,
                       check->verdict == VERDICT_INCONCLUSIVE ? "seems" : "is",
                       comparison(pool, check, each));
}

static const char *hooks_clause(struct pool *pool, const struct check *check)
{
    if (check->verdict == VERDICT_REGRESSION)
        return pool_printf(pool, "%s, and with that the candidate is %s", check->detail,
                           comparison(pool, check, ""));
    if (check->kind == CHECK_SLOWDOWN && !obstacle_of(check) && !isnan(check->value))
        return pool_printf(pool, "%s, and with that the candidate seems %s", check->detail,
                           comparison(pool, check, ""));
    return pool_printf(pool, "%s, and what that costs could not be bounded", check->detail);
}

static const char *memory_clause(struct pool *pool, const struct check *check)
{
    return pool_printf(pool, "the %s went from %.1f to %.1f MiB (margin %g%%)", check->name,
                       check->before / (1 << 20), check->after / (1 << 20),
                       page_rounded(100 * (check->limit - 1), 3));
}

static const char *lines_clause(struct pool *pool, const struct check *check)
{
    bool blames = check->detail && check->after > check->before;
    return pool_printf(
        pool, "it moves %.2f cache lines between CPUs for each switch, against the base's %.2f%s",
        check->after, check->before,
        blames ? pool_printf(pool, "; the rise is mostly in %s", check->detail) : "");
}

static const char *budget_clause(struct pool *pool, const struct check *check)
{
    enum style style = text_equal(check->unit, "fraction") ? STYLE_PERCENT : STYLE_PLAIN;
    const char *unit = style == STYLE_PERCENT ? "%" : "";
    const char *amounts = pool_printf(
        pool, "%s%s, against %s %s%s", page_number(pool, check->value, style), unit,
        check->at_least ? "at least" : "at most", page_number(pool, check->limit, style), unit);
    if (check->verdict == VERDICT_REGRESSION)
        return pool_printf(pool, "%s breaks its budget%s: %s", check->name,
                           check->long_lived ? " once it has run a while" : "", amounts);
    if (check->reason == REASON_MAIN_PATH || check->reason == REASON_NOT_COUNTED)
        return pool_printf(pool, "%s is not known, since %s", check->name,
                           fact_clause(pool, check));
    if (check->reason == REASON_LEFT_OUT)
        return pool_printf(pool, "%s leaves out %s: %s", check->name, check->about, check->detail);
    if (obstacle_of(check))
        return pool_printf(pool, "%s is not known: %s", check->name,
                           check->detail ? check->detail : obstacle_of(check));
    return pool_printf(pool, "%s is too near its budget to tell: %s", check->name, amounts);
}

static const char *clause_by_kind(struct pool *pool, const struct result *result,
                                  const struct check *check)
{
    switch (check->kind) {
    case CHECK_JOB:
    case CHECK_GAP:
        return fact_clause(pool, check);
    case CHECK_ERROR:
        if (check->reason == REASON_NO_TRUTH && text_equal(check->about, BILLS_CGROUP))
            return "its cgroups were not checked, since the workloads had none of their own";
        if (check->verdict == VERDICT_INCONCLUSIVE && obstacle_of(check))
            return pool_printf(pool, "its errors are not known: %s", obstacle_of(check));
        return error_clause(pool, result, check);
    case CHECK_HOOKS:
    case CHECK_SLOWDOWN:
        return hooks_clause(pool, check);
    case CHECK_MEMORY:
        return memory_clause(pool, check);
    case CHECK_LINES:
        return lines_clause(pool, check);
    case CHECK_BUDGET:
        return budget_clause(pool, check);
    default:
        return cost_clause(pool, check);
    }
}

const char *check_clause(struct pool *pool, const struct result *result, const struct check *check)
{
    const char *clause = clause_by_kind(pool, result, check);
    bool holds_anywhere = check->reason == REASON_LEFT_OUT || check->reason == REASON_REMOVED ||
                          check->reason == REASON_UNREADABLE || check->reason == REASON_TIMERS ||
                          check->reason == REASON_SYSCALLS ||
                          check->reason == REASON_NOT_REPLAYED ||
                          check->reason == REASON_FEW_SWITCHES;
    return check->where && !holds_anywhere ? pool_printf(pool, "%s, %s", check->where, clause)
                                           : clause;
}

/* A replay has no workload to change, and gains nothing from more time. NULL for the usual remedy.
 */
static const char *remedy_for_replay(const struct check *check)
{
    switch (check->reason) {
    case REASON_NONE:
        return check->kind == CHECK_ERROR ? "give more --rounds" : LONGER_TIMELINE;
    case REASON_YOUNG:
    case REASON_FEW_BLOCKS:
        return LONGER_TIMELINE;
    case REASON_FEW_CALLS:
    case REASON_NEVER_CALLED:
    case REASON_SIDE_PATH:
    case REASON_NO_TRUTH:
        return OTHER_TIMELINE;
    case REASON_LEFT_OUT:
        return reasons[REASON_NOT_REPLAYED].remedy;
    default:
        return NULL;
    }
}

const char *check_remedy(const struct gate *gate, const struct check *check)
{
    if (check->stopped_by == CAVEAT_EMULATED)
        return "gate with --by work, or on real CPUs";
    if (check->stopped_by)
        return "see the warnings, and run it again";
    if (check->kind == CHECK_MEMORY)
        return "raise --memory-margin";
    if (check->verdict == VERDICT_REGRESSION && !isnan(check->limit))
        return NULL;
    if (text_equal(gate->by, BY_REPLAY) && remedy_for_replay(check))
        return remedy_for_replay(check);
    return check->reason ? reasons[check->reason].remedy : LONGER;
}

bool check_invites_accepting(const struct check *check)
{
    if (check->verdict == VERDICT_REGRESSION)
        return check->can_be_accepted;

    bool lacks_only_time = check->reason == REASON_NONE || check->reason == REASON_FEW_BLOCKS ||
                           check->reason == REASON_FEW_ROUNDS;
    if (check->stopped_by || (lacks_only_time && check->kind != CHECK_HOOKS))
        return false;
    return check->can_be_accepted || (check->kind == CHECK_BUDGET && check->about);
}

const char *check_note(struct pool *pool, const struct check *check)
{
    text_list notes = {0};
    if (isfinite(check->change_ns.value))
        PUSH(pool, notes,
             pool_printf(pool, "%+.0f ns a %s", page_rounded(check->change_ns.value, 0),
                         check->per));
    if (!isnan(check->calls))
        PUSH(pool, notes, pool_printf(pool, "after %.0f calls", check->calls));
    if (check->excuse)
        PUSH(pool, notes, excuse_phrase(check->excuse));
    else if ((check->verdict == VERDICT_INCONCLUSIVE || isnan(check->limit)) && obstacle_of(check))
        PUSH(pool, notes, obstacle_of(check));
    return notes.count ? text_join(pool, notes, ", ") : NULL;
}
