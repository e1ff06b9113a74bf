/*
 * Whether an exporter's page has caught up with an edge of the round, and how far it lagged.
 * Without timestamps, that must be told from when its figures move.
 */
#include "exporter/parts.h"

#include <math.h>

/* Less might not show in figures that count ticks. */
#define TICK_NS 10e6
/* A workload that uses less than this much of a CPU is in a lull. */
#define LULL_CPUS 0.01

static const struct ledger *ledger_of(const struct exporter *exporter)
{
    return exporter->payers.ledger;
}

static double waited_ns(const struct exporter *exporter)
{
    return ledger_last_page(ledger_of(exporter))->asked_ns - exporter->edge_ns;
}

static double patience_ns(const struct exporter *exporter)
{
    const struct agent_spec *agent = exporter->setup.agent;
    return (double)(ledger_of(exporter)->accounts.count ? agent->timeout_ns
                                                        : agent_first_figures_ns(agent));
}

bool lag_is_timely(const struct exporter *exporter, size_t page)
{
    const struct ledger *ledger = ledger_of(exporter);
    const struct ledger_page *own = &ledger->pages.items[page];

    /* A gauge that has been left for an interval, and is the same, is taken to be steady. */
    if (ledger->is_gauge)
        return own->has_moved ||
               (page > 0 && own->asked_ns - own[-1].asked_ns >= 0.9 * exporter->setup.interval_ns);
    return rhythm_is_prompt(exporter->setup.habits->rhythm) ||
           (own->has_moved && rhythm_follows_closely(ledger, page));
}

static size_t first_page_after_edge(const struct exporter *exporter)
{
    const struct ledger *ledger = ledger_of(exporter);
    size_t page = ledger->pages.count;
    while (page > 0 && ledger->pages.items[page - 1].asked_ns >= exporter->edge_ns)
        page--;
    return page;
}

/* For how long figures must stand still before no more are expected. */
static double rest_ns(const struct exporter *exporter)
{
    const struct exporter_habits *habits = exporter->setup.habits;
    const struct ledger *ledger = ledger_of(exporter);
    if (habits->rhythm.period_ns > 0)
        return 1.5 * habits->rhythm.period_ns + WATCH_GAP_NS;

    bool has_moved = false;
    for (size_t page = 1; page < ledger->pages.count; page++)
        has_moved = has_moved || ledger->pages.items[page].has_moved;
    return habits->was_waited_for && !has_moved ? WATCH_GAP_NS : patience_ns(exporter);
}

/* Whether anyone on the page has run since the edge, or might have. */
static bool should_move(const struct exporter *exporter)
{
    const struct ledger *ledger = ledger_of(exporter);
    double time_ns = 0;
    for (uint32_t i = 0; i < ledger->accounts.count; i++) {
        const struct payer *payer = payer_of(&exporter->payers, i);
        if (ledger->accounts.items[i].level > 0 && (payer->is_idle || !payer->is_named))
            return true;
        time_ns += payer_time_ns(&exporter->payers, payer, exporter->edge_ns, INFINITY);
    }
    return time_ns >= TICK_NS;
}

static bool is_refreshed(const struct exporter *exporter)
{
    const struct ledger *ledger = ledger_of(exporter);
    for (size_t page = first_page_after_edge(exporter); page < ledger->pages.count; page++)
        if (lag_is_timely(exporter, page))
            return true;

    if (exporter->stage == STAGE_BEFORE && !ledger->accounts.count)
        return true;
    if (exporter->stage == STAGE_BEFORE && waited_ns(exporter) >= WATCH_GAP_NS &&
        !should_move(exporter))
        return true;
    return waited_ns(exporter) >= rest_ns(exporter);
}

/* The last page on which a figure of the workload moved, or SIZE_MAX. */
static size_t last_move(const struct exporter *exporter)
{
    const struct ledger *ledger = ledger_of(exporter);
    for (size_t i = ledger->postings.count; i-- > 0;) {
        const struct posting *posting = &ledger->postings.items[i];
        if (posting->page < exporter->first_page)
            break;
        if (posting->has_moved && isnan(posting->to_ns) &&
            payer_is_workload(payer_of(&exporter->payers, posting->account)))
            return posting->page;
    }
    return SIZE_MAX;
}

/* Figures that come late stand still for as long as the workload once did. */
static double longest_lull_ns(const struct exporter *exporter)
{
    SCOPED_POOL(pool);
    const struct history *history = exporter->payers.history;
    struct history_task all = history_sum(pool, history, true);
    double since_ns = exporter->edge_ns - patience_ns(exporter);
    double worked_ns = NAN;
    double longest_ns = 0;
    for (size_t mark = 1; mark < history->marks_ns.count; mark++) {
        double began_ns = history->marks_ns.items[mark - 1];
        double time_ns = all.steps.items[mark].total_ns - all.steps.items[mark - 1].total_ns;
        double length_ns = history->marks_ns.items[mark] - began_ns;
        if (began_ns < since_ns || began_ns >= exporter->edge_ns || time_ns < LULL_CPUS * length_ns)
            continue;
        longest_ns = fmax(longest_ns, began_ns - worked_ns);
        worked_ns = began_ns + length_ns;
    }
    return longest_ns;
}

