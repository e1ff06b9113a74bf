#include "metrics/ledger.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

/* An exporter that adds floating-point numbers in a new order can fall by this much. */
#define ROUNDING 1e-9
/* A timestamp that is further ahead than this is of another clock. */
#define MOST_AHEAD_NS 60e9

struct series {
    uint64_t kin; /* the same for series whose labels have the same numbers, such as a pid */
    double value;
    double stamp_ns; /* NAN if it has none */
    uint32_t page;   /* the last that it was on */
    uint32_t next;   /* of its account */
    bool has_grown;  /* on that page */
    bool is_new;
    bool is_retired; /* another took its place, and it is out of its account's list */
};

/* What the page that is being read has said of an account so far. */
struct tally_of_page {
    uint32_t first_series;
    double growth; /* of the series that were known */
    double new_values;
    double new_growth; /* the same, but from their last values for those that had been retired */
    double level;
    double earlier_stamp_ns;
    bool has_new_series;
    bool is_first;
    bool fell;
};

struct series_book {
    struct pool *pool;
    struct scrape_times times;
    struct index by_identity;
    LIST(struct series) all;
    struct index new_kin; /* by kin and account: the last page on which such a series was new */
    struct index by_label;
    LIST(struct tally_of_page) tallies; /* one for each account */
    id_list on_page;                    /* the accounts */
};

struct ledger *ledger_new(struct pool *pool, const struct metric_query *query)
{
    struct ledger *ledger = NEW(pool, struct ledger);
    *ledger = (struct ledger){.search = {pool, query},
                              .is_gauge = query->type == METRIC_GAUGE,
                              .series = NEW(pool, struct series_book)};
    *ledger->series = (struct series_book){.pool = pool};
    return ledger;
}

const struct ledger_page *ledger_last_page(const struct ledger *ledger)
{
    return &ledger->pages.items[ledger->pages.count - 1];
}

static uint32_t page_number(const struct ledger *ledger)
{
    return (uint32_t)ledger->pages.count - 1;
}

bool ledger_still_lists(const struct ledger *ledger, const struct account *account)
{
    return account->page == page_number(ledger);
}

/* Some exporters declare every metric a gauge, but still name their counters as such. */
static void choose_type(struct ledger *ledger, enum metric_type declared)
{
    const struct metric_query *query = ledger->search.query;
    ledger->declared = declared;
    if (query->type == METRIC_UNTYPED)
        ledger->is_gauge = declared == METRIC_GAUGE && !strstr(query->name, "_total");
}

/* Opens its tally, if this is its first series on the page. */
static uint32_t account_of(struct ledger *ledger, const char *label)
{
    struct series_book *book = ledger->series;
    uint64_t hash = text_hash(0, label);
    uint32_t position = index_get(&book->by_label, hash, 0);
    bool is_first = position == INDEX_NONE;
    if (is_first) {
        position = (uint32_t)ledger->accounts.count;
        index_put(book->pool, &book->by_label, hash, 0, position);
        PUSH(book->pool, ledger->accounts,
             (struct account){pool_strdup(book->pool, label), INDEX_NONE, .stamp_ns = NAN});
        PUSH(book->pool, book->tallies, (struct tally_of_page){.first_series = INDEX_NONE});
    }

    struct account *account = &ledger->accounts.items[position];
    struct tally_of_page *tally = &book->tallies.items[position];
    if (account->page != page_number(ledger)) {
        account->page = page_number(ledger);
        *tally = (struct tally_of_page){.first_series = tally->first_series,
                                        .earlier_stamp_ns = account->stamp_ns,
                                        .is_first = is_first};
        PUSH(book->pool, book->on_page, position);
    }
    return position;
}

static uint64_t kin_of(label_list labels)
{
    uint64_t kin = 0;
    EACH(label, labels)
        if (!label->value[strspn(label->value, "0123456789")])
            kin += text_hash(text_hash(0, label->name), label->value);
    return kin;
}

