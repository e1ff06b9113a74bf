#include "subject/charge.h"

/* A report made while the task's storage was contended holds zeroes, which are not a fall. */
static double advance(__u64 now, __u64 *last)
{
    __u64 growth = now > *last ? now - *last : 0;
    *last += growth;
    return (double)growth;
}

bool charge_from_totals(const struct task_totals *now, struct task_totals *last,
                        struct charge *charge)
{
    bool grew = false;
    *charge = (struct charge){
        .owner = OWNER_THREAD, .pid = now->pid, .tid = now->tid, .alive_ns = now->start_ns};
    for (int metric = 0; metric < METRIC_MAX; metric++) {
        charge->values[metric] = advance(now->of[metric], &last->of[metric]);
        grew = grew || charge->values[metric] > 0;
    }
    charge->squares_ns2 = advance(now->squares, &last->squares) * SQUARE_UNIT_NS * SQUARE_UNIT_NS;
    return grew;
}

void charges_move(struct pool *pool, charge_list *from, charge_list *to)
{
    EACH(charge, *from)
        PUSH(pool, *to, *charge);
    from->count = 0;
}
