/* What the timelines of one replay share. Private to this folder. */
#pragma once

#include "subject/replayed/tally.h"
#include "timeline/repeats.h"
#include "timeline/replay.h"

/* Both are NULL for a built-in variant. */
struct studied_object {
    const struct prepared_object *prepared;
    struct tally_of_work *tally; /* from its first load on */
};

struct study {
    struct pool *pool; /* of the result */
    struct pool *scope;
    const struct scenario *scenario;
    struct replay_options options;
    event_list counted;
    struct timeline_contents contents;
    struct studied_object *objects; /* for each variant */
    struct scenario_result *out;
    text_list *warnings;
    struct repeats repeats;
    uint64_t random;
    double program_ns; /* that the models were given in the last timeline; NAN for none */
    double costed;     /* how many timelines had one */
};
