#include "measure/self_test_parts.h"

#include "base/file.h"
#include "base/text.h"
#include "host/energy.h"
#include "host/sysfs.h"

#include <string.h>

/* On a hybrid CPU, the first and the last are of different core types. */
#define TWO_LOOPS                                                                                  \
    "duration: once, workloads: [{run: [switchmark-load, loop, 300, 0, 20], cpus: first}, {run: "  \
    "[switchmark-load, loop, 300, 0, 20], cpus: last}]"

/* Instructions retired, on both Intel and AMD, and on Arm. */
#ifdef __x86_64__
#define RAW_INSTRUCTIONS "r00c0"
#else
#define RAW_INSTRUCTIONS "r0008"
#endif

static bool has_pmu(void)
{
    SCOPED_POOL(pool);
    struct counters counters;
    struct error ignored;
    return counters_open(pool, COUNTERS_HARDWARE, (event_list){0}, &counters, &ignored);
}

static void check_counters(struct tester *tester)
{
    struct pool *pool = tester->run.pool;
    const struct scenario_result *scenario = self_test_round(
        tester,
        "name: counters, counters: hardware, variants: [exact, adaptive, overflow], " TWO_LOOPS);
    if (!scenario)
        return;
    EACH(counter, scenario->counter_details) {
        /* The loops miss the cache so seldom that the switches' own misses show. */
        double tolerance = text_equal(counter->name, "cache-misses") ? 0.5 : 0.05;
        const char *what =
            pool_printf(pool, "exact, %s against an inherited counter", counter->name);
        if (isnan(counter->inherited_total))
            SELF_TEST_SAY(tester, "%s: not checked, since that counter never ran", what);
        else
            self_test_expect(tester, what, counter->exact_total, counter->inherited_total,
                             tolerance);
        SELF_TEST_SAY(tester, "multiplexing: %s ran %.1f%% of the time", counter->name,
                      100 * counter->running_fraction);
    }
    EACH(variant, scenario->variants) {
        const char *counter = scenario->metrics.items[1];
        const char *what = pool_printf(pool, "%s, %s over exact's", variant->name, counter);
        double coverage = result_score(variant, SCOPE_PROCESS, counter, SCORE_COVERAGE).value;
        if (variant->cost.lower_bound && result_is_emulated(tester->run.result))
            SELF_TEST_SAY(tester, "%s: %.3g, not checked, since emulated CPUs miss interrupts",
                          what, coverage);
        else if (!text_equal(variant->name, "exact"))
            self_test_expect(tester, what, coverage, 1, 0.1);
    }
}

static void check_raw_event(struct tester *tester)
{
    const struct scenario_result *scenario =
        self_test_round(tester, "name: raw event, events: [instructions, " RAW_INSTRUCTIONS
                                "], variants: [exact], " TWO_LOOPS);
    double totals[2] = {0};
    if (!scenario)
        return;
    EACH(row, scenario->processes)
        for (size_t i = 0; i < COUNT_OF(totals); i++)
            totals[i] += 1 + i < row->truth.count ? row->truth.of[1 + i] : NAN;
    self_test_expect(tester, "the raw event " RAW_INSTRUCTIONS ", against instructions", totals[1],
                     totals[0], 0.05);
}

static void describe_core_types(struct tester *tester)
{
    struct pool *pool = tester->run.pool;
    text_list pmus = core_type_pmus(pool);
    EACH(pmu, pmus)
        SELF_TEST_SAY(
            tester, "hybrid CPU: %s has CPUs %s; the loops ran on the first and last of all", *pmu,
            cpus_format(pool, cpus_from_file(pool, pool_printf(pool, "%scpus", *pmu))));
    if (!pmus.count)
        SELF_TEST_SAY(tester, "hybrid CPU: not run, since there is no PMU for each core type");
}

static void describe_energy(struct tester *tester, const struct round_result *round)
{
    struct pool *pool = tester->run.pool;
    text_list files = file_glob(pool, sysfs_path(pool, "class/powercap/intel-rapl:*/name"));
    text_list zones = {0};
    EACH(file, files) {
        const char *name = file_text(pool, *file);
        PUSH(pool, zones, name ? name : "(unreadable)");
    }
    if (energy_meter_open(pool))
        SELF_TEST_SAY(tester, "RAPL: %.1f W above idle with every CPU busy, from the zones %s",
                      round->dynamic_joules / round->wall_ns * 1e9, text_join(pool, zones, ", "));
    else
        SELF_TEST_SAY(tester, "RAPL: not run, since no package's energy is readable");
}

static void describe_frequency(struct tester *tester, const struct frequency_result *frequency)
{
    for (int source = 0; frequency->cpus.count && source < SOURCE_COUNT; source++) {
        const struct cpu_frequency *last = &frequency->cpus.items[frequency->cpus.count - 1];
        if (!isnan(last->khz[source]))
            SELF_TEST_SAY(tester, "frequency: %s gives %.0f MHz on CPU %d", source_names[source],
                          last->khz[source] / 1e3, (int)last->cpu);
    }
    if (!isnan(frequency->disagreement))
        SELF_TEST_SAY(tester, "frequency: the sources disagree by %.1f%%",
                      100 * frequency->disagreement);
    if (frequency->processes.count)
        SELF_TEST_SAY(tester, "frequency: by process, %s has %.0f MHz",
                      frequency->processes.items->comm, frequency->processes.items->khz / 1e3);
    EACH(reason, frequency->common.missing)
        SELF_TEST_SAY(tester, "frequency: not run: %s", *reason);
}

static void check_all_cpus(struct tester *tester)
{
    const struct scenario_result *scenario = self_test_round(
        tester,
        "name: all CPUs, duration: 1s, counters: none, variants: [exact], observe: frequency, "
        "workloads: [{run: [switchmark-load, pingpong, \"{cpus*2}\"]}]");
    if (!scenario)
        return;
    self_test_expect(
        tester,
        pool_printf(tester->run.pool, "exact, milliseconds on %.0f CPUs against the cross-check",
                    scenario->cpus),
        result_score(scenario->variants.items, SCOPE_PROCESS, TIME_METRIC, SCORE_COVERAGE).value *
            scenario->truth.cpu_ns / 1e6,
        scenario->truth.cross_check_ns / 1e6, 0.005);
    describe_energy(tester, scenario->rounds.items);
    describe_frequency(tester, &scenario->observers.frequency);
}

void self_test_hardware(struct tester *tester)
{
    check_all_cpus(tester);
    if (!has_pmu()) {
        SELF_TEST_SAY(tester, "hardware counters, their overflows, multiplexing, raw events and "
                              "hybrid CPUs: not run, since there is no PMU");
        return;
    }
    check_counters(tester);
    check_raw_event(tester);
    describe_core_types(tester);
}
