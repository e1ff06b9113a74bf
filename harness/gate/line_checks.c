/* The cache lines that the candidate moves between CPUs, against the base's. Only a replay has
 * them. */
#include "gate/checks.h"

#include "base/text.h"

/* For each switch. At some 50 ns a line, this is what a few instructions take. */
#define FLOOR_LINES 0.05

static double lines_of(const struct variant_result *variant, const char *name)
{
    EACH(moves, variant->moves)
        if (text_equal(moves->name, name))
            return moves->lines;
    return 0;
}

/* The variable or map whose lines rose the most; NULL if none did. */
static const char *most_to_blame(const struct planner *planner)
{
    const char *name = NULL;
    double most = 0;
    EACH(moves, planner->candidate->moves) {
        double rise = moves->lines - lines_of(planner->base, moves->name);
        name = rise > most ? moves->name : name;
        most = fmax(most, rise);
    }
    return name;
}

void add_line_checks(struct planner *planner)
{
    struct check check = new_check(CHECK_LINES, "moved lines", ACCEPT_MOVED_LINES, PASS_WORK);
    check.unit = unit_names[UNIT_PER_SWITCH];
    check.before = planner->base->work.moved_lines;
    check.after = planner->candidate->work.moved_lines;
    check.detail = most_to_blame(planner);
    if (isnan(check.before) || isnan(check.after))
        return;

    double most = check.before + fmax(check.before * planner->policy->demands.margin, FLOOR_LINES);
    add_check(planner, check,
              (struct grounds){.interval = {check.after, check.after, check.after, {0}},
                               .limit = {most, false},
                               .if_accepted = EXCUSE_ACCEPTED_LOSS});
}
