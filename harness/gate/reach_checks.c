/* The candidate's changed programs and lines that were not measured, since they never ran. */
#include "gate/checks.h"

#include "analysis/cost.h"
#include "analysis/work.h"
#include "base/text.h"

/* The part of the cost pass for which a program that has not been called is waited for. */
#define PART_FOR_FIRST_CALL 0.15
/* So few plain instructions cost nothing that a margin could show, even if they always ran. */
#define FLOOR_INSTRUCTIONS 4

static struct check new_gap(const struct program_result *program, const char *detail,
                            enum pass pass)
{
    struct check check = new_check(CHECK_GAP, program->name, program->name, pass);
    check.detail = detail;
    return check;
}

static struct grounds because(enum reason reason, bool is_early, bool is_met_elsewhere)
{
    return (struct grounds){.reason = reason,
                            .is_early = is_early,
                            .excuses = is_met_elsewhere ? BIT(EXCUSE_OTHER_SCENARIO) : 0,
                            .if_accepted = EXCUSE_ACCEPTED};
}

typedef LIST(const struct program_result *) program_refs;

/* The same program of the candidate, in each of the gate's other scenarios that ran it. */
static program_refs runs_elsewhere(const struct planner *planner,
                                   const struct program_result *program)
{
    program_refs found = {0};
    EACH(scenario, planner->result->scenarios) {
        const struct variant_result *variant = result_variant(scenario, planner->candidate->name);
        const struct program_result *same = variant ? result_program(variant, program->name) : NULL;
        if (same && same != program && same->work.runs > 0)
            PUSH(planner->pool, found, same);
    }
    return found;
}

static bool was_timed_elsewhere(const struct planner *planner, const struct program_result *program)
{
    EACH(scenario, planner->result->scenarios) {
        double calls = 0;
        EACH(slot, scenario->slots)
            if (text_equal(slot->variant, planner->candidate->name))
                calls += cost_of(slot, program->name).calls;
        if (scenario != planner->scenario && calls >= LEAST_IN_BATCH)
            return true;
    }
    return false;
}

/* Returns whether it was called at all. One that the base runs too has a check of its cost. */
static bool add_untimed(struct planner *planner, const struct program_result *program,
                        const struct program_result *before)
{
    const struct scenario_result *scenario = planner->scenario;
    bool is_early = planner->policy->spent[PASS_COST] < PART_FOR_FIRST_CALL;
    bool elsewhere = was_timed_elsewhere(planner, program);
    if (!cost_calls(scenario, planner->candidate->name, program->name)) {
        if (scenario->slots.count)
            add_unknown(planner, new_gap(program, NULL, PASS_COST),
                        because(REASON_NEVER_CALLED, is_early, elsewhere));
        return false;
    }

    double calls = slot_total(planner, planner->candidate, program->name).calls;
    if (calls < LEAST_IN_BATCH &&
        !(before && cost_calls(scenario, planner->base->name, before->name)))
        add_unknown(planner, new_gap(program, NULL, PASS_COST),
                    because(REASON_FEW_CALLS, can_reach(planner, PASS_COST, calls, LEAST_IN_BATCH),
                            elsewhere));
    return true;
}

/* Whether the one has more code of this line's kind that seldom runs than the other has. */
static bool has_more_of(const struct variant_result *one, const struct variant_result *other,
                        const struct line_work *line)
{
    double surplus = 0;
    EACH(program, one->programs)
        EACH(own, program->work.lines)
            if (own->code == line->code)
                surplus += own->rare;
    EACH(program, other->programs)
        EACH(theirs, program->work.lines)
            if (theirs->code == line->code)
                surplus -= theirs->rare;
    return surplus > 0;
}

static bool is_changed(const struct planner *planner, const struct line_work *line)
{
    return has_more_of(planner->candidate, planner->base, line);
}

/* A constant can leave other code of the same line in each mode. */
static bool ran_in(program_refs others, const struct line_work *line)
{
    EACH(other, others)
        EACH(theirs, (*other)->work.lines)
            if (theirs->place.line == line->place.line &&
                text_same(theirs->place.file, line->place.file) && theirs->code == line->code &&
                theirs->reached && !theirs->unrun)
                return true;
    return false;
}

static void add_lines(struct planner *planner, const struct program_result *program,
                      place_list places, excuse_set excuses)
{
    struct check check = new_gap(program, work_name_places(planner->pool, places), PASS_WORK);
    struct grounds grounds = because(REASON_SIDE_PATH, is_counting_early(planner), false);
    check.name = pool_printf(planner->pool, "lines of %s", program->name);
    grounds.excuses = excuses;
    if (places.count)
        add_unknown(planner, check, grounds);
}

