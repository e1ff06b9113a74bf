/* An object is shown by as little of its path as tells it from the others. */
#include "report/sections.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

struct shortening {
    struct pool *pool;
    text_list paths;
    text_list endings; /* of each */
};

/* Its name may go on with settings, or with a number in brackets. */
static const char *path_of(struct pool *pool, const char *name)
{
    const char *file = strrchr(name, '/') ? strrchr(name, '/') : name;
    const char *end = strchrnul(file, ':');
    const char *brackets = strstr(file, " (");
    return pool_printf(pool, "%.*s", (int)((brackets && brackets < end ? brackets : end) - name),
                       name);
}

static bool has_ending(const char *path, const char *ending)
{
    if (strlen(path) < strlen(ending))
        return false;
    const char *tail = path + strlen(path) - strlen(ending);
    return text_equal(tail, ending) && (tail == path || tail[-1] == '/');
}

static const char *shortest_ending(const char *path, text_list names)
{
    for (const char *ending = path + strlen(path); --ending > path;) {
        bool is_shared = ending[-1] != '/';
        EACH(other, names)
            is_shared = is_shared || (!text_equal(*other, path) && has_ending(*other, ending));
        if (!is_shared)
            return ending;
    }
    return path;
}

static bool continues_path(char character)
{
    return isalnum((unsigned char)character) || (character && strchr("/._-", character));
}

static const char *shorten(const char *text, void *context)
{
    const struct shortening *self = context;
    for (size_t at = 0; text[at]; at++) {
        size_t longest = SIZE_MAX;
        for (size_t i = 0; (at == 0 || !continues_path(text[at - 1])) && i < self->paths.count; i++)
            if (text_starts(text + at, self->paths.items[i]) &&
                (longest == SIZE_MAX ||
                 strlen(self->paths.items[i]) > strlen(self->paths.items[longest])))
                longest = i;
        if (longest == SIZE_MAX)
            continue;
        size_t dropped = (size_t)(self->endings.items[longest] - self->paths.items[longest]);
        text = pool_printf(self->pool, "%.*s%s", (int)at, text, text + at + dropped);
        at += strlen(self->endings.items[longest]) - 1;
    }
    return text;
}

text_list shorten_object_names(struct page *page, result_list results)
{
    struct shortening self = {.pool = page->pool};
    text_list names = {0};
    text_list meanings = {0};
    EACH(result, results) {
        EACH(scenario, result->scenarios) {
            EACH(variant, scenario->variants) {
                const char *path = path_of(page->pool, variant->name);
                text_list_add_new(page->pool, &names, path);
                if (variant->sha256 && strchr(path, '/'))
                    text_list_add_new(page->pool, &self.paths, path);
                if (variant->spec)
                    result_note(page->pool, &meanings, "%s is %s", variant->name, variant->spec);
            }
        }
    }
    EACH(path, self.paths) {
        const char *ending = shortest_ending(*path, names);
        PUSH(page->pool, self.endings, ending);
        if (ending != *path)
            result_note(page->pool, &meanings, "%s is %s", ending, *path);
    }
    if (self.paths.count)
        page_rewrite(page, shorten, &self);
    return meanings;
}
