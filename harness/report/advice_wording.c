#include "report/advice_wording.h"

#include "analysis/recommend.h"
#include "base/text.h"
#include "report/caveat_wording.h"
#include "report/page.h"
#include "subject/agent/agent.h"

#include <string.h>

#define HEADLINE_WIDTH 99
#define MOST_LOSERS 12

struct wording {
    struct pool *pool;
    const struct result *result;
    const struct recommendation *advice;
    const char *limit;
};

/* To two figures, as a person would say it. */
static const char *percent(struct pool *pool, double fraction)
{
    double number = 100 * fraction;
    if (number > 0 && number < 0.01)
        return "under 0.01%";
    return pool_printf(pool, "%.*f%%",
                       number >= 9.95 || number == 0 ? 0
                       : number >= 0.995             ? 1
                                                     : 2,
                       number);
}

static const char *listed(struct pool *pool, text_list names)
{
    if (names.count < 2)
        return text_join(pool, names, "");
    const char *last = names.items[--names.count];
    return pool_printf(pool, "%s and %s", text_join(pool, names, ", "), last);
}

/* A name that is too long loses its folders first, and then its middle. */
static const char *headline_around(struct pool *pool, const char *before, const char *name,
                                   const char *after)
{
    size_t room = HEADLINE_WIDTH - text_width(before) - text_width(after);
    name = text_printable(pool, name);
    if (text_width(name) > room && strchr(name, '/'))
        name = strrchr(name, '/') + 1;
    return pool_printf(pool, "%s%s%s", before, text_shorten(pool, name, room), after);
}

/* As in "22% share error in time (15% to 29%) on mixed". */
static const char *check_phrase(const struct wording *words, const struct standing *standing)
{
    struct pool *pool = words->pool;
    struct estimate evidence = standing->evidence;
    const char *what = standing->figure == &figures[FIGURE_IDLE_SHARE]
                           ? "of its time billed to the idle task"
                           : pool_printf(pool, "share error in %s", standing->metric);
    const char *interval = isnan(evidence.low)
                               ? ", from one round"
                               : pool_printf(pool, " (%s to %s)", percent(pool, evidence.low),
                                             percent(pool, evidence.high));
    const char *where = words->result->scenarios.count > 1
                            ? pool_printf(pool, " on %s", standing->scenario->name)
                            : "";
    if (isnan(evidence.value))
        return pool_printf(pool, "no %s%s", standing->figure->name, where);
    return pool_printf(pool, "%s %s%s%s", percent(pool, evidence.value), what, where, interval);
}

static const char *why_not_scored(const struct wording *words, const struct standing *standing)
{
    if (standing->variant->unreadable)
        return pool_printf(words->pool, "it has no error figures, since %s",
                           standing->variant->unreadable);
    if (!text_equal(words->advice->by, BY_ALL))
        return pool_printf(words->pool, "it has no error in %s", words->advice->by);
    return pool_printf(words->pool, "it was not scored on %s", standing->scenario->name);
}

static const char *why_it_lost(const struct wording *words, const struct standing *standing)
{
    struct pool *pool = words->pool;
    switch (standing->code) {
    case STANDING_NOT_SCORED:
        return why_not_scored(words, standing);
    case STANDING_BILLS_NOTHING:
        return "it billed nothing to the workload";
    case STANDING_OVER_LIMIT:
        return check_phrase(words, standing);
    case STANDING_UNDECIDED:
        if (standing->stopped_by)
            return pool_printf(pool, "undecided, since %s", caveat_obstacle(standing->stopped_by));
        return pool_printf(pool, "undecided, with %s", check_phrase(words, standing));
    default:
        break;
    }

    if (standing->cost_stopped_by)
        return caveat_obstacle(standing->cost_stopped_by);
    if (isnan(standing->cpu_fraction))
        return "its cost was not measured";
    if (standing->breadth == BREADTH_CGROUP)
        return "it bills cgroups, and not processes";
    return standing->variant->errors[SCOPE_PROCESS].count > 1 ? "it does not bill every counter"
                                                              : "it bills time alone";
}

