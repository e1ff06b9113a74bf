/*
 * What the kinds of check share. Private to this folder. Each kind says what its check is of and
 * gathers its grounds; add_check() then has decide() give the verdict, which nothing changes.
 */
#pragma once

#include "analysis/caveats.h"
#include "analysis/pairing.h"
#include "gate/cost_evidence.h"
#include "gate/policy.h"

/* Shared by the checks of one pass, and at most half of it lies on the side of a regression. */
#define REGRESSION_ALPHA 0.01

/* Makes one scenario's checks. */
struct planner {
    struct pool *pool;
    const struct policy *policy;
    const struct result *result;
    const struct scenario_result *scenario;
    const struct variant_result *base; /* NULL, as is the next, for budgets alone */
    const struct variant_result *candidate;
    caveat_list caveats;
    double alpha[PASS_COUNT]; /* each check's chance of a false regression */
    check_list checks;
};

/* All that a verdict rests on. */
struct grounds {
    struct estimate interval;
    struct limit limit;
    bool looks_worse;  /* the estimate is past the limit by more than its usual noise */
    bool looks_better; /* likewise, past as large a gain */
    caveat_set caveats;
    enum reason reason;
    bool is_early; /* more samples may remove that reason */
    excuse_set excuses;
    enum excuse if_accepted; /* the excuse that --accept gives it, if any */
};

struct check new_check(enum check_kind kind, const char *name, const char *about, enum pass pass);
/* `neutral` is the figure for no change; NAN if there is no such thing. */
struct grounds grounds_of(const struct evidence *evidence, struct limit limit, double neutral,
                          double alpha);
/* For a ratio of the candidate's to the base's, against the margin. */
struct grounds grounds_of_ratio(const struct planner *planner, const struct evidence *ratio,
                                enum pass pass);
/* Returns the check as it was added. */
struct check add_check(struct planner *planner, struct check check, struct grounds grounds);
/* For a fact with no figure: a loss that is certain, or something that could not be measured. */
void add_loss(struct planner *planner, struct check check, struct grounds grounds);
void add_unknown(struct planner *planner, struct check check, struct grounds grounds);

caveat_set caveats_for(const struct planner *planner, enum figure_id figure,
                       const struct variant_result *variant, const char *metric);
bool is_accepted(const struct planner *planner, const char *name);
/* Whether another workload or mode could settle it. */
bool depends_on_workload(const struct check *check);
/* Whether a count could grow to `needed` in the time that the pass has left. */
bool can_reach(const struct planner *planner, enum pass pass, double count, double needed);
/* Stops a check of cost or work whose copies of the variant are too young to judge, if they are. */
void note_youth(const struct planner *planner, const struct variant_result *variant,
                struct check *check, struct grounds *grounds);
/* Whether the other side has no program of the same code, maps, constants and role. */
bool program_differs(const struct program_result *program, const struct variant_result *other);
bool program_changed(const struct planner *planner, const struct program_result *program);
bool sides_are_same(const struct planner *planner);

/* The check of the whole cost or work, which the checks of its parts are weighed against. */
struct whole_cost {
    double high;       /* of its interval */
    double base_total; /* over all the base's samples */
    double base_ns;    /* for each unit of progress; NAN by work */
};

/* One program's share in that. */
struct program_part {
    double base_total;
    double base_per_call;
    double high; /* of its ratio */
};

/* Those that a program's cost or work has. */
excuse_set excuses_of_program(const struct planner *planner, const struct program_result *program,
                              struct program_part part, struct whole_cost whole);

struct whole_cost add_whole_cost_checks(struct planner *planner);
struct whole_cost add_whole_agent_checks(struct planner *planner);
struct whole_cost add_whole_work_checks(struct planner *planner);
void add_program_cost_checks(struct planner *planner, struct whole_cost whole);
void add_program_work_checks(struct planner *planner, struct whole_cost whole);
void add_hidden_cost_checks(struct planner *planner, struct whole_cost whole);
void add_error_checks(struct planner *planner);
void add_memory_checks(struct planner *planner);
void add_line_checks(struct planner *planner);
void add_job_checks(struct planner *planner);
void add_map_checks(struct planner *planner);
void add_reach_checks(struct planner *planner);
void add_budget_checks(struct planner *planner);

/* Such as "growth of starts". */
struct check new_job_check(const struct planner *planner, const char *what, const char *about,
                           enum pass pass);
/* For a loss that --accept can allow. */
struct grounds lost_because(enum reason reason);
/* Why a cost from these slots cannot be trusted, if there is a reason. `other` may be NULL. */
enum reason reason_against_cost(const struct planner *planner, const struct variant_result *variant,
                                const struct variant_result *other);
/* Whether the cost pass has yet to take so many blocks that their luck does not decide. */
bool has_few_blocks(const struct planner *planner, const struct variant_result *variant);
/* The time that the variant's slots give one program, or with NULL all; and that one's calls. */
struct component slot_total(const struct planner *planner, const struct variant_result *variant,
                            const char *program);
/* One of a variant's errors, round by round. */
number_list error_samples(const struct planner *planner, enum figure_id figure,
                          struct figure_owner owner);
/* What those say, or their differences from another's. */
struct evidence error_evidence(const struct planner *planner, number_list samples);
/* Marks the grounds of an error with too few rounds behind it. */
void note_few_rounds(const struct planner *planner, struct grounds *grounds, size_t rounds);
/* Whether the work pass has yet to count for long enough that a rare line would have run. */
bool is_counting_early(const struct planner *planner);
/* Or for so many blocks that their luck does not decide. */
bool has_few_work_blocks(const struct planner *planner);
