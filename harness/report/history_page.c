/* The fleet's verdict in words. */
#include "report/history.h"

#include "base/text.h"
#include "fleet/change_points.h"
#include "fleet/store.h"
#include "report/sections.h"

/* Of those that raise no alarm, in each list; and of a step's other figures. */
#define MOST_LISTED 20
#define MOST_OTHER_FIGURES 4

static const enum tone tones[HOST_STATE_COUNT] = {
    [HOST_STEADY] = TONE_PASS, [HOST_STOPPED] = TONE_INCONCLUSIVE, [HOST_WORSE] = TONE_REGRESSION};

enum status history_status(const struct fleet_verdict *verdict)
{
    enum status status = STATUS_OK;
    EACH(host, verdict->hosts) {
        if (host->state == HOST_WORSE)
            return STATUS_REGRESSION;
        status = host->has_stopped ? STATUS_CANNOT_MEASURE : status;
    }
    return status;
}

static const char *amount(struct pool *pool, const struct figure *figure, double value)
{
    if (figure->unit == UNIT_FRACTION)
        return pool_printf(pool, "%s%%", page_number(pool, value, STYLE_PERCENT));
    bool has_unit = figure->unit == UNIT_NS || figure->unit == UNIT_BYTES;
    return pool_printf(
        pool, "%s%s%s",
        page_number(pool, value, figure->unit == UNIT_RATIO ? STYLE_RATIO : STYLE_PLAIN),
        has_unit ? " " : "", has_unit ? unit_names[figure->unit] : "");
}

/* As in "rose 12% (9% to 15%)". */
static const char *movement(struct pool *pool, const struct step *step)
{
    const char *verb = step->after > step->before ? "rose" : "fell";
    struct estimate ratio = step->ratio;
    if (!(ratio.value < 100))
        return verb;
    double ends[] = {100 * (ratio.low - 1), 100 * (ratio.high - 1)};
    bool rose = ratio.value > 1;
    return pool_printf(pool, "%s %.0f%% (%.0f%% to %.0f%%)", verb, 100 * fabs(ratio.value - 1),
                       page_rounded(rose ? ends[0] : -ends[1], 0),
                       page_rounded(rose ? ends[1] : -ends[0], 0));
}

static const char *others_sentence(struct pool *pool, text_list others)
{
    size_t more = others.count > MOST_OTHER_FIGURES ? others.count - MOST_OTHER_FIGURES : 0;
    others.count -= more;
    return others.count ? pool_printf(pool, " Also moved: %s%s.", text_join(pool, others, ", "),
                                      more ? pool_printf(pool, " and %zu more", more) : "")
                        : "";
}

static const char *step_sentence(struct pool *pool, const struct host_verdict *host,
                                 const struct step *step, bool names_host)
{
    const struct track *track = step->track;
    return pool_printf(
        pool, "%s%s%s, %s: %s of %s %s%s%s, from %s to %s.%s %s.",
        names_host ? host->host->name : "", names_host ? ", " : "", track->scenario,
        host->host->nights.items[step->night].started, track->name, track->variant,
        movement(pool, step), step->against ? " against " : "", step->against ? step->against : "",
        amount(pool, track->figure, step->before), amount(pool, track->figure, step->after),
        others_sentence(pool, step->other_figures),
        step->changes.count
            ? pool_printf(pool, "Changed then: %s", text_join(pool, step->changes, "; "))
            : "Nothing that a result records changed then");
}

void history_add_steps(struct page *page, const struct host_verdict *hosts, size_t count,
                       bool names_host)
{
    static const char *const captions[STEP_STATE_COUNT] = {
        [STEP_ALARM] = "Recent steps for the worse",
        [STEP_ACCEPTED] = "Accepted",
        [STEP_OLD] = "Earlier steps for the worse",
        [STEP_UNDONE] = "For the worse, and since undone",
        [STEP_HAS_CAVEAT] = "For the worse, in figures with a caveat",
        [STEP_BETTER] = "For the better",
    };
    for (enum step_state state = 0; state < STEP_STATE_COUNT; state++) {
        text_list sentences = {0};
        size_t left_out = 0;
        for (const struct host_verdict *host = hosts; host < hosts + count; host++) {
            EACH(step, host->steps) {
                bool has_room = state == STEP_ALARM || !names_host || sentences.count < MOST_LISTED;
                left_out += step->state == state && !has_room;
                if (step->state == state && has_room)
                    PUSH(page->pool, sentences, step_sentence(page->pool, host, step, names_host));
            }
        }
        if (left_out)
            PUSH(page->pool, sentences,
                 pool_printf(page->pool, "%zu more, in the JSON and on the hosts' pages.",
                             left_out));
        page_list(page, captions[state], sentences);
    }
}

static size_t alarms_of(const struct host_verdict *host)
{
    size_t alarms = 0;
    EACH(step, host->steps)
        alarms += step->state == STEP_ALARM;
    return alarms;
}

