/* From the blocks of the work pass to evidence on counts. */
#pragma once

#include "gate/evidence.h"
#include "result/figures.h"

/* With fewer, a map has not been watched for long enough to tell whether it grows. */
#define LEAST_WORK_BLOCKS 24

/* One number for each block. */
struct work_series {
    size_t count;
    double *amounts;
    double *runs;
};

size_t work_block_count(const struct scenario_result *scenario);
double work_wall_ns(const struct scenario_result *scenario);
/* `figure` is work, instructions or helper calls. With `program` NULL, it is all zeros. */
struct work_series work_series_of(struct pool *pool, const struct scenario_result *scenario,
                                  const struct variant_result *variant,
                                  const struct program_result *program, enum figure_id figure);
double work_sum(const double *amounts, size_t count);
/* The sum of `top` over that of `bottom`, from the blocks in which `top` is known. */
struct evidence work_ratio(const double *top, const double *bottom, size_t count);
