/* The sources of CPU frequency. Each gives kHz for every CPU. Private to this folder. */
#pragma once

#include "observe/ops.h"

struct frequency_reader {
    /* Sets khz[cpu] to the mean since the last call, where it has one, and adds its own cost. */
    bool (*read)(struct frequency_reader *reader, const struct harvest *harvest, double *khz,
                 struct error *err);
    bool (*tend)(struct frequency_reader *reader, struct error *err); /* may be NULL */
};

/*
 * The rate at which reference cycles and MPERF tick, for each CPU; NAN where the host does
 * not say.
 */
double *frequency_base_khz(struct pool *pool);

/* Each returns NULL, with the reason, if this host lacks the source. */
struct frequency_reader *frequency_open_ratio(struct pool *pool, enum frequency_source source,
                                              const double *base_khz, struct error *err);
struct frequency_reader *frequency_open_tracepoint(struct pool *pool, struct error *err);
struct frequency_reader *frequency_open_sysfs(struct pool *pool, struct error *err);

/* The two open counters of a reader from frequency_open_ratio(). */
const struct counters *frequency_counters(const struct frequency_reader *ratio);
