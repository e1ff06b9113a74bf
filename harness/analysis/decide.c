#include "analysis/decide.h"

/* An excuse settles a check that is undecided. Only some settle one that is broken. */
static const bool excuses_broken[] = {
    /* This scenario cannot tell variants apart, and another can. */
    [EXCUSE_OTHER_SCENARIO] = false,
    /* Kepler can be set to leave out the idle task, and the advice then names that setting. */
    [EXCUSE_IDLE_SETTING] = true,
};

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
                                        caveat_set caveats)
{
    enum caveat_code voiding = caveat_with(caveats, EFFECT_VOIDS);
    if (voiding)
        return (struct decision){FINDING_UNDECIDED, voiding, false};

    /* A figure that reads low can be proven above a limit, but never below one. */
    enum finding finding = finding_of(evidence, limit);
    enum finding above = limit.at_least ? FINDING_MET : FINDING_BROKEN;
    enum caveat_code lowering = caveat_with(caveats, EFFECT_READS_LOW);
    if (lowering && finding != above)
        return (struct decision){FINDING_UNDECIDED, lowering, false};

    return (struct decision){finding, CAVEAT_NONE,
                             finding == FINDING_UNDECIDED && !isnan(evidence.value)};
}

struct decision decide(struct estimate evidence, struct limit limit, caveat_set caveats,
                       enum excuse excuse)
{
    struct decision decision = decide_unexcused(evidence, limit, caveats);
    bool is_covered = decision.finding == FINDING_UNDECIDED ||
                      (decision.finding == FINDING_BROKEN && excuses_broken[excuse]);
    if (excuse != EXCUSE_NONE && is_covered)
        return (struct decision){FINDING_EXCUSED, CAVEAT_NONE, false};
    return decision;
}
