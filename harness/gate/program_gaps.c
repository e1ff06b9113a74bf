/* The candidate's changed or added programs whose cost was not measured. */
#include "gate/checks.h"

#include "analysis/cost.h"
#include "base/text.h"

bool program_changed(const struct look *look, const struct program_result *program)
{
    EACH(before, look->base->programs)
        if (text_equal(before->fingerprint, program->fingerprint))
            return false;
    return true;
}

const struct program_result *program_on_event(const struct variant_result *variant,
                                              const char *section)
{
    EACH(program, variant->programs)
        if (text_equal(program->role, ROLE_ATTACHED) &&
            hook_same_event(hook_of(program->hook), hook_of(section)))
            return program;
    return NULL;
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
    judgement->check.detail = program->reason;
    return judgement;
}

void add_program_gaps(struct look *look)
{
    EACH(program, look->candidate->programs) {
        if (!program_changed(look, program))
            continue;
        bool left_out =
            text_equal(program->role, ROLE_UNUSABLE) || text_equal(program->role, ROLE_TWIN);
        if (left_out && !is_measured_in_twin(look, program))
            add_gap(look, program, CAUSE_LEFT_OUT);
        if (text_equal(program->role, ROLE_ATTACHED) && look->scenario->slots.count &&
            !cost_calls(look->scenario, look->candidate->name, program->name))
            add_gap(look, program, CAUSE_NEVER_CALLED)->need = NEED_IF_TIME;
    }
}
