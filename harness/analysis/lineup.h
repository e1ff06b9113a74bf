/* Lines up run-queue samples across CPUs, one row for each period of their timers. */
#pragma once

#include "base/pool.h"
#include "observers/observer_abi.h"

struct lineup;

struct lineup_totals {
    double rows;
    double unclaimed; /* summed over rows, as fractions of the CPUs */
    double utilisation;
};

/* `cpu_limit` is above every CPU's number. The first timer started at `origin_ns`. */
struct lineup *lineup_new(struct pool *pool, size_t cpu_limit, size_t cpu_count, uint64_t origin_ns,
                          uint64_t period_ns);
/* In any order. */
void lineup_add(struct lineup *lineup, struct queue_sample sample);
/* Scores the rows that were over well before `now_ns`, and that it has not scored yet. */
struct lineup_totals lineup_close(struct lineup *lineup, uint64_t now_ns);
