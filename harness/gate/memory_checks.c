/* The candidate's memory over the base's: that of its maps, and of an agent's processes. */
#include "gate/checks.h"

#define FLOOR_BYTES (1 << 20)

static void add_memory(struct planner *planner, const char *name, enum figure_id figure)
{
    const struct demands *demands = &planner->policy->demands;
    struct check check =
        new_check(CHECK_MEMORY, name, ACCEPT_MEMORY, demands->by_work ? PASS_WORK : PASS_COST);
    check.unit = "ratio";
    check.before = figure_value(&figures[figure], figure_owner_of(planner->base, NULL)).value;
    check.after = figure_value(&figures[figure], figure_owner_of(planner->candidate, NULL)).value;

    /* It has not been loaded yet, or has none of this kind. */
    if (isnan(check.before) || !(check.after > 0))
        return;

    double ratio = check.after / fmax(check.before, 1);
    bool is_small = check.after - check.before <= FLOOR_BYTES;
    add_check(planner, check,
              (struct grounds){.interval = {ratio, ratio, ratio, {0}},
                               .limit = {1 + demands->memory_margin, false},
                               .excuses = is_small ? BIT(EXCUSE_TOO_SMALL) : 0,
                               .if_accepted = EXCUSE_ACCEPTED_LOSS});
}

void add_memory_checks(struct planner *planner)
{
    add_memory(planner, "memory of maps", FIGURE_MAP_BYTES);
    add_memory(planner, "memory of processes", FIGURE_PEAK_MEMORY_BYTES);
}
