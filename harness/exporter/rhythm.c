#include "exporter/rhythm.h"

#include <math.h>

#define SETTLING_MOVES 3
/* The harness may be a pulse late in noticing that a scrape has ended, and another in asking. */
#define CLOSE_NS (WATCH_GAP_NS + 250e6)

struct beat {
    size_t moves;
    size_t page; /* of the last */
    struct rhythm rhythm;
};

bool rhythm_is_prompt(struct rhythm rhythm)
{
    return rhythm.period_ns > 0 && rhythm.stand_ns == 0;
}

bool rhythm_follows_closely(const struct ledger *ledger, size_t page)
{
    const struct ledger_page *pages = ledger->pages.items;
    return page > 0 && pages[page].asked_ns - pages[page - 1].entered_ns <= CLOSE_NS;
}

void rhythm_watch_afresh(struct rhythm_watch *watch)
{
    watch->beats.count = 0;
}

static void add_move(struct beat *beat, const struct ledger *ledger, size_t page)
{
    const struct ledger_page *pages = ledger->pages.items;
    if (beat->moves) {
        double moved_ns = pages[beat->page].asked_ns;
        beat->rhythm.period_ns = fmax(beat->rhythm.period_ns, pages[page].asked_ns - moved_ns);
        beat->rhythm.stand_ns = fmax(beat->rhythm.stand_ns, pages[page - 1].asked_ns - moved_ns);
    }
    beat->moves++;
    beat->page = page;
}

/* Three moves say more than two, whichever is quicker. */
static bool is_better(struct rhythm found, struct rhythm known)
{
    if (found.is_settled != known.is_settled)
        return found.is_settled;
    return found.period_ns > 0 && (known.period_ns == 0 || found.period_ns < known.period_ns);
}

void rhythm_watch_page(struct rhythm_watch *watch, const struct ledger *ledger, bool may_settle,
                       struct rhythm *rhythm)
{
    size_t page = ledger->pages.count - 1;
    if (rhythm->is_settled)
        return;
    if (!rhythm_follows_closely(ledger, page)) {
        rhythm_watch_afresh(watch);
        return;
    }

    EXTEND(watch->pool, watch->beats, ledger->accounts.count - watch->beats.count);
    for (size_t i = ledger_last_page(ledger)->first_posting; i < ledger->postings.count; i++) {
        const struct posting *posting = &ledger->postings.items[i];
        struct beat *beat = &watch->beats.items[posting->account];
        if (!posting->has_moved || !isnan(posting->to_ns))
            continue;

        add_move(beat, ledger, page);
        beat->rhythm.is_settled = may_settle && beat->moves >= SETTLING_MOVES;
        if (is_better(beat->rhythm, *rhythm))
            *rhythm = beat->rhythm;
    }
}
