/* What chain.c keeps for each CPU. */
#pragma once

#include <linux/types.h>

struct chain {
    __u64 expected; /* the task that came in at the last switch */
    __u64 switches;
    __u64 breaks;
};
