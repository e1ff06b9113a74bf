/* One entry of a scenario file's `workloads`. */
#include "scenario/keys.h"

#include "base/parse.h"
#include "base/text.h"

#include <string.h>
#include <strings.h>

static bool read_cpus(const struct keys *keys, const struct node *node, cpu_list *cpus)
{
    cpu_list allowed = keys->surroundings->allowed;
    text_list words = {0};
    if (!keys_words(keys, node, &words))
        return false;
    const char *text = text_join(keys->pool, words, ",");
    if (strcasecmp(text, "first") == 0 || strcasecmp(text, "last") == 0) {
        PUSH(keys->pool, *cpus,
             allowed.items[strcasecmp(text, "first") == 0 ? 0 : allowed.count - 1]);
        return true;
    }
    if (!cpus_parse(keys->pool, text, cpus, keys->err))
        return keys_blame(keys, node);
    EACH(cpu, *cpus)
        if (!cpus_contain(allowed, *cpu))
            return REJECT_AT(keys, node,
                             "\"%s\": CPU %d is not available; this run may use CPUs %s", text,
                             *cpu, cpus_format(keys->pool, allowed));
    return true;
}

static bool check_needs(const struct keys *keys, const struct node *node, const char *directory)
{
    text_list programs = {0};
    if (!keys_words(keys, node, &programs))
        return false;
    EACH(program, programs)
        if (!keys_check_program(keys, node, *program, directory))
            return false;
    return true;
}

static bool read_progress(const struct keys *keys, const struct node *node, bool *counts_progress)
{
    const char *text = NULL;
    return keys_text(keys, node, &text) &&
           (parse_switch(text, counts_progress, keys->err) || keys_blame(keys, node));
}

bool keys_read_workload(const struct keys *keys, const struct node *node)
{
    enum { RUN, PREPARE, DIR, ENV, CPUS, PROGRESS, NEEDS, KEY_COUNT };
    static const char *const names[KEY_COUNT] = {"run",  "prepare",  "dir",  "env",
                                                 "cpus", "progress", "needs"};
    const struct node *found[KEY_COUNT] = {0};
    struct tree_spec *workload = ADD(keys->pool, keys->scenario->workloads);
    if (keys->scenario->workloads.count > WORKLOADS_LIMIT)
        return REJECT_AT(keys, node, "more than the limit of %d workloads", WORKLOADS_LIMIT);
    if (!keys_sort(keys, node, names, KEY_COUNT, found))
        return false;
    if (!found[RUN])
        return REJECT_AT(keys, node, "a workload needs \"run\"");
    if (!keys_command(keys, found[RUN], &workload->run) ||
        (found[PREPARE] && !keys_command(keys, found[PREPARE], &workload->prepare)) ||
        (found[DIR] && !keys_directory(keys, found[DIR], workload)) ||
        (found[CPUS] && !read_cpus(keys, found[CPUS], &workload->cpus)) ||
        (found[PROGRESS] && !read_progress(keys, found[PROGRESS], &workload->counts_progress)) ||
        (found[NEEDS] && !check_needs(keys, found[NEEDS], workload->directory)))
        return false;
    if (found[ENV] && !keys_environment(keys, found[ENV], workload))
        return false;
    if (found[PREPARE] &&
        !keys_check_program(keys, found[PREPARE], workload->prepare.items[0], workload->directory))
        return false;
    /* A program given by its path may be what "prepare" builds. */
    const char *program = workload->run.items[0];
    if (found[PREPARE] && strchr(program, '/') && !keys_is_shell_line(found[RUN], program))
        return true;
    return keys_check_program(keys, found[RUN], program, workload->directory);
}
