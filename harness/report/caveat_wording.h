/* Caveats in words. */
#pragma once

#include "analysis/caveats.h"

/* A few words, such as "suspect truth". */
const char *caveat_label(enum caveat_code code);
/* A clause that says why it keeps a figure from deciding anything. */
const char *caveat_obstacle(enum caveat_code code);
/* The warning, with its facts and any remedy. */
const char *caveat_sentence(struct pool *pool, const struct caveat *caveat);
/* The names that JSON gives them, between spaces. */
const char *caveat_codes(struct pool *pool, caveat_set caveats);
