#include "report/caveat_wording.h"

#include "analysis/cost.h"
#include "analysis/work.h"
#include "base/text.h"

static const struct {
    const char *label;
    const char *obstacle; /* NULL for one that only qualifies */
} words[CAVEAT_COUNT] = {
    [CAVEAT_INCOMPLETE] = {"incomplete", "the run did not finish"},
    [CAVEAT_EMULATED] = {"emulated", "cost measured under emulation is meaningless"},
    [CAVEAT_AGENT_FAILED] = {"agent failed", "an agent failed, and the run went on without it"},
    [CAVEAT_SUSPECT_TRUTH] = {"suspect truth", "truth is suspect, so no error can be trusted"},
    [CAVEAT_CPUS_CHANGED] = {"CPUs changed", "the online CPUs changed during the run"},
    [CAVEAT_UNEVEN_COUNTER] = {"uneven multiplexing",
                               "a counter was multiplexed unevenly across CPUs"},
    [CAVEAT_UNINFORMATIVE] = {"uninformative scenario", "no scenario was informative"},
    [CAVEAT_LOWER_BOUND] = {"lower bound",
                            "its cost is only a lower bound, and no slowdown bounds it"},
    [CAVEAT_SIDE_BY_SIDE] = {"scored side by side"},
    [CAVEAT_OTHER_COUNTERS] = {"not Kepler's counters",
                               "its variants read other counters than Kepler would on this host"},
    [CAVEAT_MULTIPLEXED] = {"multiplexing"},
    [CAVEAT_UNCONFIRMED_COUNTER] = {"unconfirmed counter"},
    [CAVEAT_LOST_SWITCHES] = {"lost switches"},
    [CAVEAT_LOST_RECORDS] = {"lost records"},
    [CAVEAT_COUNTERS_FELL] = {"counters fell"},
    [CAVEAT_SKIPPED_CALLS] = {"recursion misses"},
    [CAVEAT_FEW_CALLS] = {"too few calls"},
    [CAVEAT_PROGRAM_LEFT_OUT] = {"program left out"},
    [CAVEAT_MAIN_PATH] = {"main path never ran"},
    [CAVEAT_OTHER_PROGRAMS] = {"other programs on the switch"},
    [CAVEAT_BACKGROUND_LOAD] = {"background load"},
    [CAVEAT_STOLEN_TIME] = {"stolen time"},
};

const char *caveat_label(enum caveat_code code)
{
    return words[code].label;
}

const char *caveat_obstacle(enum caveat_code code)
{
    return words[code].obstacle;
}

const char *caveat_codes(struct pool *pool, caveat_set caveats)
{
    text_list names = {0};
    for (int code = CAVEAT_NONE + 1; code < CAVEAT_COUNT; code++)
        if (caveats & CAVEAT_BIT(code))
            PUSH(pool, names, caveat_names[code]);
    return text_join(pool, names, " ");
}

static const char *about_truth(struct pool *pool, const struct truth *truth)
{
    if (truth->lost_events)
        return "suspect truth: the truth reader lost task events, so truth is too low";
    if (truth->disagrees)
        return pool_printf(
            pool, "suspect truth: truth (%.4g s) disagrees with its cross-check from %s (%.4g s)",
            truth->cpu_ns / 1e9, truth->cross_check ? truth->cross_check : "a second source",
            truth->cross_check_ns / 1e9);
    return "suspect truth: it failed a cross-check";
}

static const char *about_lower_bound(struct pool *pool, const struct caveat *caveat)
{
    const struct variant_result *variant = caveat->variant;
    if (variant->agent.other_programs.count)
        return pool_printf(
            pool,
            "%s's cost is a lower bound: %s appeared while it ran, but none of its processes holds "
            "them; if a daemon runs it, give its \"pid\" or \"cgroup\"",
            variant->name, text_join(pool, variant->agent.other_programs, ", "));
    if (!cost_overflows(cost_slots(pool, caveat->scenario->slots, variant->name)))
        return pool_printf(pool, "%s's cost is a lower bound: %s", variant->name,
                           variant->unreadable ? "with no \"layout\", it has no reader to time"
                                               : "the kernel's statistics leave out part of it");
    if (variant->agent.name)
        return pool_printf(pool,
                           "%s takes longer to scrape than the interval, so its cost is a lower "
                           "bound; raise --interval",
                           variant->name);
    return pool_printf(pool,
                       "%s fills its buffers faster than they can be read, so its cost is a lower "
                       "bound; \"maps\" can make a ring larger",
                       variant->name);
}

