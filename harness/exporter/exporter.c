#include "exporter/parts.h"

#include <math.h>

/* Watching is given up after this, where no account moves three times. */
#define LONGEST_WATCH_NS 45e9
/* A lag under this part of an interval leaves the error by interval much as it is. */
#define SLIGHT_LAG 0.1

struct exporter *exporter_new(struct exporter_setup setup, struct payers payers)
{
    struct exporter *exporter = NEW(payers.pool, struct exporter);
    *exporter = (struct exporter){.setup = setup,
                                  .payers = payers,
                                  .watch = {.pool = payers.pool},
                                  .start_ns = INFINITY,
                                  .lag_ns = NAN};
    return exporter;
}

void exporter_await_edge(struct exporter *exporter, enum exporter_stage stage, double edge_ns)
{
    exporter->stage = stage;
    exporter->edge_ns = edge_ns;
    exporter->has_caught_up = false;
}

/* Figures in ticks move seldom on an idle host, so only moves from now on settle the rhythm. */
void exporter_begin_round(struct exporter *exporter, double start_ns)
{
    exporter->stage = STAGE_WITHIN;
    exporter->start_ns = exporter->edge_ns = start_ns;
    exporter->first_page = exporter->payers.ledger->pages.count;
    rhythm_watch_afresh(&exporter->watch);
}

static bool needs_watching(const struct exporter *exporter)
{
    const struct ledger *ledger = exporter->payers.ledger;
    const struct ledger_page *last = ledger_last_page(ledger);
    if (exporter->setup.habits->rhythm.is_settled || exporter->setup.agent->settle_ns ||
        ledger->is_gauge)
        return false;
    return (last->has_unstamped || !ledger->accounts.count) &&
           last->asked_ns - exporter->edge_ns < LONGEST_WATCH_NS;
}

/*
 * Scaphandre refreshes its gauges only for a scrape that comes 2 s after the last. So a gauge that
 * has not moved is left for an interval, and a page with no figures yet for longer and longer.
 */
static double gap_ns(const struct exporter *exporter)
{
    const struct ledger *ledger = exporter->payers.ledger;
    double longest_ns = fmax(exporter->setup.interval_ns, WATCH_GAP_NS);
    if (!ledger->accounts.count)
        return fmin(WATCH_GAP_NS * exp2((double)ledger->pages.count - 2), longest_ns);
    return ledger->is_gauge && !ledger_last_page(ledger)->has_moved ? longest_ns : WATCH_GAP_NS;
}

double exporter_next_scrape_ns(const struct exporter *exporter)
{
    double last_ns = ledger_last_page(exporter->payers.ledger)->asked_ns;
    if (exporter->stage == STAGE_WITHIN)
        return needs_watching(exporter) ? last_ns + gap_ns(exporter) : INFINITY;
    if (exporter->has_caught_up)
        return INFINITY;
    return last_ns < exporter->edge_ns ? exporter->edge_ns : last_ns + gap_ns(exporter);
}

bool exporter_take_page(struct exporter *exporter, struct error *err)
{
    const struct ledger *ledger = exporter->payers.ledger;
    payers_resolve(&exporter->payers);
    if (!ledger->is_gauge)
        rhythm_watch_page(&exporter->watch, ledger, exporter->stage != STAGE_BEFORE,
                          &exporter->setup.habits->rhythm);
    if (exporter->stage == STAGE_WITHIN || ledger_last_page(ledger)->asked_ns < exporter->edge_ns)
        return true;

    /* No wait mends a wrong label. A page of containers may rightly name none so far. */
    if (exporter->stage == STAGE_AFTER && exporter->payers.key != KEY_CGROUP &&
        !checks_of_labels(exporter, err))
        return false;

    payers_gather(&exporter->payers);
    if (!lag_judge_page(exporter, err))
        return false;
    if (exporter->stage == STAGE_AFTER && exporter->has_caught_up)
        exporter->lag_ns = lag_found_ns(exporter);
    return true;
}

/* A counter rightly starts again when its id passes to a new process. */
static bool has_had_several_processes(const struct payers *payers, const struct payer *payer)
{
    const struct history_task *tasks = payers->history->tasks.items;
    EACH(task, payer->tasks)
        if (tasks[*task].process != tasks[*payer->tasks.items].process)
            return payers->key != KEY_CGROUP;
    return false;
}

static void find_in_postings(const struct exporter *exporter, struct exporter_findings *findings)
{
    const struct ledger *ledger = exporter->payers.ledger;
    EACH(posting, ledger->postings) {
        const struct payer *payer = payer_of(&exporter->payers, posting->account);
        if (posting->page < exporter->first_page)
            continue;
        findings->falls += posting->fell && !has_had_several_processes(&exporter->payers, payer);

        /* A first figure may hold what a process used before the agent started. */
        double age_ns = ledger->pages.items[posting->page].read_ns - exporter->setup.started_ns;
        double time_ns = posting->amount * exporter->setup.agent->metrics.unit_ns;
        if (bills_are_time(exporter) && payer->is_named && !payer->is_idle && !posting->is_first &&
            exporter->payers.key != KEY_CGROUP)
            findings->peak_cpus = fmax(findings->peak_cpus, time_ns / age_ns);
    }
}

static bool lags(const struct exporter *exporter)
{
    const struct exporter_setup *setup = &exporter->setup;
    const struct ledger *ledger = exporter->payers.ledger;
    if (setup->agent->settle_ns || ledger->is_gauge)
        return true;
    if (ledger_last_page(ledger)->has_unstamped && !rhythm_is_prompt(setup->habits->rhythm))
        return true;

    /* A slow answer may speak of any moment within it. */
    for (size_t i = exporter->first_page; i < ledger->pages.count; i++) {
        const struct ledger_page *page = &ledger->pages.items[i];
        if (page->has_unstamped &&
            page->read_ns - page->asked_ns > SLIGHT_LAG * setup->interval_ns + WATCH_GAP_NS)
            return true;
    }
    return setup->habits->longest_lag_ns > SLIGHT_LAG * setup->interval_ns;
}

struct exporter_findings exporter_bill(struct exporter *exporter, number_list edges_ns,
                                       size_t column)
{
    SCOPED_POOL(pool);
    const struct history *history = exporter->payers.history;
    struct exporter_habits *habits = exporter->setup.habits;
    habits->longest_lag_ns = fmax(habits->longest_lag_ns, exporter->lag_ns);
    payers_gather(&exporter->payers);
    bill_list bills = bills_of(pool, exporter);
    if (exporter->payers.key == KEY_CGROUP && !bills_cover_subtrees(exporter, bills)) {
        exporter->payers.are_flat = true;
        payers_gather(&exporter->payers);
        bills = bills_of(pool, exporter);
    }

    struct exporter_findings findings = {.lags = lags(exporter), .peak_cpus = NAN};
    struct billing billing = {exporter, edges_ns, column, history_sum(pool, history, true),
                              history_sum(pool, history, false)};
    find_in_postings(exporter, &findings);
    if (exporter->payers.key == KEY_CGROUP)
        findings.is_coarse = bill_cgroups(&billing, bills);
    else
        bill_tasks(&billing, bills);
    return findings;
}
