/*
 * That the candidate still does what the base does. A cheaper candidate that has stopped doing it
 * is no gain. Each of these is a fact with no interval, and has a check only where it is so.
 */
#include "gate/checks.h"

#include "analysis/cost.h"
#include "analysis/work.h"
#include "base/text.h"

/* If the sides billed alike, the base would have this many to none once in a thousand gates. */
#define CONVINCING_ROWS 10
/* A sampler's stale start times make its largest charge vary by about this much. */
#define PEAK_ALLOWANCE 4
/* An id that a thread takes over from a process that has ended can explain less than this. */
#define LEAST_THREAD_SHARE 0.005

struct check new_job_check(const struct planner *planner, const char *what, const char *about,
                           enum pass pass)
{
    return new_check(CHECK_JOB, pool_printf(planner->pool, "%s %s", what, about), about, pass);
}

struct grounds lost_because(enum reason reason)
{
    return (struct grounds){.reason = reason, .if_accepted = EXCUSE_ACCEPTED_LOSS};
}

/* The workload's processes or cgroups, round by round, to which it billed any of the metric. */
static size_t rows_billed(const struct scenario_result *scenario, const char *name, size_t metric)
{
    const struct variant_result *variant = result_variant(scenario, name);
    if (!variant || metric >= scenario->metrics.count)
        return 0;

    size_t column = (size_t)(variant - scenario->variants.items);
    size_t processes = 0;
    size_t cgroups = 0;
    EACH(row, scenario->processes)
        processes += row->attributed.items[column].of[metric] > 0;
    EACH(row, scenario->cgroups)
        cgroups += row->name && row->attributed.items[column].of[metric] > 0;
    return result_main_scope(variant) == SCOPE_CGROUP ? cgroups : processes;
}

static void add_billing(struct planner *planner, size_t metric)
{
    const char *name = planner->scenario->metrics.items[metric];
    size_t base_rows = rows_billed(planner->scenario, planner->base->name, metric);
    if (rows_billed(planner->scenario, planner->candidate->name, metric) || (metric && !base_rows))
        return;

    struct check check = new_job_check(planner, "billing of", name, PASS_ACCURACY);
    struct grounds grounds = lost_because(base_rows ? REASON_BILLS_NOTHING : REASON_NEITHER_BILLS);
    if (base_rows >= CONVINCING_ROWS) {
        add_loss(planner, check, grounds);
        return;
    }
    grounds.is_early = can_reach(planner, PASS_ACCURACY, (double)base_rows, CONVINCING_ROWS);

    /* At a high rate, a sampler may rightly bill next to nothing. */
    EACH(other, planner->result->scenarios)
        if (!grounds.is_early && rows_billed(other, planner->candidate->name, metric))
            grounds.excuses = BIT(EXCUSE_OTHER_SCENARIO);
    add_unknown(planner, check, grounds);
}

/* How much is lost depends on the workload's threads, so no margin on error can be trusted with it.
 */
static void add_threads(struct planner *planner)
{
    struct check check = new_check(CHECK_JOB, "billing of threads", TIME_METRIC, PASS_ACCURACY);
    check.before = planner->base->thread_share.value;
    check.after = planner->candidate->thread_share.value;
    if (check.before == 0 && check.after > LEAST_THREAD_SHARE)
        add_loss(planner, check, lost_because(REASON_BILLS_THREADS));
}

static void add_totals(struct planner *planner)
{
    const struct variant_result *base = planner->base;
    const struct variant_result *candidate = planner->candidate;
    if (base->bills.count && !candidate->bills.count) {
        struct check check = new_check(CHECK_JOB, ACCEPT_TOTALS, ACCEPT_TOTALS, PASS_ACCURACY);
        check.detail = candidate->unreadable;
        add_loss(planner, check, lost_because(REASON_UNREADABLE));
    }
    if (!base->bills.count || !candidate->bills.count)
        return;

    if (candidate->peak_billing > fmax(1, PEAK_ALLOWANCE * base->peak_billing) &&
        !candidate->agent.split_only && result_main_scope(candidate) == SCOPE_PROCESS) {
        struct check check = new_check(CHECK_JOB, "largest charge", NULL, PASS_ACCURACY);
        check.before = base->peak_billing;
        check.after = candidate->peak_billing;
        add_loss(planner, check, (struct grounds){.reason = REASON_IMPOSSIBLE});
    }
    if (!planner->policy->compares_error)
        return;
    if (!sides_are_same(planner))
        add_threads(planner);

    /* A built-in variant that keeps no cgroup is scored by the true one, which an exporter looks
     * up. */
    bool lost_cgroups = text_list_has(base->bills, BILLS_CGROUP) && candidate->can.countable &&
                        candidate->can.has_other_users &&
                        !text_list_has(candidate->bills, BILLS_CGROUP);
    if (lost_cgroups)
        add_loss(planner, new_job_check(planner, "billing of", BILLS_CGROUP, PASS_ACCURACY),
                 lost_because(REASON_UNREADABLE));
    if (result_main_scope(base) == SCOPE_PROCESS && result_main_scope(candidate) == SCOPE_CGROUP)
        add_loss(planner, new_job_check(planner, "billing of", ACCEPT_PROCESSES, PASS_ACCURACY),
                 lost_because(REASON_BILLS_NOTHING));

    for (size_t metric = 0;
         planner->scenario->rounds.count && metric < planner->scenario->metrics.count; metric++)
        add_billing(planner, metric);
}

