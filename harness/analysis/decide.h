/* The one place that sets a figure against a limit. It is pure. */
#pragma once

#include "analysis/caveats.h"

struct limit {
    double value;
    bool at_least; /* else it is the most that the figure may be */
};

/* Why a check need not be met. decide.c has the table of what each covers. */
enum excuse {
    EXCUSE_NONE,
    EXCUSE_OTHER_SCENARIO,
    EXCUSE_IDLE_SETTING,
};

enum finding { FINDING_UNDECIDED, FINDING_MET, FINDING_BROKEN, FINDING_EXCUSED };

struct decision {
    enum finding finding;
    enum caveat_code stopped_by; /* what left it undecided, whatever its interval */
    bool wants_samples;          /* more of them could decide it */
};

struct decision decide(struct estimate evidence, struct limit limit, caveat_set caveats,
                       enum excuse excuse);
