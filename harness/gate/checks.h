/* What the kinds of check share. Private to this folder. */
#pragma once

#include "gate/evidence.h"
#include "gate/policy.h"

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
bool check_is(const struct check *check, const char *verdict);

void add_cost_checks(struct look *look);
void add_program_gaps(struct look *look);
void add_error_checks(struct look *look);
void add_budget_checks(struct look *look, enum pass pass);

/* Whether the base has no program of the same code, maps and constants. */
bool program_changed(const struct look *look, const struct program_result *program);
/* The attached program that fires on the same event, or NULL. */
const struct program_result *program_on_event(const struct variant_result *variant,
                                              const char *section);
/* Gives a cost check the doubts that come with the variants it rests on; `other` may be NULL. */
void doubt_cost(const struct look *look, struct judgement *judgement,
                const struct variant_result *variant, const struct variant_result *other);
void doubt_error(const struct look *look, struct judgement *judgement);
