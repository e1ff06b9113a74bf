#include "base/parse.h"

#include "base/clock.h"
#include "base/leaders.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define LONGEST_DURATION_NS (7.0 * 24 * 3600e9)
#define LONGEST_NAME 63

bool parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count,
                 struct error *err)
{
    char *end = NULL;
    const char *digits = text + strspn(text, " ");
    errno = 0;
    uint64_t value = strtoull(digits, &end, 10);
    if (*digits < '0' || *digits > '9' || errno || end[strspn(end, " ")] || value < least ||
        value > most)
        return REJECT(err, "\"%s\" is not a whole number from %" PRIu64 " to %" PRIu64, text, least,
                      most);
    *count = value;
    return true;
}

struct unit {
    const char *name;
    double factor;
};

/* Reads a non-negative decimal followed by one of `units`, of which "" may be one. */
static bool quantity(const char *text, const struct unit *units, size_t unit_count, double *value)
{
    const char *digits = text + strspn(text, " ");
    char *end = NULL;
    double number = strtod(digits, &end);
    if (end == digits || *digits == '-' ||
        strspn(digits, "0123456789.eE+-") < (size_t)(end - digits))
        return false;
    end += strspn(end, " ");
    size_t length = strcspn(end, " ");
    if (end[length + strspn(end + length, " ")])
        return false;
    for (size_t i = 0; i < unit_count; i++) {
        if (strlen(units[i].name) == length && strncasecmp(end, units[i].name, length) == 0) {
            *value = number * units[i].factor;
            return isfinite(*value);
        }
    }
    return false;
}

static const struct unit time_units[] = {
    {"ns", 1},       {"us", 1e3},      {"µs", 1e3}, {"ms", 1e6},   {"s", 1e9},        {"sec", 1e9},
    {"second", 1e9}, {"seconds", 1e9}, {"m", 60e9}, {"min", 60e9}, {"minutes", 60e9}, {"h", 3600e9},
};

static bool bare_number(const char *text, double *value)
{
    static const struct unit none = {"", 1};
    return quantity(text, &none, 1, value);
}

static bool bounded_duration(const char *text, double value, uint64_t *duration_ns,
                             struct error *err)
{
    if (value < (double)MILLISECOND_NS || value > LONGEST_DURATION_NS)
        return REJECT(err, "\"%s\" is not between 1ms and a week", text);
    *duration_ns = (uint64_t)llround(value);
    return true;
}

bool parse_duration(const char *text, uint64_t *duration_ns, struct error *err)
{
    double value = 0;
    if (bare_number(text, &value))
        return REJECT(err, "\"%s\" has no unit: write %gs or %gms", text, value, value);
    if (!quantity(text, time_units, COUNT_OF(time_units), &value))
        return REJECT(err, "\"%s\" is not a duration such as 500ms, 2s or 1m", text);
    return bounded_duration(text, value, duration_ns, err);
}

bool parse_seconds(const char *text, uint64_t *duration_ns, struct error *err)
{
    double seconds = 0;
    return bare_number(text, &seconds) ? bounded_duration(text, seconds * 1e9, duration_ns, err)
                                       : parse_duration(text, duration_ns, err);
}

bool parse_fraction(const char *text, double bare_most, double *fraction, struct error *err)
{
    static const struct unit percent = {"%", 1};
    if (quantity(text, &percent, 1, fraction)) {
        *fraction /= 100;
        return true;
    }
    if (!bare_number(text, fraction))
        return REJECT(err, "\"%s\" is not a fraction such as 5%% or 0.05", text);
    if (*fraction > bare_most)
        return REJECT(err, "\"%s\" would mean %g%%: write %g%% or %g", text, *fraction * 100,
                      *fraction, *fraction / 100);
    return true;
}

bool parse_nanoseconds(const char *text, double *nanoseconds, struct error *err)
{
    return bare_number(text, nanoseconds) ||
           quantity(text, time_units, COUNT_OF(time_units), nanoseconds) ||
           REJECT(err, "\"%s\" is not a time such as 150, 150ns or 1.5us", text);
}

bool parse_switch(const char *text, bool *value, struct error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    size_t word = 0;
    if (!PARSE_NAME(text, "value", words, &word, err))
        return false;
    *value = word % 2;
    return true;
}

/* Levenshtein distance, ignoring case. */
static size_t edit_distance(const char *typed, const char *name)
{
    size_t row[LONGEST_NAME + 1];
    size_t length = strnlen(name, LONGEST_NAME);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (size_t at = 0; typed[at] && at < LONGEST_NAME; at++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replace = diagonal + (strncasecmp(typed + at, name + i - 1, 1) != 0);
            diagonal = row[i];
            row[i] = MIN(replace, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

bool parse_name(const char *text, const char *what, const void *rows, size_t count, size_t stride,
                size_t *row, struct error *err)
{
    SCOPED_POOL(pool);
    text_list names = {0};
    const char *nearest = NULL;
    size_t nearest_distance = MIN(3, strlen(text));
    for (size_t i = 0; i < count; i++) {
        const char *name = *(const char *const *)((const char *)rows + i * stride);
        if (strcasecmp(text, name) == 0) {
            *row = i;
            return true;
        }
        size_t distance = edit_distance(text, name);
        if (distance < nearest_distance) {
            nearest = name;
            nearest_distance = distance;
        }
        PUSH(pool, names, name);
    }
    if (nearest)
        return REJECT(err, "unknown %s \"%s\": did you mean \"%s\"?", what, text, nearest);
    return REJECT(err, "unknown %s \"%s\": choose from %s", what, text,
                  text_join(pool, names, ", "));
}

text_list parse_split(struct pool *pool, const char *text, char separator)
{
    text_list pieces = {0};
    for (;;) {
        text += strspn(text, " ");
        const char *end = strchrnul(text, separator);
        int length = (int)(end - text);
        while (length && text[length - 1] == ' ')
            length--;
        PUSH(pool, pieces, pool_printf(pool, "%.*s", length, text));
        if (!*end)
            return pieces;
        text = end + 1;
    }
}

bool parse_words(struct pool *pool, const char *text, text_list *words, struct error *err)
{
    static const char spaces[] = " \t\n";
    char *out = pool_alloc(pool, strlen(text) + 1, 1);
    *words = (text_list){0};
    for (text += strspn(text, spaces); *text; text += strspn(text, spaces)) {
        char quote = 0;
        PUSH(pool, *words, out);
        for (; *text && (quote || !strchr(spaces, *text)); text++) {
            if (*text == quote)
                quote = 0;
            else if (!quote && strchr("'\"", *text))
                quote = *text;
            else if (*text == '\\' && text[1] &&
                     (!quote || (quote == '"' && strchr("\"\\$`", text[1]))))
                *out++ = *++text;
            else if (!quote && strchr("|&;<>", *text))
                return REJECT(err,
                              "no shell runs it, so \"%c\" means nothing; quote it, or use sh -c",
                              *text);
            else
                *out++ = *text;
        }
        if (quote)
            return REJECT(err, "a quote (%c) is not closed", quote);
        *out++ = '\0';
    }
    return words->count || REJECT(err, "the command is empty");
}

text_list parse_nearest(struct pool *pool, const char *text, text_list names, size_t most)
{
    struct leaders leaders = {0};
    text_list nearest = {0};
    EACH(name, names)
        leaders_offer(&leaders, MIN(most, LEADERS_MOST), *name,
                      1 / (1 + (double)edit_distance(text, *name)));
    for (size_t i = 0; i < leaders.count; i++)
        PUSH(pool, nearest, leaders.items[i]);
    return nearest;
}
