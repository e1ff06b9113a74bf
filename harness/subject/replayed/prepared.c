#include "subject/replayed/prepared.h"

#include "host/access.h"
#include "interpreter/kernel.h"
#include "subject/object/object.h"
#include "subject/object/roles.h"

static bool has_events(struct hook hook, struct timeline_contents contents)
{
    return contents.has_only_switches ? hook_is_switch(hook) : kernel_has_hook(hook);
}

static const char *first_line_of(struct pool *pool, const struct linker_input *input,
                                 const char *name)
{
    SCOPED_POOL(scope);
    struct linked_program program;
    struct error ignored;
    link_program(scope, input, name, &program, &ignored);
    return link_place_of(pool, input, &program, 0);
}

/* A twin may take the place of one that is left out, and then be left out too. */
static struct program_spec *first_without_events(const struct variant_spec *spec,
                                                 struct timeline_contents contents)
{
    EACH(program, spec->programs)
        if (roles_attaches(program) && !has_events(program->hook, contents))
            return program;
    return NULL;
}

static bool choose_programs(struct pool *pool, const struct linker_input *input,
                            struct variant_spec *spec, struct timeline_contents contents,
                            struct error *err)
{
    const struct program_spec *first = first_without_events(spec, contents);
    for (struct program_spec *program = NULL; (program = first_without_events(spec, contents));)
        roles_leave_out(
            pool, spec, program,
            pool_printf(pool, "%s has no events of %s (%s)",
                        kernel_has_hook(program->hook) ? "a tracer's file" : "a timeline",
                        program->section, first_line_of(pool, input, program->name)));

    EACH(program, spec->programs)
        if (roles_attaches(program))
            return true;
    REJECT(err, "none of its programs can be replayed: %s", first ? first->reason : "it has none");
    err->status = STATUS_INCONCLUSIVE;
    return false;
}

static bool draws_randomly(const struct linked_program *program)
{
    EACH(insn, program->flow.code)
        if (insn_calls_kernel(insn) && insn->imm == BPF_FUNC_get_prandom_u32)
            return true;
    return false;
}

static bool prepare(struct pool *pool, struct prepared_object *self, struct variant_spec *spec,
                    struct timeline_contents contents, struct error *err)
{
    /* The arrays that go by CPU are sized for each timeline. */
    struct linker_input *input = &self->input;
    input->object = object_open(pool, spec, contents.counter_count > 0, 1, err);
    input->tables = tables_read(pool, spec->image);
    if (!input->object || !annotations_read(pool, &input->tables, bpf_object__btf(input->object),
                                            &input->annotations, err))
        return false;
    if (!choose_programs(pool, input, spec, contents, err))
        return false;

    EACH(program, spec->programs) {
        if (!roles_loads(program))
            continue;
        struct linked_program *linked = ADD(pool, self->programs);
        if (!link_program(pool, input, program->name, linked, err))
            return CONTEXT(err, "%s", program->name);
        self->draws_randomly = self->draws_randomly || draws_randomly(linked);
    }
    return spec->totals == TOTALS_NONE ||
           layout_locate(input->object, &spec->layout, &self->places, err);
}

struct prepared_object *object_prepare(struct pool *pool, struct variant_spec *spec,
                                       struct timeline_contents contents, struct error *err)
{
    struct prepared_object *self = NEW(pool, struct prepared_object);
    self->spec = spec;

    /* A recent libbpf takes a descriptor for each map of an object that is open. */
    access_raise_limit();
    if (prepare(pool, self, spec, contents, err))
        return self;
    error_prefix(err, "%s", spec->name);
    return NULL;
}

bool prepared_samples(const struct prepared_object *object)
{
    return object->draws_randomly || object->spec->rate > 0 || object->spec->scale > 1;
}
