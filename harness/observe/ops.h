/* What each observer implements, and the helpers that they share. Private to this folder. */
#pragma once

#include "host/loader.h"
#include "observe/observer.h"

/* One collection. */
struct harvest {
    struct pool *pool; /* the result's */
    struct observation *result;
    const struct charge_log *log; /* may be NULL */
    double span_ns;               /* since the last; result->wall_ns does not include it yet */
    double cpus;
    bool ends_round;
};

struct observer_ops {
    const struct shape *shape;
    size_t offset; /* in struct observers_result */
    /* Says in `missing` what it must do without. NULL if that is everything. */
    void *(*open)(struct pool *pool, text_list *missing);
    bool (*start)(void *state, struct error *err); /* NULL if it runs from when it is opened */
    bool (*tend)(void *state, struct error *err);  /* may be NULL */
    bool (*collect)(void *state, const struct harvest *harvest, struct error *err);
};

extern const struct observer_ops unclaimed_ops, frequency_ops, rstat_ops;

/* Folds this span's value into a mean over all spans. NAN changes nothing. */
void harvest_mean(const struct harvest *harvest, double *mean, double value);
void harvest_cost(const struct harvest *harvest, const char *source, double calls, double time_ns);
/* The cost of an object's programs since `*last`, which it advances. */
bool harvest_programs(const struct harvest *harvest, const char *source, struct bpf_object *object,
                      struct program_stats *last, struct error *err);