/* Puts a series that is new, or was retired, in its account's list. */
static void enlist(struct ledger *ledger, uint32_t account, struct series *series,
                   const struct sample *sample)
{
    struct series_book *book = ledger->series;
    struct tally_of_page *tally = &book->tallies.items[account];
    tally->has_new_series = true;
    tally->new_values += sample->value;
    tally->new_growth += sample->value - (sample->value >= series->value ? series->value : 0);

    *series = (struct series){.kin = kin_of(sample->labels),
                              .value = sample->value,
                              .next = tally->first_series,
                              .is_new = true};
    tally->first_series = (uint32_t)(series - book->all.items);
    if (!tally->is_first)
        index_put(book->pool, &book->new_kin, series->kin, account, page_number(ledger));
}

/* A sum, since a series' labels may come in any order. */
static uint64_t identity_of(label_list labels)
{
    uint64_t identity = 0;
    EACH(label, labels)
        identity += text_hash(text_hash(0, label->name), label->value);
    return identity;
}

/* As in Prometheus, a counter that has fallen has started again from 0. */
static void advance(struct account *account, struct tally_of_page *tally, struct series *series,
                    double value)
{
    double change = value - series->value;
    series->has_grown = change > 0;
    if (change > 0) {
        account->rises += change;
        tally->growth += change;
    } else if (-change > ROUNDING * series->value) {
        account->falls -= change;
        tally->growth += value;
        tally->fell = true;
    } else {
        return;
    }
    series->value = value;
}

static bool take_sample(void *context, const struct sample *sample, struct error *err)
{
    struct ledger *ledger = context;
    struct series_book *book = ledger->series;
    const char *billed = query_billed(&ledger->search, sample);
    if (!billed)
        return true;
    if (!ledger->accounts.count)
        choose_type(ledger, sample->type);

    double stamp_ns = book->times.epoch_ns + sample->timestamp_ms * 1e6;
    if (stamp_ns > book->times.read_ns + MOST_AHEAD_NS)
        return FAIL(err,
                    "its timestamps are %.0f s in the future; they must be of this host's clock",
                    (stamp_ns - book->times.read_ns) / 1e9);

    uint64_t identity = identity_of(sample->labels);
    uint32_t known = index_get(&book->by_identity, identity, 0);
    bool is_amount = isfinite(sample->value) && sample->value >= 0;
    bool is_listed = known != INDEX_NONE && !book->all.items[known].is_retired;
    if (is_listed ? book->all.items[known].page == page_number(ledger) : !is_amount)
        return true;
    if (known == INDEX_NONE) {
        if (book->all.count == SERIES_LIMIT)
            return FAIL(err, "more than the limit of %d series", SERIES_LIMIT);
        known = (uint32_t)book->all.count;
        index_put(book->pool, &book->by_identity, identity, 0, known);
        ADD(book->pool, book->all);
    }

    uint32_t position = account_of(ledger, billed);
    struct account *account = &ledger->accounts.items[position];
    struct tally_of_page *tally = &book->tallies.items[position];
    struct series *series = &book->all.items[known];
    series->is_new = series->has_grown = false;
    if (!is_listed)
        enlist(ledger, position, series, sample);
    else if (is_amount && !(stamp_ns < series->stamp_ns))
        advance(account, tally, series, sample->value);
    else
        stamp_ns = series->stamp_ns;

    series->page = page_number(ledger);
    series->stamp_ns = stamp_ns;
    tally->level += series->value;
    account->stamp_ns = fmax(account->stamp_ns, stamp_ns);
    account->is_stamped = !isnan(stamp_ns);
    return true;
}

/* The totals that an account's new series may have taken over. */
struct forerunners {
    double gone;  /* from the page */
    double still; /* on it, but no longer growing */
};

/* Those that are gone are retired, since the new ones may stand in their place. */
static struct forerunners retire_forerunners(struct ledger *ledger, uint32_t account)
{
    struct series_book *book = ledger->series;
    struct forerunners found = {0};
    for (uint32_t *link = &book->tallies.items[account].first_series; *link != INDEX_NONE;) {
        struct series *series = &book->all.items[*link];
        bool is_kin = index_get(&book->new_kin, series->kin, account) == page_number(ledger);
        if (series->page != page_number(ledger)) {
            found.gone += is_kin ? series->value : 0;
            series->is_retired = true;
            *link = series->next;
            continue;
        }

        if (is_kin && !series->is_new && !series->has_grown)
            found.still = fmax(found.still, series->value);
        link = &series->next;
    }
    return found;
}

