/* What has changed on each host, and which of it is an alarm. Pure. */
#pragma once

#include "fleet/fleet.h"

/* A step raises an alarm for this many results, or days if that is longer. */
#define RECENT_NIGHTS 14

enum step_state {
    STEP_ALARM,
    STEP_ACCEPTED,
    STEP_OLD,
    STEP_UNDONE,
    STEP_HAS_CAVEAT,
    STEP_BETTER,
    STEP_STATE_COUNT
};

extern const char *const step_state_names[STEP_STATE_COUNT];

/* All the figures of one variant that moved the same way on one night. */
struct step {
    const struct track *track; /* the one that says most */
    const char *against;       /* the variant by which its drift is corrected; may be NULL */
    size_t night;              /* the first after it */
    double before;
    double after;
    struct estimate ratio; /* NAN unless both of those are above 0 */
    enum step_state state;
    const char *id; /* by which to accept it */
    text_list other_figures;
    text_list changes; /* what else differed from the night before */
};

typedef LIST(struct step) step_list;

enum host_state {
    HOST_STEADY,
    HOST_TOO_YOUNG,
    HOST_RETIRED,
    HOST_STOPPED,
    HOST_WORSE,
    HOST_STATE_COUNT
};

extern const char *const host_state_names[HOST_STATE_COUNT];

struct host_verdict {
    const struct fleet_host *host;
    size_t nights;            /* up to the time of judging */
    const struct night *last; /* complete one; NULL if it has none */
    bool has_stopped;         /* and that has not been accepted */
    const char *stop_id;
    enum host_state state;
    size_t figures;  /* that its last night has */
    size_t watched;  /* of those, how many could have raised an alarm */
    step_list steps; /* the latest first */
};

struct judging {
    double now_s;
    bool ignores_later; /* nights after that */
    text_list accepted; /* ids, or their beginnings */
    bool *was_used;     /* one for each of those; may be NULL if there are none */
};

struct host_verdict steps_judge(struct pool *pool, const struct fleet_host *host,
                                const struct judging *judging);
