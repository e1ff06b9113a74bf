#include "keeper/tree.h"

#include "base/file.h"
#include "base/text.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define LOAD_PROGRAM "switchmark-load"
/* A shorter value, such as "true" or "1", would blank out half of any log. */
#define SHORTEST_SECRET 5

const char *const runtime_names[RUNTIME_COUNT] = {"runc", "crun"};

const char *tree_find_program(struct pool *pool, const char *name, const char *directory)
{
    char own[PATH_MAX] = "";
    const char *beside = NULL;
    if (text_equal(name, LOAD_PROGRAM) && readlink("/proc/self/exe", own, sizeof own - 1) > 0)
        beside = file_find_program(pool, pool_printf(pool, "%s/" LOAD_PROGRAM, dirname(own)), NULL);
    return beside ? beside : file_find_program(pool, name, directory);
}

static bool any_mentions(text_list words, const char *placeholder)
{
    EACH(word, words)
        if (*word && strstr(*word, placeholder))
            return true;
    return false;
}

bool tree_mentions(const struct tree_spec *spec, const char *placeholder)
{
    const char *paths[] = {spec->directory, spec->progress.file};
    return any_mentions(spec->run, placeholder) || any_mentions(spec->prepare, placeholder) ||
           any_mentions(spec->ready, placeholder) || any_mentions(spec->environment, placeholder) ||
           any_mentions((text_list){paths, COUNT_OF(paths), 0}, placeholder);
}

void tree_add_variable(struct pool *pool, struct tree_spec *spec, const char *setting)
{
    PUSH(pool, spec->environment, setting);
    tree_add_secret(pool, spec, strchr(setting, '=') + 1);
}

void tree_add_secret(struct pool *pool, struct tree_spec *spec, const char *secret)
{
    if (strlen(secret) >= SHORTEST_SECRET)
        PUSH(pool, spec->secrets, secret);
}

text_list tree_public_words(struct pool *pool, text_list command, bool keeps_arguments)
{
    if (keeps_arguments || command.count < 2)
        return command;

    text_list words = {0};
    PUSH(pool, words, command.items[0]);
    PUSH(pool, words, ARGUMENTS_LEFT_OUT);
    return words;
}

const char *tree_public_line(struct pool *pool, text_list command, bool keeps_arguments)
{
    if (keeps_arguments || command.count < 2)
        return text_shell_words(pool, command);

    text_list program = {command.items, 1, 0};
    return pool_printf(pool, "%s " ARGUMENTS_LEFT_OUT, text_shell_words(pool, program));
}
