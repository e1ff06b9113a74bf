/* Checks truth and the counters against loops whose time, faults and sleeps are known. */
#pragma once

#include "measure/session.h"

enum self_test_state {
    SELF_TEST_PASSED,
    SELF_TEST_FAILED,
    SELF_TEST_NOTE, /* a reading that has no known value, or why a path did not run */
};

struct self_test_line {
    enum self_test_state state;
    const char *text;
};

typedef LIST(struct self_test_line) self_test_lines;

/* A part that cannot be measured is a line that fails. */
self_test_lines self_test(struct run run);
