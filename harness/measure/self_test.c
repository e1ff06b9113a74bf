#include "measure/self_test.h"

#include "base/text.h"
#include "measure/passes.h"
#include "scenario/load.h"

#include <string.h>

#define LOOP_MS 500
#define LOOP_PAGES 5000
#define LOOP_NAPS 100

/* The first does nothing, to show what starting and ending a process takes. */
enum { IDLER = 1, SPINNER, TOUCHER };
enum { TIME, CLOCK, FAULTS, SWITCHES };

static const struct scenario_result *run_loops(struct run run, enum counter_choice counters,
                                               struct error *err)
{
    struct surroundings surroundings = {cpus_allowed(run.pool), 0, true};
    struct scenario *scenario = NEW(run.pool, struct scenario);
    char *loops = pool_printf(run.pool,
                              "{duration: once, timeout: 1m, rounds: 1, passes: accuracy,\n"
                              " variants: [exact], workloads: [\n"
                              "  {run: [switchmark-load, loop, 0], cpus: last},\n"
                              "  {run: [switchmark-load, loop, %d], cpus: last},\n"
                              "  {run: [switchmark-load, loop, 0, %d, %d], cpus: last}]}\n",
                              LOOP_MS, LOOP_PAGES, LOOP_NAPS);
    if (!scenario_parse(run.pool, "self-test", NULL, (struct bytes){loops, strlen(loops)},
                        &surroundings, scenario, err))
        return NULL;
    scenario->counters = counters;
    if (!scenario_settle(run.pool, scenario, err) || !measure_scenario(run, scenario, err))
        return NULL;
    return &run.result->scenarios.items[run.result->scenarios.count - 1];
}

static double amount(const struct scenario_result *scenario, int64_t workload, size_t metric,
                     bool attributed)
{
    EACH(row, scenario->processes)
        if (row->workload == workload && metric < row->truth.count)
            return attributed ? row->attributed.items[0].of[metric] : row->truth.of[metric];
    return NAN;
}

static void expect(struct pool *pool, self_test_lines *lines, const char *what, double measured,
                   double expected, double tolerance)
{
    PUSH(pool, *lines,
         (struct self_test_line){fabs(measured - expected) <= tolerance * expected,
                                 pool_printf(pool, "%s: %.6g, expected %.6g within %g%%", what,
                                             measured, expected, 100 * tolerance)});
}

static void check_software(struct pool *pool, const struct scenario_result *scenario,
                           self_test_lines *lines)
{
    for (int attributed = 0; attributed < 2; attributed++) {
        const char *source = attributed ? "exact" : "truth";
        expect(pool, lines, pool_printf(pool, "%s, milliseconds of a loop", source),
               (amount(scenario, SPINNER, TIME, attributed) -
                amount(scenario, IDLER, TIME, attributed)) /
                   1e6,
               LOOP_MS, 0.05);
        expect(pool, lines, pool_printf(pool, "%s, page faults of a loop", source),
               amount(scenario, TOUCHER, FAULTS, attributed) -
                   amount(scenario, IDLER, FAULTS, attributed),
               LOOP_PAGES, 0.02);
    }
    double switches = amount(scenario, TOUCHER, SWITCHES, false);
    PUSH(pool, *lines,
         (struct self_test_line){
             switches >= LOOP_NAPS,
             pool_printf(pool, "truth, switches of a loop: %.0f, expected at least %d", switches,
                         LOOP_NAPS)});
    expect(pool, lines, "exact, switches of that loop", amount(scenario, TOUCHER, SWITCHES, true),
           switches, 0.1);
    expect(pool, lines, "truth, milliseconds against the cross-check", scenario->truth.cpu_ns / 1e6,
           scenario->truth.cross_check_ns / 1e6, 0.005);
}

bool self_test(struct run run, self_test_lines *lines, struct error *err)
{
    SCOPED_POOL(pool);
    struct counters hardware;
    const struct scenario_result *scenario = run_loops(run, COUNTERS_SOFTWARE, err);
    if (!scenario)
        return false;
    check_software(run.pool, scenario, lines);
    bool has_pmu = counters_open(pool, COUNTERS_HARDWARE, (event_list){0}, &hardware, err);
    /* Left open, these would compete with the run's own for the PMU. */
    pool_free(pool);
    pool = NULL;
    if (!has_pmu)
        return true;
    scenario = run_loops(run, COUNTERS_HARDWARE, err);
    for (size_t i = 0; scenario && i < scenario->counter_details.count; i++) {
        const struct counter_result *counter = &scenario->counter_details.items[i];
        /* The loops miss the cache so seldom that the switches' own misses show. */
        double tolerance = text_equal(counter->name, "cache-misses") ? 0.5 : 0.05;
        expect(run.pool, lines,
               pool_printf(run.pool, "exact, %s against an inherited counter", counter->name),
               counter->exact_total, counter->inherited_total, tolerance);
    }
    return scenario != NULL;
}
