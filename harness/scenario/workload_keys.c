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

/* Each is a program; or in a mapping, a program and the package that has it. */
static bool check_needs(const struct keys *keys, const struct node *node, const char *directory)
{
    label_list packaged = {0};
    text_list programs = {0};
    if (!(node->kind == NODE_MAP ? keys_pairs(keys, node, &packaged)
                                 : keys_words(keys, node, &programs)))
        return false;

    EACH(pair, packaged)
        if (!keys_check_program(keys, node, pair->name, directory))
            return REJECT_AT(keys, node, "program \"%s\" not found; install the package %s",
                             pair->name, pair->value);
    EACH(program, programs)
        if (!keys_check_program(keys, node, *program, directory))
            return false;
    return true;
}

static bool read_scored(const struct keys *keys, const struct node *node, bool *is_background)
{
    bool is_scored = true;
    if (!keys_switch(keys, node, &is_scored))
        return false;
    *is_background = !is_scored;
    return true;
}

static bool name_container(const struct keys *keys, const struct node *node,
                           struct container *container)
{
    const char *name = NULL;
    if (!keys_name(keys, node, "-.", &name))
        return false;
    if (text_starts(name, "workload-"))
        return REJECT_AT(keys, node, "names that begin \"workload-\" are for plain workloads");
    EACH(other, keys->scenario->workloads)
        if (text_equal(other->container.name, name))
            return REJECT_AT(keys, node, "another workload is already the container %s", name);

    container->name = name;
    return true;
}

/* A name, or {name: NAME, runtime: crun}. */
static bool read_container(const struct keys *keys, const struct node *node,
                           struct container *container)
{
    enum { NAME, RUNTIME, KEY_COUNT };
    static const char *const names[KEY_COUNT] = {"name", "runtime"};
    const struct node *found[KEY_COUNT] = {0};
    size_t runtime = RUNTIME_RUNC;
    if (node->kind != NODE_MAP)
        return name_container(keys, node, container);

    if (!keys_sort(keys, node, names, KEY_COUNT, found))
        return false;
    if (!found[NAME])
        return REJECT_AT(keys, node, "needs \"name\"");
    if (found[RUNTIME] &&
        !keys_choice(keys, found[RUNTIME], runtime_names, RUNTIME_COUNT, &runtime))
        return false;
    container->runtime = (enum runtime)runtime;
    return name_container(keys, found[NAME], container);
}

/* A program given by its path may be what "prepare" builds. */
static bool check_later_program(const struct keys *keys, const struct node *node,
                                const struct tree_spec *workload, const char *program)
{
    if (workload->prepare.count && strchr(program, '/') && !keys_is_shell_line(node, program))
        return true;
    return keys_check_program(keys, node, program, workload->directory);
}

bool keys_read_workload(const struct keys *keys, const struct node *node)
{
    enum {
        RUN,
        PREPARE,
        READY,
        DIR,
        ENV,
        CPUS,
        PROGRESS,
        MEASURES,
        SCORED,
        NEEDS,
        CONTAINER,
        KEY_COUNT
    };
    static const char *const names[KEY_COUNT] = {"run",    "prepare", "ready",    "dir",
                                                 "env",    "cpus",    "progress", "measures",
                                                 "scored", "needs",   "container"};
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
        (found[READY] && !keys_command(keys, found[READY], &workload->ready)) ||
        (found[DIR] && !keys_directory(keys, found[DIR], workload)) ||
        (found[CPUS] && !read_cpus(keys, found[CPUS], &workload->cpus)) ||
        (found[PROGRESS] && !keys_progress(keys, found[PROGRESS], &workload->progress)) ||
        !keys_each(keys, found[MEASURES], keys_read_measure) ||
        (found[SCORED] && !read_scored(keys, found[SCORED], &workload->is_background)) ||
        (found[NEEDS] && !check_needs(keys, found[NEEDS], workload->directory)) ||
        (found[CONTAINER] && !read_container(keys, found[CONTAINER], &workload->container)) ||
        (found[ENV] && !keys_environment(keys, found[ENV], workload)))
        return false;

    if (found[PREPARE] &&
        !keys_check_program(keys, found[PREPARE], workload->prepare.items[0], workload->directory))
        return false;
    if (found[READY] &&
        !check_later_program(keys, found[READY], workload, workload->ready.items[0]))
        return false;
    return check_later_program(keys, found[RUN], workload, workload->run.items[0]);
}
