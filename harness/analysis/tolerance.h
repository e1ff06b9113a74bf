/* How far truth may lie from its cross-check on a host that is working as it should. */
#pragma once

#include <stdbool.h>

struct truth_comparison {
    double truth_ns;
    double cross_check_ns;
    double rounds;
    bool is_running_at_edges; /* as is work that the harness did not start */
    bool is_whole_system;     /* so the cross-check is /proc/stat */
    double cpus;
    double tickless_cpus;
    double interrupt_ns;
};

bool truth_agrees(struct truth_comparison comparison);
/* Whether `exact` can be the truth for a counter, given both totals. True if either is NAN. */
bool reference_is_plausible(double exact_total, double inherited_total);
