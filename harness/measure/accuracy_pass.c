/* The accuracy pass: which variants have a round, and in whose company. */
#include "measure/passes.h"

#include "base/clock.h"
#include "base/random.h"
#include "measure/round.h"
#include "scenario/describe.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

/* Of the round that checks `exact`, unless the workloads run to their end. */
#define LONGEST_CHECK_NS SECOND_NS

struct rounds {
    struct session *session;
    const bool *wanted; /* for each variant; NULL for all */
    size_t steps;
    uint64_t *alone_ns;   /* what each variant's last turn took */
    uint64_t together_ns; /* or the last round of them all */
};

static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    (void)err;
    struct rounds *self = NEW(pool, struct rounds);
    *self = (struct rounds){.session = session, .wanted = options};
    self->alone_ns = NEW_ARRAY(pool, uint64_t, session->scenario->variants.count);
    return self;
}

static bool is_scored(const struct rounds *self, size_t index)
{
    const struct session *session = self->session;
    return session->usable[index] && session->scenario->variants.items[index].totals != TOTALS_NONE;
}

static bool is_wanted(const struct rounds *self, size_t index)
{
    return is_scored(self, index) && (!self->wanted || self->wanted[index]);
}

static bool take_round(struct session *session, struct round_plan plan, struct error *err)
{
    if (!round_score(session, plan, err))
        return session_drop_failed_agent(session, err);
    return session_checkpoint(session, err);
}

/*
 * `exact` lengthens every slice, so where it is the counters' truth, a variant that times slices
 * by the clock has one round with it for those counters, and one without for the rest.
 */
static bool score_alone(struct session *session, size_t index, struct error *err)
{
    SCOPED_POOL(pool);
    const struct variant_spec *spec = &session->scenario->variants.items[index];
    bool *chosen = NEW_ARRAY(pool, bool, session->scenario->variants.count);
    chosen[index] = true;

    bool needs_reference = false;
    for (size_t counter = 0; counter < session->counted.count; counter++)
        if (session->counted.items[counter].truth == TRUTH_EXACT &&
            spec_attributes(spec, 1 + counter))
            needs_reference = true;
    if (needs_reference && spec->builtin && spec->builtin->time_from_scheduler)
        return take_round(session, (struct round_plan){chosen, SCORES_ALL}, err);

    if (!take_round(session, (struct round_plan){chosen, SCORES_AGAINST_KERNEL}, err))
        return false;
    return !needs_reference || !session->usable[index] ||
           take_round(session, (struct round_plan){chosen, SCORES_AGAINST_EXACT}, err);
}

static bool take_step(void *state, struct error *err)
{
    SCOPED_POOL(pool);
    struct rounds *self = state;
    struct session *session = self->session;
    const struct scenario *scenario = session->scenario;
    size_t count = scenario->variants.count;
    bool *scored = NEW_ARRAY(pool, bool, count);
    size_t scored_count = 0;
    for (size_t i = 0; i < count; i++) {
        scored[i] = is_scored(self, i);
        scored_count += scored[i];
    }

    bool is_open_ended =
        scenario->until_decided || scenario->precision > 0 || session->run.result->gate.verdict;
    session_step(session, "accuracy round", ++self->steps, is_open_ended ? 0 : scenario->rounds,
                 scenario_turns_ns(scenario));
    if (scenario->company == COMPANY_SIDE_BY_SIDE || !scored_count) {
        session->out->conditions.side_by_side =
            session->out->conditions.side_by_side || scored_count > 1;
        uint64_t began_ns = clock_now_ns();
        bool taken = take_round(session, (struct round_plan){scored, SCORES_ALL}, err);
        self->together_ns = clock_now_ns() - began_ns;
        return taken;
    }

    size_t *order = NEW_ARRAY(pool, size_t, count);
    random_permutation(&session->random, order, count);
    for (const size_t *i = order; i < order + count; i++) {
        uint64_t began_ns = clock_now_ns();
        if (!is_wanted(self, *i))
            continue;
        if (!score_alone(session, *i, err))
            return false;
        self->alone_ns[*i] = clock_now_ns() - began_ns;
    }
    return true;
}

static uint64_t next_step_ns(void *state)
{
    const struct rounds *self = state;
    uint64_t total_ns = self->together_ns;
    for (size_t i = 0; i < self->session->scenario->variants.count; i++)
        total_ns += is_wanted(self, i) ? self->alone_ns[i] : 0;
    return total_ns;
}

const struct pass_ops accuracy_pass = {begin, take_step, NULL, next_step_ns};

static bool has_reference_check(const struct session *session)
{
    return session->scenario->passes[PASS_ACCURACY] && session->scenario->workloads.count &&
           describe_needs_reference(session->counted);
}

uint64_t accuracy_check_expected_ns(const struct session *session)
{
    return has_reference_check(session) ? MIN(session->scenario->duration_ns, LONGEST_CHECK_NS) : 0;
}

/* It runs in a copy of the session, so that nothing of it but the check and warnings is kept. */
bool accuracy_check_reference(struct session *session, struct error *err)
{
    if (!has_reference_check(session))
        return true;
    struct scenario scenario = *session->scenario;
    struct session copy = *session;
    struct result scratch = {0};
    memset(scenario.observers, 0, sizeof scenario.observers);
    if (scenario.duration_ns != DURATION_ONCE)
        scenario.duration_ns = accuracy_check_expected_ns(session);
    copy.scenario = &scenario;
    copy.run.recorder = NULL;
    copy.out = describe_scenario(session->run.pool, &scratch, &scenario, session->counters.set,
                                 session->counted);
    copy.out->counter_details = session->out->counter_details;
    session_step(session, "checking exact, round", 1, 1, scenario.duration_ns);
    bool checked = round_check_reference(&copy, err);
    session->idle_watts = copy.idle_watts;
    if (!checked && (interrupt_requested() || err->code == ETIME))
        return false;
    /* Some commands, such as git clone, work only once. */
    if (!checked)
        WARN(session, "exact is unchecked, since the round that checks it failed: %s",
             err->message);
    return true;
}