/*
 * When a label changes, one exporter goes on with the total under the new name, and another gives
 * each name a total of its own. The first is the likelier if the old series has gone, and the new
 * is no lower.
 */
static void add_new_series(struct ledger *ledger, struct posting *posting)
{
    const struct tally_of_page *tally = &ledger->series->tallies.items[posting->account];
    struct forerunners before = retire_forerunners(ledger, posting->account);
    double earlier = before.gone > 0 ? before.gone : before.still;
    double going_on = tally->new_values - earlier;
    if (fabs(going_on) <= ROUNDING * earlier)
        going_on = 0;
    if (going_on < 0 || going_on > tally->new_growth)
        going_on = tally->new_growth;

    posting->amount += before.gone > 0 ? going_on : tally->new_growth;
    posting->other_amount += before.gone > 0 ? tally->new_growth : going_on;
}

/* When a new account's figure may have begun to count. */
static double page_before_ns(const struct ledger *ledger)
{
    if (ledger->pages.count < 2)
        return -INFINITY;
    const struct ledger_page *before = ledger_last_page(ledger) - 1;
    return fmin(before->newest_stamp_ns, before->asked_ns);
}

/* One that swings between two values tells nothing new. */
static bool counter_has_moved(const struct account *account, const struct tally_of_page *tally,
                              const struct posting *posting)
{
    return posting->amount > 0 && (tally->has_new_series || tally->level != account->former_level);
}

static void post(struct ledger *ledger, uint32_t position, struct ledger_page *page)
{
    struct account *account = &ledger->accounts.items[position];
    struct tally_of_page *tally = &ledger->series->tallies.items[position];
    struct posting posting = {.account = position,
                              .page = page_number(ledger),
                              .amount = tally->growth,
                              .other_amount = tally->growth,
                              .from_ns = NAN,
                              .to_ns = NAN,
                              .is_first = tally->is_first,
                              .fell = tally->fell && !ledger->is_gauge};
    if (tally->has_new_series)
        add_new_series(ledger, &posting);
    if (posting.page > 0 && tally->has_new_series)
        account->rises += fmax(tally->level - account->level - tally->growth, 0);
    account->rise_count += posting.page > 0 && tally->level > account->level;

    if (account->is_stamped) {
        bool is_known = !isnan(tally->earlier_stamp_ns);
        posting.to_ns = account->stamp_ns;
        posting.from_ns =
            fmin(is_known ? tally->earlier_stamp_ns : page_before_ns(ledger), posting.to_ns);
        page->newest_stamp_ns = fmax(page->newest_stamp_ns, account->stamp_ns);
    }
    page->has_unstamped = page->has_unstamped || !account->is_stamped;

    if (ledger->is_gauge) {
        posting.amount = posting.other_amount = tally->level;
        posting.has_moved = tally->level != account->level;
    } else {
        posting.has_moved = counter_has_moved(account, tally, &posting);
    }
    if (tally->level != account->level)
        account->former_level = account->level;
    account->level = tally->level;
    page->has_moved = page->has_moved || posting.has_moved;
    if (posting.amount > 0 || posting.other_amount > 0 || posting.fell)
        PUSH(ledger->series->pool, ledger->postings, posting);
}

bool ledger_add_page(struct ledger *ledger, struct exposition text, struct scrape_times times,
                     struct error *err)
{
    struct series_book *book = ledger->series;
    struct ledger_page *page = ADD(book->pool, ledger->pages);
    *page = (struct ledger_page){.asked_ns = times.asked_ns,
                                 .read_ns = times.read_ns,
                                 .entered_ns = times.read_ns,
                                 .newest_stamp_ns = NAN,
                                 .first_posting = ledger->postings.count};
    book->times = times;
    book->on_page.count = 0;
    if (!exposition_read(text, take_sample, ledger, err))
        return false;

    page->accounts = book->on_page.count;
    EACH(account, book->on_page)
        post(ledger, *account, page);

    /* A gauge that is 0 may be left out. */
    if (ledger->is_gauge && page > ledger->pages.items && page->accounts != page[-1].accounts)
        page->has_moved = true;
    return true;
}