static const char *about_variant(struct pool *pool, const struct caveat *caveat)
{
    const char *name = caveat->variant->name;
    const struct program_result *program = result_program(caveat->variant, caveat->about);
    switch (caveat->code) {
    case CAVEAT_LOWER_BOUND:
        return about_lower_bound(pool, caveat);
    case CAVEAT_UNINFORMATIVE:
        return pool_printf(pool,
                           "uninformative for %s: it is scored by cgroup, and one cgroup has over "
                           "90%% of the workload's time; each workload is a cgroup",
                           name);
    case CAVEAT_AGENT_FAILED:
        return pool_printf(pool, "agent failed, so the run went on without %s",
                           caveat->variant->agent.failure);
    case CAVEAT_COUNTERS_FELL:
        return pool_printf(pool,
                           "counters fell: %s's did so %.0f times, which is a cause of error, "
                           "since Prometheus takes each fall for a restart and bills the whole "
                           "total again",
                           name, caveat->amount);
    case CAVEAT_FEW_CALLS:
        return pool_printf(pool,
                           "too few calls: %.0f of %s's slots ended before it had taken enough "
                           "samples; use a busier workload or a longer --slot",
                           caveat->amount, name);
    case CAVEAT_SKIPPED_CALLS:
        return pool_printf(pool, "recursion misses: the kernel skipped %.0f calls of %s",
                           caveat->amount, name);
    case CAVEAT_LOST_RECORDS:
        return pool_printf(pool, "lost records: %s had %.0f map or helper errors (%s)", name,
                           caveat->amount, caveat->about);
    case CAVEAT_PROGRAM_LEFT_OUT:
        return pool_printf(pool, "%s's cost leaves out %s: %s", name, program->name,
                           program->reason ? program->reason : "it cannot run here");
    case CAVEAT_MAIN_PATH: {
        const char *lines = work_unreached_lines(pool, program);
        return pool_printf(pool,
                           "the main path of %s in %s never ran (%s), so this is not its real "
                           "cost; " MAIN_PATH_REMEDY,
                           program->name, name, lines ? lines : "it wrote nothing");
    }
    default:
        return "the variants that stand for Kepler read other counters than it would on this host, "
               "which changes their cost and error; leave out --counters and --events";
    }
}

static const char *about_scenario(struct pool *pool, const struct caveat *caveat)
{
    const struct scenario_result *scenario = caveat->scenario;
    double percent = 100 * caveat->amount;
    switch (caveat->code) {
    case CAVEAT_SUSPECT_TRUTH:
        return about_truth(pool, &scenario->truth);
    case CAVEAT_CPUS_CHANGED:
        return "the online CPUs changed during the run, so counters and CPU fractions are suspect";
    case CAVEAT_UNEVEN_COUNTER:
        return pool_printf(pool,
                           "%s ran for more of the time on some CPUs than on others, so its split "
                           "among processes is suspect",
                           caveat->about);
    case CAVEAT_UNINFORMATIVE:
        if (scenario->truth.cpu_ns == 0)
            return "uninformative: the workload used no CPU time, so no error can be measured";
        return "uninformative: one process has over 90% of the workload's time, or the background "
               "of all time, so any sampler gets share right";
    case CAVEAT_SIDE_BY_SIDE:
        return "scored side by side, the variants lengthened each other's slices, so each may have "
               "other errors when it is deployed alone";
    case CAVEAT_MULTIPLEXED:
        if (percent == 0)
            return pool_printf(pool, "%s never ran, as other events held the PMU", caveat->about);
        return pool_printf(pool, "%s was multiplexed: it ran %.0f%% of the time, and is scaled up",
                           caveat->about, percent);
    case CAVEAT_UNCONFIRMED_COUNTER:
        if (!isfinite(percent))
            return pool_printf(
                pool, "for %s, exact stands in for truth, and no second counter confirms it",
                caveat->about);
        return pool_printf(pool,
                           "for %s, exact stands in for truth, but has %.0f%% of the total of a "
                           "counter that the workload inherited",
                           caveat->about, percent);
    case CAVEAT_LOST_SWITCHES:
        return pool_printf(
            pool,
            "lost switches: %.2g%% were never seen, so even a probe of every switch misses time",
            percent);
    case CAVEAT_OTHER_PROGRAMS:
        return pool_printf(
            pool, "another program is attached to sched_switch, and slows every switch: %s",
            text_join(pool, scenario->conditions.other_programs, ", "));
    case CAVEAT_BACKGROUND_LOAD:
        return pool_printf(pool, "background load: other processes used %.0f%% of the machine",
                           percent);
    default:
        return pool_printf(pool, "stolen time: the hypervisor took %.1f%% of the machine", percent);
    }
}

const char *caveat_sentence(struct pool *pool, const struct caveat *caveat)
{
    if (caveat->code == CAVEAT_EMULATED)
        return "this machine is emulated, so every cost figure is meaningless";
    if (caveat->code == CAVEAT_INCOMPLETE)
        return "incomplete: these are the rounds and blocks that finished";
    return pool_printf(pool, "%s: %s", caveat->scenario->name,
                       caveat->variant ? about_variant(pool, caveat)
                                       : about_scenario(pool, caveat));
}
