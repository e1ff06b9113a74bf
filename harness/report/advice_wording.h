/* The recommendation in words. */
#pragma once

#include "result/result.h"

/* In the order in which they are read. */
struct advice_words {
    const char *headline; /* under 100 characters; NULL if there is no advice */
    const char *why;      /* may be NULL */
    const char *losers_caption;
    text_list losers; /* why each cheaper variant lost, and what stayed undecided */
    text_list more;   /* where to get it, Kepler's and agents' settings, and the caveats */
};

struct advice_words advice_words(struct pool *pool, const struct result *result);
/* Stores those words in the recommendation, and adds a warning for each caveat. */
void word_conclusions(struct pool *pool, struct result *result);
/* For a table: whether it qualifies, in a word or two. */
const char *standing_word(const struct standing *standing);
