/* An agent's `metrics`: where its page is, and which series on it bill whom. */
#include "scenario/keys.h"

#include "base/text.h"

#include <string.h>

/* Of a certificate, or a bundle of them. */
#define CA_FILE_LIMIT (16 << 20)

static bool read_url(const struct keys *keys, const struct node *node, struct agent_spec *agent)
{
    const char *url = NULL;
    if (!keys_text(keys, node, &url))
        return false;
    if ((!text_starts(url, "http://") && !text_starts(url, "https://")) || strchr(url, ' ') ||
        !text_equal(url, text_printable(keys->pool, url)))
        return REJECT_AT(keys, node, "expected an address such as http://127.0.0.1:9100/metrics");
    if (strstr(url, PORT_PLACEHOLDER) && !agent_has_placeholder(agent, PORT_PLACEHOLDER))
        return REJECT_AT(keys, node,
                         "has " PORT_PLACEHOLDER
                         ", but the agent is not given it in \"run\" or \"env\"");
    agent->metrics.address.url = url;
    return keys_check_program(keys, node, "curl", NULL);
}

static bool read_token_file(const struct keys *keys, const struct node *node, const char **path)
{
    SCOPED_POOL(pool);
    const char *token = NULL;
    if (!keys_path(keys, node, path))
        return false;
    return !keys->surroundings->check_programs || web_read_token(pool, *path, &token, keys->err) ||
           keys_blame(keys, node);
}

static bool read_ca_file(const struct keys *keys, const struct node *node,
                         struct web_address *address)
{
    SCOPED_POOL(pool);
    struct bytes file;
    if (!text_starts(address->url, "https://"))
        return REJECT_AT(keys, node, "goes with a \"url\" that begins https://");
    if (!keys_path(keys, node, &address->ca_file))
        return false;
    if (!keys->surroundings->check_programs)
        return true;

    if (!file_read(pool, address->ca_file, CA_FILE_LIMIT, &file, keys->err))
        return keys_blame(keys, node);
    return strstr(file.data, "CERTIFICATE-----") ||
           REJECT_AT(keys, node, "%s holds no certificate in PEM form", address->ca_file);
}

static bool add_matcher(const struct keys *keys, const struct node *node, struct matcher matcher,
                        bool is_regex, struct metric_query *query)
{
    if (node->kind == NODE_NULL)
        return REJECT_AT(keys, node,
                         "has no value; write \"\" for a label that is empty or absent");
    if (!keys_text(keys, node, &matcher.text))
        return false;
    if (is_regex && !(matcher.regex = pattern_compile(keys->pool, matcher.text, 0, keys->err)))
        return keys_blame(keys, node);

    PUSH(keys->pool, query->match, matcher);
    return true;
}

/* A value, {regex: PATTERN}, or {not: either of those}. */
static bool read_condition(const struct keys *keys, const struct node *node, struct matcher matcher,
                           struct metric_query *query)
{
    enum { REGEX, NOT, KEY_COUNT };
    static const char *const names[KEY_COUNT] = {"regex", "not"};
    const struct node *found[KEY_COUNT] = {0};
    if (node->kind != NODE_MAP)
        return add_matcher(keys, node, matcher, false, query);

    if (!keys_sort(keys, node, names, matcher.is_negated ? 1 : KEY_COUNT, found))
        return false;
    if (!found[REGEX] && !found[NOT])
        return REJECT_AT(keys, node, "expected a value, {regex: PATTERN} or {not: VALUE}");
    if (found[REGEX] && !add_matcher(keys, found[REGEX], matcher, true, query))
        return false;

    matcher.is_negated = true;
    return !found[NOT] || read_condition(keys, found[NOT], matcher, query);
}

static bool read_match(const struct keys *keys, const struct node *node, struct metric_query *query)
{
    if (node->kind != NODE_MAP)
        return REJECT_AT(keys, node, "expected labels with values, as in {mode: dynamic}");

    EACH(member, node->children) {
        if (!*member->key || strpbrk(member->key, "=!~"))
            return REJECT_AT(keys, node,
                             "write LABEL: value, LABEL: {not: value} or LABEL: {regex: pattern}");
        if (!read_condition(keys, member, (struct matcher){.label = member->key}, query))
            return false;
    }
    return true;
}

static bool read_unit(const struct keys *keys, const struct node *node, double *unit_ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s", "share"};
    static const double units_ns[] = {1, 1e3, 1e6, 1e9, 0};
    size_t row = 0;
    if (!keys_choice(keys, node, units, COUNT_OF(units), &row))
        return false;
    *unit_ns = units_ns[row];
    return true;
}

static bool read_key(const struct keys *keys, const struct node *node, enum metric_key *key)
{
    size_t row = 0;
    if (!keys_choice(keys, node, metric_key_names, KEY_KIND_COUNT, &row))
        return false;
    *key = (enum metric_key)row;
    return true;
}

static bool read_type(const struct keys *keys, const struct node *node, enum metric_type *type)
{
    static const char *const types[] = {"counter", "gauge"};
    size_t row = 0;
    if (!keys_choice(keys, node, types, COUNT_OF(types), &row))
        return false;
    *type = row == 0 ? METRIC_COUNTER : METRIC_GAUGE;
    return true;
}

bool keys_read_metrics(const struct keys *keys, const struct node *node, struct agent_spec *agent)
{
    enum { URL, TOKEN_FILE, CA_FILE, NAME, LABEL, KEY, TYPE, UNIT, MATCH, KEY_COUNT };
    static const char *const names[KEY_COUNT] = {"url", "token_file", "ca_file", "name", "label",
                                                 "key", "type",       "unit",    "match"};
    const struct node *found[KEY_COUNT] = {0};
    struct agent_metrics *metrics = &agent->metrics;
    struct metric_query *query = &metrics->query;
    if (!keys_sort(keys, node, names, KEY_COUNT, found))
        return false;
    if (found[TYPE] && !read_type(keys, found[TYPE], &query->type))
        return false;
    if (!found[URL] || !found[NAME] || !found[LABEL] ||
        (!found[UNIT] && query->type != METRIC_GAUGE))
        return REJECT_AT(keys, node, "needs \"url\", \"name\", \"label\" and \"unit\"");

    if (!read_url(keys, found[URL], agent) ||
        (found[TOKEN_FILE] &&
         !read_token_file(keys, found[TOKEN_FILE], &metrics->address.token_file)) ||
        (found[CA_FILE] && !read_ca_file(keys, found[CA_FILE], &metrics->address)))
        return false;
    if (!keys_name(keys, found[NAME], ":", &query->name) ||
        !keys_name(keys, found[LABEL], "", &query->label) ||
        (found[MATCH] && !read_match(keys, found[MATCH], query)))
        return false;
    if (found[KEY] && !read_key(keys, found[KEY], &metrics->key))
        return false;
    return !found[UNIT] || read_unit(keys, found[UNIT], &metrics->unit_ns);
}
