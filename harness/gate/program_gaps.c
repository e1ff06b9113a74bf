/* The candidate's changed or added programs whose cost was not measured, or not all of it. */
#include "gate/checks.h"

#include "analysis/cost.h"
#include "analysis/work.h"
#include "base/text.h"
#include "gate/cost_evidence.h"

bool program_changed(const struct look *look, const struct program_result *program)
{
    EACH(before, look->base->programs)
        if (text_equal(before->fingerprint, program->fingerprint) &&
            text_equal(before->role, program->role))
            return false;
    return true;
}

/* Twins share their code, so a change to both is measured in the one that is attached. */
static bool is_measured_in_twin(const struct look *look, const struct program_result *program)
{
    const struct program_result *twin = program_on_event(look->candidate, program->hook);
    bool added_beside =
        !result_program(look->base, program->name) && program_on_event(look->base, program->hook);
    return twin && hook_of(twin->hook).kind != hook_of(program->hook).kind &&
           program_changed(look, twin) && !added_beside;
}

static struct judgement *add_gap(struct look *look, const struct program_result *program,
                                 const char *cause)
{
    struct judgement *judgement = look_add(look, CHECK_GAP, program->name, program->name);
    judgement->check.cause = cause;
    return judgement;
}

/* A program that the base does not run has no check of its own to notice that calls were few. */
static void add_call_gap(struct look *look, const struct program_result *program)
{
    const struct program_result *before = program_counterpart(look->candidate, program, look->base);
    double fresh_calls = 0;
    EACH(slot, look->scenario->slots)
        fresh_calls += text_equal(slot->variant, look->candidate->name)
                           ? cost_of(slot, program->name).calls
                           : 0;
    if (!cost_calls(look->scenario, look->candidate->name, program->name))
        add_gap(look, program, CAUSE_NEVER_CALLED)->need = NEED_IF_TIME;
    else if (fresh_calls < LEAST_IN_BATCH &&
             !(before && cost_calls(look->scenario, look->base->name, before->name)))
        add_gap(look, program, CAUSE_FEW_CALLS)->need = NEED_IF_TIME;
}

void add_program_gaps(struct look *look)
{
    EACH(program, look->candidate->programs) {
        if (!program_changed(look, program))
            continue;
        bool left_out =
            text_equal(program->role, ROLE_UNUSABLE) || text_equal(program->role, ROLE_TWIN);
        if (left_out && !is_measured_in_twin(look, program))
            add_gap(look, program, CAUSE_LEFT_OUT)->check.detail = program->reason;
        if (text_equal(program->role, ROLE_ATTACHED) && !look->policy->by_work &&
            look->scenario->slots.count)
            add_call_gap(look, program);
    }
}

/* Without its counts a timed gate can still pass, with a note. A gate by work has nothing. */
static void add_uncounted_gap(struct look *look, const struct program_result *program,
                              const char *why)
{
    struct judgement *judgement =
        add_gap(look, program, why ? CAUSE_NOT_COUNTED : CAUSE_FEW_BLOCKS);
    judgement->check.detail = why;
    judgement->check.advisory = why && !look->policy->by_work;
    judgement->need = why ? NEED_NONE : NEED_ALWAYS;
}

static void add_unseen_gap(struct look *look, const struct program_result *program)
{
    struct judgement *judgement = add_gap(look, program, CAUSE_NOT_COUNTED);
    judgement->check.detail = "it runs too seldom to see what it reaches";
    judgement->need = work_patience(look);
}

/* `unreached` is NULL if every changed line ran. */
static void add_side_path_gap(struct look *look, const struct program_result *program,
                              const char *unreached)
{
    if (!unreached)
        return;
    struct check *check = &add_gap(look, program, CAUSE_SIDE_PATH)->check;
    check->detail = unreached;
    check->advisory = true;
}

static void add_reach_gap(struct look *look, const struct program_result *program)
{
    const struct program_result *before = program_counterpart(look->candidate, program, look->base);
    bool only_counted = look->policy->by_work || text_equal(program->role, ROLE_TAIL_CALLED);
    if (!work_is_counted(program) ||
        (look->policy->by_work && before && !work_is_counted(before))) {
        add_uncounted_gap(look, program,
                          before && !program->not_counted ? before->not_counted
                                                          : program->not_counted);
    } else if (!program->work.runs) {
        if (only_counted)
            add_gap(look, program, CAUSE_NEVER_CALLED)->need = work_patience(look);
        else if (cost_calls(look->scenario, look->candidate->name, program->name))
            add_unseen_gap(look, program);
    } else if (work_missed_main_path(program, before)) {
        struct judgement *judgement = add_gap(look, program, CAUSE_MAIN_PATH);
        judgement->check.detail = work_unreached_lines(look->pool, program, NULL);
        judgement->need = work_patience(look);
    } else {
        add_side_path_gap(look, program, work_unreached_lines(look->pool, program, before));
    }
}

void add_reach_gaps(struct look *look)
{
    EACH(program, look->candidate->programs)
        if (program_takes_part(program) &&
            (program_changed(look, program) || (look->policy->by_work && program->not_counted)))
            add_reach_gap(look, program);
}
