/* What the parts of the self-test share. Private to this folder. */
#pragma once

#include "measure/self_test.h"

struct tester {
    struct run run;
    self_test_lines lines;
};

/* One accuracy round of a scenario whose other keys are given. NULL, and a line, on failure. */
const struct scenario_result *self_test_round(struct tester *tester, const char *keys);
void self_test_expect(struct tester *tester, const char *what, double measured, double expected,
                      double tolerance);
#define SELF_TEST_SAY(tester, ...)                                                                 \
    PUSH((tester)->run.pool, (tester)->lines,                                                      \
         (struct self_test_line){SELF_TEST_NOTE, pool_printf((tester)->run.pool, __VA_ARGS__)})

/* Each path that needs real hardware: it runs, or a line says why not. */
void self_test_hardware(struct tester *tester);
