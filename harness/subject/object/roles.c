#include "subject/object/roles.h"

#include "base/text.h"

#include <string.h>

bool roles_attaches(const struct program_spec *program)
{
    return text_equal(program->role, ROLE_ATTACHED);
}

/* A table that the object fills itself cannot be made without its programs. */
bool roles_loads(const struct program_spec *program)
{
    return program && (roles_attaches(program) || program->tables.count);
}

static void cast(struct program_spec *program, const char *role, const char *reason)
{
    program->role = role;
    program->reason = reason;
}

static bool is_usable(const struct program_spec *program)
{
    return roles_attaches(program) || text_equal(program->role, ROLE_TWIN);
}

static bool is_preferred(const struct variant_spec *spec, const struct program_spec *program,
                         const struct program_spec *other)
{
    if (spec->uses_fallbacks)
        return program->hook.kind > other->hook.kind;
    return program->hook.kind < other->hook.kind;
}

/* Programs of different kinds on one event are there for different kernels. */
static void choose_twins(struct pool *pool, const struct variant_spec *spec)
{
    program_spec_list programs = spec->programs;
    EACH(program, programs) {
        const struct program_spec *best = program;
        if (!is_usable(program))
            continue;
        EACH(other, programs)
            if (is_usable(other) && hook_same_event(other->hook, program->hook) &&
                is_preferred(spec, other, best))
                best = other;
        if (best == program)
            cast(program, ROLE_ATTACHED, NULL);
        else
            cast(program, ROLE_TWIN,
                 pool_printf(pool, "its twin %s serves the same event", best->name));
    }
}

static bool can_call(const struct program_spec *caller, const struct program_spec *target)
{
    if (!roles_attaches(caller) && !text_equal(caller->role, ROLE_TAIL_CALLED))
        return false;
    EACH(table, target->tables)
        if (text_list_has(caller->maps, *table))
            return true;
    return false;
}

static void follow_tail_calls(program_spec_list programs)
{
    EACH(target, programs)
        if (text_equal(target->role, ROLE_TAIL_CALLED))
            cast(target, ROLE_UNUSABLE, "no program that is attached makes a tail call to it");
    for (size_t depth = 0; depth < programs.count; depth++)
        EACH(target, programs)
            for (size_t i = 0;
                 target->tables.count && !roles_attaches(target) && i < programs.count; i++)
                if (can_call(&programs.items[i], target))
                    cast(target, ROLE_TAIL_CALLED,
                         "the kernel bills a tail call's time to its caller");
}

static bool is_named_a_test(const struct program_spec *program)
{
    return text_starts(program->name, "test_") || text_starts(program->name, "selftest") ||
           text_equal(strrchr(program->name, '_'), "_test");
}

/* A name alone proves nothing, so one that has a hook to itself is attached like any other. */
static bool is_test(const struct variant_spec *spec, const struct program_spec *program)
{
    if (!is_named_a_test(program))
        return false;
    EACH(other, spec->programs)
        if (!is_named_a_test(other) && other->hook.kind != HOOK_NONE &&
            (program->hook.kind == HOOK_NONE || hook_same_event(program->hook, other->hook)))
            return true;
    return false;
}

static void cast_first(const struct variant_spec *spec, struct program_spec *program)
{
    bool chosen = text_equal(program->name, spec->program);
    if (spec->program && !chosen)
        cast(program, ROLE_NOT_CHOSEN, "program= chose another");
    else if (program->tables.count && !chosen)
        cast(program, ROLE_TAIL_CALLED, NULL);
    else if (is_test(spec, program) && !chosen)
        cast(program, ROLE_TEST, "it is a test, which no loader attaches");
    else if (program->hook.kind == HOOK_NONE)
        cast(program, ROLE_UNUSABLE, program->hook.why_none);
    else
        cast(program, ROLE_ATTACHED, NULL);
}

bool roles_assign(struct pool *pool, struct variant_spec *spec, struct error *err)
{
    text_list names = {0};
    text_list reasons = {0};
    EACH(program, spec->programs) {
        cast_first(spec, program);
        PUSH(pool, names, program->name);
    }
    if (spec->program && !spec_program(spec, spec->program))
        return REJECT(err, "it has no program \"%s\" (it has %s)", spec->program,
                      names.count ? text_join(pool, names, ", ") : "none");
    choose_twins(pool, spec);
    follow_tail_calls(spec->programs);
    EACH(program, spec->programs) {
        if (roles_attaches(program))
            return true;
        if (text_equal(program->role, ROLE_UNUSABLE))
            PUSH(pool, reasons, pool_printf(pool, "%s: %s", program->name, program->reason));
    }
    return REJECT(err, "it has no program that can be attached%s%s", reasons.count ? "; " : "",
                  text_join(pool, reasons, "; "));
}

void roles_leave_out(struct pool *pool, struct variant_spec *spec, struct program_spec *program,
                     const char *reason)
{
    cast(program, ROLE_UNUSABLE, reason);
    choose_twins(pool, spec);
    follow_tail_calls(spec->programs);
}
