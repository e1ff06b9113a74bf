#include "gate/checks.h"

#include "analysis/work.h"
#include "base/text.h"
#include "gate/work_evidence.h"
#include "result/fields.h"

/* What is called or run less often than once in this long is not waited for. */
#define PATIENCE_NS 4e9
/* A pass spends its first moments starting up, so until then its pace says nothing. */
#define LEAST_SPENT 0.08
#define PACE_ALLOWANCE 1.5

/* A program's rise is small beside the total if it is under this part of the margin. */
#define PART_OF_MARGIN 0.5
/* For each call. A few instructions more in a tiny program are a large ratio, and no harm. */
#define FLOOR_NS 10
/* A program that is small in the total must still be proven under this many times as dear. */
#define MINOR_LIMIT 1.5

/* What each reason does to a figure. Those that go with no figure are not listed. */
static const enum effect effects_of_reasons[REASON_COUNT] = {
    [REASON_FEW_CALLS] = EFFECT_VOIDS,       [REASON_FEW_ROUNDS] = EFFECT_VOIDS,
    [REASON_FEW_BLOCKS] = EFFECT_VOIDS,      [REASON_IDLE] = EFFECT_VOIDS,
    [REASON_NO_RATIO] = EFFECT_VOIDS,        [REASON_BOTH_LOWER_BOUNDS] = EFFECT_VOIDS,
    [REASON_YOUNG] = EFFECT_READS_LOW,       [REASON_LOWER_BOUND] = EFFECT_READS_LOW,
    [REASON_LEFT_OUT] = EFFECT_READS_LOW,    [REASON_MAIN_PATH] = EFFECT_READS_LOW,
    [REASON_NOT_COUNTED] = EFFECT_READS_LOW, [REASON_BASE_LOWER_BOUND] = EFFECT_READS_HIGH,
    [REASON_HOOKS] = EFFECT_READS_HIGH,      [REASON_CROWDED] = EFFECT_READS_LOW,
};

struct check new_check(enum check_kind kind, const char *name, const char *about, enum pass pass)
{
    struct check check;
    shape_blank(&check_shape, &check);
    check.kind = kind;
    check.name = name;
    check.about = about;
    check.pass = pass;
    return check;
}

struct grounds grounds_of(const struct evidence *evidence, struct limit limit, double neutral,
                          double alpha)
{
    struct estimate usual = evidence_usual_range(evidence);
    return (struct grounds){
        .interval = evidence_interval(evidence, limit.at_least, alpha),
        .limit = limit,
        .looks_worse = limit.at_least ? usual.high < limit.value : usual.low > limit.value,
        .looks_better = usual.high < 2 * neutral - limit.value,
    };
}

struct grounds grounds_of_ratio(const struct planner *planner, const struct evidence *ratio,
                                enum pass pass)
{
    struct limit limit = {1 + planner->policy->demands.margin, false};
    return grounds_of(ratio, limit, 1, planner->alpha[pass]);
}

bool is_accepted(const struct planner *planner, const char *name)
{
    return text_list_has(planner->policy->demands.accepted, name);
}

static excuse_set excuses_that_hold(const struct planner *planner, const struct check *check,
                                    const struct grounds *grounds)
{
    excuse_set excuses = grounds->excuses;
    if (is_accepted(planner, check->about))
        excuses |= BIT(grounds->if_accepted);

    /* What may be about to be proven worse is not let off for being undecided. */
    return grounds->looks_worse ? excuses_for_broken(excuses) : excuses;
}

static struct check decided(const struct planner *planner, struct check check,
                            const struct grounds *grounds)
{
    static const enum verdict verdicts[] = {[FINDING_UNDECIDED] = VERDICT_INCONCLUSIVE,
                                            [FINDING_MET] = VERDICT_PASS,
                                            [FINDING_BROKEN] = VERDICT_REGRESSION,
                                            [FINDING_EXCUSED] = VERDICT_EXCUSED};
    effect_set effects =
        caveat_effects(grounds->caveats) | BIT(effects_of_reasons[grounds->reason]);
    if (grounds->is_early)
        effects |= BIT(EFFECT_TOO_EARLY);
    struct decision decision = decide(grounds->interval, grounds->limit, effects,
                                      excuses_that_hold(planner, &check, grounds));

    check.scenario = planner->scenario->name;
    check.where = planner->policy->where;
    check.verdict = verdicts[decision.finding];
    check.reason = grounds->reason;
    check.stopped_by = caveat_that_stopped(grounds->caveats, decision);
    check.excuse = decision.excuse;
    check.wants_samples = decision.wants_samples;
    check.is_striking = grounds->looks_worse || grounds->looks_better;
    check.can_be_accepted = decision.finding == FINDING_BROKEN
                                ? excuses_for_broken(BIT(grounds->if_accepted))
                                : grounds->if_accepted;
    return check;
}

struct check add_check(struct planner *planner, struct check check, struct grounds grounds)
{
    check.value = grounds.interval.value;
    check.low = grounds.interval.low;
    check.high = grounds.interval.high;
    check.limit = grounds.limit.value;
    check.at_least = grounds.limit.at_least;
    PUSH(planner->pool, planner->checks, decided(planner, check, &grounds));
    return planner->checks.items[planner->checks.count - 1];
}

