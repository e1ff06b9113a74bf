/* From an exporter's postings to bills: amounts, each with the span of time that it speaks of. */
#include "exporter/parts.h"

#include <math.h>

/* How near to truth an amount must be, to show which of two readings of a series is meant. */
#define NEAR_PART 0.1
#define NEAR_NS 20e6

/* For the figures on a page that have no timestamps. */
struct page_span {
    double from_ns;
    double to_ns;
    double moved_before_ns; /* when a page last differed from the one before it */
};

bool bills_are_time(const struct exporter *exporter)
{
    return exporter->setup.agent->metrics.unit_ns > 0 && !exporter->payers.ledger->is_gauge;
}

static double baseline_ns(const struct exporter *exporter)
{
    const struct ledger_page *pages = exporter->payers.ledger->pages.items;
    size_t last = exporter->first_page - 1;
    if (rhythm_is_prompt(exporter->setup.habits->rhythm))
        return pages[last].asked_ns;

    for (size_t page = last; page > 0; page--)
        if (pages[page].has_moved)
            return pages[page].asked_ns;
    return pages[last].accounts ? pages[last].asked_ns : exporter->setup.started_ns;
}

/* A page whose own time is unsure shares a span with those around it. */
static struct page_span *page_spans(struct pool *pool, const struct exporter *exporter)
{
    const struct ledger *ledger = exporter->payers.ledger;
    const struct ledger_page *pages = ledger->pages.items;
    struct page_span *spans = NEW_ARRAY(pool, struct page_span, ledger->pages.count);
    double from_ns = baseline_ns(exporter);
    double moved_ns = from_ns;
    for (size_t page = exporter->first_page; page < ledger->pages.count; page++) {
        spans[page] = (struct page_span){.from_ns = from_ns, .moved_before_ns = moved_ns};
        if (lag_is_timely(exporter, page))
            from_ns = pages[page].asked_ns;
        if (pages[page].has_moved)
            moved_ns = pages[page].asked_ns;
    }

    double to_ns = ledger_last_page(ledger)->asked_ns;
    for (size_t page = ledger->pages.count; page-- > exporter->first_page;) {
        if (lag_is_timely(exporter, page))
            to_ns = pages[page].asked_ns;
        spans[page].to_ns = to_ns;
    }
    return spans;
}

static bool is_near(double amount_ns, double true_ns)
{
    return fabs(amount_ns - true_ns) <= NEAR_PART * true_ns + NEAR_NS;
}

/* A new account starts from 0, or with all that its payer has ever used. Truth tells which. */
static void read_first_figure(const struct payers *payers, double recent_ns, struct bill *bill)
{
    double earlier_ns = 0;
    EACH(task, bill->payer->tasks)
        earlier_ns += payers->history->tasks.items[*task].earlier_ns;
    double lifetime_ns = earlier_ns + payer_time_ns(payers, bill->payer, -INFINITY, bill->to_ns);
    if (fabs(bill->amount - lifetime_ns) >= fabs(bill->amount - recent_ns))
        return;

    /* An old total also has the threads and processes that ended before the history began. */
    if (payers->key != KEY_THREAD && earlier_ns > 0)
        earlier_ns += fmax(bill->amount - lifetime_ns, 0);
    bill->from_ns = -INFINITY;
    bill->earlier_ns = earlier_ns;
}

/* `recent_ns` is the payer's true time since the page or timestamp before. */
static void read_time(const struct exporter *exporter, const struct posting *posting,
                      double recent_ns, struct bill *bill)
{
    double other_ns = posting->other_amount * exporter->setup.agent->metrics.unit_ns;
    if (posting->is_first)
        read_first_figure(&exporter->payers, recent_ns, bill);
    else if (!is_near(bill->amount, recent_ns) && is_near(other_ns, recent_ns))
        bill->amount = other_ns;
}

