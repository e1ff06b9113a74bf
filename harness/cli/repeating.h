/* The command line that a result stores, for repeating its run. */
#pragma once

#include "cli/command.h"

/*
 * With the seed and the environment's rates written out, and without the output folder. The user's
 * own commands lose their arguments, unless --keep-arguments was given.
 */
const char *repeating_command(const struct arguments *arguments, int64_t seed);