static const char *counted(struct pool *pool, size_t count, const char *noun)
{
    return pool_printf(pool, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

void history_add_host_lead(struct page *page, const struct host_verdict *verdict)
{
    const char *name = verdict->host->name;
    struct block *lead =
        PAGE_PRINTF(page, BLOCK_LEAD, "%s: %s%s.", name, host_state_names[verdict->state],
                    verdict->has_stopped && verdict->state == HOST_WORSE ? ", and stopped" : "");
    lead->tone = tones[verdict->state];
    PAGE_PRINTF(page, BLOCK_PARAGRAPH,
                "It has %s. Of the %s of its last complete one, %zu could have raised an alarm.",
                counted(page->pool, verdict->nights, "result"),
                counted(page->pool, verdict->figures, "figure"), verdict->watched);
}

static void add_lead(struct page *page, const struct fleet_verdict *verdict)
{
    struct pool *pool = page->pool;
    size_t states[HOST_STATE_COUNT] = {0};
    size_t alarms = 0;
    size_t stopped = 0;
    EACH(host, verdict->hosts) {
        states[host->state]++;
        alarms += alarms_of(host);
        stopped += host->has_stopped;
    }

    text_list clauses = {0};
    enum host_state state = alarms                ? HOST_WORSE
                            : stopped             ? HOST_STOPPED
                            : states[HOST_STEADY] ? HOST_STEADY
                                                  : HOST_TOO_YOUNG;
    static const char *const words[HOST_STATE_COUNT] = {"STEADY", "TOO EARLY", NULL, "STOPPED",
                                                        "WORSE"};
    if (alarms)
        PUSH(pool, clauses,
             pool_printf(pool, "%s for the worse, on %s", counted(pool, alarms, "recent step"),
                         counted(pool, states[HOST_WORSE], "host")));
    if (stopped)
        PUSH(pool, clauses,
             pool_printf(pool, "%s stopped reporting", counted(pool, stopped, "host")));
    if (state == HOST_STEADY)
        PUSH(pool, clauses,
             pool_printf(pool, "no alarm on %s", counted(pool, states[HOST_STEADY], "host")));
    if (states[HOST_TOO_YOUNG])
        PUSH(pool, clauses,
             pool_printf(pool, "%s cannot be judged, for want of %d results with no caveat",
                         counted(pool, states[HOST_TOO_YOUNG], "host"),
                         LEAST_POINTS_BEFORE + LEAST_POINTS_AFTER));
    if (!clauses.count)
        PUSH(pool, clauses, "every host is retired");
    PAGE_PRINTF(page, BLOCK_LEAD, "%s: %s.", words[state], text_join(pool, clauses, "; "))->tone =
        tones[state];
}

static void add_hosts_table(struct page *page, const struct fleet_verdict *verdict, bool links)
{
    struct block *table =
        page_table(page, "Hosts", "<host;<state;alarms;<last result;results;figures|watched");
    table->footnote = "Watched: of the figures of its last result, those that could have raised an "
                      "alarm. The rest have a caveat, or too short a past.";
    EACH(host, verdict->hosts) {
        table_link(page, table, host->host->name,
                   links ? site_host_file(page->pool, host->host->name) : NULL);
        PUSH(page->pool, table->cells,
             (struct cell){.text = host_state_names[host->state], .tone = tones[host->state]});
        table_number(page, table, (double)alarms_of(host), STYLE_COUNT);
        table_text(page, table, host->last ? host->last->started : "none is complete");
        table_number(page, table, (double)host->nights, STYLE_COUNT);
        table_text(page, table,
                   pool_printf(page->pool, "%zu of %zu", host->watched, host->figures));
    }
}

static void add_what_to_do(struct page *page, const struct fleet_verdict *verdict)
{
    text_list ids = {0};
    EACH(host, verdict->hosts) {
        EACH(step, host->steps)
            if (step->state == STEP_ALARM && !text_list_has(ids, step->id))
                PUSH(page->pool, ids, step->id);
        if (host->has_stopped)
            PUSH(page->pool, ids, host->stop_id);
    }
    if (!ids.count)
        return;
    page_add(page, BLOCK_HEADING, "What to do");
    page_add(page, BLOCK_PARAGRAPH,
             "If one of these is meant, add its line to " ACCEPTED_FILE
             " in the folder of results, or give it to --accept:");
    EACH(id, ids)
        page_add(page, BLOCK_CODE, *id);
}

struct page *history_page(struct pool *pool, const struct fleet_verdict *verdict, bool links)
{
    struct page *page = NEW(pool, struct page);
    *page = (struct page){.pool = pool, .title = "switchmark history"};
    add_lead(page, verdict);
    add_hosts_table(page, verdict, links);
    history_add_steps(page, verdict->hosts.items, verdict->hosts.count, true);
    page_list(page, "Passed over", verdict->passed_over);
    add_what_to_do(page, verdict);
    return page;
}
