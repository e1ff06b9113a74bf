/* Refuses figures that cannot be what the scenario says that they are, and gives the remedy. */
#include "exporter/parts.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

/* Of the label's values, at least this part must be ids. A program may have a number for a name. */
#define LEAST_IDS 0.1
/* Of all that was billed, the part under the ids of mere threads that is no accident. */
#define MOST_TO_THREADS 0.001
/* Of the true time, the part in mere threads that a page by thread cannot have overlooked. */
#define MOST_IN_THREADS 0.1
/* A true gauge may rise this often in a row: where it has had time to fall, and elsewhere. */
#define MOST_RISES_PAUSED 2
#define MOST_RISES 5

static const struct metric_query *query_of(const struct exporter *exporter)
{
    return &exporter->setup.agent->metrics.query;
}

bool checks_of_labels(const struct exporter *exporter, struct error *err)
{
    static const char *const kinds[] = {[KEY_PROCESS] = "a process id",
                                        [KEY_THREAD] = "a thread id",
                                        [KEY_CGROUP] =
                                            "a cgroup's path or id, or a container's id"};
    SCOPED_POOL(pool);
    const struct payers *payers = &exporter->payers;
    const char *unknown = NULL;
    double named = 0;
    for (uint32_t i = 0; i < payers->of_account.count; i++) {
        named += payer_of(payers, i)->is_named;
        if (!unknown && !payer_of(payers, i)->is_named)
            unknown = payers->ledger->accounts.items[i].label;
    }
    double least = payers->key == KEY_CGROUP ? 0 : LEAST_IDS * (double)payers->of_account.count;
    if (!unknown || named > least)
        return true;

    FAIL(err, "label %s has values, but %s is %s; mend \"label\" or \"key\"",
         query_of(exporter)->label, named ? "hardly any" : "none", kinds[payers->key]);
    /* The label could be a process's command line. */
    error_quote(err, "; one is \"%s\"", text_shorten(pool, text_printable(pool, unknown), 60));
    return false;
}

/* What the page has of mere threads: those that do not lead their process. */
struct threads_seen {
    double living;
    double listed;
    double part_of_time;   /* of all true time, that of those that live in a process on the page */
    double part_of_amount; /* of all that was billed */
};

static double part_billed_to(const struct exporter *exporter, const bool *chosen)
{
    const struct payers *payers = &exporter->payers;
    double theirs = 0;
    double all = 0;
    EACH(posting, payers->ledger->postings) {
        if (posting->page < exporter->first_page)
            continue;
        all += posting->amount;
        theirs += chosen[payers->of_account.items[posting->account]] ? posting->amount : 0;
    }
    return all > 0 ? theirs / all : 0;
}

static struct threads_seen find_threads(const struct exporter *exporter)
{
    SCOPED_POOL(pool);
    const struct payers *payers = &exporter->payers;
    const struct history *history = payers->history;
    struct span whole = history_span(history, -INFINITY, INFINITY);
    bool *is_thread = NEW_ARRAY(pool, bool, payers->all.count);
    struct threads_seen seen = {0};
    double all_ns = 0;
    double living_ns = 0;
    EACH(task, history->tasks) {
        const struct logged_process *process = &history->log->processes.items[task->process];
        all_ns += history_time_ns(task, whole);
        if (task->tid == process->pid)
            continue;
        seen.living += !task->has_ended;
        if (!task->has_ended &&
            index_get(&payers->by_id, payers->has_kernel_ids ? process->pid : process->local_pid,
                      0) != INDEX_NONE)
            living_ns += history_time_ns(task, whole);

        /* A process may have had that id at another time. */
        uint32_t id = payers->has_kernel_ids ? task->tid : task->local_tid;
        uint32_t payer = id ? index_get(&payers->by_id, id, 0) : INDEX_NONE;
        if (payer == INDEX_NONE ||
            (payers->key == KEY_PROCESS && payers->all.items[payer].tasks.count))
            continue;
        is_thread[payer] = true;
        seen.listed += !task->has_ended;
    }

