#include "scenario/document.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>
#include <yaml.h>

/* libyaml compares each anchor with all those before it. */
#define ANCHOR_LIMIT 1000

struct builder {
    struct pool *pool;
    const char *file;
    yaml_document_t document;
    size_t nodes;
    size_t text_bytes;
    struct error *err;
};

static void delete_parser(void *parser)
{
    yaml_parser_delete(parser);
}

static yaml_parser_t *new_parser(struct pool *pool, struct bytes source)
{
    yaml_parser_t *parser = NEW(pool, yaml_parser_t);
    yaml_parser_initialize(parser);
    pool_defer(pool, delete_parser, parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)source.data, source.size);
    return parser;
}

static bool syntax_error(const struct builder *builder, const yaml_parser_t *parser,
                         struct bytes source)
{
    const char *problem = parser->problem ? parser->problem : "unreadable";
    size_t line = parser->problem_mark.line + 1;
    const char *hint = "";
    if (parser->error == YAML_READER_ERROR) {
        line = 1;
        for (size_t i = 0; i < parser->problem_offset && i < source.size; i++)
            line += source.data[i] == '\n';
        hint = "; save the file as UTF-8";
    } else if (strstr(problem, "mapping values") || strstr(problem, "expected ',' or")) {
        hint = "; put quotes around a value that holds \": \", a comma or braces";
    } else if (strstr(problem, "cannot start any token") || strstr(problem, "tab character")) {
        hint = "; indent with spaces, not tabs, and quote a value that starts with a sign";
    }
    return REJECT(builder->err, "%s:%zu: not valid YAML: %s%s", builder->file, line, problem, hint);
}

/* Checked on the events, because building a deeply nested document takes libyaml very long. */
static bool check_shape(const struct builder *builder, struct bytes source)
{
    SCOPED_POOL(pool);
    yaml_parser_t *parser = new_parser(pool, source);
    int depth = 0;
    size_t documents = 0;
    size_t anchors = 0;
    for (yaml_event_type_t type = YAML_STREAM_START_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return syntax_error(builder, parser, source);
        type = event.type;
        size_t line = event.start_mark.line + 1;
        bool opens = type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        bool blank = type == YAML_SCALAR_EVENT && !event.data.scalar.length;
        /* The anchor comes first in all three kinds of event. */
        anchors += (opens || type == YAML_SCALAR_EVENT) && event.data.scalar.anchor;
        documents += depth == 0 && (opens || (type == YAML_SCALAR_EVENT && !blank));
        depth += opens - (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT);
        yaml_event_delete(&event);
        if (depth > DOCUMENT_DEPTH_LIMIT)
            return REJECT(builder->err, "%s:%zu: nested deeper than the limit of %d levels",
                          builder->file, line, DOCUMENT_DEPTH_LIMIT);
        if (anchors > ANCHOR_LIMIT)
            return REJECT(builder->err, "%s:%zu: more than the limit of %d anchors", builder->file,
                          line, ANCHOR_LIMIT);
        if (documents > 1)
            return REJECT(builder->err,
                          "%s:%zu: a second YAML document; keep one scenario in a file",
                          builder->file, line);
    }
    return true;
}

static bool build(struct builder *builder, int id, int depth, struct node *node);

static const struct node *member(const struct node *map, const char *key)
{
    EACH(child, map->children)
        if (strcasecmp(child->key, key) == 0)
            return child;
    return NULL;
}

static bool merge(struct builder *builder, struct node *map, const struct node *source)
{
    if (source->kind != NODE_MAP && source->kind != NODE_LIST)
        return REJECT(builder->err, "%s:%zu: \"<<\" merges maps only", builder->file, source->line);
    EACH(child, source->children) {
        if (source->kind == NODE_LIST && !merge(builder, map, child))
            return false;
        if (source->kind == NODE_MAP && !member(map, child->key))
            PUSH(builder->pool, map->children, *child);
    }
    return true;
}

