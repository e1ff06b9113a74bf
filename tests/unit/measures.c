#include "support.h"

#include "keeper/measure.h"

#define NUMBER "([0-9.]+)"

static struct measure_reading reading_of(const char *pattern, const char *output)
{
    struct measure_reading reading = {0};
    struct error err;
    cr_assert(measure_check_pattern(pattern, &err), "%s", err.message);
    cr_assert(measure_read(&(struct measure){"m", pattern, true}, output, &reading, &err), "%s",
              err.message);
    return reading;
}

static const char *complaint_about(struct pool *pool, const char *pattern, const char *output)
{
    struct measure_reading reading;
    struct error err;
    bool is_read = measure_check_pattern(pattern, &err) &&
                   measure_read(&(struct measure){"m", pattern, true}, output, &reading, &err);
    return is_read ? "" : pool_strdup(pool, err.message);
}

Test(measures, the_last_match_counts_and_its_digits_give_the_resolution)
{
    struct measure_reading reading =
        reading_of("^rate: " NUMBER "$", "rate: 5\nrate: 1234.50\ntotal rate: 9\n");
    cr_expect_float_eq(reading.value, 1234.5, 1e-9);
    cr_expect_float_eq(reading.resolution, 0.01, 1e-12);
    cr_expect_str_eq(reading.unit, "");
    cr_expect_float_eq(reading_of("=(\\S+)", "=1.25e3").resolution, 10, 1e-9);
}

Test(measures, a_unit_that_changes_with_the_size_is_converted)
{
    static const struct {
        const char *output;
        double value;
        const char *unit;
    } cases[] = {{"= 850.00us", 0.85, "ms"}, {"= 1.20ms", 1.2, "ms"},     {"= 2 s.", 2000, "ms"},
                 {"= 12.5k", 12500, ""},     {"= 2MB", 2097152, "bytes"}, {"= 3 misses", 3, ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct measure_reading reading = reading_of("= " NUMBER, cases[i].output);
        cr_expect_float_eq(reading.value, cases[i].value, 1e-9, "%s", cases[i].output);
        cr_expect_str_eq(reading.unit, cases[i].unit);
        cr_expect_float_eq(reading_of("= (.*)", cases[i].output).value, cases[i].value, 1e-9);
    }
}

Test(measures, a_pattern_that_would_give_a_wrong_number_is_refused)
{
    SCOPED_POOL(pool);
    EXPECT_HAS(complaint_about(pool, "p99.*" NUMBER, "p99 is 12.75"), "only part of a number");
    EXPECT_HAS(complaint_about(pool, "is ([0-9]+)", "p99 is 12.75"), "only part of a number");
    EXPECT_HAS(complaint_about(pool, "is " NUMBER, "rate is 12,750"), "only part of a number");
    EXPECT_HAS(complaint_about(pool, NUMBER " a second", "12,750 a second"),
               "only part of a number");
    cr_expect_str_eq(complaint_about(pool, "^GET," NUMBER ",", "GET,12,750"), "");
    EXPECT_HAS(complaint_about(pool, "is ([0-9,.]+)", "rate is 12,750.5"), "one plain number");
    EXPECT_HAS(complaint_about(pool, "is (.*)", "rate is nan"), "one plain number");
    EXPECT_HAS(complaint_about(pool, "is (.*)", "rate is "), "one plain number");
    EXPECT_HAS(complaint_about(pool, "is " NUMBER, "nothing"), "does not match");
    EXPECT_HAS(complaint_about(pool, "(\\d+)", ""), "write [0-9]");
    EXPECT_HAS(complaint_about(pool, "p99.*?" NUMBER, ""), "no lazy");
    EXPECT_HAS(complaint_about(pool, "[0-9]+", ""), "in a group");
    EXPECT_HAS(complaint_about(pool, "([0-9]+", ""), "no POSIX extended regular expression");
}
