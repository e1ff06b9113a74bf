#include "metrics/query.h"

#include "base/parse.h"
#include "base/text.h"

#include <string.h>

#define NAMES_KEPT 1000
#define NAMES_SUGGESTED 3
#define LONGEST_SHOWN 100

static void keep_name(struct query_search *search, text_list *names, const char *name)
{
    if (search->has_series || names->count == NAMES_KEPT || strlen(name) > LONGEST_SHOWN)
        return;

    /* The series of one metric come together, so the last name is the likeliest. */
    if (!names->count || !text_equal(names->items[names->count - 1], name))
        text_list_add_new(search->pool, names, name);
}

static bool is_met(const struct matcher *matcher, label_list labels)
{
    const char *value = label_value(labels, matcher->label);
    bool matches = matcher->regex ? pattern_matches_whole(matcher->regex, value)
                                  : text_equal(value, matcher->text);
    return matches != matcher->is_negated;
}

const char *query_billed(struct query_search *search, const struct sample *sample)
{
    const struct metric_query *query = search->query;
    if (!text_equal(sample->name, query->name)) {
        keep_name(search, &search->other_metrics, sample->name);
        return NULL;
    }

    search->has_metric = true;
    EACH(label, sample->labels)
        keep_name(search, &search->other_labels, label->name);
    const char *billed = label_value(sample->labels, query->label);
    if (!*billed)
        return NULL;

    search->has_label = true;
    EACH(matcher, query->match)
        if (!is_met(matcher, sample->labels))
            return NULL;
    search->has_series = true;
    return billed;
}

static const char *suggestions(struct pool *pool, const char *wanted, text_list names)
{
    text_list nearest = parse_nearest(pool, wanted, names, NAMES_SUGGESTED);
    return nearest.count ? pool_printf(pool, "the nearest: %s", text_join(pool, nearest, ", "))
                         : "it has none at all";
}

bool query_check_found(const struct query_search *search, struct error *err)
{
    SCOPED_POOL(pool);
    const struct metric_query *query = search->query;
    if (!search->has_metric)
        return FAIL(err, "the page has no metric %s (%s); if it comes later, raise \"settle\"",
                    query->name, suggestions(pool, query->name, search->other_metrics));
    if (!search->has_label)
        return FAIL(err, "%s has no label %s (%s)", query->name, query->label,
                    suggestions(pool, query->label, search->other_labels));
    return search->has_series ||
           FAIL(err, "no series of %s has %s and all that \"match\" asks for; its labels are %s",
                query->name, query->label, text_join(pool, search->other_labels, ", "));
}
