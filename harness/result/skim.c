#include "result/skim.h"

#include "base/text.h"

#include <string.h>

/* A measure may have one of these names too, but it is no list. */
static const char *const lists[] = {
    "samples",    "processes", "cgroups",        "work_samples",     "load",
    "prices",     "calls",     "slowdown_slots", "long_lived_slots", "drains",
    "components", "standings", "error_by_window"};
static const char *const objects[] = {"error_vs_probe", "error_by_thread", "error_by_interval"};

static bool is_among(const char *key, size_t length, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (*names[i] == *key && strlen(names[i]) == length && memcmp(names[i], key, length) == 0)
            return true;
    return false;
}

/* From its opening quote. At a NUL if it has no end, as for the next. */
static char *past_string(char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at != 0);
}

static char *past_brackets(char *at)
{
    for (size_t depth = 0; *(at += strcspn(at, "\"[]{}"));) {
        if (*at == '"') {
            at = past_string(at);
            continue;
        }
        depth = *at == '[' || *at == '{' ? depth + 1 : depth - 1;
        at++;
        if (depth == 0)
            break;
    }
    return at;
}

/* Where the value after that string begins, if the string is the key of one to drop; else NULL. */
static char *dropped_value(const char *key, char *end, bool has_objects)
{
    if (*end != ':')
        return NULL;
    char *value = end + 1 + strspn(end + 1, " \n\r\t");
    size_t length = (size_t)(end - 1 - key);
    /* A caveat rests on which lines of an object ran. */
    if (*value == '[' && text_starts(key, "lines\""))
        return has_objects ? NULL : value;
    return (*value == '[' && is_among(key, length, lists, COUNT_OF(lists))) ||
                   (*value == '{' && is_among(key, length, objects, COUNT_OF(objects)))
               ? value
               : NULL;
}

void skim_result(struct bytes *text)
{
    bool has_objects = strstr(text->data, "\"sha256\": \"");
    char *written = text->data;
    char *kept = text->data; /* from here on it has still to be moved there */
    for (char *at = text->data; (at = strchr(at, '"'));) {
        const char *key = at + 1;
        at = past_string(at);
        char *value = dropped_value(key, at, has_objects);
        char *end = value ? past_brackets(value) : NULL;
        if (!value || (size_t)(end - value) < strlen("null"))
            continue;
        written = (char *)memmove(written, kept, (size_t)(value - kept)) + (value - kept);
        written = mempcpy(written, "null", strlen("null"));
        kept = at = end;
    }
    size_t rest = text->size - (size_t)(kept - text->data);
    memmove(written, kept, rest + 1);
    text->size = (size_t)(written - text->data) + rest;
}
