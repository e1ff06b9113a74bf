/* Checks truth and the counters against loops whose time, faults and sleeps are known. */
#pragma once

#include "measure/session.h"

struct self_test_line {
    bool passed;
    const char *text;
};

typedef LIST(struct self_test_line) self_test_lines;

/* Fails only if it could not measure. */
bool self_test(struct run run, self_test_lines *lines, struct error *err);
