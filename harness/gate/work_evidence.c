#include "gate/work_evidence.h"

#include "base/text.h"

#include <sys/param.h>

size_t work_block_count(const struct scenario_result *scenario)
{
    /* In a replay, each round numbers its blocks afresh. */
    size_t count = 0;
    EACH(sample, scenario->work_samples)
        count = MAX(count, (size_t)sample->block + 1);
    return count;
}

double work_wall_ns(const struct scenario_result *scenario)
{
    double wall_ns = 0;
    int64_t block = -1;
    EACH(sample, scenario->work_samples) {
        wall_ns += sample->block == block ? 0 : sample->wall_ns;
        block = sample->block;
    }
    return wall_ns;
}

static double amount_of(const struct work_sample *sample, enum figure_id figure)
{
    if (figure == FIGURE_WORK)
        return sample->weighted;
    return figure == FIGURE_INSTRUCTIONS ? sample->instructions : sample->helper_calls;
}

struct work_series work_series_of(struct pool *pool, const struct scenario_result *scenario,
                                  const struct variant_result *variant,
                                  const struct program_result *program, enum figure_id figure)
{
    size_t count = work_block_count(scenario);
    struct work_series series = {count, NEW_ARRAY(pool, double, count),
                                 NEW_ARRAY(pool, double, count)};
    EACH(sample, scenario->work_samples) {
        if (program && text_equal(sample->variant, variant->name) &&
            text_equal(sample->program, program->name)) {
            series.amounts[sample->block] += amount_of(sample, figure);
            series.runs[sample->block] += sample->runs;
        }
    }
    return series;
}

double work_sum(const double *amounts, size_t count)
{
    double sum = 0;
    for (size_t block = 0; block < count; block++)
        sum += amounts[block];
    return sum;
}

/*
 * Each block's sample is ratio + (top - ratio * bottom) / mean bottom. Their mean is the ratio, and
 * their spread its standard error, to first order.
 */
struct evidence work_ratio(const double *top, const double *bottom, size_t count)
{
    SCOPED_POOL(pool);
    double top_sum = 0;
    double bottom_sum = 0;
    double known = 0;
    for (size_t block = 0; block < count; block++) {
        if (!isnan(top[block])) {
            top_sum += top[block];
            bottom_sum += bottom[block];
            known++;
        }
    }

    double ratio = top_sum / bottom_sum;
    number_list samples = {0};
    for (size_t block = 0; block < count; block++)
        PUSH(pool, samples, ratio + (top[block] - ratio * bottom[block]) / (bottom_sum / known));
    return evidence_of(samples, SAMPLING_MANY);
}
