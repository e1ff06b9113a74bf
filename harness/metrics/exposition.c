#include "metrics/exposition.h"

#include "base/index.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define LONGEST_QUOTED 160

enum kind { UNDECLARED, UNTYPED, COUNTER, GAUGE, SUMMARY, HISTOGRAM, KIND_COUNT };

/* The metrics that share a TYPE line. */
struct family {
    enum kind kind;
    bool has_help;
};

struct parser {
    struct pool *pool;
    bool is_open_metrics;
    struct index positions; /* in `families`, by the hash of a name */
    LIST(struct family) families;
    LIST(char) line; /* a copy, which is cut up where it lies */
    LIST(char) name; /* of the line's metric */
    size_t family;   /* of that name */
    label_list labels;
};

const char *label_value(label_list labels, const char *name)
{
    EACH(label, labels)
        if (text_equal(label->name, name))
            return label->value;
    return "";
}

static char *skip_blanks(char *text)
{
    return text + strspn(text, BLANKS);
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

/* A metric's name may have colons, and a label's may not. */
static size_t name_length(const char *text, bool with_colons)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' ||
           (with_colons && text[length] == ':'))
        length++;
    return isdigit((unsigned char)*text) ? 0 : length;
}

/* The summary or histogram that a name such as latency_sum is part of, or INDEX_NONE. */
static uint32_t whole_family(const struct parser *parser, char *name)
{
    char *suffix = strrchr(name, '_');
    bool is_bucket = text_equal(suffix, "_bucket");
    if (!is_bucket && !text_equal(suffix, "_sum") && !text_equal(suffix, "_count"))
        return INDEX_NONE;

    *suffix = '\0';
    uint32_t position = index_get(&parser->positions, text_hash(0, name), 0);
    *suffix = '_';
    if (position == INDEX_NONE)
        return position;
    enum kind kind = parser->families.items[position].kind;
    return kind == HISTOGRAM || (kind == SUMMARY && !is_bucket) ? position : INDEX_NONE;
}

static struct family *enter_family(struct parser *parser, const char *text, size_t length)
{
    bool is_same = parser->name.count == length + 1 && !memcmp(parser->name.items, text, length);
    if (is_same)
        return &parser->families.items[parser->family];

    parser->name.count = 0;
    char *name = memcpy(EXTEND(parser->pool, parser->name, length + 1), text, length);
    uint64_t hash = text_hash(0, name);
    uint32_t position = index_get(&parser->positions, hash, 0);
    if (position == INDEX_NONE)
        position = whole_family(parser, name);
    if (position == INDEX_NONE) {
        position = (uint32_t)parser->families.count;
        index_put(parser->pool, &parser->positions, hash, 0, position);
        ADD(parser->pool, parser->families);
    }
    parser->family = position;
    return &parser->families.items[position];
}

static bool read_type(const struct parser *parser, struct family *family, const char *word,
                      struct error *err)
{
    static const char *const names[KIND_COUNT] = {"",      "untyped", "counter",
                                                  "gauge", "summary", "histogram"};
    if (family->kind != UNDECLARED)
        return FAIL(err, "a metric's TYPE must come once, and before its samples");

    for (enum kind kind = UNTYPED; kind < KIND_COUNT; kind++)
        if (strcasecmp(word, names[kind]) == 0)
            family->kind = kind;
    return family->kind != UNDECLARED || parser->is_open_metrics ||
           FAIL(err, "the TYPE is none of counter, gauge, summary, histogram and untyped");
}

static bool read_help(const struct parser *parser, struct family *family, const char *text,
                      struct error *err)
{
    if (family->has_help)
        return FAIL(err, "a second HELP line for one metric");
    family->has_help = true;

    const char *escapes = parser->is_open_metrics ? "\\n\"" : "\\n";
    for (text = strchr(text, '\\'); text; text = strchr(text + 2, '\\'))
        if (!text[1] || !strchr(escapes, text[1]))
            return FAIL(err, "a backslash in HELP that is not escaped");
    return true;
}

