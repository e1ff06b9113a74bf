#include "made_result.h"

#include "analysis/recommend.h"
#include "base/text.h"
#include "report/advice_wording.h"
#include "result/fields.h"
#include "support.h"

#include <ctype.h>

struct estimate about(double value)
{
    return (struct estimate){value, fmax(0, value - 0.01), fmin(1, value + 0.01), {0}};
}

struct scenario_result *made_scenario(struct pool *pool, struct result *result, const char *name)
{
    struct scenario_result *scenario = ADD_BLANK(pool, result->scenarios, scenario_shape);
    scenario->name = name;
    scenario->complete = scenario->informative = true;
    scenario->counters = "software";
    scenario->switches_per_s = 1e5;
    scenario->truth.cpu_ns = 1e9;
    PUSH(pool, scenario->metrics, TIME_METRIC);
    PUSH(pool, scenario->metrics, FAULTS);
    PUSH(pool, scenario->judged_counters, FAULTS);
    ADD_BLANK(pool, scenario->rounds, round_shape)->wall_ns = 1e9;
    return scenario;
}

struct result *made_result(struct pool *pool)
{
    struct result *result = shape_blank(&result_shape, NEW(pool, struct result));
    result->schema = RESULT_SCHEMA;
    result->complete = true;
    result->recommendation.by = BY_ALL;
    result->recommendation.max_error = DEFAULT_MAX_ERROR;
    made_scenario(pool, result, "first");
    return result;
}

static void add_error(struct pool *pool, struct variant_result *variant, const char *metric,
                      double share)
{
    struct metric_error *error =
        ADD_BLANK(pool, variant->errors[SCOPE_PROCESS], metric_error_shape);
    error->metric = metric;
    error->scores[SCORE_SHARE] = about(share);
    PUSH(pool, variant->bills, metric);
}

struct variant_result *made_variant(struct pool *pool, struct scenario_result *scenario,
                                    const char *name, double cpu_fraction, double share)
{
    struct variant_result *variant = ADD_BLANK(pool, scenario->variants, variant_shape);
    variant->name = name;
    variant->kind = "own";
    variant->cost.cpu_fraction = EXACTLY(cpu_fraction);
    variant->cost.ns_per_call = EXACTLY(cpu_fraction * 1e4);
    variant->idle_share = (struct estimate){0};
    add_error(pool, variant, TIME_METRIC, share);
    return variant;
}

struct variant_result *made_kepler(struct pool *pool, struct scenario_result *scenario, int rate,
                                   double cpu_fraction, double share)
{
    const char *name = rate ? pool_printf(pool, "sampled:%d", rate) : "probe";
    struct variant_result *variant = made_variant(pool, scenario, name, cpu_fraction, share);
    variant->kind = "model";
    scenario->conditions.kepler_reads_in_vain = true;
    variant->rate = variant->kepler_rate = rate;
    return variant;
}

void made_faults(struct pool *pool, struct variant_result *variant, double share)
{
    add_error(pool, variant, FAULTS, share);
}

struct estimate *made_score(const struct variant_result *variant, const char *metric,
                            enum score score)
{
    return figure_place(figure_of_score(score), figure_owner_of(variant, metric));
}

const char *advice_on(struct pool *pool, struct result *result)
{
    recommend(pool, result);
    word_conclusions(pool, result);
    const struct recommendation *advice = &result->recommendation;
    cr_expect_lt(text_width(advice->summary), 100, "%s", advice->summary);
    return pool_printf(pool, "%s\n%s", advice->summary, text_join(pool, advice->details, "\n"));
}

const char *report_on(struct pool *pool, struct result *result, const char *format)
{
    struct error err;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    struct report report = {.results = {result, 1, 0}, .pool = pool};
    cr_assert(report_format(format, &err)(stream, &report, &err), "%s", err.message);
    fclose(stream);

    char *joined = NEW_ARRAY(pool, char, size + 1);
    for (size_t from = 0, to = 0; from < size; from++)
        if (!isspace((unsigned char)text[from]))
            joined[to++] = text[from];
        else if (to && joined[to - 1] != ' ')
            joined[to++] = ' ';
    free(text);
    return joined;
}
