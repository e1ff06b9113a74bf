/* A scenario's main table: a row for each variant, and a column for each of the main figures. */
#include "report/sections.h"

#include "analysis/recommend.h"
#include "base/text.h"
#include "report/advice_wording.h"

struct overview {
    struct page *page;
    const struct result *result;
    const struct scenario_result *scenario;
    bool brief;
    LIST(const struct figure *) columns;
    bool has_counters; /* some variant has an error in one */
    bool has_standings;
    standing_list standings;
};

static struct estimate over_base(const struct overview *self, const struct variant_result *variant)
{
    const struct gate *gate = &self->result->gate;
    EACH(check, gate->checks)
        if (text_equal(check->name, "cost") && text_equal(check->scenario, self->scenario->name) &&
            text_equal(variant->name, gate->candidate))
            return (struct estimate){check->value, check->low, check->high, {0}};
    return text_equal(variant->name, gate->base) ? EXACTLY(1) : NO_ESTIMATE;
}

/* In a gate, the ratio to the base takes the place of that to probe. */
static struct estimate value_of(const struct overview *self, const struct figure *figure,
                                const struct variant_result *variant)
{
    bool is_costed = !isnan(variant->cost.run_time_ns);
    if (figure == &figures[FIGURE_COST_VS_PROBE] && self->result->gate.base && is_costed)
        return over_base(self, variant);
    return figure_value(figure, figure_owner_of(variant, TIME_METRIC));
}

static const char *heading_of(const struct overview *self, const struct figure *figure)
{
    if (figure != &figures[FIGURE_COST_VS_PROBE])
        return figure->heading;
    /* A result that does not say what its gate was by has the switch program's ratio. */
    if (self->result->gate.base)
        return self->result->gate.by ? "whole cost|× base" : "cost|× base";
    EACH(variant, self->scenario->variants)
        if (variant->baseline && !text_equal(variant->baseline, "probe") &&
            (variant->sha256 || variant->agent.name))
            return "cost|× own rate 0, or probe";
    return figure->heading;
}

/* Each bound is the highest among the counters, so the interval agrees with the verdict. */
static struct estimate worst_counter_share(const struct scenario_result *scenario,
                                           const struct variant_result *variant)
{
    struct estimate worst = NO_ESTIMATE;
    EACH(counter, scenario->judged_counters) {
        struct estimate share = error_share(scenario, variant, *counter);
        worst.value = fmax(worst.value, share.value);
        worst.low = fmax(worst.low, share.low);
        worst.high = fmax(worst.high, share.high);
    }
    return worst;
}

/* An object's instructions take the place of counter reads, for want of room. */
static bool is_crowded_out(const struct overview *self, const struct figure *figure)
{
    EACH(variant, self->scenario->variants)
        if (self->brief && figure == &figures[FIGURE_COUNTER_READS] &&
            !isnan(variant->work.instructions))
            return true;
    return false;
}

static void choose_columns(struct overview *self)
{
    EACH_FIGURE(figure) {
        bool is_measured = false;
        EACH(variant, self->scenario->variants)
            is_measured = is_measured || !isnan(value_of(self, figure, variant).value);
        if (is_measured && !is_crowded_out(self, figure) &&
            figure->uses & (self->brief ? USE_FIRST_SCREEN : USE_OVERVIEW))
            PUSH(self->page->pool, self->columns, figure);
    }

    bool gives_advice = self->result->recommendation.overall.code != ADVICE_NOT_ASKED;
    EACH(variant, self->scenario->variants) {
        self->has_counters =
            self->has_counters || !isnan(worst_counter_share(self->scenario, variant).value);
        self->has_standings = self->has_standings || (gives_advice && result_is_scored(variant));
    }
}

static const char *headings(const struct overview *self)
{
    struct pool *pool = self->page->pool;
    text_list parts = {0};
    PUSH(pool, parts, "<variant");
    EACH(figure, self->columns)
        PUSH(pool, parts, heading_of(self, *figure));
    if (self->has_counters)
        PUSH(pool, parts, "counter share|%");
    if (self->has_standings)
        PUSH(pool, parts, "<qualifies");
    return text_join(pool, parts, ";");
}

static bool has_dot(const struct overview *self, const struct standing *standing)
{
    return self->has_standings && !self->brief && standing->on_frontier;
}

static bool has_dagger(const struct variant_result *variant)
{
    return variant->cost.lower_bound && !isnan(variant->cost.cpu_fraction.value);
}