/* Even one instruction can change a bill, so this is only for an object that has no totals. */
static bool is_too_small(const struct planner *planner, const struct program_result *program)
{
    double unrun = 0;
    EACH(line, program->work.lines) {
        if (!line->unrun || !is_changed(planner, line))
            continue;
        if (line->unrun_acts)
            return false;
        unrun += line->unrun;
    }
    return !planner->candidate->bills.count && unrun <= FLOOR_INSTRUCTIONS;
}

static void add_changed_lines(struct planner *planner, const struct program_result *program)
{
    program_refs others = runs_elsewhere(planner, program);
    place_list unrun = {0};
    place_list run_elsewhere = {0};
    place_list on_failure = {0};
    EACH(line, program->work.lines) {
        if (!(line->unrun + line->on_failure > 0) || !is_changed(planner, line))
            continue;
        if (!line->unrun)
            PUSH(planner->pool, on_failure, line->place);
        else if (ran_in(others, line))
            PUSH(planner->pool, run_elsewhere, line->place);
        else
            PUSH(planner->pool, unrun, line->place);
    }

    add_lines(planner, program, unrun, is_too_small(planner, program) ? BIT(EXCUSE_TOO_SMALL) : 0);
    add_lines(planner, program, run_elsewhere, BIT(EXCUSE_OTHER_SCENARIO));
    add_lines(planner, program, on_failure, BIT(EXCUSE_FAILURE_PATH));
}

/* On a real host they may run, as when they depend on a program that a timeline leaves out. */
static void add_removed_lines(struct planner *planner, const struct program_result *program,
                              const struct program_result *before)
{
    place_list removed = {0};
    EACH(line, before->work.lines)
        if (line->unrun && has_more_of(planner->base, planner->candidate, line))
            PUSH(planner->pool, removed, line->place);

    struct check check = new_gap(program, work_name_places(planner->pool, removed), PASS_WORK);
    check.name = pool_printf(planner->pool, "lines removed from %s", program->name);
    if (removed.count)
        add_unknown(planner, check, because(REASON_REMOVED_LINES, false, false));
}

static bool took_main_path_in(program_refs others, const struct program_result *before)
{
    EACH(other, others)
        if (!work_missed_main_path(*other, before))
            return true;
    return false;
}

/* A built-in variant is nobody's change, so its lines are not followed. */
static void add_unreached(struct planner *planner, const struct program_result *program,
                          const struct program_result *before)
{
    program_refs others = runs_elsewhere(planner, program);
    bool is_early = is_counting_early(planner);
    if (!program->work.runs)
        add_unknown(planner, new_gap(program, NULL, PASS_WORK),
                    because(REASON_NEVER_CALLED, is_early, others.count));
    else if (work_missed_main_path(program, before))
        add_unknown(planner,
                    new_gap(program, work_unreached_lines(planner->pool, program), PASS_WORK),
                    because(REASON_MAIN_PATH, is_early, took_main_path_in(others, before)));
    else if (planner->candidate->can.has_other_users)
        add_changed_lines(planner, program);
}

static void add_program(struct planner *planner, const struct program_result *program)
{
    const struct policy *policy = planner->policy;
    const struct program_result *before =
        program_counterpart(planner->candidate, program, planner->base);
    bool changed = program_changed(planner, program);

    /* A gate by work has nothing but counts, even of a program that is the same. */
    const char *not_counted = program->not_counted;
    if (!not_counted && before && policy->demands.by_work)
        not_counted = before->not_counted;
    if (not_counted && (changed || policy->demands.by_work))
        add_unknown(planner, new_gap(program, not_counted, PASS_WORK),
                    because(REASON_NOT_COUNTED, false, false));
    if (!changed)
        return;

    bool is_timed = !policy->demands.by_work && text_equal(program->role, ROLE_ATTACHED);
    if (is_timed && !add_untimed(planner, program, before))
        return;
    if (!not_counted && work_is_counted(program))
        add_unreached(planner, program, before);
    if (policy->demands.by_replay && before)
        add_removed_lines(planner, program, before);
}

void add_reach_checks(struct planner *planner)
{
    const struct policy *policy = planner->policy;
    EACH(program, planner->candidate->programs) {
        bool is_twin = text_equal(program->role, ROLE_TWIN);
        if (program_takes_part(program))
            add_program(planner, program);
        else if ((is_twin || text_equal(program->role, ROLE_UNUSABLE)) &&
                 program_changed(planner, program))
            add_unknown(
                planner, new_gap(program, program->reason, PASS_WORK),
                because(REASON_LEFT_OUT, false,
                        is_twin && text_list_has(policy->attached_elsewhere, program->name)));
    }

    /* By work, the check of the whole says the same. */
    if (policy->counts_work && !policy->demands.by_work && has_few_work_blocks(planner))
        add_unknown(planner, new_check(CHECK_GAP, "lines and maps", NULL, PASS_WORK),
                    (struct grounds){.reason = REASON_FEW_BLOCKS, .is_early = true});
}
