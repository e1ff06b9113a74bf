/* The part of a result that a gate fills: its checks, its verdict and the causes. */
#pragma once

#include "result/estimate.h"
#include "result/work.h"

#define VERDICT_PASS "pass"
#define VERDICT_REGRESSION "regression"
#define VERDICT_INCONCLUSIVE "inconclusive"

/* What a check is of. */
#define CHECK_COST "cost"       /* all programs and readers, for each unit of work */
#define CHECK_PROGRAM "program" /* one program, for each call */
#define CHECK_HOOKS "hooks"     /* the cost, with what calling the programs takes */
#define CHECK_WORK "work"       /* instructions or helper calls: in all, or of one program */
#define CHECK_ERROR "error"
#define CHECK_BUDGET "budget"
#define CHECK_GAP "gap" /* something that could not be compared */

/* Why a check has the verdict that it has, where its interval alone does not say. */
#define CAUSE_EMULATED "emulated"
#define CAUSE_FEW_CALLS "too few calls"
#define CAUSE_FEW_ROUNDS "too few rounds"
#define CAUSE_FEW_BLOCKS "too few blocks"
#define CAUSE_LOWER_BOUND "lower bound"
#define CAUSE_SUSPECT_TRUTH "suspect truth"
#define CAUSE_NO_TRUTH "no truth"
#define CAUSE_UNINFORMATIVE "uninformative"
#define CAUSE_UNCHANGED "unchanged"
#define CAUSE_YOUNG "young"
#define CAUSE_NONE_IN_BASE "none in base"
#define CAUSE_MINOR "minor"
#define CAUSE_LEFT_OUT "left out"
#define CAUSE_NEVER_CALLED "never called"
#define CAUSE_MAIN_PATH "main path never ran"
#define CAUSE_SIDE_PATH "changed lines never ran"
#define CAUSE_NOT_COUNTED "not counted"
#define CAUSE_UNREADABLE "unreadable"
#define CAUSE_UNEVEN "uneven"
#define CAUSE_IDLE "idle"
#define CAUSE_BILLS_NOTHING "bills nothing"

/* What the cost of agents is for each of. */
#define PER_WORKLOAD_TIME "second of the workload's CPU time"

struct check {
    const char *name;
    const char *scenario;
    const char *verdict;
    const char *unit; /* "ratio", "fraction" or "ns" */
    double value;
    double low;
    double high;
    double limit;
    bool at_least; /* the limit is a minimum */
    bool advisory; /* while inconclusive, it leaves the decision to the others */
    const char *note;
    const char *kind;
    const char *variant; /* that a budget is on */
    const char *about;   /* the program or metric; what --accept takes */
    const char *cause;   /* may be NULL */
    const char *detail;  /* the facts that go with the cause or kind; may be NULL */
    const char *per;     /* what a cost is for each of, such as "call" or "switch" */
    bool long_lived;     /* the figure is from loads that had run for a while */
    double calls;        /* that each of those had had */
    bool accepted;
    struct estimate change_ns; /* candidate less base, for each `per` */
};

typedef LIST(struct check) check_list;

/* A change in what a program does, which may be why it became dearer. */
struct cause {
    const char *scenario;
    const char *program;
    const char *helper; /* NULL for plain instructions */
    struct source_place place;
    double before; /* for each run of the program */
    double after;
    double ns; /* what the prices make of that; NAN if there is none */
};

typedef LIST(struct cause) cause_list;

struct gate {
    const char *verdict;
    const char *summary;
    const char *base;
    const char *candidate;
    bool identical;
    double resolves; /* from --self-check */
    check_list checks;
    const char *by; /* "time" or "work" */
    cause_list causes;
    const char *explanation; /* how far the causes go; NULL unless cost or work regressed */
};
