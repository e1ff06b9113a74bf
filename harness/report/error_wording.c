/* Says what a difference in error means: which way the bills are wrong, and who gains or loses. */
#include "report/check_wording.h"

#include "base/text.h"
#include "report/sections.h"
#include "result/figures.h"

/* A cause is named if it accounts for this much of the difference. */
#define MAIN_PART 0.4
/* A name that gains or loses less of the whole than this is not singled out. */
#define LEAST_NAMED 0.02

struct sides {
    const struct scenario_result *scenario;
    const struct variant_result *base;
    const struct variant_result *candidate;
    const char *metric;
};

static struct sides sides_of(const struct result *result, const struct check *check)
{
    struct sides sides = {scenario_named(result, check->scenario), .metric = TIME_METRIC};
    sides.base = result_variant(sides.scenario, result->gate.base);
    sides.candidate = result_variant(sides.scenario, result->gate.candidate);
    if (text_list_has(sides.scenario->metrics, check->about))
        sides.metric = check->about;
    return sides;
}

/* What it bills in all, once scaled up, over the true amount. */
static double billed_part(const struct variant_result *variant, const char *metric)
{
    return 1 + figure_value(&figures[FIGURE_BIAS], figure_owner_of(variant, metric)).value;
}

/* NULL unless it is near such a fraction, as a wrong unit would make it. */
static const char *fraction_name(double part)
{
    static const char *const names[] = {"a tenth", "a hundredth", "a thousandth"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (fabs(log10(part) + (double)i + 1) < log10(1.5))
            return names[i];
    return NULL;
}

static const char *amount_clause(struct pool *pool, struct sides sides)
{
    double before = billed_part(sides.base, sides.metric);
    double after = billed_part(sides.candidate, sides.metric);
    const char *truth = pool_printf(pool, "the true %s", sides.metric);
    if (fraction_name(after))
        return pool_printf(pool, "it bills %s of %s", fraction_name(after), truth);
    if (after < 0.001)
        return pool_printf(pool, "it bills a thousandth of %s, or less", truth);
    if (after >= 1e5)
        return pool_printf(pool, "it bills %.1e times %s", after, truth);
    if (after >= 2)
        return pool_printf(pool, "it bills %.*f times %s, where the base bills %.2f times",
                           after < 10, after, truth, before);
    if (!(before > 0.5 && before < 2))
        return pool_printf(pool, "it bills %.0f%% of %s, where the base bills %.0f%%", 100 * after,
                           truth, 100 * before);
    return pool_printf(
        pool, "it bills %.0f%% %s %s than the base: %.0f%% of the true amount, against %.0f%%",
        100 * fabs(after / before - 1), after < before ? "less" : "more", sides.metric, 100 * after,
        100 * before);
}

struct account {
    const char *name;
    double truth;
    double billed;
};

typedef LIST(struct account) account_list;

static void add_to_account(struct pool *pool, account_list *accounts, struct account more)
{
    if (isnan(more.billed) || !more.name)
        return;
    EACH(account, *accounts) {
        if (text_equal(account->name, more.name)) {
            account->truth += more.truth;
            account->billed += more.billed;
            return;
        }
    }
    PUSH(pool, *accounts, more);
}

/* By the processes' names, or by cgroup. */
static account_list accounts_of(struct pool *pool, struct sides sides, bool by_cgroup)
{
    const struct scenario_result *scenario = sides.scenario;
    size_t column = (size_t)(sides.candidate - scenario->variants.items);
    size_t metric = 0;
    while (!text_equal(scenario->metrics.items[metric], sides.metric))
        metric++;

    account_list accounts = {0};
    EACH(row, scenario->processes)
        if (!by_cgroup)
            add_to_account(pool, &accounts,
                           (struct account){row->comm, row->truth.of[metric],
                                            row->attributed.items[column].of[metric]});
    EACH(row, scenario->cgroups)
        if (by_cgroup)
            add_to_account(pool, &accounts,
                           (struct account){row->name, row->truth.of[metric],
                                            row->attributed.items[column].of[metric]});
    return accounts;
}

/* As in "; web is over-billed, and cron under-billed"; or empty. */
static const char *who_gains(struct pool *pool, account_list accounts)
{
    struct account whole = {0};
    EACH(account, accounts) {
        whole.truth += account->truth;
        whole.billed += account->billed;
    }

    const char *gains = NULL;
    const char *loses = NULL;
    double most = LEAST_NAMED;
    double least = -LEAST_NAMED;
    EACH(account, accounts) {
        double gain = account->billed / whole.billed - account->truth / whole.truth;
        gains = gain > most ? account->name : gains;
        loses = gain < least ? account->name : loses;
        most = fmax(most, gain);
        least = fmin(least, gain);
    }
    return gains && loses
               ? pool_printf(pool, "; %s is over-billed, and %s under-billed", gains, loses)
               : "";
}

static const char *proven_clause(struct pool *pool, struct sides sides, const struct check *check)
{
    double before = 100 * check->before;
    double after = 100 * check->after;
    double amount = fabs(billed_part(sides.candidate, sides.metric) - 1) -
                    fabs(billed_part(sides.base, sides.metric) - 1);
    bool by_cgroup = text_equal(check->about, BILLS_CGROUP);
    if (text_equal(check->about, ACCEPT_IDLE))
        return pool_printf(
            pool, "%.0f%% of what it bills goes to the idle task, against the base's %.0f%%", after,
            before);

    /* Scaling every bill alike moves no share, unless nothing is left. */
    bool is_wape = text_equal(check->figure, figures[FIGURE_WAPE].name);
    if ((is_wape && amount / check->value > MAIN_PART) ||
        billed_part(sides.candidate, sides.metric) < 0.002)
        return amount_clause(pool, sides);

    const char *who = check->value > 0 ? who_gains(pool, accounts_of(pool, sides, by_cgroup)) : "";
    const char *row = by_cgroup ? "cgroup" : "process";
    if (is_wape)
        return pool_printf(pool, "each %s's %s is %.0f%% off, against the base's %.0f%%%s", row,
                           sides.metric, after, before, who);
    return pool_printf(pool, "%s%.0f%% of the %s goes to the wrong %s, against the base's %.0f%%%s",
                       check->value < 0 && after >= 0.5 ? "only " : "", after, sides.metric, row,
                       before, who);
}

const char *error_clause(struct pool *pool, const struct result *result, const struct check *check)
{
    if (check->verdict != VERDICT_INCONCLUSIVE)
        return proven_clause(pool, sides_of(result, check), check);
    if (check->value > check->limit)
        return pool_printf(pool, "it seems, but is not proven, that %s",
                           proven_clause(pool, sides_of(result, check), check));
    return pool_printf(pool, "its %s varies too much to be proven within %g points of the base's",
                       check->name, 100 * check->limit);
}
