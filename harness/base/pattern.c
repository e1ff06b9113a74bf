#include "base/pattern.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_PATTERN 256

/* glibc takes these from other dialects without a word, and then matches something else. */
static bool check_dialect(const char *pattern, struct error *err)
{
    for (const char *at = pattern; *at; at++) {
        if ((*at == '*' || *at == '+') && at[1] == '?')
            return REJECT(err, "POSIX patterns have no lazy %.2s; write [^0-9]* in its place", at);
        if (*at != '\\' || !at[1])
            continue;

        at++;
        if (*at == 'd')
            return REJECT(err, "POSIX patterns have no \\d; write [0-9]");
        if (isalnum((unsigned char)*at) && !strchr("sSwWbB", *at))
            return REJECT(err, "\\%c is not supported; write out what it stands for", *at);
    }
    return true;
}

static void free_regex(void *regex)
{
    regfree(regex);
}

const regex_t *pattern_compile(struct pool *pool, const char *pattern, int flags, struct error *err)
{
    if (strlen(pattern) > LONGEST_PATTERN) {
        REJECT(err, "it is over the limit of %d bytes", LONGEST_PATTERN);
        return NULL;
    }
    if (!check_dialect(pattern, err))
        return NULL;

    regex_t *regex = NEW(pool, regex_t);
    int code = regcomp(regex, pattern, REG_EXTENDED | flags);
    if (code != 0) {
        char why[128];
        regerror(code, regex, why, sizeof why);
        REJECT(err, "it is no POSIX extended regular expression: %s", why);
        return NULL;
    }
    pool_defer(pool, free_regex, regex);
    return regex;
}

/* POSIX finds the longest of the leftmost matches, which is the whole text if any match is. */
bool pattern_matches_whole(const regex_t *regex, const char *text)
{
    regmatch_t found;
    return regexec(regex, text, 1, &found, 0) == 0 && found.rm_so == 0 && !text[found.rm_eo];
}
