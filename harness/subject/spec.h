/* A variant as the user named it, checked and ready to load: built in, an object or an agent. */
#pragma once

#include "base/file.h"
#include "host/hook.h"
#include "result/work.h"
#include "subject/agent/agent.h"
#include "subject/builtin/catalog.h"
#include "subject/charge.h"

#define RATE_LIMIT 1000000000

/* Where an object keeps its totals, by BTF name. */
struct layout {
    const char *map;
    enum charge_owner owner; /* what its keys are ids of */
    const char *key_field;   /* NULL when the key is a bare integer */
    const char *time_field;  /* NULL when the value is a bare integer */
    double time_unit_ns;
    const char *counter_fields[COUNTER_MAX];
    const char *event_arrays[COUNTER_MAX];
    const char *cpu_arrays[COUNTER_MAX]; /* plain arrays that are indexed by CPU */
    const char *starts_map;              /* of start times, which no loader reads; may be NULL */
    const char *rate_variable;
    const char *cgroup_field; /* NULL if it bills no cgroup */
    double scale;             /* 0: its rate + 1 */
    double counter_scale;     /* 0: the same as `scale` */
};

struct constant {
    const char *variable;
    const char *value;
};

typedef LIST(struct constant) constant_list;

/* Its key and value are each one number with no name, or numbers for the members of a struct. */
struct map_entry {
    constant_list key;
    constant_list value;
    const char *program; /* in place of a value, in a table of tail calls */
};

/* What an object's own loader would do to one map. A size of 0 is left as it is. */
struct map_setup {
    const char *name;
    const char *where; /* FILE:LINE */
    uint64_t max_entries;
    uint64_t key_size;
    uint64_t value_size;
    LIST(struct map_entry) entries;
};

/* What a scenario says of its agents, and of every object in it. */
struct variant_setup {
    struct layout *layout; /* NULL if it names none */
    LIST(struct map_setup) maps;
    LIST(const struct agent_spec *) agents;
};

struct program_spec {
    const char *name;
    const char *section;
    struct hook hook;
    const char *role; /* one of ROLE_ */
    const char *reason;
    const char *fingerprint;
    bool defers_work; /* to a timer or a work queue */
    text_list maps;   /* that its code names */
    text_list tables; /* of tail calls, that hold it */
};

typedef LIST(struct program_spec) program_spec_list;

struct variant_spec {
    const char *name;
    const char *stands_for;        /* the spec proper, if the user gave it that name; else NULL */
    const struct builtin *builtin; /* one of this, `agent` and `path` is not NULL */
    const struct agent_spec *agent;
    struct agent_habits *habits;
    uint64_t value;
    uint64_t off_ms; /* the OFF of window:ON/OFF */
    double scale;
    double counter_scale;
    double rate; /* its sample rate in Kepler's sense, or NAN */
    bool is_kepler;
    bool skips_counters; /* it is given none, as Kepler has none on a host with no PMU */
    enum totals_kind totals;
    const char *why_no_totals;

    program_spec_list programs; /* a built-in's are known only after subject_try() */
    double largest_map_entries;

    /* The rest is for an object. */
    const char *path;
    struct bytes image;
    const char *sha256;
    const char *program; /* the one chosen, or NULL for all */
    bool uses_fallbacks; /* of twins, the one for the oldest kernels is attached */
    constant_list constants;
    struct layout layout;
    struct variant_setup setup;
    text_list map_names;
    text_list perf_buffers; /* the perf event arrays that it writes to */
    text_list notes;        /* on what the harness chose for it */
};

typedef LIST(struct variant_spec) spec_list;

/*
 * Parses BUILTIN[:VALUE], agent:AGENT[:RATE] or PATH.o[:VAR=VALUE,...], each with an optional NAME=
 * in front. Needs no privilege and loads nothing. A relative path starts from `directory` unless
 * that is NULL. `setup` is the scenario's, or NULL.
 */
bool spec_parse(struct pool *pool, const char *text, const char *directory,
                const struct variant_setup *setup, struct variant_spec *spec, struct error *err);
/* `rate` is NULL to name it without one, which for an agent that takes a rate means 0. */
struct variant_spec spec_of_agent(struct pool *pool, const struct agent_spec *agent,
                                  const uint64_t *rate);
/* Its name, leaving aside one that the user gave it. */
const char *spec_text(const struct variant_spec *spec);
/* The same object or agent at `rate`. */
bool spec_at_rate(struct pool *pool, const struct variant_spec *object, uint64_t rate,
                  struct variant_spec *spec, struct error *err);
/* Whether it is an object or agent that takes a rate, and was named without one. */
bool spec_has_open_rate(const struct variant_spec *spec);
/* The same bytes with the same settings, leaving aside the variable `ignored` if not NULL. */
bool spec_same(const struct variant_spec *left, const struct variant_spec *right,
               const char *ignored);
bool spec_is(const struct variant_spec *spec, const char *builtin_name);
/* The variable that --rates sets in an object. */
const char *spec_rate_variable(const struct variant_spec *spec);
/* Whether it is an agent that the harness starts, and so is in the slots alone. */
bool spec_is_started_agent(const struct variant_spec *spec);
/* How long its figures lag. */
uint64_t spec_settle_ns(const struct variant_spec *spec);
/* NULL if it has none of that name. */
struct program_spec *spec_program(const struct variant_spec *spec, const char *name);
/* Whether it is a model of some Kepler, or an object with its layout. */
bool spec_stands_for_kepler(const struct variant_spec *spec);
bool spec_bills_cgroups(const struct variant_spec *spec);
bool spec_has_switch_program(const struct variant_spec *spec);
/* Whether a program that takes part leaves work to a timer or a work queue. */
bool spec_defers_work(const struct variant_spec *spec);
enum map_use spec_map_use(const struct variant_spec *spec, const char *map);
/* Whether it keeps a total for this metric, of which time is the first. */
bool spec_attributes(const struct variant_spec *spec, size_t metric);
/* Refuses one whose work cannot be counted. */
bool spec_check_countable(const struct variant_spec *spec, struct error *err);
