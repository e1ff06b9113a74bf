/* The modes in which two sides are gated: their sample rates, and their fallback programs. */
#include "gate/gate.h"

#include "base/text.h"
#include "subject/object/roles.h"

#include <inttypes.h>

/* Sampling off, and so high that the path which skips a switch is nearly all the cost. */
static const uint64_t default_rates[] = {0, 1000};

struct mode {
    const uint64_t *rate; /* NULL: as the sides were given */
    bool uses_fallbacks;
};

static bool takes_rate(const struct variant_spec *spec)
{
    return !spec->builtin && !isnan(spec->rate);
}

/* A rate that the user set on a side is what they asked for. */
static bool has_open_rates(const struct gate_part *part)
{
    return spec_has_open_rate(part->base) &&
           (spec_has_open_rate(part->candidate) || !takes_rate(part->candidate));
}

static bool has_rate(rate_list rates, double rate)
{
    EACH(listed, rates)
        if ((double)*listed == rate)
            return true;
    return false;
}

static bool needs_own_rates(const struct gate_part *part, rate_list rates, bool were_asked_for)
{
    /* Budgets name the sides as they were given, and are checked in the first mode. */
    bool is_first =
        (!takes_rate(part->base) || part->base->rate == (double)rates.items[0]) &&
        (!takes_rate(part->candidate) || part->candidate->rate == (double)rates.items[0]);
    if (part->scenario.budgets.count && !is_first)
        return true;

    /* A change to the rate that an object has by itself would show at no rate that is set. */
    if (takes_rate(part->candidate) && takes_rate(part->base) &&
        part->candidate->rate != part->base->rate)
        return has_open_rates(part);
    return !were_asked_for && !has_rate(rates, part->base->rate);
}

static bool has_twins(const struct variant_spec *spec)
{
    EACH(program, spec->programs)
        if (text_equal(program->role, ROLE_TWIN))
            return true;
    return false;
}

static bool has_changed_twin(const struct gate_part *part)
{
    EACH(program, part->candidate->programs) {
        bool is_in_base = false;
        EACH(before, part->base->programs)
            is_in_base = is_in_base || text_equal(before->fingerprint, program->fingerprint);
        if (text_equal(program->role, ROLE_TWIN) && !is_in_base)
            return has_twins(part->base);
    }
    return false;
}

/* It keeps its name, so that the sides are called the same in every scenario. */
static const struct variant_spec *in_mode(struct pool *pool, const struct variant_spec *given,
                                          struct mode mode, struct error *err)
{
    struct variant_spec *spec = NEW(pool, struct variant_spec);
    *spec = *given;
    if (mode.rate && takes_rate(given)) {
        if (!spec_at_rate(pool, given, *mode.rate, spec, err))
            return NULL;
        spec->stands_for = spec_text(spec);
        spec->name = given->name;
    }

    /* Trying it on the kernel changes its programs' roles, so each mode needs its own. */
    program_spec_list shared = spec->programs;
    spec->programs = (program_spec_list){0};
    EACH(program, shared)
        PUSH(pool, spec->programs, *program);
    spec->uses_fallbacks = mode.uses_fallbacks;
    return !mode.uses_fallbacks || roles_assign(pool, spec, err) ? spec : NULL;
}

static const char *mode_name(struct pool *pool, struct mode mode, bool has_rates)
{
    text_list words = {0};
    if (mode.rate)
        PUSH(pool, words, pool_printf(pool, "at rate %" PRIu64, *mode.rate));
    else if (has_rates)
        PUSH(pool, words, "at its own rate");
    if (mode.uses_fallbacks)
        PUSH(pool, words, "with fallbacks");
    return words.count ? text_join(pool, words, " ") : NULL;
}

typedef LIST(struct mode) mode_list;

static mode_list modes_of(struct pool *pool, const struct gate_part *given, rate_list asked)
{
    rate_list rates = asked;
    if (!takes_rate(given->base) && !takes_rate(given->candidate))
        rates.count = 0;
    else if (!asked.count && has_open_rates(given))
        rates = (rate_list){(uint64_t *)default_rates, COUNT_OF(default_rates), 0};

    mode_list modes = {0};
    if (!rates.count || needs_own_rates(given, rates, asked.count))
        PUSH(pool, modes, (struct mode){0});
    EACH(rate, rates)
        PUSH(pool, modes, (struct mode){rate, false});

    size_t usual = modes.count;
    for (size_t i = 0; i < usual && has_changed_twin(given); i++)
        PUSH(pool, modes, (struct mode){modes.items[i].rate, true});
    return modes;
}

static bool add_mode(struct pool *pool, struct gate_part part, struct mode mode, const char *name,
                     part_list *parts, struct error *err)
{
    part.base = in_mode(pool, part.base, mode, err);
    part.candidate = part.base ? in_mode(pool, part.candidate, mode, err) : NULL;
    if (!part.candidate)
        return false;

    const char *where = part.policy.where;
    if (name)
        part.policy.where = where ? pool_printf(pool, "%s %s", where, name) : name;
    if (part.is_further_mode) {
        part.scenario.name = pool_printf(pool, "%s %s", part.scenario.name, name);
        part.scenario.budgets.count = 0;
    }
    PUSH(pool, *parts, part);
    return true;
}

bool gate_add_modes(struct pool *pool, struct gate_part given, rate_list rates, part_list *parts,
                    struct error *err)
{
    if (!given.base) {
        PUSH(pool, *parts, given);
        return true;
    }
    if (rates.count && !takes_rate(given.base) && !takes_rate(given.candidate) &&
        !given.scenario.budgets.count)
        return REJECT(err,
                      "--rates: neither side has a sample rate to set; give a built-in variant "
                      "its own, as in sampled:N");

    size_t first = parts->count;
    mode_list modes = modes_of(pool, &given, rates);
    EACH(mode, modes) {
        given.is_further_mode = mode != modes.items;
        const char *name = mode_name(pool, *mode, modes.items[modes.count - 1].rate);
        if (!add_mode(pool, given, *mode, name, parts, err))
            return false;
    }

    text_list attached = {0};
    for (size_t i = first; i < parts->count; i++)
        EACH(program, parts->items[i].candidate->programs)
            if (roles_attaches(program))
                text_list_add_new(pool, &attached, program->name);
    for (size_t i = first; i < parts->count; i++)
        parts->items[i].policy.attached_elsewhere = attached;
    return true;
}
