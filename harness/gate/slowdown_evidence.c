#include "gate/slowdown_evidence.h"

#include "analysis/slowdown.h"

#include <sys/param.h>

struct evidence slowdown_evidence(const struct scenario_result *scenario,
                                  const struct variant_result *variant, const char *measure)
{
    SCOPED_POOL(pool);
    struct log_ratios ratios = slowdown_log_ratios(pool, scenario, variant, measure);
    bool is_from_runs = measure || slowdown_is_of_job(scenario);
    struct evidence ratio =
        evidence_of(ratios.samples, is_from_runs ? SAMPLING_SOME : SAMPLING_MANY);
    ratio.logarithmic = true;
    ratio.slack = ratios.resolution;
    return ratio;
}

struct evidence slowdown_difference(const struct scenario_result *scenario,
                                    const struct variant_result *base,
                                    const struct variant_result *candidate)
{
    SCOPED_POOL(pool);
    number_list before = slowdown_log_ratios(pool, scenario, base, NULL).samples;
    number_list after = slowdown_log_ratios(pool, scenario, candidate, NULL).samples;
    number_list changes = {0};
    for (size_t block = 0; block < MIN(before.count, after.count); block++)
        PUSH(pool, changes, after.items[block] - before.items[block]);

    /* A small change in the logarithm is that part of the time that a unit took under the base. */
    struct slowdown_slot sum = slowdown_total(scenario, base->name);
    double unit_ns = fmax(sum.wall_ns, sum.cpu_ns) / sum.progress;
    struct evidence difference = evidence_of(changes, SAMPLING_MANY);
    difference.mean *= unit_ns;
    difference.standard_error *= unit_ns;
    return difference;
}