static bool needs_a_reason(const struct choice *choice, const struct standing *standing)
{
    /* `empty` bills nothing by design. */
    if (text_equal(standing->variant->name, "empty"))
        return false;
    if (standing->code == STANDING_UNDECIDED)
        return !standing->stopped_by || choice->code != ADVICE_STOPPED;
    if (choice->code == ADVICE_USE)
        return standing->cpu_fraction < choice->best.cpu_fraction;
    return choice->code == ADVICE_NONE_QUALIFIES || choice->code == ADVICE_UNDECIDED ||
           choice->stopped_by == CAVEAT_LOWER_BOUND;
}

static bool is_from_one_round(const struct choice *choice)
{
    return choice->code != ADVICE_USE && choice->best.code == STANDING_UNDECIDED &&
           !isnan(choice->best.evidence.value) && isnan(choice->best.evidence.low);
}

static text_list losers(const struct wording *words)
{
    text_list lines = {0};
    size_t count = 0;
    if (is_from_one_round(&words->advice->overall))
        return lines;

    EACH(standing, words->advice->standings)
        if (needs_a_reason(&words->advice->overall, standing) && ++count <= MOST_LOSERS)
            PUSH(words->pool, lines,
                 pool_printf(words->pool, "%s: %s.", standing->variant->name,
                             why_it_lost(words, standing)));
    if (count > MOST_LOSERS)
        PUSH(words->pool, lines,
             pool_printf(words->pool, "%zu more, which the table shows.", count - MOST_LOSERS));
    return lines;
}

static const char *figures_phrase(struct pool *pool, const struct standing *standing)
{
    return pool_printf(pool, "%s of the CPU, with %s error", percent(pool, standing->cpu_fraction),
                       percent(pool, standing->worst_share));
}

static const char *winner_headline(const struct wording *words, const struct standing *winner)
{
    static const char *const scopes[] = {
        [BREADTH_ALL] = "", [BREADTH_TIME] = " in time", [BREADTH_CGROUP] = " by cgroup"};
    struct pool *pool = words->pool;
    if (winner->needs_idle_setting)
        return headline_around(pool, "Use ", winner->variant->name,
                               pool_printf(pool, " with " KEPLER_IDLE_SETTING ": %s error%s.",
                                           percent(pool, winner->worst_share),
                                           scopes[winner->breadth]));
    return headline_around(
        pool, "Use ", winner->variant->name,
        pool_printf(pool, ": %s%s.", figures_phrase(pool, winner), scopes[winner->breadth]));
}

static const char *headline(const struct wording *words)
{
    struct pool *pool = words->pool;
    const struct choice *choice = &words->advice->overall;
    switch (choice->code) {
    case ADVICE_USE:
        return winner_headline(words, &choice->best);
    case ADVICE_NONE_QUALIFIES:
        return pool_printf(pool, "No variant qualifies: each has an error of over %s.",
                           words->limit);
    case ADVICE_UNDECIDED:
        if (is_from_one_round(choice))
            return "No recommendation: one round gives no interval.";
        return headline_around(pool,
                               pool_printf(pool, "No variant is proven within %s: ", words->limit),
                               choice->best.variant->name, " is undecided.");
    case ADVICE_STOPPED:
        if (choice->stopped_by == CAVEAT_LOWER_BOUND)
            return "No recommendation: those that qualify have only a lower bound on their cost.";
        return pool_printf(pool, "No recommendation: %s.", caveat_obstacle(choice->stopped_by));
    case ADVICE_NO_ERRORS:
        if (text_equal(words->advice->by, BY_ALL))
            return "No recommendation: error was not measured.";
        return headline_around(pool, "No recommendation: no variant has an error in ",
                               words->advice->by, ".");
    default:
        return "No recommendation: only accuracy was measured, and choosing needs cost too.";
    }
}

