/* A variant as the user named it, checked and ready to load: built in, or someone's object. */
#pragma once

#include "base/file.h"
#include "subject/catalog.h"

#define KEPLER_RATE_SETTING "EXPERIMENTAL_BPF_SAMPLE_RATE"

/* Where an object keeps its totals, by BTF name. */
struct layout {
    const char *map;
    bool keyed_by_thread;
    const char *time_field; /* NULL when the value is a bare integer */
    double time_unit_ns;
    const char *counter_fields[COUNTER_MAX];
    const char *event_arrays[COUNTER_MAX];
    const char *cpu_arrays[COUNTER_MAX]; /* plain arrays that are indexed by CPU */
    const char *rate_variable;
};

struct field_place {
    size_t offset;
    size_t size; /* 0 if there is no such field */
};

struct constant {
    const char *variable;
    const char *value;
};

struct variant_spec {
    const char *name;
    const struct builtin *builtin; /* NULL for an object */
    uint64_t value;
    uint64_t off_ms; /* the OFF of window:ON/OFF */
    double scale;
    double counter_scale;
    double rate; /* its sample rate in Kepler's sense, or NAN */
    bool is_kepler;
    enum totals_kind totals;
    const char *why_no_totals;

    /* The rest is for an object. */
    const char *path;
    struct bytes image;
    const char *sha256;
    const char *program;
    LIST(struct constant) constants;
    struct layout layout;
};

typedef LIST(struct variant_spec) spec_list;

/*
 * Parses NAME[:VALUE] or PATH.o[:VAR=VALUE,...]. Needs no privilege and loads nothing. A relative
 * path starts from `directory` unless that is NULL. `layout` is the scenario's, or NULL.
 */
bool spec_parse(struct pool *pool, const char *text, const char *directory,
                const struct layout *layout, struct variant_spec *spec, struct error *err);
/* The same object with its rate variable set to `rate`. */
bool spec_at_rate(struct pool *pool, const struct variant_spec *object, uint64_t rate,
                  struct variant_spec *spec, struct error *err);
/* The same bytes with the same settings, leaving aside the variable `ignored` if not NULL. */
bool spec_same(const struct variant_spec *left, const struct variant_spec *right,
               const char *ignored);
bool spec_is(const struct variant_spec *spec, const char *builtin_name);
bool spec_has_switch_program(const struct variant_spec *spec);
/* Whether it keeps a total for this metric, of which time is the first. */
bool spec_attributes(const struct variant_spec *spec, size_t metric);
