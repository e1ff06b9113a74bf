/* What a report opens with: the verdict or the advice, and a gate's checks. */
#include "report/sections.h"

#include "analysis/rounds.h"
#include "base/text.h"
#include "report/advice_wording.h"

static enum tone tone_of(enum verdict verdict)
{
    static const enum tone tones[] = {[VERDICT_PASS] = TONE_PASS,
                                      [VERDICT_REGRESSION] = TONE_REGRESSION,
                                      [VERDICT_INCONCLUSIVE] = TONE_INCONCLUSIVE,
                                      [VERDICT_EXCUSED] = TONE_PLAIN};
    return tones[verdict];
}

/* The whole cost, the share error in time, budgets, and whatever is broken or stopped. */
static bool is_on_first_screen(const struct check *check)
{
    bool is_whole = (check->kind == CHECK_COST || check->kind == CHECK_WORK) && !check->about;
    if (check->verdict == VERDICT_REGRESSION || check->kind == CHECK_BUDGET ||
        check->kind == CHECK_UNSTATED)
        return !isnan(check->limit);
    return (is_whole && (!check->long_lived || isnan(check->calls))) ||
           text_equal(check->name, "share") || check->kind == CHECK_LINES;
}

void add_checks(struct page *page, const struct gate *gate, bool brief)
{
    struct block *table = page_table(page, brief ? "Main checks" : "Checks",
                                     "<check;<scenario;<verdict;value;limit;<unit;<note");
    table->footnote =
        "A ratio is the candidate's over the base's, and an error the candidate's less the "
        "base's. Intervals are wider than 95%, to allow for repeated looks and several checks.";
    EACH(check, gate->checks) {
        if (brief && !is_on_first_screen(check))
            continue;

        enum style style = text_equal(check->unit, "fraction") ? STYLE_PERCENT : STYLE_RATIO;
        table_text(page, table, check->name);
        table_text(page, table, check->scenario);
        table_text(page, table, verdict_names[check->verdict]);
        table->cells.items[table->cells.count - 1].tone = tone_of(check->verdict);
        table_estimate(page, table, (struct estimate){check->value, check->low, check->high, {0}},
                       style);
        table_text(page, table,
                   isnan(check->limit)
                       ? ""
                       : pool_printf(page->pool, "%s %s", check->at_least ? "≥" : "≤",
                                     page_number(page->pool, check->limit, style)));
        table_text(page, table, style == STYLE_PERCENT ? "%" : check->unit ? check->unit : "");
        table_text(page, table, check->note ? check->note : "");
    }
}

/* A list is left out if all that it says is the first line. */
static void add_findings(struct page *page, const struct gate *gate, const char *caption,
                         text_list clauses)
{
    if (clauses.count != 1 || !gate->summary || !text_starts(gate->summary, clauses.items[0]))
        page_list(page, caption, clauses);
}

static void add_verdict(struct page *page, const struct gate *gate, const char *prefix)
{
    static const char *const words[] = {[VERDICT_PASS] = "PASS",
                                        [VERDICT_REGRESSION] = "REGRESSION",
                                        [VERDICT_INCONCLUSIVE] = "INCONCLUSIVE",
                                        [VERDICT_EXCUSED] = "EXCUSED"};
    PAGE_PRINTF(page, BLOCK_LEAD, "%s%s: %s", prefix, words[gate->verdict],
                gate->summary ? gate->summary : "see the checks.")
        ->tone = tone_of(gate->verdict);
    add_findings(page, gate, "Losses", gate->losses);
    add_findings(page, gate, "Undecided", gate->undecided);
    add_findings(page, gate, "Gains", gate->gains);
    page_list(page, "Excused", gate->excused);
    page_list(page, "What to do", gate->remedies);
    EACH(note, gate->notes)
        page_add(page, BLOCK_PARAGRAPH, *note);
}

static void add_precision(struct page *page, const struct scenario_result *scenario,
                          const char *prefix)
{
    const struct precision *precision = &scenario->precision;
    if (isnan(precision->target) || isnan(precision->widest) || !precision->variant ||
        !precision->metric)
        return;
    /* The scenario has these for each variant that was scored alone. */
    const struct variant_result *widest = result_variant(scenario, precision->variant);
    size_t rounds =
        widest ? result_score(widest, result_main_scope(widest), precision->metric, SCORE_SHARE)
                     .samples.count
               : 0;
    const char *outcome = precision->reached   ? "was reached"
                          : scenario->complete ? "was not reached within the time limit"
                                               : "was not reached";
    PAGE_PRINTF(page, BLOCK_LEAD,
                "%sOn %s, a precision of %g%% %s: after %zu round%s, the widest interval on share "
                "spans %s points (%s, in %s).%s",
                prefix, scenario->name, 100 * precision->target, outcome, rounds,
                rounds == 1 ? "" : "s", page_number(page->pool, precision->widest, STYLE_PERCENT),
                precision->variant, precision->metric,
                !precision->reached && precision->widest <= precision->target
                    ? pool_printf(page->pool, " It takes at least %d rounds to trust that.",
                                  LEAST_PRECISE_ROUNDS)
                    : "");
}

static void add_advice(struct page *page, const struct result *result, const char *prefix)
{
    struct advice_words said = advice_words(page->pool, result);
    if (!said.headline)
        return;

    PAGE_PRINTF(page, BLOCK_LEAD, "%s%s", prefix, said.headline);
    if (said.why)
        page_add(page, BLOCK_PARAGRAPH, said.why);
    page_list(page, said.losers_caption, said.losers);
    EACH(line, said.more)
        page_add(page, BLOCK_PARAGRAPH, *line);
}

void add_conclusions(struct page *page, const struct result *result, const char *prefix)
{
    if (result->gate.verdict)
        add_verdict(page, &result->gate, prefix);
    if (!result->complete)
        PAGE_PRINTF(page, BLOCK_LEAD, "%sIncomplete: %s.", prefix,
                    result->stopped_by ? result->stopped_by : "the run did not finish");
    if (result_is_emulated(result))
        PAGE_PRINTF(page, BLOCK_LEAD,
                    "%sThis machine was emulated: every cost below is meaningless.", prefix);
    add_advice(page, result, prefix);
    EACH(scenario, result->scenarios)
        add_precision(page, scenario, prefix);
}
