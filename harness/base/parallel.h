/* Runs independent jobs in several threads. */
#pragma once

#include <stddef.h>

/* Calls `job` once for each number below `count`, in up to `threads` threads, this one among them.
 */
void parallel_run(size_t threads, size_t count, void (*job)(void *context, size_t number),
                  void *context);
