/* Makes changing from one subject to the next quick, on a machine that the workload keeps busy. */
#pragma once

#include "subject/spec.h"

/*
 * Call it after the workloads have started, so that they inherit none of it. It is undone with
 * `pool`. Whatever the host does not allow only makes changing slower.
 */
void changeover_hasten(struct pool *pool, spec_list variants);
