/* What the kinds of check share. Private to this folder. */
#pragma once

#include "analysis/pairing.h"
#include "gate/cost_evidence.h"
#include "gate/policy.h"

/* Shared by the checks of one pass, and at most half of it lies on the side of a regression. */
#define REGRESSION_ALPHA 0.01

/* One look at a scenario's samples. */
struct look {
    struct pool *pool;
    const struct policy *policy;
    const struct scenario_result *scenario;
    const struct variant_result *base; /* NULL, as is the next, for budgets alone */
    const struct variant_result *candidate;
    double alpha; /* each check's chance of a false regression */
    judgement_list judgements;
};

/* Adds an inconclusive check with no figure. The pointer holds until the next is added. */
struct judgement *look_add(struct look *look, const char *kind, const char *name,
                           const char *about);
/* Makes it inconclusive, whatever its figure: more samples would not help. */
void look_doubt(struct judgement *judgement, const char *cause);
/* Cuts its interval to what its figure can be. */
void check_within(struct check *check, double least, double most);
bool check_is(const struct check *check, const char *verdict);

void add_cost_checks(struct look *look);
void add_agent_checks(struct look *look);
/* Adds a ratio of costs. `programs` are both NULL for the whole cost. */
struct judgement *add_cost_ratio(struct look *look, const char *name, struct pairing programs,
                                 const struct evidence *ratio);
/* After the check of the whole cost. `base_ns` is the base's for each unit of work. */
void add_hook_check(struct look *look, double base_ns);
/* With fewer blocks than this, their luck would decide. */
size_t least_blocks(const struct look *look);
/* For a gate by work, which cannot tell what a dearer kind of hook costs. */
void add_untimed_hooks(struct look *look);
void add_program_gaps(struct look *look);
void add_reach_gaps(struct look *look);
void add_work_checks(struct look *look);
void add_totals_gap(struct look *look);
void add_error_checks(struct look *look);
void add_budget_checks(struct look *look, enum pass pass);

/* Whether the base has no program of the same code, maps, constants and role. */
bool program_changed(const struct look *look, const struct program_result *program);
/* Gives a cost check the doubts that come with the variants it rests on; `other` may be NULL. */
void doubt_cost(const struct look *look, struct judgement *judgement,
                const struct variant_result *variant, const struct variant_result *other);
void doubt_error(const struct look *look, struct judgement *judgement);
/* A budget is not met by a program whose main path never ran. */
void doubt_reach(const struct look *look, const struct budget *budget,
                 const struct variant_result *variant, struct judgement *judgement);
void judge_work_budget(const struct look *look, const struct budget *budget,
                       const struct variant_result *variant, struct judgement *judgement);
/* NEED_IF_TIME for the first seconds of the work pass, and after them NEED_NONE. */
enum need work_patience(const struct look *look);
