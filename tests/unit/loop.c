/* When the measuring loop stops, on a made-up clock. */
#include "support.h"

#include "measure/loop.h"

struct steps {
    uint64_t now_ns;
    uint64_t step_ns;
    uint64_t later_step_ns; /* once the judge has been asked */
    size_t taken;
};

static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    (void)pool, (void)session, (void)err;
    return options;
}

static bool step(void *state, struct error *err)
{
    (void)err;
    struct steps *pass = state;
    pass->now_ns += pass->step_ns;
    pass->taken++;
    return true;
}

static uint64_t next_step_ns(void *state)
{
    return ((struct steps *)state)->step_ns;
}

static bool wants_more(void *context)
{
    struct steps *pass = context;
    pass->step_ns = pass->later_step_ns;
    return true;
}

static uint64_t now_ns(void *context)
{
    return ((struct steps *)context)->now_ns;
}

static size_t steps_within(uint64_t longest_ns)
{
    struct error err;
    struct steps pass = {.step_ns = 100, .later_step_ns = 8};
    struct pass_ops ops = {.begin = begin, .step = step, .next_step_ns = next_step_ns};
    struct stopping stopping = {4, wants_more, longest_ns, .now_ns = now_ns, .context = &pass};
    cr_assert(measure_loop(&ops, NULL, &pass, stopping, &err));
    return pass.taken;
}

Test(loop, takes_the_first_step_and_no_other_that_would_pass_the_limit)
{
    cr_expect_eq(steps_within(1), 1);
    cr_expect_eq(steps_within(400), 3);
}

Test(loop, uses_the_time_that_is_left_once_the_judge_has_made_the_steps_shorter)
{
    cr_expect_eq(steps_within(450), 4 + 6);
}
