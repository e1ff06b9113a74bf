/* The one place that sets a figure against a limit, for the advice and the gate. It is pure. */
#pragma once

#include "result/gate.h"

struct limit {
    double value;
    bool at_least; /* else it is the most that the figure may be */
};

/* What a reason not to trust a figure does to it. */
enum effect {
    EFFECT_QUALIFIES,  /* nothing: the figure stands, and the reason is said with it */
    EFFECT_READS_LOW,  /* the true figure may be higher, by any amount */
    EFFECT_READS_HIGH, /* or lower */
    EFFECT_VOIDS,
    EFFECT_TOO_EARLY, /* more samples may lift the other effects, or give a first figure */
};

/* A BIT() for each enum effect, and each enum excuse. */
typedef unsigned int effect_set;
typedef unsigned int excuse_set;
#define BIT(code) (1U << (code))

enum finding { FINDING_UNDECIDED, FINDING_MET, FINDING_BROKEN, FINDING_EXCUSED };

struct decision {
    enum finding finding;
    enum effect stopped_by; /* what left it undecided, whatever its interval; or EFFECT_QUALIFIES */
    enum excuse excuse;     /* that settled it */
    bool wants_samples;     /* more of them could decide it */
};

struct decision decide(struct estimate evidence, struct limit limit, effect_set effects,
                       excuse_set excuses);
/* Those of the set that settle even a check which is broken. */
excuse_set excuses_for_broken(excuse_set excuses);
