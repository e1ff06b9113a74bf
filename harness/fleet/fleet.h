/* Stored results as series: every figure of each host, night by night. It does no input or output.
 */
#pragma once

#include "analysis/caveats.h"
#include "base/index.h"

#define DAY_S 86400.0

/* Something that may differ between two nights. */
struct fact {
    const char *scenario; /* NULL if it holds for all, as for the next */
    const char *variant;
    const char *what;
    const char *value;
};

/* One result. A host may have several in a day. */
struct night {
    const char *started;
    double time_s;
    const char *path; /* NULL if it came from no store */
    uint64_t identity;
    const char *revision;
    const char *kernel;
    bool complete;
    enum verdict verdict;
    LIST(struct fact) facts;
};

struct track_point {
    float value;
    float low;
    float high;
    uint32_t night : 28;
    uint32_t meaning : 3; /* figures compare only where this is the same */
    uint32_t has_caveat : 1;
};

/* One figure of one variant in one scenario. Void figures are left out. */
struct track {
    const char *scenario;
    const char *variant;
    const char *baseline; /* what its cost_vs_probe is over; may be NULL */
    const struct figure *figure;
    const char *name;
    LIST(struct track_point) points;
};

struct fleet_host {
    const char *name;
    LIST(struct night) nights;
    LIST(struct track) tracks;
    struct index by_key;
};

struct fleet {
    struct pool *pool;
    LIST(struct fleet_host) hosts;
    struct index by_name;
    struct index identities; /* to a position in `paths` */
    text_list paths;
    struct index text_positions;
    text_list texts;
};

struct fleet *fleet_new(struct pool *pool);
/* The same for copies of one result. */
uint64_t fleet_identity(const struct result *result);
/* Copies what it needs of a result whose caveats have been found. Refuses a repeat, or no date. */
bool fleet_add(struct fleet *fleet, const struct result *result, const char *path,
               struct error *err);
/* Once all are added: puts hosts in the order of their names, and nights in that of time. */
void fleet_sort(struct fleet *fleet);
/* The track of a figure that a variant has one of, or of its error in time. NULL if there is none.
 */
const struct track *fleet_track(const struct fleet_host *host, const char *scenario,
                                const char *variant, enum figure_id figure);
/* From "2030-01-31T02:00:00Z". NAN if it is no such time. */
double fleet_parse_time(const char *text);
