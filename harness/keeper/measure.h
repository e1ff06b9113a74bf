/* A measure: a figure of a workload's own, such as its throughput, which it prints. */
#pragma once

#include "base/pool.h"

#define MEASURES_LIMIT 16

struct measure {
    const char *name;
    const char *pattern; /* a POSIX extended regular expression, whose first group is the number */
    bool higher_is_better;
};

struct measure_reading {
    double value;
    double resolution;         /* of its last digit */
    char unit[sizeof "bytes"]; /* to which it was converted from the one printed; may be empty */
};

/* Refuses a pattern that cannot work, or would mean something else than it seems to. */
bool measure_check_pattern(const char *pattern, struct error *err);
/* From the last match in the output. */
bool measure_read(const struct measure *measure, const char *output,
                  struct measure_reading *reading, struct error *err);