static bool build_map(struct builder *builder, const yaml_node_t *yaml, int depth, struct node *map)
{
    enum { KEY_LIMIT = 200 };
    struct node merged = {.kind = NODE_LIST};
    if (yaml->data.mapping.pairs.top - yaml->data.mapping.pairs.start > KEY_LIMIT)
        return REJECT(builder->err, "%s:%zu: more than the limit of %d keys in a map",
                      builder->file, map->line, KEY_LIMIT);
    for (const yaml_node_pair_t *pair = yaml->data.mapping.pairs.start;
         pair < yaml->data.mapping.pairs.top; pair++) {
        struct node key;
        struct node value;
        if (!build(builder, pair->key, depth, &key) || !build(builder, pair->value, depth, &value))
            return false;
        if (!key.text)
            return REJECT(builder->err, "%s:%zu: a key must be text", builder->file, key.line);
        if (member(map, key.text))
            return REJECT(builder->err, "%s:%zu: key \"%s\" is given twice", builder->file,
                          key.line, key.text);
        value.key = key.text;
        value.line = key.line;
        *(text_equal(key.text, "<<") ? ADD(builder->pool, merged.children)
                                     : ADD(builder->pool, map->children)) = value;
    }
    return merge(builder, map, &merged);
}

static bool build_scalar(struct builder *builder, const yaml_node_t *yaml, struct node *node)
{
    const char *text = (const char *)yaml->data.scalar.value;
    if (strlen(text) != yaml->data.scalar.length)
        return REJECT(builder->err, "%s:%zu: a value holds a NUL character", builder->file,
                      node->line);
    bool null = !*text || text_equal(text, "~") || strcasecmp(text, "null") == 0;
    node->kind = null && yaml->data.scalar.style == YAML_PLAIN_SCALAR_STYLE ? NODE_NULL : NODE_TEXT;
    node->text = pool_strdup(builder->pool, text);
    builder->text_bytes += yaml->data.scalar.length;
    return true;
}

static bool build(struct builder *builder, int id, int depth, struct node *node)
{
    const yaml_node_t *yaml = yaml_document_get_node(&builder->document, id);
    *node = (struct node){.kind = NODE_LIST, .line = yaml->start_mark.line + 1};
    if (depth > DOCUMENT_DEPTH_LIMIT || ++builder->nodes > DOCUMENT_NODE_LIMIT ||
        builder->text_bytes > DOCUMENT_TEXT_LIMIT)
        return REJECT(
            builder->err,
            "%s:%zu: with aliases expanded, past the limit of %d levels, %d values or %zu MiB",
            builder->file, node->line, DOCUMENT_DEPTH_LIMIT, DOCUMENT_NODE_LIMIT,
            DOCUMENT_TEXT_LIMIT >> 20);
    if (yaml->type == YAML_SCALAR_NODE)
        return build_scalar(builder, yaml, node);
    if (yaml->type == YAML_MAPPING_NODE) {
        node->kind = NODE_MAP;
        return build_map(builder, yaml, depth + 1, node);
    }
    for (const yaml_node_item_t *item = yaml->data.sequence.items.start;
         item < yaml->data.sequence.items.top; item++)
        if (!build(builder, *item, depth + 1, ADD(builder->pool, node->children)))
            return false;
    return true;
}

bool document_parse(struct pool *pool, const char *file, struct bytes source, struct node *root,
                    struct error *err)
{
    SCOPED_POOL(scope);
    struct builder builder = {.pool = pool, .file = file, .err = err};
    yaml_parser_t *parser = new_parser(scope, source);
    if (!check_shape(&builder, source))
        return false;
    if (!yaml_parser_load(parser, &builder.document))
        return syntax_error(&builder, parser, source);
    *root = (struct node){.kind = NODE_NULL, .line = 1};
    bool built = !yaml_document_get_root_node(&builder.document) || build(&builder, 1, 0, root);
    yaml_document_delete(&builder.document);
    return built;
}
