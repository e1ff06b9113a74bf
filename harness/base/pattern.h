/* POSIX extended regular expressions that a user wrote. */
#pragma once

#include "base/pool.h"

#include <regex.h>

/* `flags` are regcomp()'s. NULL on failure, as for what only another dialect has. */
const regex_t *pattern_compile(struct pool *pool, const char *pattern, int flags,
                               struct error *err);
/* Whether it matches the text from end to end. */
bool pattern_matches_whole(const regex_t *regex, const char *text);
