/* The candidate's cost over the base's: in all, program by program, and once it has run a while. */
#include "gate/checks.h"

#include "analysis/cost.h"
#include "analysis/statistics.h"
#include "base/text.h"

/* A program with less of the whole cost than this is called too seldom to resolve the margin... */
#define MINOR_PART 0.05
/* ...so when time is up, it is enough that it is less than this much dearer. */
#define MINOR_LIMIT 1.5
/* Generous even for a return probe that traps. */
#define DEAREST_HOOK_NS 3000

static struct pairing sides_of(const struct look *look)
{
    return (struct pairing){look->base->name, look->candidate->name};
}

struct judgement *add_cost_ratio(struct look *look, const char *name, struct pairing programs,
                                 const struct evidence *ratio)
{
    struct judgement *judgement =
        look_add(look, programs.base ? CHECK_PROGRAM : CHECK_COST, name, programs.candidate);
    struct check *check = &judgement->check;
    check->unit = "ratio";
    check->limit = 1 + look->policy->margin;
    check->per = cost_counts_progress(look->scenario) ? "unit of progress" : "switch";
    check->per = programs.base ? "call" : check->per;
    evidence_judge(ratio, look->alpha, check);
    judgement->need = check_is(check, VERDICT_INCONCLUSIVE) ? NEED_UNLESS_FAILED : NEED_NONE;
    return judgement;
}

size_t least_blocks(const struct look *look)
{
    return look->policy->with_agents ? LEAST_AGENT_BLOCKS : LEAST_BLOCKS;
}

static bool has_few_samples(const struct look *look)
{
    SCOPED_POOL(pool);
    return cost_slots(pool, look->scenario->slots, look->base->name).count < LEAST_BLOCKS ||
           !look->scenario->drains.count;
}

static void add_total(struct look *look, const struct cost_evidence *total)
{
    struct judgement *judgement = add_cost_ratio(look, "cost", (struct pairing){0}, &total->ratio);
    judgement->check.change_ns = EXACTLY(total->base_ns * (judgement->check.value - 1));
    if (has_few_samples(look)) {
        judgement->check.cause = CAUSE_FEW_BLOCKS;
        judgement->need = NEED_ALWAYS;
    } else if (isnan(judgement->check.high)) {
        judgement->check.cause = CAUSE_FEW_CALLS;
    }
    enum need need = judgement->need;
    doubt_cost(look, judgement, look->candidate, look->base);
    judgement->need = need == NEED_ALWAYS ? need : judgement->need;
}

/*
 * A few loads cannot resolve the margin, so this holds up a pass only while it looks worse. Of a
 * single program it is reported only then.
 */
static void add_long_lived(struct look *look, const char *name, struct pairing programs,
                           const struct evidence *ratio, bool changed)
{
    struct judgement *judgement =
        add_cost_ratio(look, pool_printf(look->pool, "%s, long-lived", name), programs, ratio);
    struct check *check = &judgement->check;
    bool worse = evidence_looks_worse(ratio, check) ||
                 (!programs.base && check->value > LOAD_ALLOWANCE * check->limit);
    check->long_lived = true;
    check->calls = long_lived_calls(look->scenario, look->candidate->name);
    check->advisory = !(worse && changed);
    bool young = check->calls < mature_calls(look->candidate);
    check->cause = young && !worse ? CAUSE_YOUNG : NULL;
    if (!worse || check_is(check, VERDICT_REGRESSION))
        judgement->need = young ? NEED_IF_TIME : NEED_NONE;
    if (programs.base && !worse)
        look->judgements.count--;
    else if (worse)
        doubt_cost(look, judgement, look->candidate, look->base);
}

static bool is_minor(const struct look *look, const struct variant_result *variant,
                     const char *program)
{
    double own_ns = 0;
    double all_ns = 0;
    EACH(slot, look->scenario->slots) {
        if (text_equal(slot->variant, variant->name)) {
            own_ns += cost_of(slot, program).ns;
            all_ns += cost_of(slot, NULL).ns;
        }
    }
    return own_ns < MINOR_PART * all_ns;
}

/* A program's time holds that of the programs that it tail-calls. */
static bool may_have_changed(const struct look *look, const struct program_result *program)
{
    EACH(other, look->candidate->programs)
        if (text_equal(other->role, ROLE_TAIL_CALLED) && program_changed(look, other))
            return true;
    return program_changed(look, program);
}

