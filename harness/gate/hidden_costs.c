/* Costs that neither the kernel's statistics nor counts have: hooks, timers, interrupts and waking
 * a reader. */
#include "gate/checks.h"

#include "analysis/statistics.h"
#include "analysis/work.h"
#include "base/text.h"
#include "gate/slowdown_evidence.h"

/* Generous even for a return probe that traps, or for waking a thread. */
#define DEAREST_CALL_NS 3000
/* The workload's own time is given this part of the cost pass to show that it can decide. */
#define PART_FOR_HOOKS 0.2

struct dearer_hooks {
    text_list described;
    double calls;
};

static struct dearer_hooks find_dearer_hooks(const struct planner *planner)
{
    struct pool *pool = planner->pool;
    struct dearer_hooks found = {0};
    EACH(program, planner->candidate->programs) {
        const struct program_result *before =
            program_counterpart(planner->candidate, program, planner->base);
        struct hook hook = hook_of(program->hook);
        if (!before)
            before = program_on_event(planner->base, program->hook);
        if (!text_equal(program->role, ROLE_ATTACHED) || hook.kind >= HOOK_SAMPLE ||
            (before ? !hook_is_dearer(hook, hook_of(before->hook)) : hook_is_raw(hook)))
            continue;

        text_list_add_new(pool, &found.described,
                          before ? pool_printf(pool, "%s became %s", before->hook, program->hook)
                                 : pool_printf(pool, "%s was added", program->hook));
        found.calls += planner->policy->demands.by_work
                           ? program->work.runs
                           : slot_total(planner, planner->candidate, program->name).calls;
    }
    return found;
}

/* From the ns that the workload lost for each unit, to a ratio to the base's whole cost. */
static struct evidence over_base(struct evidence difference, struct whole_cost whole)
{
    difference.mean = 1 + difference.mean / whole.base_ns;
    difference.standard_error /= whole.base_ns;
    return difference;
}

static struct grounds grounds_of_loss(const struct planner *planner, const struct evidence *ratio,
                                      struct whole_cost whole, struct check *check)
{
    struct grounds grounds = grounds_of_ratio(planner, ratio, check->pass);
    struct estimate interval = grounds.interval;
    grounds.caveats = caveats_for(planner, FIGURE_NS_PER_CALL, planner->candidate, NULL);
    check->per = cost_counts_progress(planner->scenario) ? "unit of progress" : "switch";
    check->change_ns = (struct estimate){(interval.value - 1) * whole.base_ns,
                                         (interval.low - 1) * whole.base_ns,
                                         (interval.high - 1) * whole.base_ns,
                                         {0}};
    return grounds;
}

/* The kernel's statistics leave out the call into a program, but the workload pays for it. */
static struct grounds from_workload(const struct planner *planner, struct whole_cost whole,
                                    struct check *check)
{
    struct pairing sides = {planner->base->name, planner->candidate->name};
    struct evidence ratio = over_base(workload_evidence(planner->scenario, sides), whole);
    struct grounds grounds = grounds_of_loss(planner, &ratio, whole, check);

    /* An interval narrows as the root of the time. */
    double spent = planner->policy->spent[PASS_COST];
    double last_radius = evidence_radius(&ratio, ALPHA_95) * sqrt(spent);
    bool can_decide = last_radius < fabs(grounds.interval.value - grounds.limit.value);
    if (spent > PART_FOR_HOOKS && !can_decide)
        grounds.reason = REASON_HOOKS;
    return grounds;
}

static void add_hooks(struct planner *planner, struct whole_cost whole)
{
    const struct demands *demands = &planner->policy->demands;
    struct dearer_hooks hooks = find_dearer_hooks(planner);
    if (!hooks.described.count)
        return;
    struct check check = new_check(CHECK_HOOKS, "cost with hooks", ACCEPT_HOOKS,
                                   demands->by_work ? PASS_WORK : PASS_COST);
    check.unit = "ratio";
    check.detail = text_join(planner->pool, hooks.described, ", ");

    /* Hooks that are called seldom would pass even at the dearest that they get. */
    double bound = whole.high + hooks.calls * DEAREST_CALL_NS / whole.base_total;
    struct grounds grounds = {.interval = {bound, NAN, bound, {0}},
                              .limit = {1 + demands->margin, false},
                              .reason = REASON_HOOKS,
                              .is_early = isnan(bound) && is_counting_early(planner)};
    if (!demands->by_work && !(bound <= grounds.limit.value))
        grounds = from_workload(planner, whole, &check);
    if (!demands->by_work && has_few_blocks(planner, planner->candidate)) {
        grounds.reason = REASON_FEW_BLOCKS;
        grounds.is_early = true;
    }
    grounds.if_accepted = EXCUSE_ACCEPTED;
    add_check(planner, check, grounds);
}

