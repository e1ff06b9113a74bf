#include "keeper/measure.h"

#include "base/pattern.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* A load generator may choose the unit by the size of the number, as wrk does. */
static const struct {
    const char *suffix;
    double scale;
    const char *unit;
} suffixes[] = {
    {"ns", 1e-6, "ms"}, {"us", 1e-3, "ms"},      {"µs", 1e-3, "ms"},      {"μs", 1e-3, "ms"},
    {"ms", 1, "ms"},    {"s", 1e3, "ms"},        {"m", 60e3, "ms"},       {"h", 3600e3, "ms"},
    {"k", 1e3, ""},     {"K", 1e3, ""},          {"M", 1e6, ""},          {"G", 1e9, ""},
    {"B", 1, "bytes"},  {"KB", 0x1p10, "bytes"}, {"MB", 0x1p20, "bytes"}, {"GB", 0x1p30, "bytes"},
};

bool measure_check_pattern(const char *pattern, struct error *err)
{
    SCOPED_POOL(pool);
    const regex_t *regex = pattern_compile(pool, pattern, REG_NEWLINE, err);
    if (!regex)
        return false;
    return regex->re_nsub > 0 || REJECT(err, "put the number in a group, as in ([0-9.]+)");
}

struct match {
    regmatch_t whole;
    regmatch_t group; /* the first; it starts at -1 if there is no match */
};

static struct match last_match(const regex_t *regex, const char *output)
{
    struct match last = {.group = {-1, -1}};
    regoff_t length = (regoff_t)strlen(output);
    for (regoff_t from = 0; from < length;) {
        regmatch_t found[2] = {{from, length}};
        if (regexec(regex, output, COUNT_OF(found), found, REG_STARTEND) != 0)
            break;

        last = (struct match){found[0], found[1]};
        from = found[0].rm_eo > found[0].rm_so ? found[0].rm_eo : found[0].rm_eo + 1;
    }
    return last;
}

/* As in 12,345. A pattern for CSV has the comma in it. */
static bool is_thousands_comma(const char *output, regoff_t at)
{
    return at > 0 && output[at] == ',' && isdigit((unsigned char)output[at - 1]) &&
           strspn(output + at + 1, DIGITS) == 3;
}

/* `number` to `end` is what was read of the group. */
static bool is_part_of_number(const char *output, struct match match, const char *number,
                              const char *end)
{
    const char *before = number - (number > output && number[-1] == '.');
    if ((before > output && isdigit((unsigned char)before[-1])) || end > output + match.group.rm_eo)
        return true;
    return (match.whole.rm_so == match.group.rm_so &&
            is_thousands_comma(output, match.group.rm_so - 1)) ||
           (match.whole.rm_eo == match.group.rm_eo &&
            is_thousands_comma(output, match.group.rm_eo));
}

static void convert(const char *after, struct measure_reading *reading)
{
    after += *after == ' ';
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = suffixes[i].suffix;
        if (!text_starts(after, suffix) || isalnum((unsigned char)after[strlen(suffix)]))
            continue;

        reading->value *= suffixes[i].scale;
        reading->resolution *= suffixes[i].scale;
        snprintf(reading->unit, sizeof reading->unit, "%s", suffixes[i].unit);
        return;
    }
}

static double resolution_of(const char *number)
{
    const char *at = number + strspn(number, DIGITS);
    long decimals = *at == '.' ? (long)strspn(++at, DIGITS) : 0;
    long exponent =
        tolower((unsigned char)at[decimals]) == 'e' ? strtol(at + decimals + 1, NULL, 10) : 0;
    return pow(10, (double)(exponent - decimals));
}

bool measure_read(const struct measure *measure, const char *output,
                  struct measure_reading *reading, struct error *err)
{
    SCOPED_POOL(pool);
    const regex_t *regex = pattern_compile(pool, measure->pattern, REG_NEWLINE, err);
    if (!regex)
        return false;
    struct match match = last_match(regex, output);
    regmatch_t group = match.group;
    if (group.rm_so < 0)
        return FAIL(err, "the pattern of the measure \"%s\" does not match its output",
                    measure->name);

    const char *number = output + group.rm_so + strspn(output + group.rm_so, " \t");
    const char *group_end = output + group.rm_eo;
    char *end = NULL;
    *reading = (struct measure_reading){strtod(number, &end), resolution_of(number), ""};
    if (!strchr(DIGITS ".", *number) || end == number || !isfinite(reading->value) ||
        (end < group_end &&
         strpbrk(pool_printf(pool, "%.*s", (int)(group_end - end), end), DIGITS)))
        return FAIL(err,
                    "the group of the measure \"%s\" holds something else than one plain number",
                    measure->name);

    if (is_part_of_number(output, match, number, end))
        return FAIL(err,
                    "the group of the measure \"%s\" holds only part of a number; write it as "
                    "([0-9.]+), with no .* just before it, and have it printed without commas",
                    measure->name);

    convert(end, reading);
    return true;
}
