/* Whether figures that have timestamps have caught up with an edge, and how far they lagged. */
#include "exporter/parts.h"

#include <math.h>

/* Timestamps are cut to whole milliseconds. */
#define STAMP_NS 1e6
/* True time that may go unspoken of: this part of the workload's, or three times that of others. */
#define SLIGHT_PART 0.001
#define SLIGHT_NS 1e6
#define BACKGROUND_LENIENCY 3

static bool is_stale(const struct exporter *exporter, uint32_t position)
{
    const struct ledger *ledger = exporter->payers.ledger;
    const struct account *account = &ledger->accounts.items[position];
    return account->is_stamped && ledger_still_lists(ledger, account) &&
           account->stamp_ns < exporter->edge_ns - STAMP_NS;
}

/* A workload's "prepare" ran there before the history began. */
static bool may_hold_preparing(const struct exporter *exporter, const struct payer *payer)
{
    const struct cgroup_tree *tree = exporter->payers.cgroups;
    if (exporter->stage != STAGE_BEFORE || !exporter->setup.can_pause ||
        payer->cgroup == INDEX_NONE || !payer->is_named)
        return false;

    uint32_t top = cgroup_tree_by_id(tree, exporter->setup.top_cgroup_id);
    return cgroup_tree_is_within(tree, payer->cgroup, top) ||
           cgroup_tree_is_within(tree, top, payer->cgroup);
}

/* The true time up to the edge that a stale account's timestamp has yet to cover. */
static double unspoken_ns(const struct exporter *exporter, uint32_t position)
{
    /* The history hardly goes back before the start, so there any work since is the sign. */
    double until_ns = exporter->stage == STAGE_BEFORE ? INFINITY : exporter->edge_ns;
    return payer_time_ns(&exporter->payers, payer_of(&exporter->payers, position),
                         exporter->payers.ledger->accounts.items[position].stamp_ns, until_ns);
}

struct arrears {
    double workload_ns;
    double living_ns; /* the part of that whose payers still have a task */
    double others_ns;
    bool of_preparing;
    bool of_any_task;
};

static struct arrears arrears_of(const struct exporter *exporter)
{
    struct arrears arrears = {0};
    for (uint32_t i = 0; i < exporter->payers.of_account.count; i++) {
        const struct payer *payer = payer_of(&exporter->payers, i);
        bool is_alive = payer_is_alive(&exporter->payers, payer);

        /* No page can say more of a process that has ended. A cgroup outlives its own. */
        if (!is_stale(exporter, i) || (!is_alive && exporter->payers.key != KEY_CGROUP))
            continue;
        double time_ns = unspoken_ns(exporter, i);
        *(payer_is_workload(payer) ? &arrears.workload_ns : &arrears.others_ns) += time_ns;
        arrears.living_ns += payer_is_workload(payer) && is_alive ? time_ns : 0;
        arrears.of_any_task = arrears.of_any_task || payer->tasks.count;
        arrears.of_preparing = arrears.of_preparing || may_hold_preparing(exporter, payer);
    }
    return arrears;
}

bool stamps_judge_page(struct exporter *exporter, bool *are_recent, struct error *err)
{
    const struct ledger_page *page = ledger_last_page(exporter->payers.ledger);
    struct arrears arrears = arrears_of(exporter);
    double waited_ns = page->asked_ns - exporter->edge_ns;
    double round_ns =
        history_workload_ns(exporter->payers.history, exporter->start_ns, exporter->edge_ns);
    double slight_ns = fmax(SLIGHT_NS, SLIGHT_PART * round_ns);
    bool is_old = !page->has_unstamped && page->newest_stamp_ns < exporter->edge_ns - STAMP_NS;
    bool is_too_soon =
        exporter->stage == STAGE_BEFORE && arrears.of_any_task && waited_ns < WATCH_GAP_NS;
    *are_recent = !is_old && !is_too_soon && !arrears.of_preparing &&
                  arrears.workload_ns <= slight_ns &&
                  arrears.others_ns <= BACKGROUND_LENIENCY * slight_ns;
    if (*are_recent || waited_ns < (double)exporter->setup.agent->timeout_ns)
        return true;

    if (arrears.living_ns > slight_ns || (is_old && exporter->stage == STAGE_AFTER))
        return FAIL(err,
                    "its timestamps did not catch up within %.3gs (the newest is %.0fs old); if "
                    "it collects that seldom, raise \"timeout\"",
                    (double)exporter->setup.agent->timeout_ns / 1e9,
                    (page->asked_ns - page->newest_stamp_ns) / 1e9);

    /* The background is then scored without the figures that are still behind. */
    for (uint32_t i = 0; exporter->stage == STAGE_AFTER && i < exporter->payers.of_account.count;
         i++) {
        struct payer *payer = payer_of(&exporter->payers, i);
        if (payer->has_background && is_stale(exporter, i) && unspoken_ns(exporter, i) > slight_ns)
            payer->is_behind = true;
    }
    *are_recent = true;
    return true;
}

/* The oldest that a figure of the workload was seen to be, when there was more to say. */
double stamps_lag_ns(const struct exporter *exporter)
{
    const struct ledger *ledger = exporter->payers.ledger;
    double lag_ns = NAN;
    EACH(posting, ledger->postings) {
        if (posting->page < exporter->first_page || isnan(posting->to_ns) ||
            !payer_of(&exporter->payers, posting->account)->has_workload)
            continue;
        const struct ledger_page *page = &ledger->pages.items[posting->page];
        lag_ns = fmax(lag_ns, fmax(page->asked_ns - posting->to_ns, 0));
        lag_ns = fmax(lag_ns, page[-1].asked_ns - posting->from_ns);
    }
    return lag_ns;
}