/* From after the "#". */
static bool read_comment(struct parser *parser, char *text, struct error *err)
{
    text = skip_blanks(text);
    bool is_help = text_starts(text, "HELP");
    if ((!is_help && !text_starts(text, "TYPE")) || !is_blank(text[strlen("HELP")]))
        return true;

    text = skip_blanks(text + strlen("HELP"));
    size_t length = name_length(text, true);
    if (!text[length])
        return true;
    if (!is_blank(text[length]))
        return FAIL(err, "HELP or TYPE is followed by no valid metric name");

    struct family *family = enter_family(parser, text, length);
    text = skip_blanks(text + length);
    if (!*text)
        return true;
    return is_help ? read_help(parser, family, text, err) : read_type(parser, family, text, err);
}

/* From after the opening quote. Undoes the escapes, and steps past the closing quote. */
static bool unquote(char **text, struct error *err)
{
    char *value = *text;
    char *out = value;
    char *at = value;
    for (; *at != '"'; at++) {
        bool is_escape = *at == '\\';
        at += is_escape;
        if (!*at)
            return FAIL(err, "a label's value does not end on its line; a newline must be \\n");
        if (is_escape && !strchr("\\\"n", *at))
            return FAIL(err, "a label's value has a backslash that is not escaped");
        *out++ = (char)(is_escape && *at == 'n' ? '\n' : *at);
    }

    *text = at + 1;
    *out = '\0';
    return text_is_valid(value) || FAIL(err, "a label's value is not UTF-8");
}

/* As Go reads one, less hexadecimal. */
static bool read_number(const char *word, double *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtod(word, &end);
    if (end == word || *end || isspace((unsigned char)*word) || strpbrk(word, "xX("))
        return false;
    if (isnan(*number))
        return isalpha((unsigned char)*word);
    return !(errno == ERANGE && isinf(*number));
}

static bool check_label(const struct parser *parser, struct label label, struct error *err)
{
    enum kind kind = parser->families.items[parser->family].kind;
    double bound = 0;
    if (text_equal(label.name, "__name__"))
        return FAIL(err, "the label __name__ is reserved");
    if ((kind == SUMMARY && text_equal(label.name, "quantile")) ||
        (kind == HISTOGRAM && text_equal(label.name, "le")))
        return read_number(label.value, &bound) || FAIL(err, "\"%s\" is no number", label.name);

    EACH(other, parser->labels)
        if (text_equal(other->name, label.name))
            return FAIL(err, "a label comes twice");
    return true;
}

static bool read_label(struct parser *parser, char **text, struct error *err)
{
    char *name = *text;
    char *name_end = name + name_length(name, false);
    char *equals = skip_blanks(name_end);
    if (name_end == name || *equals != '=')
        return FAIL(err, "a label's name must be letters, digits and _, and be followed by =");
    *name_end = '\0';

    char *quote = skip_blanks(equals + 1);
    if (*quote != '"')
        return FAIL(err, "a label's value must be in double quotes");
    struct label label = {name, *text = quote + 1};
    if (!unquote(text, err) || !check_label(parser, label, err))
        return false;

    if (parser->labels.count == LABELS_LIMIT)
        return FAIL(err, "more than the limit of %d labels", LABELS_LIMIT);
    PUSH(parser->pool, parser->labels, label);
    return true;
}

/* From after the opening brace. Steps past the closing one. */
static bool read_labels(struct parser *parser, char **text, struct error *err)
{
    for (*text = skip_blanks(*text); **text != '}'; *text = skip_blanks(*text)) {
        if (!read_label(parser, text, err))
            return false;
        *text = skip_blanks(*text);
        if (**text != ',' && **text != '}')
            return FAIL(err, "a label's value must be followed by , or }");
        *text += **text == ',';
    }
    ++*text;
    return true;
}

