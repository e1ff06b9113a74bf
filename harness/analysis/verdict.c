#include "analysis/verdict.h"

#include "analysis/statistics.h"
#include "base/text.h"

#define LOOKS 10

bool verdict_is_look(size_t rounds, size_t first)
{
    for (int look = 1; look < LOOKS; look++, first = (first * 8 + 4) / 5)
        if (rounds == first)
            return true;
    return false;
}

double verdict_alpha(size_t check_count)
{
    return ALPHA_95 / LOOKS / (double)check_count;
}

void verdict_judge(struct check *check, struct estimate estimate)
{
    bool within = check->at_least ? estimate.low >= check->limit : estimate.high <= check->limit;
    bool beyond = check->at_least ? estimate.high < check->limit : estimate.low > check->limit;
    check->value = estimate.value;
    check->low = estimate.low;
    check->high = estimate.high;
    check->verdict = VERDICT_INCONCLUSIVE;
    if (within || beyond)
        check->verdict = within ? VERDICT_PASS : VERDICT_REGRESSION;
}

void verdict_judge_costs(struct check *check, number_list samples, double alpha)
{
    SCOPED_POOL(pool);
    number_list logarithms = {0};
    EACH(sample, samples)
        PUSH(pool, logarithms, log(*sample));
    double mean = exp(estimate_mean(logarithms, alpha).value);
    verdict_judge(check, estimate_ratio(samples, alpha));
    check->note = NULL;
    if (text_equal(check->verdict, VERDICT_PASS) && !check->at_least && mean > check->limit) {
        check->verdict = VERDICT_INCONCLUSIVE;
        check->note = "some rounds cost far more, and put the mean past the limit";
    }
}

const char *verdict_overall(check_list checks)
{
    bool passed = false;
    bool open = false;
    EACH(check, checks) {
        if (text_equal(check->verdict, VERDICT_REGRESSION))
            return VERDICT_REGRESSION;
        passed = passed || (text_equal(check->verdict, VERDICT_PASS) && !check->advisory);
        open = open || (text_equal(check->verdict, VERDICT_INCONCLUSIVE) && !check->advisory);
    }
    return passed && !open ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
}
