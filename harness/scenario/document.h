/* A YAML file as a plain tree, with aliases and merge keys expanded, within stated limits. */
#pragma once

#include "base/file.h"

#define DOCUMENT_SIZE_LIMIT ((size_t)256 << 10)
#define DOCUMENT_DEPTH_LIMIT 16
/* After aliases are expanded. */
#define DOCUMENT_NODE_LIMIT 50000
#define DOCUMENT_TEXT_LIMIT ((size_t)4 << 20)

enum node_kind { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAP };

struct node {
    enum node_kind kind;
    size_t line;
    const char *key;  /* in a map */
    const char *text; /* of a scalar, null or not */
    LIST(struct node) children;
};

/* `file` is for messages, which begin FILE:LINE. */
bool document_parse(struct pool *pool, const char *file, struct bytes source, struct node *root,
                    struct error *err);
