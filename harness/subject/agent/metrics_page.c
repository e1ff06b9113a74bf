#include "subject/agent/metrics_page.h"

#include "base/index.h"
#include "base/parse.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:"
#define SERIES_LIMIT 4000000
/* Of the other names on a page, which are kept only to be suggested. */
#define NAMES_KEPT 1000
#define NAMES_SUGGESTED 3
#define LONGEST_SHOWN 100
/* An exporter that adds floating-point numbers in a new order can fall by this much. */
#define ROUNDING 1e-9

struct series {
    double value;
    double timestamp; /* NAN if it has none */
    size_t page;      /* the last that it was on */
};

struct series_memory {
    struct pool *pool;
    const struct metric_query *query;
    struct index positions;
    LIST(struct series) all;
    size_t pages;
    bool has_metric;
    bool has_label;
    /* Gathered until a series is found. */
    text_list other_metrics;
    text_list other_labels;
};

struct sample {
    label_list labels;
    double value;
    double timestamp;
};

struct series_memory *series_memory_new(struct pool *pool, const struct metric_query *query)
{
    struct series_memory *memory = NEW(pool, struct series_memory);
    *memory = (struct series_memory){.pool = pool, .query = query};
    return memory;
}

/* Undoes the escapes where they lie. Returns what follows the closing quote, or NULL. */
static char *unquote(char *text)
{
    char *out = text;
    for (; *text != '"'; text++) {
        if (!*text)
            return NULL;
        bool escaped = *text == '\\' && text[1] && strchr("\\\"n", text[1]);
        text += escaped;
        *out++ = (char)(escaped && *text == 'n' ? '\n' : *text);
    }
    *out = '\0';
    return text + 1;
}

/* From after the opening brace. Returns what follows the closing one, or NULL. */
static char *read_labels(struct pool *pool, char *text, label_list *labels)
{
    for (text += strspn(text, BLANKS); *text != '}'; text += strspn(text, BLANKS)) {
        char *name = text;
        char *name_end = text + strspn(text, NAME_LETTERS);
        text = name_end + strspn(name_end, BLANKS);
        if (name_end == name || *text != '=')
            return NULL;
        text += 1 + strspn(text + 1, BLANKS);
        char *value = text + 1;
        if (*text != '"' || !(text = unquote(value)))
            return NULL;
        *name_end = '\0';
        /* To Prometheus, an empty label is no label. */
        if (*value)
            PUSH(pool, *labels, (struct label){name, value});
        text += strspn(text, BLANKS);
        if (*text != ',' && *text != '}')
            return NULL;
        text += *text == ',';
    }
    return text + 1;
}

/* From after the metric's name. OpenMetrics may end a line with "# EXEMPLAR". */
static bool read_sample(struct pool *pool, char *text, struct sample *sample)
{
    char *end = NULL;
    text += strspn(text, BLANKS);
    if (*text == '{' && !(text = read_labels(pool, text + 1, &sample->labels)))
        return false;
    sample->value = strtod(text, &end);
    if (end == text || (*end && !strchr(BLANKS, *end)))
        return false;
    sample->timestamp = strtod(end, &text);
    sample->timestamp = text == end ? NAN : sample->timestamp;
    text += strspn(text, BLANKS);
    return !*text || *text == '#';
}

static const char *label_value(label_list labels, const char *name)
{
    EACH(label, labels)
        if (text_equal(label->name, name))
            return label->value;
    return "";
}

/* A sum, since a series' labels may come in any order. NULL when there are too many. */
static struct series *series_of(struct series_memory *memory, label_list labels)
{
    uint64_t identity = 0;
    EACH(label, labels)
        identity += text_hash(text_hash(0, label->name), label->value);
    uint32_t position = index_get(&memory->positions, identity, 0);
    if (position != INDEX_NONE)
        return &memory->all.items[position];
    if (memory->all.count == SERIES_LIMIT)
        return NULL;
    index_put(memory->pool, &memory->positions, identity, 0, (uint32_t)memory->all.count);
    PUSH(memory->pool, memory->all, (struct series){.timestamp = NAN});
    return &memory->all.items[memory->all.count - 1];
}

/* A sample that is older than the last is stale, and no reset. */
static double advance(struct series *series, const struct sample *sample, size_t page)
{
    double growth = sample->value - series->value;
    if (!isfinite(sample->value) || sample->value < 0 || series->page == page ||
        sample->timestamp < series->timestamp ||
        (growth < 0 && -growth <= ROUNDING * series->value))
        return 0;
    *series = (struct series){sample->value, sample->timestamp, page};
    return growth < 0 ? sample->value : growth;
}

