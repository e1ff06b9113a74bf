/* The JSON of two benchmark trackers: Bencher's Metric Format, and github-action-benchmark's. */
#include "report/report.h"

#include "base/text.h"
#include "report/caveat_wording.h"
#include "report/measurements.h"

#include <jansson.h>

struct entry {
    const char *name; /* [HOST/]SCENARIO/VARIANT */
    const struct scenario_result *scenario;
    struct measurement measurement;
};

typedef LIST(struct entry) entry_list;

/* A tracker has no place for a void figure. Each caveat is a figure of its own, so that it shows.
 */
static measurement_list tracked_in(struct pool *pool, const struct result *result,
                                   const struct scenario_result *scenario)
{
    measurement_list all = measurements_of(pool, result, scenario);
    measurement_list tracked = {0};
    EACH(measurement, all)
        if (measurement->tracked && !caveat_with(measurement->caveats, EFFECT_VOIDS))
            PUSH(pool, tracked, *measurement);

    EACH(variant, scenario->variants) {
        caveat_set caveats = caveats_of(result->caveats, scenario, variant);
        for (int code = CAVEAT_NONE + 1; code < CAVEAT_COUNT; code++)
            if (caveats & CAVEAT_BIT(code))
                PUSH(pool, tracked,
                     (struct measurement){variant->name,
                                          pool_printf(pool, "caveat_%s", caveat_names[code]),
                                          "flag", EXACTLY(1), true, 0});
    }
    return tracked;
}

static entry_list tracked_entries(struct pool *pool, result_list results)
{
    entry_list entries = {0};
    EACH(result, results) {
        const char *host = results.count > 1
                               ? pool_printf(pool, "%s/", report_result_name(pool, results, result))
                               : "";
        EACH(scenario, result->scenarios) {
            measurement_list measurements = tracked_in(pool, result, scenario);
            EACH(measurement, measurements) {
                const char *name =
                    pool_printf(pool, "%s%s/%s", host, scenario->name, measurement->subject);
                PUSH(pool, entries,
                     (struct entry){text_printable(pool, name), scenario, *measurement});
            }
        }
    }
    return entries;
}

static bool write_json(FILE *stream, json_t *json)
{
    json_dumpf(json, stream, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    fputc('\n', stream);
    json_decref(json);
    return true;
}

static const char *counters_of(const struct entry *entry)
{
    return entry->scenario->counters ? entry->scenario->counters : "not stated";
}

static bool has_interval(struct estimate estimate)
{
    return isfinite(estimate.low) && isfinite(estimate.high);
}

/* For each benchmark, its measures, each with its value and interval. */
static json_t *bencher_benchmarks(const struct report *report)
{
    SCOPED_POOL(pool);
    entry_list entries = tracked_entries(pool, report->results);
    json_t *benchmarks = json_object();
    EACH(entry, entries) {
        struct estimate estimate = entry->measurement.estimate;
        json_t *metric = has_interval(estimate)
                             ? json_pack("{s:f, s:f, s:f}", "value", estimate.value, "lower_value",
                                         estimate.low, "upper_value", estimate.high)
                             : json_pack("{s:f}", "value", estimate.value);
        /* Bencher's built-in measure of nanoseconds. */
        const char *measure = text_equal(entry->measurement.metric, "ns_per_call")
                                  ? "latency"
                                  : text_printable(pool, entry->measurement.metric);
        /* The format has no room for notes, and other counters must not continue a series. */
        const char *name = pool_printf(pool, "%s (counters: %s)", entry->name,
                                       text_printable(pool, counters_of(entry)));
        if (!json_object_get(benchmarks, name))
            json_object_set_new(benchmarks, name, json_object());
        json_object_set_new(json_object_get(benchmarks, name), measure, metric);
    }
    return benchmarks;
}

bool report_bencher(FILE *stream, const struct report *report, struct error *err)
{
    (void)err;
    return write_json(stream, bencher_benchmarks(report));
}

/* Version 1 has a list of those for each benchmark, one for each set of its parameters. */
bool report_bencher_v1(FILE *stream, const struct report *report, struct error *err)
{
    json_t *benchmarks = bencher_benchmarks(report);
    const char *name = NULL;
    json_t *measures = NULL;
    (void)err;
    json_object_foreach(benchmarks, name, measures)
        json_object_set_new(benchmarks, name, json_pack("[{s:O}]", "measures", measures));
    return write_json(stream, benchmarks);
}

bool report_github_benchmark(FILE *stream, const struct report *report, struct error *err)
{
    SCOPED_POOL(pool);
    entry_list entries = tracked_entries(pool, report->results);
    json_t *benchmarks = json_array();
    (void)err;
    EACH(entry, entries) {
        const struct measurement *measurement = &entry->measurement;
        const struct variant_result *variant =
            result_variant(entry->scenario, measurement->subject);
        struct estimate estimate = measurement->estimate;
        const char *extra = pool_printf(
            pool, "%s%s%s; counters: %s%s%s",
            variant && variant->origin ? variant->origin : measurement->subject,
            variant && variant->sha256 ? " " : "",
            variant && variant->sha256 ? variant->sha256 : "", counters_of(entry),
            measurement->caveats ? "; caveats: " : "", caveat_codes(pool, measurement->caveats));
        json_t *benchmark = json_pack(
            "{s:s, s:s, s:f, s:s}", "name",
            pool_printf(pool, "%s %s", entry->name, text_printable(pool, measurement->metric)),
            "unit", measurement->unit, "value", estimate.value, "extra",
            text_printable(pool, extra));
        if (has_interval(estimate))
            json_object_set_new(benchmark, "range",
                                json_sprintf("± %.3g", fmax(estimate.high - estimate.value,
                                                            estimate.value - estimate.low)));
        json_array_append_new(benchmarks, benchmark);
    }
    return write_json(stream, benchmarks);
}
