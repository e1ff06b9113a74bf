#include "subject/object/object.h"

#include "base/child.h"
#include "base/text.h"
#include "host/constants.h"
#include "host/loader.h"
#include "subject/object/layout.h"
#include "subject/object/needs.h"
#include "subject/object/object_maps.h"
#include "subject/object/roles.h"
#include "subject/object/survey.h"
#include "subject/object/tables.h"

#include <math.h>

/* The constant by which a sampler says that it has scaled up its own amounts. */
#define BILLS_IN_FULL "BILLS_IN_FULL"

static struct bpf_object *open_with_constants(struct pool *pool, const struct variant_spec *spec,
                                              struct error *err)
{
    struct bpf_object *object = loader_open(pool, spec->image.data, spec->image.size, err);
    if (!object)
        needs_explain(spec->image, err);
    EACH(constant, spec->constants)
        if (object && !constant_set(object, constant->variable, constant->value, err))
            return NULL;
    return object;
}

static bool choose_layout(struct pool *pool, struct bpf_object *object, struct variant_spec *spec,
                          struct error *err)
{
    const struct layout *given = spec->setup.layout;
    struct layout kepler = kepler_layout;
    struct layout_places places;
    struct error mismatch;
    if (!layout_locate(object, &kepler, &places, &mismatch))
        kepler.cgroup_field = NULL;
    spec->is_kepler = layout_locate(object, &kepler, &places, &mismatch);
    if (given && layout_locate(object, given, &places, err))
        spec->layout = *given;
    else if (spec->is_kepler)
        spec->layout = kepler;
    else if (given)
        return CONTEXT(err, "the scenario's layout does not fit");
    else
        spec->why_no_totals = pool_printf(
            pool,
            "its layout is not Kepler's (%s), and there is "
            "no \"layout\", in the scenario or from --layout, that names its map and fields",
            mismatch.message);
    spec->totals = spec->layout.map ? TOTALS_HASH : TOTALS_NONE;
    return true;
}

static bool read_rate(struct pool *pool, struct bpf_object *object, struct variant_spec *spec,
                      struct error *err)
{
    SCOPED_POOL(scope);
    struct tables tables = tables_read(scope, spec->image);
    spec->rate = constant_value(object, spec_rate_variable(spec));
    if (spec->rate < 0)
        return REJECT(err, "its sample rate is negative");

    const char *why_unscaled = NULL;
    if (spec->rate > 0 && tables_leave_unread(&tables, spec_rate_variable(spec)))
        why_unscaled = pool_printf(scope, "It never reads %s", spec_rate_variable(spec));
    else if (spec->rate > 0 && constant_value(object, BILLS_IN_FULL) > 0)
        why_unscaled = "It sets " BILLS_IN_FULL;

    spec->scale = why_unscaled ? 1 : fmax(spec->rate, 0) + 1;
    if (spec->layout.scale)
        spec->scale = spec->layout.scale;
    else if (why_unscaled)
        PUSH(pool, spec->notes,
             pool_printf(pool, "%s, so its amounts are not scaled up.", why_unscaled));
    spec->counter_scale = spec->layout.counter_scale ? spec->layout.counter_scale : spec->scale;
    return true;
}

static bool inspect(struct pool *pool, struct variant_spec *spec, struct error *err)
{
    SCOPED_POOL(scope);
    struct bpf_object *object = open_with_constants(scope, spec, err);
    spec->notes = (text_list){0};
    if (!object || !choose_layout(pool, object, spec, err) || !read_rate(pool, object, spec, err) ||
        !object_maps_size(pool, object, spec, (uint32_t)cpus_limit(), &spec->notes, err))
        return false;
    survey_object(pool, spec->image, object, spec);
    return object_maps_check_entries(pool, object, spec, err) && roles_assign(pool, spec, err);
}

static void inspect_for_nothing(void *spec)
{
    struct error ignored;
    inspect(pool_new(), spec, &ignored);
}

bool object_inspect(struct pool *pool, struct variant_spec *spec, struct error *err)
{
    return (child_survives(inspect_for_nothing, spec, err) && inspect(pool, spec, err)) ||
           CONTEXT(err, "%s", spec->path);
}

static bool sets(const struct variant_spec *spec, const char *variable)
{
    EACH(constant, spec->constants)
        if (text_equal(constant->variable, variable))
            return true;
    return false;
}

struct bpf_object *object_open(struct pool *pool, const struct variant_spec *spec,
                               bool has_counters, uint32_t cpus, struct error *err)
{
    struct bpf_object *object = open_with_constants(pool, spec, err);
    if (!object)
        return NULL;
    /* For --counters none. With no PMU, Kepler's loader leaves HW set and the event arrays empty.
     */
    if (spec->is_kepler && !has_counters && !spec->skips_counters && !sets(spec, "HW") &&
        !isnan(constant_value(object, "HW")) && !constant_set(object, "HW", "0", err))
        return NULL;

    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, object)
        bpf_program__set_autoload(program,
                                  roles_loads(spec_program(spec, bpf_program__name(program))));
    return object_maps_size(pool, object, spec, cpus, &(text_list){0}, err) ? object : NULL;
}

static bool agree_on(const struct variant_spec *spec, struct bpf_object *left,
                     struct bpf_object *right, const char *ignored)
{
    EACH(constant, spec->constants)
        if (!text_equal(constant->variable, ignored) &&
            constant_value(left, constant->variable) != constant_value(right, constant->variable))
            return false;
    return true;
}

bool object_same_constants(const struct variant_spec *left, const struct variant_spec *right,
                           const char *ignored)
{
    SCOPED_POOL(pool);
    struct error unused;
    struct bpf_object *first = open_with_constants(pool, left, &unused);
    struct bpf_object *second = open_with_constants(pool, right, &unused);
    return first && second && agree_on(left, first, second, ignored) &&
           agree_on(right, first, second, ignored);
}
