/* One entry of a scenario file's `agents`. */
#include "scenario/keys.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"

#include <string.h>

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
    return keys_name(keys, found[NAME], "-.", &agent->name) &&
           (!found[PID] || read_pid(keys, found[PID], &agent->pid)) &&
           (!found[CGROUP] || keys_text(keys, found[CGROUP], &agent->cgroup)) &&
           (!found[ENV] || keys_environment(keys, found[ENV], tree)) &&
           (!found[DIR] || keys_directory(keys, found[DIR], tree)) &&
           (!found[RUN] ||
            (keys_command(keys, found[RUN], &tree->run) &&
             keys_check_program(keys, found[RUN], *tree->run.items, tree->directory))) &&
           read_time(keys, found[SETTLE], true, &agent->settle_ns) &&
           read_time(keys, found[TIMEOUT], false, &agent->timeout_ns) &&
           (!found[METRICS] || keys_read_metrics(keys, found[METRICS], agent)) &&
           add_agent(keys, found[NAME], agent);
}
