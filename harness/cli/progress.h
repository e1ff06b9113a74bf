/* Progress on standard error: one updating line on a terminal, plain lines in a log. */
#pragma once

#include "measure/session.h"

/*
 * `expected_ns` is for the whole run; 0 if it is not known. With `is_limit`, the run may end
 * sooner.
 */
const struct progress *progress_begin(uint64_t expected_ns, bool is_limit);
/* Before anything else is printed. */
void progress_clear(void);
