#include "gate/loop.h"

/* The intervals allow a look after every sample, but a look takes time in proportion to them all.
 */
#define LOOKS_PER_DOUBLING 24

bool gate_loop(const struct policy *policy, const struct scenario_result *scenario, enum pass pass,
               const struct sampler *sampler, uint64_t deadline_ns, bool failed, struct error *err)
{
    uint64_t began_ns = sampler->now_ns(sampler->context);
    size_t next_look = sampler->least;
    for (size_t taken = 1; taken <= ROUNDS_LIMIT; taken++) {
        if (!sampler->take(sampler->context, err))
            return false;
        uint64_t now_ns = sampler->now_ns(sampler->context);
        uint64_t spent_ns = now_ns - began_ns;
        if (now_ns + spent_ns / taken * 5 / 4 > deadline_ns)
            break;
        if (taken < next_look)
            continue;
        SCOPED_POOL(pool);
        if (!policy_wants_more(policy_judge(pool, policy, scenario, pass), failed,
                               now_ns + spent_ns < deadline_ns))
            break;
        next_look = taken + 1 + taken / LOOKS_PER_DOUBLING;
    }
    return true;
}
