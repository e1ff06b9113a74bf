/* The keys by which a workload says how well it is doing: `progress` and `measures`. */
#include "scenario/keys.h"

#include "base/text.h"

#include <linux/perf_event.h>
#include <string.h>
#include <strings.h>

#define LONGEST_NAME 40

static bool read_progress_event(const struct keys *keys, const struct node *node,
                                struct event *event)
{
    const char *name = NULL;
    if (!keys_text(keys, node, &name))
        return false;
    if (strchr(name, ':')) {
        *event = (struct event){.name = name, .type = PERF_TYPE_TRACEPOINT};
        return true;
    }

    if (!event_parse(keys->pool, name, event, keys->err))
        return keys_blame(keys, node);
    if (event->truth == TRUTH_RUNTIME || strstr(event->name, "cycles"))
        return REJECT_AT(keys, node,
                         "%s counts time and not work, so it would hide a slowdown; name an event "
                         "that comes with each piece of work, such as syscalls:sys_enter_write",
                         event->name);
    return true;
}

bool keys_progress(const struct keys *keys, const struct node *node, struct progress_source *source)
{
    if (node->kind != NODE_MAP) {
        bool is_on = false;
        if (!keys_switch(keys, node, &is_on))
            return false;
        source->kind = is_on ? PROGRESS_PAGE : PROGRESS_NONE;
        return true;
    }

    enum { FILE_KEY, EVENT_KEY, KEY_COUNT };
    static const char *const names[KEY_COUNT] = {"file", "event"};
    const struct node *found[KEY_COUNT] = {0};
    if (!keys_sort(keys, node, names, KEY_COUNT, found))
        return false;
    if (!found[FILE_KEY] == !found[EVENT_KEY])
        return REJECT_AT(keys, node, "give one of \"file\" and \"event\"");

    source->kind = found[FILE_KEY] ? PROGRESS_FILE : PROGRESS_EVENT;
    if (found[FILE_KEY])
        return keys_text(keys, found[FILE_KEY], &source->file);
    return read_progress_event(keys, found[EVENT_KEY], &source->event);
}

/* A budget names a measure where it names any other metric. */
static bool read_name(const struct keys *keys, const struct node *node, const char **name)
{
    if (!keys_text(keys, node, name))
        return false;
    if (!**name || text_width(*name) > LONGEST_NAME)
        return REJECT_AT(keys, node, "it must have 1 to %d characters", LONGEST_NAME);

    EACH(workload, keys->scenario->workloads)
        EACH(measure, workload->measures)
            if (strcasecmp(measure->name, *name) == 0)
                return REJECT_AT(keys, node, "\"%s\" names two measures", *name);
    EACH_FIGURE(figure)
        if (figure->uses & USE_BUDGETS && strcasecmp(figure->name, *name) == 0)
            return REJECT_AT(keys, node,
                             "\"%s\" is one of switchmark's own metrics; choose another name",
                             *name);
    return true;
}

bool keys_read_measure(const struct keys *keys, const struct node *node)
{
    enum { NAME, PATTERN, BETTER, KEY_COUNT };
    enum { HIGHER, LOWER, WAY_COUNT };
    static const char *const names[KEY_COUNT] = {"name", "pattern", "better"};
    static const char *const ways[WAY_COUNT] = {"higher", "lower"};
    const struct node *found[KEY_COUNT] = {0};
    struct tree_spec *workload =
        &keys->scenario->workloads.items[keys->scenario->workloads.count - 1];
    if (workload->measures.count == MEASURES_LIMIT)
        return REJECT_AT(keys, node, "more than the limit of %d measures", MEASURES_LIMIT);
    if (!keys_sort(keys, node, names, KEY_COUNT, found))
        return false;
    if (!found[NAME] || !found[PATTERN] || !found[BETTER])
        return REJECT_AT(
            keys, node,
            "a measure needs \"name\", \"pattern\", and \"better\", which is higher or lower");

    struct measure measure = {0};
    size_t way = 0;
    if (!read_name(keys, found[NAME], &measure.name) ||
        !keys_text(keys, found[PATTERN], &measure.pattern) ||
        !keys_choice(keys, found[BETTER], ways, WAY_COUNT, &way))
        return false;
    if (!measure_check_pattern(measure.pattern, keys->err))
        return keys_blame(keys, found[PATTERN]);

    measure.higher_is_better = way == HIGHER;
    PUSH(keys->pool, workload->measures, measure);
    return true;
}
