#include "scenario/rates.h"

#include "base/parse.h"
#include "scenario/scenario.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define RATES_PER_DECADE 10

static bool parse_rate(const char *text, uint64_t *rate, struct error *err)
{
    if (*text == '-')
        return REJECT(err, "rate %s is negative; a rate is the number of switches to skip", text);
    return parse_count(text, 0, RATE_LIMIT, rate, err);
}

/* In equal ratios, but for where those would repeat a whole number. */
static void add_range(struct pool *pool, uint64_t first, uint64_t last, uint64_t count,
                      rate_list *rates)
{
    double rate = (double)first - 1;
    if (!first && count > 1) {
        PUSH(pool, *rates, 0);
        first = 1, rate = 0, count--;
    }
    for (uint64_t step = 0; step < count; step++) {
        double left = (double)(count - 1 - step);
        double even = left ? (double)first * pow((double)last / (double)first,
                                                 (double)step / (double)(count - 1))
                           : (double)last;
        rate = fmin(fmax(round(even), rate + 1), (double)last - left);
        PUSH(pool, *rates, (uint64_t)rate);
    }
}

static bool parse_range(struct pool *pool, const char *text, rate_list *rates, struct error *err)
{
    const char *dots = strstr(text, "..");
    text_list rest = parse_split(pool, dots + strlen(".."), ':');
    uint64_t first = 0;
    uint64_t last = 0;
    if (!parse_rate(pool_printf(pool, "%.*s", (int)(dots - text), text), &first, err) ||
        !parse_rate(rest.items[0], &last, err))
        return CONTEXT(err, "%s", text);
    if (rest.count > 2 || last <= first)
        return REJECT(err, "\"%s\" is not a rising range such as 1..1000 or 1..1000:50", text);
    uint64_t most = last - first + 1 < VARIANTS_LIMIT ? last - first + 1 : VARIANTS_LIMIT;
    uint64_t count =
        (uint64_t)fmax(ceil(RATES_PER_DECADE * log10((double)last / fmax((double)first, 1))), 1) +
        1 + !first;
    count = count < most ? count : most;
    if (rest.count == 2 && !parse_count(rest.items[1], 2, most, &count, err))
        return CONTEXT(err, "the count of %s", text);
    add_range(pool, first, last, count, rates);
    return true;
}

/* 1,000 would otherwise be the rates 1 and 0. No one writes a rate with a leading zero. */
static bool check_commas(text_list words, struct error *err)
{
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        if (word[0] == '0' && isdigit((unsigned char)word[1]))
            return REJECT(err,
                          "\"%s\" looks like part of a longer number, but commas separate rates; "
                          "write 1000, not 1,000",
                          word);
    }
    return true;
}

bool rates_parse(struct pool *pool, const char *text, rate_list *rates, struct error *err)
{
    text_list words = parse_split(pool, text, ',');
    if (!check_commas(words, err))
        return false;

    EACH(word, words)
        if (!(strstr(*word, "..") ? parse_range(pool, *word, rates, err)
                                  : parse_rate(*word, ADD(pool, *rates), err)))
            return false;
    return true;
}