static void add_program(struct look *look, const struct program_result *base,
                        const struct program_result *candidate)
{
    struct pairing programs = {base->name, candidate->name};
    const char *name = pool_printf(look->pool, "cost of %s", candidate->name);
    bool changed = may_have_changed(look, candidate);
    if (!cost_calls(look->scenario, look->base->name, base->name) ||
        !cost_calls(look->scenario, look->candidate->name, candidate->name))
        return;
    struct cost_evidence fresh =
        fresh_evidence(look->scenario, sides_of(look), programs, look->alpha);
    struct evidence aged = long_lived_evidence(look->scenario, sides_of(look), programs);
    struct judgement *judgement = add_cost_ratio(look, name, programs, &fresh.ratio);
    struct check *check = &judgement->check;
    check->change_ns = EXACTLY(fresh.base_ns * (check->value - 1));
    if (!changed) {
        check->cause = CAUSE_UNCHANGED;
        check->advisory = true;
        if (!evidence_looks_worse(&fresh.ratio, check))
            judgement->need = NEED_NONE;
    } else if (check_is(check, VERDICT_INCONCLUSIVE) &&
               is_minor(look, look->candidate, candidate->name)) {
        double high = fmin(check->high, exp(aged.mean + evidence_radius(&aged, ALPHA_95)));
        check->advisory = high < MINOR_LIMIT && !evidence_looks_worse(&fresh.ratio, check);
        check->cause = check->advisory ? CAUSE_MINOR : CAUSE_FEW_CALLS;
    } else if (isnan(check->high)) {
        check->cause = has_few_samples(look) ? CAUSE_FEW_BLOCKS : CAUSE_FEW_CALLS;
    }
    doubt_cost(look, judgement, look->candidate, look->base);
    add_long_lived(look, name, programs, &aged, changed);
}

struct hook_changes {
    text_list described;
    double dearer_calls; /* by hooks that are dearer or new, in the fresh slots */
    bool dearer;
};

static struct hook_changes hook_changes(const struct look *look)
{
    struct hook_changes changes = {0};
    EACH(program, look->candidate->programs) {
        const struct program_result *before =
            program_counterpart(look->candidate, program, look->base);
        struct hook hook = hook_of(program->hook);
        before = before ? before : program_on_event(look->base, program->hook);
        if (!text_equal(program->role, ROLE_ATTACHED) || hook.kind == HOOK_NONE ||
            (before ? hook_of(before->hook).kind == hook.kind : hook_is_raw(hook)))
            continue;
        text_list_add_new(look->pool, &changes.described,
                          before
                              ? pool_printf(look->pool, "%s became %s", before->hook, program->hook)
                              : pool_printf(look->pool, "%s was added", program->hook));
        if (before && !hook_is_dearer(hook, hook_of(before->hook)))
            continue;
        changes.dearer = true;
        EACH(slot, look->scenario->slots)
            changes.dearer_calls += text_equal(slot->variant, look->candidate->name)
                                        ? cost_of(slot, program->name).calls
                                        : 0;
    }
    return changes;
}

/* Whether they are called so seldom that the cost would pass even at the dearest that hooks get. */
static bool are_harmless(const struct look *look, struct hook_changes changes)
{
    const struct check *total = &look->judgements.items->check;
    double base_ns = 0;
    EACH(slot, look->scenario->slots)
        base_ns += text_equal(slot->variant, look->base->name) ? cost_of(slot, NULL).ns : 0;
    return !changes.dearer ||
           total->high + changes.dearer_calls * DEAREST_HOOK_NS / base_ns <= total->limit;
}

/* The kernel's statistics leave out the call into a program, but the workload pays for it. */
void add_hook_check(struct look *look, double base_ns)
{
    struct hook_changes changes = hook_changes(look);
    if (!changes.described.count)
        return;
    bool harmless = are_harmless(look, changes);
    struct evidence difference = workload_evidence(look->scenario, sides_of(look));
    struct evidence ratio = difference;
    ratio.mean = 1 + difference.mean / base_ns;
    ratio.standard_error /= base_ns;
    struct judgement *judgement =
        add_cost_ratio(look, "cost with hooks", (struct pairing){0}, &ratio);
    struct check *check = &judgement->check;
    check->kind = CHECK_HOOKS;
    check->about = ACCEPT_HOOKS;
    check->detail = text_join(look->pool, changes.described, ", ");
    check->change_ns = (struct estimate){
        difference.mean, (check->low - 1) * base_ns, (check->high - 1) * base_ns, {0}};
    check->advisory = harmless;
    judgement->need = harmless ? NEED_NONE : judgement->need;
    doubt_cost(look, judgement, look->candidate, look->base);
}

void add_untimed_hooks(struct look *look)
{
    struct hook_changes changes = hook_changes(look);
    if (!changes.described.count)
        return;
    struct check *check = &look_add(look, CHECK_HOOKS, "cost with hooks", ACCEPT_HOOKS)->check;
    check->detail = text_join(look->pool, changes.described, ", ");
    check->advisory = !changes.dearer;
}

void add_cost_checks(struct look *look)
{
    struct pairing whole = {0};
    struct cost_evidence total = fresh_evidence(look->scenario, sides_of(look), whole, look->alpha);
    struct evidence aged = long_lived_evidence(look->scenario, sides_of(look), whole);
    add_total(look, &total);
    add_long_lived(look, "cost", whole, &aged, true);
    add_hook_check(look, total.base_ns);
    EACH(program, look->candidate->programs) {
        const struct program_result *before =
            program_counterpart(look->candidate, program, look->base);
        if (before && text_equal(program->role, ROLE_ATTACHED))
            add_program(look, before, program);
    }
}
