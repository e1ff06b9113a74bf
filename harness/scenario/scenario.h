/* A scenario: what to run, which variants to measure, and how. It lives in one pool. */
#pragma once

#include "host/counters.h"
#include "keeper/tree.h"
#include "result/figures.h"
#include "subject/spec.h"

#define ROUNDS_LIMIT 10000
#define VARIANTS_LIMIT 1024
#define WORKLOADS_LIMIT 256
#define DURATION_ONCE 0
#define SLOWDOWN_NEEDS                                                                             \
    "a workload with \"progress\" or \"measures\", or a job with \"duration: once\""

enum observer_kind { OBSERVER_UNCLAIMED, OBSERVER_FREQUENCY, OBSERVER_RSTAT, OBSERVER_COUNT };

extern const char *const observer_names[OBSERVER_COUNT];

/* Whether the variants share their accuracy rounds. */
enum company { COMPANY_UNSET, COMPANY_ALONE, COMPANY_SIDE_BY_SIDE };

struct budget {
    struct variant_spec variant;
    enum figure_id figure;
    const char *counter; /* NULL for time */
    const char *program; /* NULL for the switch program */
    const char *measure; /* for how much worse that is; else NULL */
    double limit;
    bool at_least;
    const char *where; /* FILE:LINE */
};

struct scenario {
    const char *name;
    const char *description;
    const char *rates_from;
    uint64_t duration_ns;    /* of one accuracy round, or DURATION_ONCE */
    uint64_t timeout_ns;     /* of a round that runs once, and of preparing */
    uint64_t start_limit_ns; /* for a service to be ready, and for progress to move */
    uint64_t interval_ns;
    uint64_t slot_ns;
    uint64_t short_slot_ns; /* of the slowdown pass; the same, if that was given */
    uint64_t rounds;        /* 0 until settled; where they go on until something, the fewest */
    uint64_t blocks;        /* 0 until settled */
    double precision;       /* 0, or how narrow every interval on share must become */
    bool until_decided;     /* its rounds go on until each variant is known to qualify or not */
    uint64_t time_limit_ns; /* for the rounds that go on until either; 0 until settled */
    uint64_t pace_limit_ns; /* for the slowdown and measures; 0 if their blocks are fixed */
    uint64_t map_entries;
    enum counter_choice counters;
    event_list events;
    bool passes[PASS_COUNT];
    bool lacks_pace; /* the slowdown was wanted, or a default, but the workloads cannot give it */
    bool observers[OBSERVER_COUNT];
    enum company company; /* unset until settled */
    bool by_thread;
    bool as_kepler_does; /* what stands for Kepler reads counters only where Kepler would */
    bool skips_readers;  /* its cost pass times the programs alone */
    struct variant_setup setup;
    spec_list variants;
    LIST(struct tree_spec) workloads;
    LIST(struct budget) budgets;
    /* In place of workloads: work that the harness did not start. */
    bool whole_system;
    const char *cgroup;
    uint64_t cgroup_id;
};

typedef LIST(struct scenario) scenario_list;

/* A value that both a scenario key and a command-line option can set. */
struct setting {
    const char *key;        /* the option is the same, with - for _ */
    const char *value_name; /* NULL for an option that takes no value */
    const char *help;       /* NULL if only some commands have the option, and list it themselves */
    bool (*apply)(struct pool *pool, struct scenario *scenario, const char *text,
                  struct error *err);
};

extern const struct setting settings[];
extern const size_t setting_count;

/* As the scenario file names it. */
const char *budget_metric(const struct budget *budget);

struct scenario scenario_defaults(const char *name);
/* Appends it, unless the list has one of that name. */
bool scenario_add_variant(struct pool *pool, struct scenario *scenario, struct variant_spec spec,
                          struct error *err);
bool scenario_counts_progress(const struct scenario *scenario);
bool scenario_has_measures(const struct scenario *scenario);
/* Whether it counts its progress, or is a job whose elapsed time can stand for that. */
bool scenario_has_slowdown(const struct scenario *scenario);
bool scenario_has_agents(const struct scenario *scenario);
/* Whether two of them are started to serve at one address, and so cannot run side by side. */
bool scenario_agents_clash(const struct scenario *scenario);
/* How many rounds it takes to score each variant once. */
size_t scenario_turns(const struct scenario *scenario);
/* How long those take, leaving aside loading. 0 for a workload that runs to its end. */
uint64_t scenario_turns_ns(const struct scenario *scenario);
/* Fills in the variants, passes and counts that neither the file nor the options gave. */
bool scenario_fill_defaults(struct pool *pool, struct scenario *scenario, struct error *err);
/* The same for a run, which also gets `empty`, and whose `maps` are checked. */
bool scenario_settle(struct pool *pool, struct scenario *scenario, struct error *err);
/* What a variant's cost is set against: an object's or agent's own rate 0, else `probe`. May be
 * NULL. */
const struct variant_spec *scenario_baseline(const struct scenario *scenario,
                                             const struct variant_spec *spec);
/* As JSON, with the keys of a scenario file. */
const char *scenario_resolved(struct pool *pool, const struct scenario *scenario);
