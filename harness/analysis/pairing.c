#include "analysis/pairing.h"

#include "base/text.h"
#include "host/hook.h"

const struct program_result *program_on_event(const struct variant_result *variant,
                                              const char *section)
{
    EACH(program, variant->programs)
        if (text_equal(program->role, ROLE_ATTACHED) &&
            hook_same_event(hook_of(program->hook), hook_of(section)))
            return program;
    return NULL;
}

const struct program_result *program_counterpart(const struct variant_result *variant,
                                                 const struct program_result *program,
                                                 const struct variant_result *other)
{
    if (!other || !program_takes_part(program))
        return NULL;
    const struct program_result *named = result_program(other, program->name);
    if (named && text_equal(named->role, program->role))
        return named;
    const struct program_result *found =
        text_equal(program->role, ROLE_ATTACHED) ? program_on_event(other, program->hook) : NULL;
    return found && program_takes_part(result_program(variant, found->name)) ? NULL : found;
}
