/* One entry of a scenario file's `workloads`. */
#include "scenario/keys.h"

#include "base/parse.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* Expands the placeholder at `*text`, if there is one, and steps past it. */
static const char *placeholder(const struct keys *keys, const char **text)
{
    uint64_t value = keys->surroundings->allowed.count;
    char *end = NULL;
    if (text_starts(*text, "{seed")) {
        value = keys->surroundings->seed;
        end = (char *)*text + strlen("{seed");
    } else if (text_starts(*text, "{cpus*") &&
               strspn(*text + strlen("{cpus*"), "0123456789") - 1 < 6) {
        value *= strtoul(*text + strlen("{cpus*"), &end, 10);
    } else if (text_starts(*text, "{cpus")) {
        end = (char *)*text + strlen("{cpus");
    }
    if (!end || *end != '}')
        return NULL;
    *text = end + 1;
    return pool_printf(keys->pool, "%" PRIu64, value);
}

/* Other braces stay as they are, for awk and find. */
static const char *expand(const struct keys *keys, const char *text)
{
    LIST(char) expanded = {0};
    while (*text) {
        const char *value = *text == '{' ? placeholder(keys, &text) : NULL;
        size_t length = value ? strlen(value) : 1;
        memcpy(EXTEND(keys->pool, expanded, length), value ? value : text++, length);
    }
    ADD(keys->pool, expanded);
    return expanded.items;
}

static bool check_program(const struct keys *keys, const struct node *node, const char *name,
                          const char *directory)
{
    if (!keys->surroundings->check_programs || strstr(name, SCRATCH) ||
        tree_find_program(keys->pool, name, directory))
        return true;
    if (strchr(name, ' '))
        return REJECT_AT(keys, node,
                         "program \"%s\" not found; there is no shell here, so write a list: "
                         "[program, argument]",
                         name);
    return REJECT_AT(keys, node, "program \"%s\" not found; install it, or give its path", name);
}

static bool read_command(const struct keys *keys, const struct node *node, text_list *command)
{
    if (!keys_words(keys, node, command))
        return false;
    EACH(word, *command) {
        *word = expand(keys, *word);
        if (strstr(*word, "{cpus*"))
            return REJECT_AT(keys, node,
                             "\"%s\": write {cpus*N} with a whole number of up to six digits",
                             *word);
    }
    return command->count || REJECT_AT(keys, node, "the list is empty");
}

static bool read_directory(const struct keys *keys, const struct node *node,
                           struct tree_spec *workload)
{
    const char *path = NULL;
    struct stat status;
    if (!keys_text(keys, node, &path))
        return false;
    bool scratch = text_starts(path, SCRATCH);
    workload->directory = *path == '/' || scratch || !keys->directory
                              ? path
                              : pool_printf(keys->pool, "%s/%s", keys->directory, path);
    if (!scratch && keys->surroundings->check_programs &&
        (stat(workload->directory, &status) != 0 || !S_ISDIR(status.st_mode)))
        return REJECT_AT(keys, node, "there is no folder %s", workload->directory);
    return true;
}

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
        if (!check_program(keys, node, *program, directory))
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
    enum { RUN, PREPARE, DIR, CPUS, PROGRESS, NEEDS, KEY_COUNT };
    static const char *const names[KEY_COUNT] = {"run",  "prepare",  "dir",
                                                 "cpus", "progress", "needs"};
    const struct node *found[KEY_COUNT] = {0};
    struct tree_spec *workload = ADD(keys->pool, keys->scenario->workloads);
    if (keys->scenario->workloads.count > WORKLOADS_LIMIT)
        return REJECT_AT(keys, node, "more than the limit of %d workloads", WORKLOADS_LIMIT);
    if (!keys_sort(keys, node, names, KEY_COUNT, found))
        return false;
    if (!found[RUN])
        return REJECT_AT(keys, node, "a workload needs \"run\"");
    if (!read_command(keys, found[RUN], &workload->run) ||
        (found[PREPARE] && !read_command(keys, found[PREPARE], &workload->prepare)) ||
        (found[DIR] && !read_directory(keys, found[DIR], workload)) ||
        (found[CPUS] && !read_cpus(keys, found[CPUS], &workload->cpus)) ||
        (found[PROGRESS] && !read_progress(keys, found[PROGRESS], &workload->counts_progress)) ||
        (found[NEEDS] && !check_needs(keys, found[NEEDS], workload->directory)))
        return false;
    if (found[PREPARE] &&
        !check_program(keys, found[PREPARE], workload->prepare.items[0], workload->directory))
        return false;
    /* A program given by its path may be what "prepare" builds. */
    const char *program = workload->run.items[0];
    return (found[PREPARE] && strchr(program, '/')) ||
           check_program(keys, found[RUN], program, workload->directory);
}