static void explain_counters(const struct overview *self, text_list *notes)
{
    struct pool *pool = self->page->pool;
    text_list judged = self->scenario->judged_counters;
    if (self->has_counters)
        result_note(pool, notes, "Counter share: share error in %s%s.",
                    judged.count > 1 ? "the worst of " : "", text_join(pool, judged, ", "));
    for (size_t metric = 1;
         self->scenario->processes.count && metric < self->scenario->metrics.count; metric++)
        if (!text_list_has(judged, self->scenario->metrics.items[metric]))
            result_note(pool, notes, "Left out, since it had too few events to score: %s.",
                        self->scenario->metrics.items[metric]);
}

static const char *footnote(const struct overview *self)
{
    struct pool *pool = self->page->pool;
    text_list notes = {0};
    EACH(figure, self->columns)
        if ((*figure)->meaning)
            PUSH(pool, notes, (*figure)->meaning);
    explain_counters(self, &notes);
    if (self->has_standings)
        result_note(pool, &notes, "Qualifies: its errors are proven within %.4g%%.",
                    100 * self->result->recommendation.max_error);

    EACH(standing, self->standings) {
        if (self->has_standings && standing->code == STANDING_QUALIFIES &&
            standing->needs_idle_setting)
            result_note(pool, &notes, "If set: with " KEPLER_IDLE_SETTING ".");
        if (has_dot(self, standing))
            result_note(pool, &notes, "• No other is as good on both CPU and share.");
        if (has_dagger(standing->variant))
            result_note(pool, &notes, "† Its CPU is a lower bound.");
        if (standing->variant->agent.by_cgroup)
            result_note(pool, &notes, "‡ Its errors are by cgroup, not by process.");
    }
    PUSH(pool, notes, "Intervals are 95%.");
    return text_join(pool, notes, " ");
}

/* A terminal has no room for the digits of what is as good as nothing. */
static void add_value(const struct overview *self, struct block *table, struct estimate estimate,
                      enum unit unit)
{
    const double negligible = 1e-4;
    if (self->brief && unit == UNIT_FRACTION && estimate.value > 0 &&
        fmax(estimate.value, estimate.high) < negligible)
        table_text(self->page, table, "<0.01");
    else if (unit == UNIT_FRACTION)
        table_estimate(self->page, table, estimate, STYLE_PERCENT);
    else
        table_estimate(self->page, table, estimate, unit == UNIT_COUNT ? STYLE_COUNT : STYLE_PLAIN);
}

static void add_row(const struct overview *self, struct block *table,
                    const struct standing *standing)
{
    const struct variant_result *variant = standing->variant;
    table_text(self->page, table,
               pool_printf(self->page->pool, "%s%s%s%s", variant->name,
                           has_dot(self, standing) ? " •" : "", has_dagger(variant) ? " †" : "",
                           variant->agent.by_cgroup ? " ‡" : ""));

    EACH(figure, self->columns) {
        struct estimate estimate = value_of(self, *figure, variant);
        /* The first column keeps its interval, so that some cost shows how far it drifts. */
        if (self->brief && (*figure)->uses & USE_SHORT && figure != self->columns.items)
            estimate = EXACTLY(estimate.value);
        add_value(self, table, estimate, (*figure)->unit);
    }
    if (self->has_counters)
        add_value(self, table, worst_counter_share(self->scenario, variant), UNIT_FRACTION);
    if (self->has_standings)
        table_text(self->page, table, standing_word(standing));
}

struct block *add_overview(struct page *page, const struct result *result,
                           const struct scenario_result *scenario, bool brief)
{
    struct question question = question_of(result, scenario);
    struct overview self = {page, result, scenario, brief,
                            .standings = standings_for(page->pool, &question)};
    choose_columns(&self);

    bool is_slowdown_alone =
        self.columns.count == 1 && *self.columns.items == &figures[FIGURE_SLOWDOWN];
    const char *caption = pool_printf(page->pool, "%s%s%s", is_slowdown_alone ? "Slowdown" : "Cost",
                                      result_is_emulated(result) ? " (meaningless: emulated)" : "",
                                      is_slowdown_alone ? "" : " and error");
    struct block *table = page_table(page, caption, headings(&self));
    table->footnote = footnote(&self);
    EACH(standing, self.standings)
        if (self.columns.count)
            add_row(&self, table, standing);
    return table;
}
