#include "measure/loop.h"

#include "base/clock.h"

#include <errno.h>
#include <sys/param.h>

/* The judge may be asked after every step, but it takes time in proportion to all the samples. */
#define JUDGEMENTS_PER_DOUBLING 24

static uint64_t now_ns(const struct stopping *stopping)
{
    return stopping->now_ns ? stopping->now_ns(stopping->context) : clock_now_ns();
}

static uint64_t cutoff_of(const struct stopping *stopping)
{
    return stopping->cutoff_ns ? stopping->cutoff_ns : UINT64_MAX;
}

static bool take_steps(const struct pass_ops *pass, void *state, const struct stopping *stopping,
                       struct error *err)
{
    uint64_t began_ns = now_ns(stopping);
    uint64_t deadline_ns = cutoff_of(stopping);
    if (stopping->longest_ns)
        deadline_ns = MIN(deadline_ns, began_ns + stopping->longest_ns);

    size_t next_judgement = stopping->least_steps;
    size_t most_steps = stopping->wants_more ? ROUNDS_LIMIT : stopping->least_steps;
    for (size_t taken = 1; taken <= most_steps; taken++) {
        uint64_t step_began_ns = now_ns(stopping);
        if (!pass->step(state, err))
            return false;

        uint64_t ended_ns = now_ns(stopping);
        if (stopping->wants_more && taken >= next_judgement) {
            if (!stopping->wants_more(stopping->context))
                break;
            next_judgement = taken + 1 + taken / JUDGEMENTS_PER_DOUBLING;
        }

        /* A step may take a quarter longer than expected. */
        uint64_t next_ns =
            pass->next_step_ns ? pass->next_step_ns(state) : ended_ns - step_began_ns;
        if (taken >= stopping->sure_steps && ended_ns + next_ns * 5 / 4 > deadline_ns)
            break;
    }
    return true;
}

bool measure_loop(const struct pass_ops *pass, struct session *session, void *options,
                  struct stopping stopping, struct error *err)
{
    SCOPED_POOL(pool);
    clock_limit_waits(cutoff_of(&stopping));
    void *state = pass->begin(pool, session, options, err);
    bool stepped = state && take_steps(pass, state, &stopping, err);
    clock_limit_waits(UINT64_MAX);

    /* The cutoff ends a step as any failure would, but the steps before it still count. */
    bool was_cut_off = stopping.cutoff_ns && !stepped && err->code == ETIME;
    if (!stepped && !was_cut_off)
        return false;
    return !state || !pass->end || pass->end(state, err);
}
