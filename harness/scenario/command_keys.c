/* The keys that workloads and agents share: a command, its folder, and its program. */
#include "scenario/keys.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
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

bool keys_check_program(const struct keys *keys, const struct node *node, const char *name,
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

bool keys_command(const struct keys *keys, const struct node *node, text_list *command)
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

bool keys_directory(const struct keys *keys, const struct node *node, struct tree_spec *tree)
{
    const char *path = NULL;
    struct stat status;
    if (!keys_text(keys, node, &path))
        return false;
    bool scratch = text_starts(path, SCRATCH);
    tree->directory = *path == '/' || scratch || !keys->directory
                          ? path
                          : pool_printf(keys->pool, "%s/%s", keys->directory, path);
    if (!scratch && keys->surroundings->check_programs &&
        (stat(tree->directory, &status) != 0 || !S_ISDIR(status.st_mode)))
        return REJECT_AT(keys, node, "there is no folder %s", tree->directory);
    return true;
}
