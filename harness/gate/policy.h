/*
 * The gate's policy: which checks there are, their verdicts, and whether to go on measuring. All
 * of it is pure functions of a scenario's samples, so a stored result can be judged again.
 */
#pragma once

#include "result/result.h"
#include "scenario/scenario.h"

/* What --accept takes, besides the names of programs and metrics. */
#define ACCEPT_TOTALS "totals"
#define ACCEPT_HOOKS "hooks"

struct policy {
    const char *base; /* variants by name; NULL, both, to check budgets alone */
    const char *candidate;
    double margin;
    double error_margin;
    bool by_work;     /* counts decide, and nothing is timed */
    bool with_agents; /* so the blocks are few and long */
    bool compares_error;
    bool emulated;
    const struct budget *budgets;
    size_t budget_count;
    text_list accepted;
    size_t scenario_count; /* in the whole gate, which share the chance of a false regression */
};

/* How much a check wants more samples. */
enum need {
    NEED_NONE,
    NEED_IF_TIME,       /* for what may never come, and so for half of the time only */
    NEED_UNLESS_FAILED, /* until it is decided, or another check has failed */
    NEED_ALWAYS,
};

struct judgement {
    struct check check;
    enum need need;
};

typedef LIST(struct judgement) judgement_list;

/* The checks that rest on one pass, of cost, accuracy or work, given the samples so far. */
judgement_list policy_judge(struct pool *pool, const struct policy *policy,
                            const struct scenario_result *scenario, enum pass pass);
/* `failed` is whether another pass has found a regression, and `early` the first half of the time.
 */
bool policy_wants_more(judgement_list judgements, bool failed, bool early);
/* With agents: whether the next block should be a long one. */
bool policy_wants_long_block(const struct policy *policy, const struct scenario_result *scenario);
/* All of a scenario's checks, in the order of a report. */
check_list policy_checks(struct pool *pool, const struct policy *policy,
                         const struct scenario_result *scenario);
/* A program that one scenario never called holds up nothing if another did call it. */
void policy_reconcile(struct result *result);
const char *policy_verdict(check_list checks);
