#include "analysis/decide.h"

/*
 * The table of excuses. Each settles a check that is undecided, and some settle one that is broken.
 * docs/gate.md has the same table, with its floors.
 */
static const bool settles_broken[EXCUSE_COUNT] = {
    /* Both sides have the same code, maps and settings for it. A sibling can still make it dear. */
    [EXCUSE_SAME_CODE] = false,
    /* The rise is proven to be under a floor, and small beside the total. */
    [EXCUSE_TOO_SMALL] = true,
    /* It is called too seldom to resolve the margin, and even its worst is small in the total. */
    [EXCUSE_MINOR_PART] = false,
    /* The lines that never ran are reached only when a helper fails. */
    [EXCUSE_FAILURE_PATH] = false,
    /* The base's own share error is proven over 20%, so a difference in error means little. */
    [EXCUSE_BASE_IS_WRONG] = true,
    /* This scenario or mode cannot tell, and another can. */
    [EXCUSE_OTHER_SCENARIO] = false,
    /* The user named what could not be measured. That never hides a proven rise in cost. */
    [EXCUSE_ACCEPTED] = false,
    /* The user named a loss that is meant. */
    [EXCUSE_ACCEPTED_LOSS] = true,
    /* Kepler can be set to leave out the idle task, and the advice then names that setting. */
    [EXCUSE_IDLE_SETTING] = true,
};

excuse_set excuses_for_broken(excuse_set excuses)
{
    for (enum excuse excuse = EXCUSE_NONE; excuse < EXCUSE_COUNT; excuse++)
        if (!settles_broken[excuse])
            excuses &= ~BIT(excuse);
    return excuses;
}

/* An end that is missing is NAN, and so proves nothing. */
static enum finding finding_of(struct estimate evidence, struct limit limit)
{
    if (limit.at_least ? evidence.low >= limit.value : evidence.high <= limit.value)
        return FINDING_MET;
    if (limit.at_least ? evidence.high < limit.value : evidence.low > limit.value)
        return FINDING_BROKEN;
    return FINDING_UNDECIDED;
}

static struct decision decide_unexcused(struct estimate evidence, struct limit limit,
                                        effect_set effects)
{
    struct decision stopped = {FINDING_UNDECIDED, .wants_samples = effects & BIT(EFFECT_TOO_EARLY)};
    enum finding finding = finding_of(evidence, limit);
    enum finding above = limit.at_least ? FINDING_MET : FINDING_BROKEN;
    enum finding below = limit.at_least ? FINDING_BROKEN : FINDING_MET;

    /* A figure that reads low can be proven above a limit, but never below one; and so on. */
    if (effects & BIT(EFFECT_VOIDS))
        stopped.stopped_by = EFFECT_VOIDS;
    else if (effects & BIT(EFFECT_READS_LOW) && finding != above)
        stopped.stopped_by = EFFECT_READS_LOW;
    else if (effects & BIT(EFFECT_READS_HIGH) && finding != below)
        stopped.stopped_by = EFFECT_READS_HIGH;
    if (stopped.stopped_by != EFFECT_QUALIFIES)
        return stopped;

    bool is_open = finding == FINDING_UNDECIDED;
    return (struct decision){
        finding, .wants_samples = is_open && (stopped.wants_samples || !isnan(evidence.value))};
}

struct decision decide(struct estimate evidence, struct limit limit, effect_set effects,
                       excuse_set excuses)
{
    struct decision decision = decide_unexcused(evidence, limit, effects);
    if (decision.finding == FINDING_MET)
        return decision;
    if (decision.finding == FINDING_BROKEN)
        excuses = excuses_for_broken(excuses);

    for (enum excuse excuse = EXCUSE_NONE + 1; excuse < EXCUSE_COUNT; excuse++)
        if (excuses & BIT(excuse))
            return (struct decision){FINDING_EXCUSED, .excuse = excuse};
    return decision;
}