static struct bill bill_of(const struct exporter *exporter, const struct posting *posting,
                           struct page_span span)
{
    const struct exporter_setup *setup = &exporter->setup;
    const struct ledger *ledger = exporter->payers.ledger;
    bool is_stamped = !isnan(posting->to_ns);
    double asked_ns = ledger->pages.items[posting->page].asked_ns;
    struct bill bill = {.payer = payer_of(&exporter->payers, posting->account),
                        .amount = posting->amount,
                        .from_ns = is_stamped ? posting->from_ns : span.from_ns,
                        .to_ns = is_stamped ? posting->to_ns : span.to_ns};

    /* A gauge is a rate over the time since it last moved. */
    if (ledger->is_gauge) {
        bool ends_span = is_stamped || asked_ns == span.to_ns;
        bill.amount *= ends_span ? (bill.to_ns - bill.from_ns) / 1e9 : 0;
        return bill;
    }

    bill.is_pinned = setup->can_pause && !setup->habits->never_rests && !is_stamped &&
                     payer_is_workload(bill.payer);
    if (!bills_are_time(exporter))
        return bill;

    bill.amount *= setup->agent->metrics.unit_ns;
    if (posting->is_first || posting->other_amount != posting->amount)
        read_time(exporter, posting,
                  payer_time_ns(&exporter->payers, bill.payer,
                                is_stamped ? bill.from_ns : span.moved_before_ns,
                                is_stamped ? bill.to_ns : asked_ns),
                  &bill);
    return bill;
}

bill_list bills_of(struct pool *pool, const struct exporter *exporter)
{
    const struct page_span *spans = page_spans(pool, exporter);
    bill_list bills = {0};
    EACH(posting, exporter->payers.ledger->postings) {
        if (posting->page < exporter->first_page)
            continue;
        struct bill bill = bill_of(exporter, posting, spans[posting->page]);
        if (bill.amount > 0)
            PUSH(pool, bills, bill);
    }
    return bills;
}

/* What a bill that names no task is taken to be for. */
struct filler {
    bool background;
    bool idleness;
};

static double filler_ns(const struct billing *billing, struct filler filler, double from_ns,
                        double to_ns)
{
    struct span span = history_span(billing->exporter->payers.history, from_ns, to_ns);
    double background_ns = history_time_ns(&billing->background, span);
    double idle_ns = billing->exporter->setup.cpus * (to_ns - from_ns) - background_ns -
                     history_time_ns(&billing->workload, span);
    return (filler.background ? background_ns : 0) + (filler.idleness ? fmax(idle_ns, 0) : 0);
}

/* A label such as "system_processes" may stand for the idle task too, if it is large enough to. */
static struct filler filler_of(const struct billing *billing, const struct bill *bill)
{
    if (bill->payer->tasks.count)
        return (struct filler){0};
    if (bill->payer->is_idle)
        return (struct filler){.idleness = true};

    struct filler filler = {.background = true};
    filler.idleness = !bills_are_time(billing->exporter) ||
                      bill->amount > 2 * filler_ns(billing, filler, bill->from_ns, bill->to_ns);
    return filler;
}

double bill_part_without_tasks(const struct billing *billing, const struct bill *bill,
                               double from_ns, double to_ns)
{
    number_list edges_ns = billing->edges_ns;
    if (bill->is_pinned || !(bill->to_ns > bill->from_ns) || isinf(bill->from_ns)) {
        double at_ns = bill->to_ns;
        if (bill->is_pinned)
            at_ns = fmin(fmax(at_ns, *edges_ns.items + 1), edges_ns.items[edges_ns.count - 1]);
        return from_ns < at_ns && at_ns <= to_ns;
    }

    from_ns = fmax(from_ns, bill->from_ns);
    to_ns = fmin(to_ns, bill->to_ns);
    if (to_ns <= from_ns)
        return 0;

    struct filler filler = filler_of(billing, bill);
    double whole_ns = filler_ns(billing, filler, bill->from_ns, bill->to_ns);
    if (whole_ns > 0)
        return fmin(filler_ns(billing, filler, from_ns, to_ns) / whole_ns, 1);
    return (to_ns - from_ns) / (bill->to_ns - bill->from_ns);
}
