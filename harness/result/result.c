#include "result/result.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

const char *const scope_names[SCOPE_COUNT] = {"process", "vs_probe", "thread", "cgroup",
                                              "interval"};
const char *const source_names[SOURCE_COUNT] = {"cycles", "aperf", "tracepoint", "sysfs"};

struct variant_result *result_variant(const struct scenario_result *scenario, const char *name)
{
    EACH(variant, scenario->variants)
        if (text_equal(variant->name, name))
            return variant;
    return NULL;
}

struct program_result *result_program(const struct variant_result *variant, const char *name)
{
    EACH(program, variant->programs)
        if (text_equal(program->name, name))
            return program;
    return NULL;
}

struct measure_result *result_measure(const struct variant_result *variant, const char *name)
{
    EACH(measure, variant->measures)
        if (text_equal(measure->name, name))
            return measure;
    return NULL;
}

bool result_defers_work(const struct variant_result *variant)
{
    EACH(program, variant->programs)
        if (program_takes_part(program) && program->defers_work)
            return true;
    return false;
}

bool program_takes_part(const struct program_result *program)
{
    return program && (text_equal(program->role, ROLE_ATTACHED) ||
                       text_equal(program->role, ROLE_TAIL_CALLED));
}

enum scope result_main_scope(const struct variant_result *variant)
{
    return variant->agent.by_cgroup ? SCOPE_CGROUP : SCOPE_PROCESS;
}

bool result_is_truth_for(const struct scenario_result *scenario,
                         const struct variant_result *variant, const char *metric)
{
    EACH(counter, scenario->counter_details)
        if (text_equal(counter->name, metric) && text_equal(counter->scored_against, variant->name))
            return true;
    return false;
}

bool result_is_scored(const struct variant_result *variant)
{
    return variant->errors[result_main_scope(variant)].count > 0;
}

struct estimate result_score(const struct variant_result *variant, enum scope scope,
                             const char *metric, enum score score)
{
    EACH(error, variant->errors[scope])
        if (text_equal(error->metric, metric))
            return error->scores[score];
    return NO_ESTIMATE;
}

void result_note(struct pool *pool, text_list *notes, const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    text_list_add_new(pool, notes, text);
}

void result_count_failure(struct pool *pool, failure_list *failures, const char *operation,
                          const char *cause, double count)
{
    EACH(failure, *failures) {
        if (text_equal(failure->operation, operation) && text_equal(failure->cause, cause)) {
            failure->count += count;
            return;
        }
    }
    if (count > 0)
        PUSH(pool, *failures, (struct failure){operation, cause, count});
}

bool result_is_emulated(const struct result *result)
{
    return text_equal(result->host.virtualisation, EMULATED);
}

void accumulate(double *total, double amount)
{
    *total = isnan(*total) ? amount : *total + amount;
}

double result_phases(const struct scenario_result *scenario)
{
    return fmax(scenario->timeline.phases, 1);
}

bool result_repeats_round(const struct scenario_result *scenario, int64_t round)
{
    return fmod((double)round, result_phases(scenario)) != 0;
}

const char *result_host_name(struct pool *pool, const struct result *result)
{
    if (result->label)
        return result->label;
    return result->host.cpu ? pool_printf(pool, "%g × %s", result->host.cpus, result->host.cpu)
                            : "unknown host";
}
