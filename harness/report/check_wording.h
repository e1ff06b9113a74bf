/* One check of a gate in words. Clauses have no capital and no full stop. */
#pragma once

#include "result/result.h"

/* What it found, such as "on_switch is 36% dearer a call (29% to 42%; margin 5%)". */
const char *check_clause(struct pool *pool, const struct result *result, const struct check *check);
/* What the user can do about one that is broken or undecided, short of accepting it; may be NULL.
 */
const char *check_remedy(const struct gate *gate, const struct check *check);
/* Whether giving its `about` to --accept would settle it, and is worth suggesting. */
bool check_invites_accepting(const struct check *check);
/* For its row in a table; may be NULL. */
const char *check_note(struct pool *pool, const struct check *check);
const char *excuse_phrase(enum excuse excuse);
/* The clause of an error: which way it is wrong, and who gains or loses. */
const char *error_clause(struct pool *pool, const struct result *result, const struct check *check);