static void keep_name(struct series_memory *memory, text_list *names, const char *name)
{
    /* The series of one metric come together, so the last name is the likeliest. */
    if (!memory->all.count && names->count < NAMES_KEPT && strlen(name) <= LONGEST_SHOWN &&
        !(names->count && text_equal(names->items[names->count - 1], name)))
        text_list_add_new(memory->pool, names, name);
}

static bool is_wanted(struct series_memory *memory, label_list labels)
{
    bool has_label = *label_value(labels, memory->query->label);
    EACH(label, labels)
        keep_name(memory, &memory->other_labels, label->name);
    memory->has_metric = true;
    memory->has_label = memory->has_label || has_label;
    EACH(needed, memory->query->match)
        if (!text_equal(label_value(labels, needed->name), needed->value))
            return false;
    return true;
}

static bool take_sample(struct series_memory *memory, const struct sample *sample,
                        struct pool *pool, growth_list *growths, struct error *err)
{
    const char *billed = label_value(sample->labels, memory->query->label);
    if (!is_wanted(memory, sample->labels) || !*billed)
        return true;
    struct series *series = series_of(memory, sample->labels);
    if (!series)
        return FAIL(err, "more than the limit of %d series", SERIES_LIMIT);
    double amount = advance(series, sample, memory->pages);
    if (amount > 0)
        PUSH(pool, *growths, (struct series_growth){pool_strdup(pool, billed), amount});
    return true;
}

/* Some exporters declare every metric a gauge, but still name their counters as such. */
static bool check_type(const struct metric_query *query, const char *line, struct error *err)
{
    SCOPED_POOL(pool);
    return !text_starts(line, pool_printf(pool, "# TYPE %s gauge", query->name)) ||
           strstr(query->name, "_total") ||
           FAIL(err, "%s is a gauge; name a counter, which is a running total", query->name);
}

static bool read_line(struct series_memory *memory, char *line, struct pool *pool,
                      growth_list *growths, struct error *err)
{
    SCOPED_POOL(scope);
    struct sample sample = {0};
    line += strspn(line, BLANKS);
    size_t length = strspn(line, NAME_LETTERS);
    if (*line == '#')
        return check_type(memory->query, line, err);
    if (!length || !line[length] || !strchr("{" BLANKS, line[length]))
        return true;
    if (length != strlen(memory->query->name) || !text_starts(line, memory->query->name)) {
        line[length] = '\0';
        keep_name(memory, &memory->other_metrics, line);
        return true;
    }
    return read_sample(scope, line + length, &sample)
               ? take_sample(memory, &sample, pool, growths, err)
               : FAIL(err, "not a sample such as %s{%s=\"...\"} 1.5", memory->query->name,
                      memory->query->label);
}

bool metrics_page_read(struct series_memory *memory, struct bytes page, struct pool *pool,
                       growth_list *growths, struct error *err)
{
    size_t number = 1;
    memory->pages++;
    if (page.size && memchr(page.data, '\0', page.size))
        return FAIL(err, "the page is not text");
    for (char *line = page.data; line < page.data + page.size; number++) {
        char *end = strchrnul(line, '\n');
        *end = '\0';
        if (!read_line(memory, line, pool, growths, err))
            return CONTEXT(err, "line %zu", number);
        line = end + 1;
    }
    return true;
}

static const char *suggestions(struct pool *pool, const char *wanted, text_list names)
{
    text_list nearest = parse_nearest(pool, wanted, names, NAMES_SUGGESTED);
    return nearest.count ? pool_printf(pool, "the nearest: %s", text_join(pool, nearest, ", "))
                         : "it has none at all";
}

bool metrics_page_check_seen(const struct series_memory *memory, struct error *err)
{
    SCOPED_POOL(pool);
    const struct metric_query *query = memory->query;
    if (!memory->has_metric)
        return FAIL(err, "the page has no metric %s (%s); if it comes later, raise \"settle\"",
                    query->name, suggestions(pool, query->name, memory->other_metrics));
    if (!memory->has_label)
        return FAIL(err, "%s has no label %s (%s)", query->name, query->label,
                    suggestions(pool, query->label, memory->other_labels));
    return memory->all.count ||
           FAIL(err, "no series of %s has %s and all that \"match\" asks for; its labels are %s",
                query->name, query->label, text_join(pool, memory->other_labels, ", "));
}
