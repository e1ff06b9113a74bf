/*
 * The gate's rule. A check is looked at after a fixed, growing series of rounds and once more when
 * time runs out. The 5% chance of a wrong verdict is split among all looks of all checks.
 */
#pragma once

#include "result/result.h"

/* Whether to look after `rounds` rounds, if the first look is after `first`. */
bool verdict_is_look(size_t rounds, size_t first);
double verdict_alpha(size_t check_count);
/* Copies the estimate into the check, and sets its verdict by where the interval lies. */
void verdict_judge(struct check *check, struct estimate estimate);
/*
 * The same for the median of costs. A cost that shows in few rounds would slip past that, so a pass
 * needs their geometric mean within the limit too.
 */
void verdict_judge_costs(struct check *check, number_list samples, double alpha);
const char *verdict_overall(check_list checks);
