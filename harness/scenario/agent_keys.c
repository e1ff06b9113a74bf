/* One entry of a scenario file's `agents`. */
#include "scenario/keys.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool read_name(const struct keys *keys, const struct node *node, const char *signs,
                      const char **name)
{
    if (!keys_text(keys, node, name))
        return false;
    return (**name && !(*name)[strspn(*name, pool_printf(keys->pool, LETTERS "%s", signs))]) ||
           REJECT_AT(keys, node, "\"%s\" is not a name of letters, digits and _%s", *name, signs);
}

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
    agent->metrics.url = url;
    return keys_check_program(keys, node, "curl", NULL);
}

static bool read_metrics(const struct keys *keys, const struct node *node, struct agent_spec *agent)
{
    enum { URL, NAME, LABEL, KEY, UNIT, MATCH, KEY_COUNT };
    static const char *const names[KEY_COUNT] = {"url", "name", "label", "key", "unit", "match"};
    static const char *const key_kinds[] = {"process", "cgroup"};
    static const char *const units[] = {"ns", "us", "ms", "s", "share"};
    static const double units_ns[] = {1, 1e3, 1e6, 1e9, 0};
    const struct node *found[KEY_COUNT] = {0};
    struct agent_metrics *metrics = &agent->metrics;
    size_t key_kind = 0;
    size_t unit = 0;
    if (!keys_sort(keys, node, names, KEY_COUNT, found))
        return false;
    if (!found[URL] || !found[NAME] || !found[LABEL] || !found[UNIT])
        return REJECT_AT(keys, node, "needs \"url\", \"name\", \"label\" and \"unit\"");
    if (!read_url(keys, found[URL], agent) ||
        !read_name(keys, found[NAME], ":", &metrics->query.name) ||
        !read_name(keys, found[LABEL], "", &metrics->query.label) ||
        !keys_choice(keys, found[UNIT], units, COUNT_OF(units), &unit) ||
        (found[KEY] && !keys_choice(keys, found[KEY], key_kinds, COUNT_OF(key_kinds), &key_kind)) ||
        (found[MATCH] && !keys_pairs(keys, found[MATCH], &metrics->query.match)))
        return false;
    metrics->by_cgroup = key_kind == 1;
    metrics->unit_ns = units_ns[unit];
    return true;
}

/* `zero` is whether "0" or "0s" may stand for no time at all. */
static bool read_time(const struct keys *keys, const struct node *node, bool zero,
                      uint64_t *time_ns)
{
    const char *text = NULL;
    if (!node || !keys_text(keys, node, &text))
        return !node;
    return (zero && (text_equal(text, "0") || text_equal(text, "0s") || text_equal(text, "0ms"))) ||
           parse_duration(text, time_ns, keys->err) || keys_blame(keys, node);
}

static bool read_pid(const struct keys *keys, const struct node *node, uint32_t *pid)
{
    const char *text = NULL;
    uint64_t number = 0;
    if (!keys_text(keys, node, &text))
        return false;
    if (!parse_count(text, 1, INT32_MAX, &number, keys->err))
        return keys_blame(keys, node);
    *pid = (uint32_t)number;
    return true;
}

static bool add_agent(const struct keys *keys, const struct node *node,
                      const struct agent_spec *agent)
{
    struct variant_setup *setup = &keys->scenario->setup;
    if (setup->agents.count >= AGENTS_LIMIT)
        return REJECT_AT(keys, node,
                         "more than the limit of %d agents; measure them in several runs",
                         AGENTS_LIMIT);
    EACH(other, setup->agents)
        if (strcasecmp((*other)->name, agent->name) == 0)
            return REJECT_AT(keys, node, "there is already an agent named %s", agent->name);
    PUSH(keys->pool, setup->agents, agent);
    return true;
}

bool keys_read_agent(const struct keys *keys, const struct node *node)
{
    enum { NAME, RUN, PID, CGROUP, ENV, DIR, SETTLE, TIMEOUT, METRICS, KEY_COUNT };
    static const char *const names[KEY_COUNT] = {"name", "run",    "pid",     "cgroup", "env",
                                                 "dir",  "settle", "timeout", "metrics"};
    const struct node *found[KEY_COUNT] = {0};
    struct agent_spec *agent = NEW(keys->pool, struct agent_spec);
    struct tree_spec *tree = &agent->tree;
    *agent =
        (struct agent_spec){.tree = {.is_agent = true}, .timeout_ns = DEFAULT_READY_TIMEOUT_NS};
    if (!keys_sort(keys, node, names, KEY_COUNT, found))
        return false;
    if (!found[NAME] || !!found[RUN] + !!found[PID] + !!found[CGROUP] != 1)
        return REJECT_AT(keys, node,
                         "an agent needs \"name\", and one of \"run\", \"pid\" and \"cgroup\"");
    if (!found[RUN] && (found[ENV] || found[DIR]))
        return REJECT_AT(keys, found[ENV] ? found[ENV] : found[DIR],
                         "goes with \"run\"; an agent that is deployed is not started");
    return read_name(keys, found[NAME], "-.", &agent->name) &&
           (!found[PID] || read_pid(keys, found[PID], &agent->pid)) &&
           (!found[CGROUP] || keys_text(keys, found[CGROUP], &agent->cgroup)) &&
           (!found[ENV] || keys_environment(keys, found[ENV], tree)) &&
           (!found[DIR] || keys_directory(keys, found[DIR], tree)) &&
           (!found[RUN] ||
            (keys_command(keys, found[RUN], &tree->run) &&
             keys_check_program(keys, found[RUN], *tree->run.items, tree->directory))) &&
           read_time(keys, found[SETTLE], true, &agent->settle_ns) &&
           read_time(keys, found[TIMEOUT], false, &agent->timeout_ns) &&
           (!found[METRICS] || read_metrics(keys, found[METRICS], agent)) &&
           add_agent(keys, found[NAME], agent);
}
