#include "report/measurements.h"

#include "analysis/standing.h"
#include "base/text.h"

#include <inttypes.h>

struct collector {
    struct pool *pool;
    measurement_list list;
    const char *subject;
};

static void add(struct collector *collector, const char *metric, const char *unit,
                struct estimate estimate, bool tracked)
{
    if (isfinite(estimate.value))
        PUSH(collector->pool, collector->list,
             (struct measurement){collector->subject, metric, unit, estimate, tracked});
}

static void add_costs(struct collector *collector, const struct variant_result *variant)
{
    add(collector, "ns_per_call", "ns", variant->cost.ns_per_call, true);
    add(collector, "net_ns_per_call", "ns", variant->cost.net_ns_per_call, false);
    add(collector, "cost_vs_probe", "ratio", variant->cost.cost_vs_probe, true);
    add(collector, "cpu_fraction", "fraction", variant->cost.cpu_fraction, true);
    add(collector, "reader_fraction", "fraction", variant->cost.reader_fraction, false);
    add(collector, "slowdown", "fraction", variant->slowdown.fraction, false);
    add(collector, "slowdown_ns_per_switch", "ns", variant->slowdown.ns_per_switch, false);
    add(collector, "p50_ns", "ns", EXACTLY(variant->histogram.p50_ns), false);
    add(collector, "p99_ns", "ns", EXACTLY(variant->histogram.p99_ns), false);
    add(collector, "startup_ns", "ns", variant->agent.startup_ns, false);
    add(collector, "startup_cpu_ns", "ns", variant->agent.startup_cpu_ns, false);
    add(collector, "peak_memory_bytes", "bytes", EXACTLY(variant->agent.peak_memory_bytes), true);
    EACH(program, variant->programs) {
        struct pool *pool = collector->pool;
        add(collector, pool_printf(pool, "%s.calls_per_s", program->name), "count",
            EXACTLY(program->calls_per_s), false);
        add(collector, pool_printf(pool, "%s.ns_per_call", program->name), "ns",
            program->ns_per_call, false);
        add(collector, pool_printf(pool, "%s.cpu_fraction", program->name), "fraction",
            program->cpu_fraction, false);
    }
}

static void add_errors(struct collector *collector, const struct variant_result *variant)
{
    for (int scope = 0; scope < SCOPE_COUNT; scope++) {
        const char *suffix =
            scope == SCOPE_PROCESS
                ? ""
                : pool_printf(collector->pool, "_%s%s", scope == SCOPE_VS_PROBE ? "" : "by_",
                              scope_names[scope]);
        EACH(error, variant->errors[scope]) {
            for (int score = 0; score < SCORE_COUNT; score++) {
                bool tracked = scope == (int)result_main_scope(variant) &&
                               (score == SCORE_SHARE || score == SCORE_WAPE);
                const char *unit = score == SCORE_MAE ? "amount" : "fraction";
                add(collector,
                    pool_printf(collector->pool, "%s_%s%s", error->metric, score_names[score],
                                suffix),
                    score == SCORE_MSE ? "amount squared" : unit, error->scores[score], tracked);
            }
        }
    }
    add(collector, "idle_ns", "ns", variant->idle_ns, false);
    add(collector, "standard_error", "fraction", variant->standard_error, false);
    add(collector, "misbilled_joules", "J", variant->misbilled_joules, true);
}

static void add_observers(struct collector *collector, const struct observers_result *observers)
{
    collector->subject = "unclaimed";
    add(collector, "sampled", "fraction", EXACTLY(observers->unclaimed.sampled), true);
    add(collector, "traced", "fraction", EXACTLY(observers->unclaimed.traced), true);
    add(collector, "utilisation", "fraction", EXACTLY(observers->unclaimed.utilisation), false);
    collector->subject = "frequency";
    add(collector, "disagreement", "fraction", EXACTLY(observers->frequency.disagreement), true);
    EACH(cpu, observers->frequency.cpus)
        for (int source = 0; source < SOURCE_COUNT; source++)
            add(collector,
                pool_printf(collector->pool, "cpu%" PRId64 "_%s_khz", cpu->cpu,
                            source_names[source]),
                "kHz", EXACTLY(cpu->khz[source]), false);
    collector->subject = "rstat";
    add(collector, "locks", "count", EXACTLY(observers->rstat.locks), false);
    add(collector, "contended", "count", EXACTLY(observers->rstat.contended), false);
    add(collector, "flushes", "count", EXACTLY(observers->rstat.flushes), false);
    add(collector, "cpu_fraction", "fraction", EXACTLY(observers->rstat.cpu_fraction), true);
}

measurement_list measurements_of(struct pool *pool, const struct result *result,
                                 const struct scenario_result *scenario)
{
    struct collector collector = {.pool = pool};
    standing_list standings = standings_in(pool, scenario, result->recommendation.by);
    EACH(variant, scenario->variants) {
        collector.subject = variant->name;
        if (!result_is_emulated(result))
            add_costs(&collector, variant);
        add_errors(&collector, variant);
        EACH(program, variant->programs) {
            add(&collector, pool_printf(pool, "%s.instructions", program->name), "count",
                EXACTLY(program->work.instructions), true);
            add(&collector, pool_printf(pool, "%s.helper_calls", program->name), "count",
                EXACTLY(program->work.helper_calls), true);
        }
        add(&collector, "calls", "count", EXACTLY(variant->work.calls), false);
        add(&collector, "counter_reads", "count", EXACTLY(variant->work.counter_reads), true);
        add(&collector, "map_bytes", "bytes", EXACTLY(variant->map_bytes), false);
        add(&collector, "failed_calls", "count", EXACTLY(variant->failed_calls), false);
        if (result->recommendation.frontier) {
            add(&collector, "on_frontier", "flag",
                EXACTLY(standings.items[variant - scenario->variants.items].on_frontier), false);
            add(&collector, "recommended", "flag",
                EXACTLY(text_equal(variant->name, result->recommendation.variant)), false);
        }
    }
    add_observers(&collector, &scenario->observers);
    return collector.list;
}