/* There is one such loss, and the limit is none. */
void add_loss(struct planner *planner, struct check check, struct grounds grounds)
{
    grounds.interval = (struct estimate){1, 1, 1, {0}};
    grounds.limit = (struct limit){0, false};
    PUSH(planner->pool, planner->checks, decided(planner, check, &grounds));
}

void add_unknown(struct planner *planner, struct check check, struct grounds grounds)
{
    grounds.interval = NO_ESTIMATE;
    PUSH(planner->pool, planner->checks, decided(planner, check, &grounds));
}

caveat_set caveats_for(const struct planner *planner, enum figure_id figure,
                       const struct variant_result *variant, const char *metric)
{
    return caveats_on(planner->caveats, planner->scenario, &figures[figure],
                      figure_owner_of(variant, metric));
}

bool depends_on_workload(const struct check *check)
{
    if (check->kind == CHECK_BUDGET || !check->about)
        return false;
    return check->reason == REASON_NEVER_CALLED || check->reason == REASON_FEW_CALLS ||
           check->reason == REASON_MAIN_PATH || check->reason == REASON_SIDE_PATH;
}

bool can_reach(const struct planner *planner, enum pass pass, double count, double needed)
{
    double spent = planner->policy->spent[pass];
    return spent < LEAST_SPENT || PACE_ALLOWANCE * count / spent >= needed;
}

void note_youth(const struct planner *planner, const struct variant_result *variant,
                struct check *check, struct grounds *grounds)
{
    const struct scenario_result *scenario = planner->scenario;
    bool is_timed = check->pass == PASS_COST;
    double calls = is_timed ? long_lived_calls(scenario, variant->name) : work_most_runs(variant);
    double attached_ns =
        is_timed ? long_lived_wall_ns(scenario, variant->name) : work_wall_ns(scenario);
    double mature = mature_calls(variant);

    /* Each round of a timeline is played to a fresh copy. */
    calls /= fmax(scenario->timeline.count, 1);
    if (grounds->reason || calls >= mature)
        return;

    check->about = ACCEPT_YOUNG;
    check->calls = calls;
    check->after = mature;
    grounds->reason = REASON_YOUNG;
    grounds->if_accepted = EXCUSE_ACCEPTED;

    /* At best they stay attached for all the time that is left. */
    grounds->is_early = calls * (1 + planner->policy->left_ns[check->pass] / attached_ns) >= mature;
}

static bool has_countable_program(const struct scenario_result *scenario)
{
    EACH(variant, scenario->variants)
        EACH(program, variant->programs)
            if (variant->can.countable && program_takes_part(program) && !program->not_counted)
                return true;
    return false;
}

bool is_counting_early(const struct planner *planner)
{
    return !planner->policy->demands.by_replay && has_countable_program(planner->scenario) &&
           work_wall_ns(planner->scenario) < PATIENCE_NS;
}

bool has_few_work_blocks(const struct planner *planner)
{
    return has_countable_program(planner->scenario) &&
           work_block_count(planner->scenario) < LEAST_WORK_BLOCKS;
}

bool program_differs(const struct program_result *program, const struct variant_result *other)
{
    EACH(theirs, other->programs)
        if (text_equal(theirs->fingerprint, program->fingerprint) &&
            text_equal(theirs->role, program->role))
            return false;
    return true;
}

bool program_changed(const struct planner *planner, const struct program_result *program)
{
    return !text_equal(program->role, ROLE_TEST) && !text_equal(program->role, ROLE_NOT_CHOSEN) &&
           program_differs(program, planner->base);
}

static bool has_program_of_its_own(const struct variant_result *variant,
                                   const struct variant_result *other)
{
    EACH(program, variant->programs)
        if (program_takes_part(program) && program_differs(program, other))
            return true;
    return false;
}

/* Of an agent, the programs are not the whole. */
bool sides_are_same(const struct planner *planner)
{
    const struct variant_result *base = planner->base;
    const struct variant_result *candidate = planner->candidate;
    if (planner->policy->identical)
        return true;
    return base->can.countable && candidate->can.countable && base->programs.count &&
           !has_program_of_its_own(base, candidate) && !has_program_of_its_own(candidate, base);
}

/* A program's time holds that of the programs that it tail-calls. */
static bool may_have_changed(const struct planner *planner, const struct program_result *program)
{
    EACH(other, planner->candidate->programs)
        if (text_equal(other->role, ROLE_TAIL_CALLED) && program_changed(planner, other))
            return true;
    return program_changed(planner, program);
}

excuse_set excuses_of_program(const struct planner *planner, const struct program_result *program,
                              struct program_part part, struct whole_cost whole)
{
    bool is_same = !may_have_changed(planner, program);
    excuse_set excuses = is_same ? BIT(EXCUSE_SAME_CODE) : 0;
    double rise_in_total = (part.high - 1) * part.base_total / whole.base_total;
    if (!(rise_in_total <= PART_OF_MARGIN * planner->policy->demands.margin))
        return excuses;

    if ((part.high - 1) * part.base_per_call <= FLOOR_NS)
        excuses |= BIT(EXCUSE_TOO_SMALL);

    /* A program that is the same grows a little dearer if a sibling no longer warms its maps. */
    if (part.high < MINOR_LIMIT)
        excuses |= BIT(is_same ? EXCUSE_TOO_SMALL : EXCUSE_MINOR_PART);
    return excuses;
}
