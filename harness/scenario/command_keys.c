/* The keys that workloads and agents share: a command, its folder and its environment. */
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

bool keys_is_shell_line(const struct node *node, const char *program)
{
    return node->kind != NODE_LIST && strchr(program, ' ');
}

bool keys_check_program(const struct keys *keys, const struct node *node, const char *name,
                        const char *directory)
{
    bool is_made_later = strstr(name, SCRATCH) && !keys_is_shell_line(node, name);
    if (!keys->surroundings->check_programs || is_made_later ||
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

bool keys_environment(const struct keys *keys, const struct node *node, struct tree_spec *tree)
{
    label_list pairs = {0};
    if (!keys_pairs(keys, node, &pairs))
        return false;

    EACH(pair, pairs)
        tree_add_variable(keys->pool, tree,
                          pool_printf(keys->pool, "%s=%s", pair->name, pair->value));
    return true;
}
