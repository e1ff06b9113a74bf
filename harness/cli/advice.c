#include "cli/advice.h"

#include "analysis/recommend.h"
#include "base/parse.h"
#include "base/text.h"
#include "host/events.h"
#include "report/advice_wording.h"

bool advice_read_options(const struct arguments *arguments, struct recommendation *advice,
                         struct error *err)
{
    const char *text = argument(arguments, "max-error");
    const char *by = argument(arguments, "recommend-by");
    struct event event = {.name = by};
    if (by && !text_equal(by, BY_ALL) && !text_equal(by, TIME_METRIC) &&
        !event_parse(arguments->pool, by, &event, err))
        return CONTEXT(err, "--recommend-by takes all, time or a counter");
    advice->by = event.name ? event.name : advice->by ? advice->by : BY_ALL;
    advice->max_error = isnan(advice->max_error) ? DEFAULT_MAX_ERROR : advice->max_error;
    return !text || parse_fraction(text, 0.999, &advice->max_error, err) ||
           CONTEXT(err, "--max-error");
}

void advice_give(struct pool *pool, struct result *result)
{
    recommend(pool, result);
    word_conclusions(pool, result);
}