static bool read_timestamp(const struct parser *parser, const char *word, double *timestamp_ms)
{
    char *end = NULL;
    if (parser->is_open_metrics) {
        bool is_number = read_number(word, timestamp_ms);
        *timestamp_ms *= 1000;
        return is_number && isfinite(*timestamp_ms);
    }

    errno = 0;
    *timestamp_ms = (double)strtoll(word, &end, 10);
    return end != word && !*end && !errno && !isspace((unsigned char)*word);
}

static bool read_figures(const struct parser *parser, char *text, struct sample *sample,
                         struct error *err)
{
    char *exemplar = parser->is_open_metrics ? strstr(text, " # ") : NULL;
    if (exemplar)
        *exemplar = '\0';

    char *value_end = text + strcspn(text, BLANKS);
    const char *timestamp = *value_end ? skip_blanks(value_end) : NULL;
    *value_end = '\0';
    if (!read_number(text, &sample->value))
        return FAIL(err, "the value is no number");
    return !timestamp || read_timestamp(parser, timestamp, &sample->timestamp_ms) ||
           FAIL(err, "only a timestamp in whole milliseconds may follow the value");
}

static bool read_sample(struct parser *parser, char *text, struct sample *sample, struct error *err)
{
    size_t length = name_length(text, true);
    if (!length)
        return FAIL(err, "it begins with no metric name");
    struct family *family = enter_family(parser, text, length);
    if (family->kind == UNDECLARED)
        family->kind = UNTYPED;

    parser->labels.count = 0;
    text = skip_blanks(text + length);
    if (*text == '{') {
        text++;
        if (!read_labels(parser, &text, err))
            return false;
    }

    *sample = (struct sample){
        .name = parser->name.items, .labels = {parser->labels.items}, .timestamp_ms = NAN};
    if (family->kind == COUNTER || family->kind == GAUGE)
        sample->type = family->kind == COUNTER ? METRIC_COUNTER : METRIC_GAUGE;
    EACH(label, parser->labels)
        if (*label->value)
            sample->labels.items[sample->labels.count++] = *label;
    return read_figures(parser, skip_blanks(text), sample, err);
}

/* `sample` gets no name if the line has none. */
static bool read_line(struct parser *parser, const char *begin, const char *end,
                      struct sample *sample, struct error *err)
{
    size_t length = (size_t)(end - begin);
    parser->line.count = 0;
    char *text = skip_blanks(memcpy(EXTEND(parser->pool, parser->line, length + 1), begin, length));
    if (!*text)
        return true;

    bool is_valid =
        *text == '#' ? read_comment(parser, text + 1, err) : read_sample(parser, text, sample, err);
    if (!is_valid && end[-1] == '\r')
        return FAIL(err, "it ends with a carriage return");
    if (is_valid && !*end && !parser->is_open_metrics)
        return FAIL(err, "the last line ends with no newline");
    return is_valid;
}

static bool blame_line(size_t number, const char *begin, const char *end, struct error *err)
{
    SCOPED_POOL(pool);
    const char *line = text_printable(pool, pool_printf(pool, "%.*s", (int)(end - begin), begin));
    error_prefix(err, "the page is invalid at line %zu", number);
    /* A label could hold a process's command line. */
    error_quote(err, "\n  %s", text_shorten(pool, line, LONGEST_QUOTED));
    return false;
}

bool exposition_read(struct exposition page, sample_taker *take, void *context, struct error *err)
{
    SCOPED_POOL(pool);
    struct parser parser = {.pool = pool, .is_open_metrics = page.is_open_metrics};
    if (page.text.size && memchr(page.text.data, '\0', page.text.size))
        return FAIL(err, "the page is not text");

    size_t number = 1;
    for (const char *line = page.text.data; line < page.text.data + page.text.size; number++) {
        const char *end = strchrnul(line, '\n');
        struct sample sample = {0};
        if (!read_line(&parser, line, end, &sample, err))
            return blame_line(number, line, end, err);
        if (sample.name && !take(context, &sample, err))
            return false;
        line = end + 1;
    }
    return true;
}