static const struct program_result *program_on_syscalls(const struct variant_result *variant)
{
    EACH(program, variant->programs)
        if (text_equal(program->role, ROLE_ATTACHED) && hook_is_syscall(hook_of(program->hook)))
            return program;
    return NULL;
}

/*
 * A slowdown has what no statistic does, so it can prove a rise. It cannot rule one out: a timer
 * may be slow to fire, and another workload may make more system calls.
 */
static void add_slowdown(struct planner *planner, struct whole_cost whole, const char *about,
                         const char *detail)
{
    if (!planner->policy->has_slowdown)
        return;
    struct check check = new_check(CHECK_SLOWDOWN, "cost by slowdown", about, PASS_SLOWDOWN);
    check.unit = "ratio";
    check.detail = detail;

    struct evidence ratio =
        over_base(slowdown_difference(planner->scenario, planner->base, planner->candidate), whole);
    struct grounds grounds = grounds_of_loss(planner, &ratio, whole, &check);
    if (ratio.count < LEAST_SLOWDOWN_BLOCKS) {
        grounds.reason = REASON_FEW_BLOCKS;
        grounds.is_early = true;
    } else {
        grounds.if_accepted = EXCUSE_ACCEPTED;
    }
    add_check(planner, check, grounds);
}

static void add_unbounded(struct planner *planner, const char *name, const char *about,
                          enum reason reason, const char *detail)
{
    struct check check = new_check(CHECK_GAP, name, about, PASS_WORK);
    check.detail = detail;
    add_unknown(planner, check, (struct grounds){.reason = reason, .if_accepted = EXCUSE_ACCEPTED});
}

static double wake_ups_of(const struct variant_result *variant)
{
    double wake_ups = 0;
    EACH(program, variant->programs)
        if (work_is_counted(program))
            wake_ups += program->work.wake_ups * program->work.runs;
    return wake_ups;
}

/* A timed gate has the reader's own time. */
static bool wakes_reader_more(const struct planner *planner, struct whole_cost whole)
{
    const struct demands *demands = &planner->policy->demands;
    double more =
        wake_ups_of(planner->candidate) - (1 + demands->margin) * wake_ups_of(planner->base);
    return demands->by_work && more > 0 &&
           whole.high + more * DEAREST_CALL_NS / whole.base_total > 1 + demands->margin;
}

void add_hidden_cost_checks(struct planner *planner, struct whole_cost whole)
{
    add_hooks(planner, whole);

    struct pool *pool = planner->pool;
    const char *about = NULL;
    text_list hidden = {0};
    const struct program_result *on_syscalls = program_on_syscalls(planner->candidate);
    if (on_syscalls && !program_on_syscalls(planner->base)) {
        add_unbounded(planner, "cost of system calls", about = ACCEPT_HOOKS, REASON_SYSCALLS,
                      on_syscalls->name);
        PUSH(pool, hidden, pool_printf(pool, "%s slows every system call", on_syscalls->name));
    }

    EACH(program, planner->candidate->programs) {
        if (!program->defers_work || !program_takes_part(program) ||
            !program_changed(planner, program))
            continue;
        add_unbounded(planner, pool_printf(pool, "timers of %s", program->name),
                      about = ACCEPT_TIMERS, REASON_TIMERS, program->name);
        PUSH(pool, hidden, pool_printf(pool, "%s starts a timer or queues work", program->name));
    }

    if (planner->candidate->can.in_interrupts && !planner->base->can.in_interrupts)
        PUSH(pool, hidden, "it works in interrupts");
    if (hidden.count)
        add_slowdown(planner, whole, about, text_join(pool, hidden, ", "));

    if (wakes_reader_more(planner, whole))
        add_unbounded(planner, "waking the reader", ACCEPT_WAKE_UPS, REASON_WAKE_UPS, NULL);
}
