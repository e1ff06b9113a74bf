/* What the unit tests share. */
#pragma once

#include "base/pool.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define EXPECT_NEAR(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        double measured = (actual);                                                                \
        cr_expect(fabs(measured - (expected)) <= (tolerance), "%s is %.9g, not %.9g", #actual,     \
                  measured, (double)(expected));                                                   \
    } while (0)
#define EXPECT_EQUAL(actual, expected) EXPECT_NEAR((double)(actual), expected, 1e-9)
#define EXPECT_HAS(text, part) cr_expect(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)
#define NUMBERS(...)                                                                               \
    ((number_list){(double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})), 0})

/* Writes a file beneath `folder`, making the folders on the way. */
void write_file(const char *folder, const char *name, const char *content);
/* An empty folder that stands in for /sys until the test ends. */
const char *supply_sysfs(struct pool *pool);
/* Where the objects of tests/objects were built: beside the test program. */
const char *test_objects_folder(struct pool *pool);