/* The workload is paused, so its counters have caught up once they have come to rest. */
static bool counters_rest(struct exporter *exporter)
{
    const struct ledger *ledger = ledger_of(exporter);
    struct exporter_habits *habits = exporter->setup.habits;
    size_t page = last_move(exporter);
    double moved_ns = 0; /* after the edge */
    if (page != SIZE_MAX)
        moved_ns = fmax(ledger->pages.items[page].asked_ns - exporter->edge_ns, 0);
    else if (!habits->was_waited_for && waited_ns(exporter) < patience_ns(exporter))
        return false;

    if (moved_ns > patience_ns(exporter)) {
        habits->never_rests = true;
        return true;
    }
    double enough_ns = moved_ns + rest_ns(exporter) + longest_lull_ns(exporter);
    if (waited_ns(exporter) < fmax(enough_ns, 1.25 * habits->longest_lag_ns))
        return false;
    habits->was_waited_for = habits->was_waited_for || page == SIZE_MAX;
    return true;
}

/* A gauge of a paused workload falls. One that does not may be a running total. */
static bool gauges_fell(const struct exporter *exporter)
{
    const struct ledger *ledger = ledger_of(exporter);
    bool any_is_up = false;
    for (uint32_t i = 0; i < ledger->accounts.count; i++) {
        const struct account *account = &ledger->accounts.items[i];
        if (!payer_is_workload(payer_of(&exporter->payers, i)) || !account->rise_count)
            continue;
        if (account->falls > 0 || !ledger_still_lists(ledger, account))
            return true;
        any_is_up = true;
    }
    return !any_is_up || waited_ns(exporter) >= patience_ns(exporter);
}

static bool unstamped_are_recent(struct exporter *exporter)
{
    const struct ledger *ledger = ledger_of(exporter);
    bool is_after = exporter->stage == STAGE_AFTER;

    /* A second page shows up figures that are only the growth since the last scrape. */
    if (is_after && ledger->pages.count - first_page_after_edge(exporter) < 2)
        return false;
    if (ledger->is_gauge)
        return is_refreshed(exporter) &&
               (!is_after || !exporter->setup.can_pause || gauges_fell(exporter));

    bool has_run =
        is_after || history_workload_ns(exporter->payers.history, -INFINITY, INFINITY) > 0;
    if (exporter->setup.can_pause && has_run && !exporter->setup.habits->never_rests)
        return counters_rest(exporter);
    return is_refreshed(exporter);
}

/* Whether a figure without a timestamp bears on the workload, or none has a timestamp. */
static bool rests_on_unstamped(const struct exporter *exporter)
{
    const struct ledger *ledger = ledger_of(exporter);
    for (uint32_t i = 0; i < ledger->accounts.count; i++)
        if (!ledger->accounts.items[i].is_stamped && payer_of(&exporter->payers, i)->has_workload)
            return true;
    return isnan(ledger_last_page(ledger)->newest_stamp_ns);
}

/* Counters that moved in the round, and have no known period, may have more to come. */
static bool check_refreshed(const struct exporter *exporter, struct error *err)
{
    const struct ledger *ledger = ledger_of(exporter);
    size_t page = ledger->pages.count - 1;
    while (page >= exporter->first_page && !ledger->pages.items[page].has_moved)
        page--;
    if (ledger->is_gauge || exporter->setup.habits->rhythm.period_ns > 0 ||
        page < exporter->first_page || page >= first_page_after_edge(exporter))
        return true;
    return FAIL(err,
                "its figures did not move within %.3gs of the round's end, so they may be behind; "
                "give its lag as \"settle\"",
                patience_ns(exporter) / 1e9);
}

bool lag_judge_page(struct exporter *exporter, struct error *err)
{
    double settle_ns = (double)exporter->setup.agent->settle_ns;
    bool are_recent = true;
    if (waited_ns(exporter) < settle_ns)
        return true;

    if (!isnan(ledger_last_page(ledger_of(exporter))->newest_stamp_ns) &&
        !stamps_judge_page(exporter, &are_recent, err))
        return false;
    if (!are_recent || settle_ns > 0 || !rests_on_unstamped(exporter)) {
        exporter->has_caught_up = are_recent;
        return true;
    }

    exporter->has_caught_up = unstamped_are_recent(exporter);
    return !exporter->has_caught_up || exporter->stage != STAGE_AFTER ||
           check_refreshed(exporter, err);
}

double lag_found_ns(const struct exporter *exporter)
{
    const struct ledger *ledger = ledger_of(exporter);
    const struct exporter_habits *habits = exporter->setup.habits;
    double lag_ns = stamps_lag_ns(exporter);
    if (ledger->is_gauge)
        return lag_ns;
    if (habits->rhythm.period_ns > 0)
        lag_ns = fmax(lag_ns, habits->rhythm.stand_ns);

    size_t page = last_move(exporter);
    if (page != SIZE_MAX && exporter->setup.can_pause && !habits->never_rests)
        lag_ns = fmax(lag_ns, fmax(ledger->pages.items[page - 1].asked_ns - exporter->edge_ns, 0));
    return lag_ns;
}