static bool is_shipped(const struct program_result *program)
{
    return program && !text_equal(program->role, ROLE_TEST) &&
           !text_equal(program->role, ROLE_NOT_CHOSEN);
}

/* It has the same name; or else a name that is new, and the same code or place. */
static bool has_successor(const struct planner *planner, const struct program_result *before)
{
    if (is_shipped(result_program(planner->candidate, before->name)))
        return true;
    EACH(program, planner->candidate->programs) {
        bool is_new =
            is_shipped(program) && !is_shipped(result_program(planner->base, program->name));
        bool are_stages = text_equal(before->role, ROLE_TAIL_CALLED) &&
                          text_equal(program->role, ROLE_TAIL_CALLED);
        if (is_new && (are_stages || text_equal(program->hook, before->hook) ||
                       hook_same_event(hook_of(program->hook), hook_of(before->hook))))
            return true;
    }
    return false;
}

static double calls_of(const struct planner *planner, const struct variant_result *variant,
                       const struct program_result *program)
{
    return cost_calls(planner->scenario, variant->name, program->name) +
           fmax(program->work.runs, 0);
}

/* As when an agent fails to attach it, or no tail call leads to it any more. */
static bool no_longer_runs(const struct planner *planner, const struct program_result *before)
{
    const struct program_result *program =
        program_counterpart(planner->base, before, planner->candidate);
    if (!program || (text_equal(program->role, ROLE_TAIL_CALLED) && !work_is_counted(program)))
        return false;

    /* One that has changed has a check in reach_checks.c, which another scenario can settle. */
    return !program_changed(planner, program) && !program->not_counted &&
           calls_of(planner, planner->base, before) >= LEAST_IN_BATCH &&
           !calls_of(planner, planner->candidate, program);
}

/* Returns whether any is missing that the user has not accepted. */
static bool add_missing_programs(struct planner *planner)
{
    bool any = false;
    EACH(before, planner->base->programs) {
        if (!planner->base->can.has_other_users || !is_shipped(before))
            continue;
        bool is_removed = !has_successor(planner, before);
        if (!is_removed && !no_longer_runs(planner, before))
            continue;

        add_unknown(planner, new_job_check(planner, "loss of", before->name, PASS_COST),
                    lost_because(is_removed ? REASON_REMOVED : REASON_NO_LONGER_RUNS));
        any = any || !is_accepted(planner, before->name);
    }
    return any;
}

/* One that has writes which never ran has a check in reach_checks.c. */
static void add_programs_without_effect(struct planner *planner)
{
    EACH(program, planner->candidate->programs) {
        const struct program_result *before =
            program_counterpart(planner->candidate, program, planner->base);
        const struct program_work *work = &program->work;
        if (before && before->work.had_effect && work->runs > 0 && !work->had_effect &&
            !work->missed_work)
            add_loss(planner, new_job_check(planner, "writes of", program->name, PASS_WORK),
                     lost_because(REASON_NO_EFFECT));
    }
}

static void add_processes(struct planner *planner)
{
    struct check check = new_check(CHECK_JOB, ACCEPT_PROCESSES, ACCEPT_PROCESSES, PASS_COST);
    check.before = planner->base->agent.processes;
    check.after = planner->candidate->agent.processes;
    if (check.after < check.before && !planner->policy->identical)
        add_unknown(planner, check, lost_because(REASON_FEWER_PROCESSES));
}

void add_job_checks(struct planner *planner)
{
    bool lacks_programs = add_missing_programs(planner);
    add_processes(planner);
    add_totals(planner);

    /* What becomes of the maps follows from a missing program, so it waits until that is meant. */
    if (!lacks_programs)
        add_map_checks(planner);
    if (planner->base->can.has_other_users)
        add_programs_without_effect(planner);
}