static const char *why_it_won(const struct wording *words, const struct standing *winner)
{
    struct pool *pool = words->pool;
    struct question question = question_of(words->result, NULL);
    text_list metrics = {0};
    EACH(scenario, words->result->scenarios) {
        if (!question_rests_on(&question, scenario))
            continue;
        struct error_plan plan =
            error_plan(&question, scenario, result_variant(scenario, winner->variant->name));
        for (size_t i = 0; i < plan.count; i++)
            if (plan.checks[i].figure == &figures[FIGURE_SHARE])
                text_list_add_new(pool, &metrics, plan.checks[i].metric);
    }

    bool some_bill_more = false;
    EACH(standing, words->advice->standings)
        some_bill_more = some_bill_more || (standing->breadth < winner->breadth &&
                                            standing->code > STANDING_NOT_SCORED);
    const char *idle = winner->breadth == BREADTH_CGROUP || winner->needs_idle_setting
                           ? ""
                           : ", as is its idle share";
    return pool_printf(
        pool, "It is the cheapest variant whose share error in %s is proven within %s%s.%s",
        listed(pool, metrics), words->limit, idle,
        some_bill_more ? " None that is scored on more qualifies." : "");
}

/* What a user can take home. The paths are where `make install` puts them, beneath its prefix. */
static const char *files_sentence(const struct variant_result *variant)
{
    const char *spec = variant->spec ? variant->spec : variant->name;
    if (!text_equal(variant->kind, "own"))
        return NULL;
    if (text_equal(spec, "exact"))
        return "To get it: include/switchmark/adaptive.h, with a budget of 0.";
    if (text_starts(spec, "adaptive"))
        return "To get it: include/switchmark/adaptive.h, or for Kepler "
               "share/switchmark/kepler.bpf.o.";
    return NULL;
}

static const char *time_alone_sentence(const struct wording *words)
{
    const struct recommendation *advice = words->advice;
    const struct standing *best = &advice->for_time.best;
    bool differs =
        advice->for_time.code == ADVICE_USE && !text_equal(best->variant->name, advice->variant);
    if (!differs || !text_equal(advice->by, BY_ALL))
        return NULL;
    return pool_printf(words->pool, "For time alone, use %s%s: %s.", best->variant->name,
                       best->needs_idle_setting ? " with " KEPLER_IDLE_SETTING : "",
                       figures_phrase(words->pool, best));
}

static const char *idle_sentence(struct pool *pool, const struct standing *standing)
{
    if (standing->needs_idle_setting)
        return pool_printf(pool,
                           " Without " KEPLER_IDLE_SETTING
                           ", which came in v0.8.0, %s of the energy goes to the idle task.",
                           percent(pool, standing->idle_share));
    if (standing->idle_share > 0 || text_equal(standing->variant->kind, "model"))
        return " On a host with spare CPU, set " KEPLER_IDLE_SETTING
               ", or Kepler bills the idle task.";
    return "";
}

static const char *kepler_sentence(const struct wording *words)
{
    struct pool *pool = words->pool;
    const struct choice *choice = &words->advice->for_kepler;
    const struct standing *best = &choice->best;
    if (choice->code == ADVICE_STOPPED && words->advice->overall.code != ADVICE_STOPPED)
        return pool_printf(pool, "No advice for Kepler: %s.", caveat_obstacle(choice->stopped_by));
    bool has_answer = choice->code == ADVICE_USE || choice->code == ADVICE_NONE_QUALIFIES ||
                      choice->code == ADVICE_UNDECIDED;
    if (!has_answer || is_from_one_round(choice))
        return NULL;

    const char *cost = pool_printf(pool, "%s takes %s ns a switch", best->variant->name,
                                   page_number(pool, best->ns_per_call, STYLE_COUNT));
    const char *whose = best->variant->sha256
                            ? pool_printf(pool, "Kepler built with %s", best->variant->name)
                            : "Kepler";
    if (choice->code == ADVICE_USE)
        return pool_printf(pool,
                           "For %s, set " KEPLER_RATE_SETTING
                           "=%.0f%s.%s As measured, %s, with %s share error in time.",
                           whose, best->variant->rate,
                           best->needs_idle_setting ? " and " KEPLER_IDLE_SETTING : "",
                           idle_sentence(pool, best), cost, percent(pool, best->worst_share));
    return pool_printf(
        pool, "For %s, no rate measured %s. Rate %.0f comes closest: %s, %s %s.%s", whose,
        choice->code == ADVICE_UNDECIDED ? "is proven to qualify" : "qualifies",
        best->variant->rate, cost, best->code == STANDING_OVER_LIMIT ? "with" : "and is",
        best->code == STANDING_BILLS_NOTHING ? "billing nothing" : why_it_lost(words, best),
        idle_sentence(pool, best));
}

