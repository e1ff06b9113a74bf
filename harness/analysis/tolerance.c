#include "analysis/tolerance.h"

#include <math.h>

/* Two totals of a counter that has fewer events than this may differ by luck. */
#define LEAST_EVENTS 10000
#define TOLERANCE 0.005
/* /proc/stat samples at ticks. */
#define SYSTEM_TOLERANCE 0.05
#define ROUND_SLACK_NS 1e6
/* How old a running task's total can be: the longest tick, or a second under nohz_full. */
#define LONGEST_TICK_NS 1e7
#define TICKLESS_LAG_NS 1e9

bool truth_agrees(struct truth_comparison of)
{
    double edges_ns = of.is_running_at_edges
                          ? LONGEST_TICK_NS * of.cpus + TICKLESS_LAG_NS * of.tickless_cpus
                          : ROUND_SLACK_NS;
    double slack_ns = of.rounds * edges_ns +
                      of.cross_check_ns * (of.is_whole_system ? SYSTEM_TOLERANCE : TOLERANCE);
    /* /proc/stat has interrupt time. With CONFIG_IRQ_TIME_ACCOUNTING, no task's total does. */
    double unbilled_ns = of.is_whole_system ? of.interrupt_ns : 0;
    return !(of.truth_ns > of.cross_check_ns + slack_ns ||
             of.truth_ns < of.cross_check_ns - slack_ns - unbilled_ns);
}

/* An inherited counter stops during a switch and `exact` does not, so it may have far more. */
bool reference_is_plausible(double exact_total, double inherited_total)
{
    return fmax(exact_total, inherited_total) < LEAST_EVENTS ||
           !(exact_total < inherited_total / 2 || exact_total > inherited_total * 10);
}
