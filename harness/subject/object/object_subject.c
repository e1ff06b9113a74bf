/* The subject that is someone's object, loaded as its own loader would. */
#include "subject/ops.h"

#include "base/child.h"
#include "host/loader.h"
#include "subject/object/layout.h"
#include "subject/object/needs.h"
#include "subject/object/object.h"
#include "subject/object/object_maps.h"
#include "subject/object/roles.h"

#include <errno.h>

/* Whether the host ran short of something, so that the failure says nothing of the object. */
static bool is_shortage(const struct error *err)
{
    return err->code == EMFILE || err->code == ENFILE || err->code == ENOMEM;
}

static struct bpf_object *open_set_up(struct pool *pool, const void *context, struct error *err)
{
    const struct opening *opening = context;
    return object_open(pool, opening->spec, opening->options->counters->open.count > 0,
                       (uint32_t)cpus_limit(), err);
}

static bool open_object(struct subject *subject, const struct subject_options *options,
                        struct error *err)
{
    const struct variant_spec *spec = subject->spec;
    if (!programs_load(subject, options, open_set_up, err)) {
        if (!is_shortage(err) && err->code != EPERM) {
            err->status = STATUS_BAD_INPUT;
            needs_explain(spec->image, err);
        }
        return false;
    }
    struct bpf_object *object = subject->object;
    if (spec->is_kepler)
        loader_fill_readings(object, kepler_layout.cpu_arrays, options->counters);
    if (!object_maps_fill(object, spec, options->counters, err) ||
        !buffer_reader_start(subject->pool, object, spec, &subject->buffer_reader, err))
        return false;
    return spec->totals == TOTALS_NONE ||
           (subject->reader = hash_reader_open(subject->pool, object, &spec->layout, err));
}

static bool runs_alone(const struct variant_spec *spec, const struct program_spec *chosen,
                       const struct subject_options *options, struct error *err)
{
    SCOPED_POOL(pool);
    struct variant_spec alone = *spec;
    alone.programs = (program_spec_list){0};
    EACH(program, spec->programs) {
        PUSH(pool, alone.programs, *program);
        if (program != chosen)
            alone.programs.items[alone.programs.count - 1].role = ROLE_NOT_CHOSEN;
    }
    return subject_runs(&alone, options, err);
}

static bool any_attached(const struct variant_spec *spec)
{
    EACH(program, spec->programs)
        if (roles_attaches(program))
            return true;
    return false;
}

/*
 * Leaves out each program that fails on its own, and fails if none does. Without its switch
 * program an object would seem cheap and wrong, so that is a failure too.
 */
static bool leave_out_refused(struct pool *pool, struct variant_spec *spec,
                              const struct subject_options *options, struct error *err)
{
    bool had_switch_program = spec_has_switch_program(spec);
    bool found = false;
    EACH(program, spec->programs) {
        struct error refusal;
        if (!roles_attaches(program) || runs_alone(spec, program, options, &refusal))
            continue;
        roles_leave_out(
            pool, spec, program,
            pool_printf(pool, "this kernel refuses it: %s", loader_cause_in_brief(pool, &refusal)));
        found = true;
        if (is_shortage(&refusal) || !any_attached(spec) ||
            had_switch_program != spec_has_switch_program(spec)) {
            *err = refusal;
            return false;
        }
    }
    return found;
}

struct trial {
    struct pool *pool;
    struct variant_spec *spec;
    const struct subject_options *options;
    struct error *err;
    bool runs;
};

static void run_trial(void *context)
{
    struct trial *trial = context;
    do
        trial->runs = subject_runs(trial->spec, trial->options, trial->err);
    while (!trial->runs && !is_shortage(trial->err) &&
           leave_out_refused(trial->pool, trial->spec, trial->options, trial->err));
}

static bool list_programs(struct pool *pool, struct variant_spec *spec,
                          const struct subject_options *options, struct error *err)
{
    struct trial trial = {pool, spec, options, err, false};
    if (child_survives(run_trial, &trial, err))
        run_trial(&trial);
    return trial.runs;
}

const struct subject_ops object_ops = {.list_programs = list_programs,
                                       .open = open_object,
                                       .activate = programs_activate,
                                       .usage = programs_usage};