static void add_agents(const struct wording *words, text_list *lines)
{
    const struct variant_result *kepler = words->advice->for_kepler.best.variant;
    enum advice_code overall = words->advice->overall.code;
    if (overall == ADVICE_STOPPED || overall == ADVICE_NO_COSTS || overall == ADVICE_NO_ERRORS)
        return;
    EACH(agent, words->advice->agents) {
        if (kepler && text_equal(kepler->agent.name, agent->agent))
            continue;
        PUSH(words->pool, *lines,
             agent->setting
                 ? pool_printf(words->pool, "For %s, set %s.", agent->agent, agent->setting)
                 : pool_printf(words->pool, "For %s, no rate measured is proven to qualify.",
                               agent->agent));
    }
}

static const char *caveats_sentence(const struct wording *words)
{
    text_list labels = {0};
    EACH(caveat, words->result->caveats)
        if (caveat->code != words->advice->overall.stopped_by)
            text_list_add_new(words->pool, &labels, caveat_label(caveat->code));
    if (!labels.count)
        return NULL;
    return pool_printf(words->pool, "Caveats, which the warnings explain: %s.",
                       text_join(words->pool, labels, ", "));
}

static void add_line(struct pool *pool, text_list *lines, const char *line)
{
    if (line)
        PUSH(pool, *lines, line);
}

struct advice_words advice_words(struct pool *pool, const struct result *result)
{
    const struct recommendation *advice = &result->recommendation;
    struct wording words = {pool, result, advice,
                            pool_printf(pool, "%.4g%%", 100 * advice->max_error)};
    struct advice_words said = {0};
    if (advice->overall.code == ADVICE_NOT_ASKED)
        return said;

    said.headline = headline(&words);
    said.losers = losers(&words);
    said.losers_caption = advice->variant ? "Cheaper, or undecided" : "Why not";
    if (advice->overall.code == ADVICE_NO_COSTS)
        said.losers_caption = "Undecided";
    if (advice->variant) {
        said.why = why_it_won(&words, &advice->overall.best);
        add_line(pool, &said.more, files_sentence(advice->overall.best.variant));
    }

    add_line(pool, &said.more, time_alone_sentence(&words));
    add_line(pool, &said.more, kepler_sentence(&words));
    add_agents(&words, &said.more);
    add_line(pool, &said.more, caveats_sentence(&words));
    return said;
}

void word_conclusions(struct pool *pool, struct result *result)
{
    struct recommendation *advice = &result->recommendation;
    struct advice_words said = advice_words(pool, result);
    advice->summary = said.headline;
    add_line(pool, &advice->details, said.why);
    EACH(line, said.losers)
        PUSH(pool, advice->details, *line);
    EACH(line, said.more)
        PUSH(pool, advice->details, *line);

    /* A new list, since this result may be a copy of one that is still being measured. */
    text_list warnings = {0};
    EACH(caveat, result->caveats)
        text_list_add_new(pool, &warnings, caveat_sentence(pool, caveat));
    EACH(warning, result->warnings)
        text_list_add_new(pool, &warnings, *warning);
    result->warnings = warnings;
}

const char *standing_word(const struct standing *standing)
{
    static const char *const words[] = {[STANDING_NOT_SCORED] = "",
                                        [STANDING_BILLS_NOTHING] = "no",
                                        [STANDING_OVER_LIMIT] = "no",
                                        [STANDING_UNDECIDED] = "undecided",
                                        [STANDING_QUALIFIES] = "yes"};
    if (standing->code == STANDING_QUALIFIES && standing->needs_idle_setting)
        return "if set";
    return words[standing->code];
}
