#include "report/measurements.h"

#include "analysis/standing.h"
#include "base/text.h"

#include <inttypes.h>

struct collector {
    struct pool *pool;
    measurement_list list;
    const struct result *result;
    const struct scenario_result *scenario;
    const char *subject;
    caveat_set caveats; /* of those that are added next */
};

static void add(struct collector *collector, const char *metric, const char *unit,
                struct estimate estimate, bool tracked)
{
    if (isfinite(estimate.value))
        PUSH(collector->pool, collector->list,
             (struct measurement){collector->subject, metric, unit, estimate, tracked,
                                  collector->caveats});
}

static void add_figure(struct collector *collector, const struct figure *figure,
                       const struct variant_result *variant)
{
    struct pool *pool = collector->pool;
    owner_list owners = figure_owners(pool, figure, variant);
    EACH(owner, owners) {
        bool is_headline = figure->home != HOME_ERROR || owner->scope == result_main_scope(variant);
        collector->caveats =
            caveats_on(collector->result->caveats, collector->scenario, figure, *owner);
        if (collector->caveats & CAVEAT_BIT(CAVEAT_EMULATED))
            continue;
        add(collector, figure_full_name(pool, figure, *owner), figure_unit_name(figure, *owner),
            figure_value(figure, *owner), is_headline && figure->uses & USE_TRACKERS);
    }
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
    struct collector collector = {.pool = pool, .result = result, .scenario = scenario};
    struct question question = question_of(result, scenario);
    standing_list standings = standings_for(pool, &question);
    caveat_set of_whole_run = result->complete ? 0 : CAVEAT_BIT(CAVEAT_INCOMPLETE);
    bool is_ranked = false;
    EACH(standing, standings)
        is_ranked = is_ranked || (standing->on_frontier && result->recommendation.summary);

    EACH(standing, standings) {
        collector.subject = standing->variant->name;
        EACH_FIGURE(figure)
            add_figure(&collector, figure, standing->variant);

        collector.caveats = of_whole_run;
        if (is_ranked) {
            add(&collector, "on_frontier", "flag", EXACTLY(standing->on_frontier), false);
            add(&collector, "recommended", "flag",
                EXACTLY(text_equal(collector.subject, result->recommendation.variant)), false);
        }
    }

    collector.caveats = of_whole_run;
    add_observers(&collector, &scenario->observers);
    return collector.list;
}