    seen.part_of_time = living_ns / all_ns;
    seen.part_of_amount = part_billed_to(exporter, is_thread);
    return seen;
}

static bool check_key(const struct exporter *exporter, struct error *err)
{
    enum metric_key key = exporter->payers.key;
    struct threads_seen threads = find_threads(exporter);
    bool lists_most = threads.listed >= 2 && threads.listed >= threads.living / 2;
    if (key == KEY_PROCESS && (lists_most || threads.part_of_amount > MOST_TO_THREADS))
        return FAIL(err,
                    "label %s holds the ids of threads, and not of processes; give \"key: thread\"",
                    query_of(exporter)->label);

    bool lists_none = !threads.listed && threads.part_of_amount == 0;
    if (key == KEY_THREAD && lists_none && threads.part_of_time > MOST_IN_THREADS)
        return FAIL(
            err, "label %s holds the ids of processes, and not of threads; give \"key: process\"",
            query_of(exporter)->label);
    return true;
}

/* One that the page calls a counter may fall often, as a sum over living processes does. */
static bool behaves_like_gauge(const struct exporter *exporter, uint32_t position)
{
    const struct ledger *ledger = exporter->payers.ledger;
    const struct account *account = &ledger->accounts.items[position];
    if (!(account->falls > 0))
        return false;
    if (ledger->declared == METRIC_GAUGE && !strstr(query_of(exporter)->name, "_total"))
        return true;
    if (account->falls < account->rises / 2)
        return false;
    return ledger->declared != METRIC_COUNTER ||
           (account->level == 0 &&
            payer_is_alive(&exporter->payers, payer_of(&exporter->payers, position)));
}

static bool never_fell(const struct exporter *exporter, uint32_t position)
{
    const struct ledger *ledger = exporter->payers.ledger;
    const struct account *account = &ledger->accounts.items[position];
    return account->falls == 0 && ledger_still_lists(ledger, account);
}

/* Each account has a say in proportion to its true time. */
static bool holds_of_most(const struct exporter *exporter,
                          bool (*holds)(const struct exporter *, uint32_t))
{
    const struct payers *payers = &exporter->payers;
    double balance_ns = 0;
    for (uint32_t i = 0; i < payers->of_account.count; i++) {
        double time_ns = payer_time_ns(payers, payer_of(payers, i), -INFINITY, INFINITY);
        balance_ns += holds(exporter, i) ? time_ns : -time_ns;
    }
    return balance_ns > 0;
}

static bool behaves_like_counter(const struct exporter *exporter)
{
    const struct ledger *ledger = exporter->payers.ledger;
    bool had_time_to_fall = exporter->setup.can_pause && !exporter->setup.agent->settle_ns &&
                            ledger_last_page(ledger)->has_unstamped;
    uint32_t most_rises = had_time_to_fall ? MOST_RISES_PAUSED : MOST_RISES;
    EACH(account, ledger->accounts)
        if (account->falls == 0 && account->rise_count > most_rises)
            return holds_of_most(exporter, never_fell);
    return false;
}

static bool check_type(const struct exporter *exporter, struct error *err)
{
    const char *name = query_of(exporter)->name;
    if (exporter->payers.ledger->is_gauge)
        return !behaves_like_counter(exporter) ||
               FAIL(err, "%s behaves like a counter, since it only rises; give \"type: counter\"",
                    name);
    return !holds_of_most(exporter, behaves_like_gauge) ||
           FAIL(err,
                "%s behaves like a gauge, since it falls as it rises; name a counter, which is a "
                "running total, or for a rate give \"type: gauge\"",
                name);
}

bool exporter_check_figures(struct exporter *exporter, struct error *err)
{
    payers_gather(&exporter->payers);
    if (!query_check_found(&exporter->payers.ledger->search, err) ||
        !checks_of_labels(exporter, err))
        return false;
    if (exporter->payers.key != KEY_CGROUP && !check_key(exporter, err))
        return false;
    return check_type(exporter, err);
}
