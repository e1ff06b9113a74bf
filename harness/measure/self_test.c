#include "measure/self_test_parts.h"

#include "base/clock.h"
#include "host/access.h"
#include "measure/passes.h"
#include "scenario/load.h"

#include <string.h>

#define LOOP_MS 500
#define LOOP_PAGES 5000
#define LOOP_NAPS 100

/* The first does nothing, to show what starting and ending a process takes. */
enum { IDLER = 1, SPINNER, TOUCHER };
enum { TIME, CLOCK, FAULTS, SWITCHES };

const struct scenario_result *self_test_round(struct tester *tester, const char *keys)
{
    struct run run = tester->run;
    struct surroundings surroundings = {cpus_allowed(run.pool), 0, true};
    struct scenario *scenario = NEW(run.pool, struct scenario);
    struct error err;
    char *source = pool_printf(run.pool, "{timeout: 5m, rounds: 1, passes: accuracy, %s}", keys);
    if (interrupt_requested())
        FAIL(&err, "interrupted");
    else if (scenario_parse(run.pool, "self-test", NULL, (struct bytes){source, strlen(source)},
                            &surroundings, scenario, &err) &&
             scenario_settle(run.pool, scenario, &err) && measure_scenario(run, scenario, &err))
        return &run.result->scenarios.items[run.result->scenarios.count - 1];
    PUSH(run.pool, tester->lines,
         (struct self_test_line){SELF_TEST_FAILED, pool_strdup(run.pool, err.message)});
    return NULL;
}

void self_test_expect(struct tester *tester, const char *what, double measured, double expected,
                      double tolerance)
{
    if (expected == 0 && measured == 0) {
        SELF_TEST_SAY(tester, "%s: not checked, since both counted nothing", what);
        return;
    }
    PUSH(
        tester->run.pool, tester->lines,
        (struct self_test_line){
            fabs(measured - expected) <= tolerance * expected ? SELF_TEST_PASSED : SELF_TEST_FAILED,
            pool_printf(tester->run.pool, "%s: %.6g, expected %.6g within %g%%", what, measured,
                        expected, 100 * tolerance)});
}

static double amount(const struct scenario_result *scenario, int64_t workload, size_t metric,
                     bool attributed)
{
    EACH(row, scenario->processes)
        if (row->workload == workload && metric < row->truth.count)
            return attributed ? row->attributed.items[0].of[metric] : row->truth.of[metric];
    return NAN;
}

static void check_software(struct tester *tester, const struct scenario_result *scenario)
{
    struct pool *pool = tester->run.pool;
    for (int attributed = 0; attributed <= kernel_has_task_storage(); attributed++) {
        const char *source = attributed ? "exact" : "truth";
        self_test_expect(tester, pool_printf(pool, "%s, milliseconds of a loop", source),
                         (amount(scenario, SPINNER, TIME, attributed) -
                          amount(scenario, IDLER, TIME, attributed)) /
                             1e6,
                         LOOP_MS, 0.05);
        self_test_expect(tester, pool_printf(pool, "%s, page faults of a loop", source),
                         amount(scenario, TOUCHER, FAULTS, attributed) -
                             amount(scenario, IDLER, FAULTS, attributed),
                         LOOP_PAGES, 0.02);
    }
    double switches = amount(scenario, TOUCHER, SWITCHES, false);
    PUSH(pool, tester->lines,
         (struct self_test_line){
             switches >= LOOP_NAPS ? SELF_TEST_PASSED : SELF_TEST_FAILED,
             pool_printf(pool, "truth, switches of a loop: %.0f, expected at least %d", switches,
                         LOOP_NAPS)});
    if (kernel_has_task_storage())
        self_test_expect(tester, "exact, switches of that loop",
                         amount(scenario, TOUCHER, SWITCHES, true), switches, 0.1);
    self_test_expect(tester, "truth, milliseconds against the cross-check",
                     scenario->truth.cpu_ns / 1e6, scenario->truth.cross_check_ns / 1e6, 0.005);
}

self_test_lines self_test(struct run run)
{
    struct tester tester = {.run = run};
    const struct scenario_result *scenario = self_test_round(
        &tester,
        pool_printf(run.pool,
                    "name: loops, duration: once, counters: software, variants: [%s], workloads: ["
                    "{run: [switchmark-load, loop, 0], cpus: last},"
                    "{run: [switchmark-load, loop, %d], cpus: last},"
                    "{run: [switchmark-load, loop, 0, %d, %d], cpus: last}]",
                    kernel_has_task_storage() ? "exact" : "probe", LOOP_MS, LOOP_PAGES, LOOP_NAPS));
    if (scenario)
        check_software(&tester, scenario);
    if (kernel_has_task_storage())
        self_test_hardware(&tester);
    else
        SELF_TEST_SAY(&tester, "exact, and each path that needs hardware: not run, since this "
                               "kernel has no task storage");
    return tester.lines;
}
