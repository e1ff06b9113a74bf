/* Why one variant costs more than another, in words. */
#include "report/sections.h"

#include "analysis/causes.h"
#include "analysis/work.h"
#include "base/text.h"

#define UNSEEN "cache misses, contention, or a helper's own price"

const char *cause_sentence(struct pool *pool, const struct cause *cause)
{
    return pool_printf(pool, "%s at %s: %.3f to %.3f a call",
                       cause->helper ? cause->helper : "instructions",
                       work_place_name(pool, cause->place), cause->before, cause->after);
}

static const char *time_sentence(struct pool *pool, const struct result *result,
                                 struct work_pair pair, const char *program, bool timed)
{
    struct time_change change = causes_time_change(pool, pair, program);
    const char *sign = pair.before ? "+" : "";
    if (isnan(change.estimated_ns) || result_is_emulated(result))
        return NULL;
    const char *unpriced = change.unpriced.count
                               ? pool_printf(pool, " There is no price for %s.",
                                             text_join(pool, change.unpriced, ", "))
                               : "";
    double estimated_ns = page_rounded(change.estimated_ns, 0);
    double measured_ns = page_rounded(change.measured_ns, 0);
    const char *estimate = pool_printf(
        pool, "At this host's prices, the counts%s come to %s%.0f ns for each call of %s",
        change.with_others ? " of all programs" : "", estimated_ns >= 0 ? sign : "", estimated_ns,
        change.program);
    double part = change.estimated_ns / change.measured_ns;
    if (!timed || isnan(change.measured_ns))
        return pool_printf(pool, "%s.%s", estimate, unpriced);
    const char *measured =
        pool_printf(pool, "%s%.0f ns that was measured", measured_ns >= 0 ? sign : "", measured_ns);
    if (!(part > 0))
        return pool_printf(pool, "%s, and so account for none of the %s.%s", estimate, measured,
                           unpriced);
    return pool_printf(
        pool, "%s, which is %.0f%% of the %s.%s%s", estimate, 100 * part, measured,
        part < 0.8 ? " The rest is what counts cannot see, such as cache misses and contention."
                   : "",
        unpriced);
}

/* Of its programs, or of the one named. `variant` may be NULL. */
static bool is_all_counted(const struct variant_result *variant, const char *name)
{
    if (!variant)
        return true;
    EACH(program, variant->programs)
        if (program_takes_part(program) && (!name || text_equal(program->name, name)) &&
            (!work_is_counted(program) || (name && !program->work.runs)))
            return false;
    return variant->programs.count > 0;
}

const char *gate_explanation(struct pool *pool, const struct result *result)
{
    const struct check *check = causes_check_to_explain(&result->gate);
    if (!check)
        return NULL;
    struct work_pair pair = causes_pair_of(result, check);
    const char *program = causes_program_of(check);
    if (pair.after && pair.after->agent.name)
        return NULL;
    if (!result->gate.causes.count) {
        if (!is_all_counted(pair.after, program) || !is_all_counted(pair.before, program))
            return "No cause is named, since not all of the work was counted.";
        return check->kind == CHECK_WORK
                   ? "No count for each call grew, so the programs are called more often."
                   : "No count for each call grew. The cause is more calls, a dearer reader, or "
                     "what counts cannot see: " UNSEEN ".";
    }
    const char *sentence = time_sentence(pool, result, pair, program, !check->long_lived);
    if (text_equal(result->gate.by, BY_REPLAY))
        return NULL;
    return sentence ? sentence : "There is no estimate of the time that they take.";
}

static void add_causes(struct page *page, cause_list causes, const char *explanation,
                       const char *prefix)
{
    text_list items = {0};
    EACH(cause, causes)
        PUSH(page->pool, items,
             pool_printf(
                 page->pool, "%s (in %s%s)", cause_sentence(page->pool, cause), cause->program,
                 fabs(cause->ns) >= 0.5 ? pool_printf(page->pool, ", about %+.0f ns", cause->ns)
                                        : ""));
    page_list(page, pool_printf(page->pool, "%sLikeliest causes", prefix), items);
    if (explanation)
        PAGE_PRINTF(page, BLOCK_PARAGRAPH, "%s%s", prefix, explanation);
}

static const char *work_phrase(struct pool *pool, const struct variant_result *variant)
{
    const struct program_result *program = work_leading_program(variant);
    if (!program)
        return pool_printf(pool, "%s has no program that was counted and ran", variant->name);
    return pool_printf(pool, "%s runs %.1f instructions and %.3f helper calls for each call of %s",
                       variant->name, program->work.instructions, program->work.helper_calls,
                       program->name);
}

static void add_explained(struct page *page, const struct result *result,
                          const struct scenario_result *scenario, const char *prefix)
{
    struct pool *pool = page->pool;
    text_list names = result->explains;
    struct work_pair pair = {scenario,
                             names.count > 1 ? result_variant(scenario, names.items[0]) : NULL,
                             result_variant(scenario, names.items[names.count - 1])};
    if (!pair.after)
        return;
    PAGE_PRINTF(page, BLOCK_LEAD, "%s%s%s%s.", prefix,
                pair.before ? work_phrase(pool, pair.before) : "", pair.before ? "; " : "",
                work_phrase(pool, pair.after));
    add_causes(page, pair.before ? causes_of_difference(pool, pair) : (cause_list){0},
               time_sentence(pool, result, pair, NULL, true), prefix);
}

void add_explanations(struct page *page, const struct result *result, const char *prefix)
{
    add_causes(page, result->gate.causes, result->gate.explanation, prefix);
    if (result->explains.count && result->scenarios.count)
        add_explained(page, result, result->scenarios.items, prefix);
}
