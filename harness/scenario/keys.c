#include "scenario/keys.h"

#include "base/parse.h"
#include "base/text.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

bool keys_blame(const struct keys *keys, const struct node *node)
{
    if (node->key)
        error_prefix(keys->err, "%s", node->key);
    return CONTEXT(keys->err, "%s:%zu", keys->file, node->line);
}

bool keys_sort(const struct keys *keys, const struct node *map, const char *const *names,
               size_t count, const struct node **found)
{
    if (map->kind != NODE_MAP)
        return REJECT_AT(keys, map, "expected keys such as \"%s:\"", names[0]);
    EACH(member, map->children) {
        size_t row = 0;
        /* These hold anchors for use elsewhere. */
        if (text_starts(member->key, "x-"))
            continue;
        if (!parse_name(member->key, "key", names, count, sizeof *names, &row, keys->err))
            return CONTEXT(keys->err, "%s:%zu", keys->file, member->line);
        if (member->kind == NODE_NULL)
            return REJECT_AT(keys, member, "has no value");
        found[row] = member;
    }
    return true;
}

bool keys_text(const struct keys *keys, const struct node *node, const char **text)
{
    if (node->kind == NODE_MAP)
        return REJECT_AT(keys, node,
                         "expected text; put quotes around text that holds \": \" or braces");
    if (!node->text)
        return REJECT_AT(keys, node, "expected one value, not a list");
    *text = node->text;
    return true;
}

bool keys_name(const struct keys *keys, const struct node *node, const char *signs,
               const char **name)
{
    if (!keys_text(keys, node, name))
        return false;
    return (**name && !(*name)[strspn(*name, pool_printf(keys->pool, LETTERS "%s", signs))]) ||
           REJECT_AT(keys, node, "\"%s\" is not a name of letters, digits and _%s", *name, signs);
}

bool keys_path(const struct keys *keys, const struct node *node, const char **path)
{
    if (!keys_text(keys, node, path))
        return false;
    if (**path != '/' && keys->directory)
        *path = pool_printf(keys->pool, "%s/%s", keys->directory, *path);
    return true;
}

bool keys_words(const struct keys *keys, const struct node *node, text_list *words)
{
    if (node->kind != NODE_LIST)
        return keys_text(keys, node, ADD(keys->pool, *words));
    EACH(child, node->children)
        if (!keys_text(keys, child, ADD(keys->pool, *words)))
            return false;
    return true;
}

bool keys_pairs(const struct keys *keys, const struct node *node, label_list *pairs)
{
    if (node->kind != NODE_MAP)
        return REJECT_AT(keys, node, "expected names with values, as in {NAME: value}");

    EACH(member, node->children) {
        struct label *pair = ADD(keys->pool, *pairs);
        pair->name = member->key;
        if (!*member->key || strchr(member->key, '='))
            return REJECT_AT(keys, node, "a name is empty, or holds \"=\"; write NAME: value");
        if (!keys_text(keys, member, &pair->value))
            return false;
    }
    return true;
}

bool keys_variant(const struct keys *keys, const struct node *node, struct variant_spec *spec)
{
    const char *text = NULL;
    const struct node *pair =
        node->kind == NODE_MAP && node->children.count == 1 ? node->children.items : NULL;
    if (pair && pair->text)
        text = pool_printf(keys->pool, "%s:%s", pair->key, pair->text);
    else if (!keys_text(keys, node, &text))
        return false;
    EACH(listed, keys->scenario->variants) {
        if (listed->stands_for && text_equal(listed->name, text)) {
            *spec = *listed;
            return true;
        }
    }
    return spec_parse(keys->pool, text, keys->directory, &keys->scenario->setup, spec, keys->err) ||
           keys_blame(keys, node);
}

bool keys_each(const struct keys *keys, const struct node *list,
               bool (*read)(const struct keys *, const struct node *))
{
    if (!list)
        return true;
    if (list->kind != NODE_LIST)
        return REJECT_AT(keys, list,
                         "expected a list: [a, b], or a line beginning \"- \" for each");
    EACH(item, list->children)
        if (!read(keys, item))
            return false;
    return true;
}

bool keys_choice(const struct keys *keys, const struct node *node, const char *const *names,
                 size_t count, size_t *row)
{
    const char *text = NULL;
    return keys_text(keys, node, &text) &&
           (parse_name(text, "value", names, count, sizeof *names, row, keys->err) ||
            keys_blame(keys, node));
}

bool keys_switch(const struct keys *keys, const struct node *node, bool *is_on)
{
    const char *text = NULL;
    return keys_text(keys, node, &text) &&
           (parse_switch(text, is_on, keys->err) || keys_blame(keys, node));
}
