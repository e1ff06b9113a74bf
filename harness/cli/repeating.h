/* The command line that a result stores, for repeating its run. */
#pragma once

#include "cli/command.h"

/* With the seed and the environment's rates written out, and without the output folder. */
const char *repeating_command(const struct arguments *arguments, int64_t seed);
