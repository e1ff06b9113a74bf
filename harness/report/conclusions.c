/* What a report opens with: the verdict or the advice, and a gate's checks. */
#include "report/sections.h"

#include "analysis/rounds.h"
#include "base/text.h"
#include "report/advice_wording.h"

static enum tone tone_of(const char *verdict)
{
    if (text_equal(verdict, VERDICT_PASS))
        return TONE_PASS;
    return text_equal(verdict, VERDICT_REGRESSION) ? TONE_REGRESSION : TONE_INCONCLUSIVE;
}

void add_checks(struct page *page, const struct gate *gate)
{
    struct block *table =
        page_table(page, "Checks", "<check;<scenario;<verdict;value;limit;<unit;<note");
    table->footnote =
        "Ratios are candidate over base. These intervals are wider than 95%, to allow for repeated "
        "looks and several checks. An unresolved check leaves the decision to the others.";
    EACH(check, gate->checks) {
        enum style style = text_equal(check->unit, "fraction") ? STYLE_PERCENT : STYLE_RATIO;
        table_text(page, table, check->name);
        table_text(page, table, check->scenario);
        table_text(page, table,
                   check->advisory && text_equal(check->verdict, VERDICT_INCONCLUSIVE)
                       ? "unresolved"
                       : check->verdict);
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
    static const char *const words[] = {[TONE_PASS] = "PASS",
                                        [TONE_REGRESSION] = "REGRESSION",
                                        [TONE_INCONCLUSIVE] = "INCONCLUSIVE"};
    enum tone tone = tone_of(result->gate.verdict);
    if (result->gate.verdict)
        PAGE_PRINTF(page, BLOCK_LEAD, "%s%s: %s", prefix, words[tone],
                    result->gate.summary ? result->gate.summary : "see the checks.")
            ->tone = tone;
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
