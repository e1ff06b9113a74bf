/* Numbered jobs that other threads begin on, while the caller does something else. */
#pragma once

#include <stddef.h>

struct parallel;

/* Has up to `helpers` threads call `job` for each number below `count`. */
struct parallel *parallel_start(size_t helpers, size_t count,
                                void (*job)(void *context, size_t number), void *context);
/* Does the jobs that are left, waits for the others, and frees `jobs`, which may be NULL. */
void parallel_finish(struct parallel *jobs);
