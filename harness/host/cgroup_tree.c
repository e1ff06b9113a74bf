#include "host/cgroup_tree.h"

#include "base/parse.h"
#include "base/text.h"
#include "host/cgroup.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

/* A shorter word could be part of any cgroup's name. Docker shortens ids to this. */
#define SHORTEST_CONTAINER_ID 12
#define WHOLE_CONTAINER_ID 64

struct cgroup_tree *cgroup_tree_new(struct pool *pool)
{
    struct cgroup_tree *tree = NEW(pool, struct cgroup_tree);
    tree->pool = pool;
    PUSH(pool, tree->nodes, (struct cgroup_node){.parent = INDEX_NONE, .path = "/"});
    return tree;
}

static uint64_t container_key(const char *id)
{
    char beginning[SHORTEST_CONTAINER_ID + 1] = "";
    memcpy(beginning, id, SHORTEST_CONTAINER_ID);
    return text_hash(0, beginning);
}

static const char *own_name(const struct cgroup_tree *tree, uint32_t node)
{
    return strrchr(tree->nodes.items[node].path, '/') + 1;
}

/* A runtime may put a monitor beside the container, under the same id, as crio-conmon-ID. */
static void index_container(struct cgroup_tree *tree, uint32_t node)
{
    const char *name = own_name(tree, node);
    for (const char *word = name; strlen(word) >= SHORTEST_CONTAINER_ID; word++) {
        if (word > name && isalnum((unsigned char)word[-1]))
            continue;
        if (strspn(word, "0123456789abcdef") == WHOLE_CONTAINER_ID)
            tree->nodes.items[node].is_container = true;

        uint32_t other = index_get(&tree->by_container, container_key(word), 0);
        if (other == INDEX_NONE || strlen(name) < strlen(own_name(tree, other)))
            index_put(tree->pool, &tree->by_container, container_key(word), 0, node);
    }
}

static uint32_t child_of(struct cgroup_tree *tree, uint32_t parent, const char *name)
{
    uint64_t hash = text_hash(0, name);
    uint32_t node = index_get(&tree->by_path, hash, parent);
    if (node != INDEX_NONE)
        return node;

    const char *above = parent == CGROUP_ROOT ? "" : tree->nodes.items[parent].path;
    node = (uint32_t)tree->nodes.count;
    index_put(tree->pool, &tree->by_path, hash, parent, node);
    PUSH(tree->pool, tree->nodes,
         (struct cgroup_node){.parent = parent,
                              .path = pool_printf(tree->pool, "%s/%s", above, name)});
    return node;
}

uint32_t cgroup_tree_add(struct cgroup_tree *tree, const char *path, uint64_t id)
{
    SCOPED_POOL(pool);
    uint32_t node = CGROUP_ROOT;
    for (char *rest = pool_strdup(pool, path); rest;) {
        const char *name = strsep(&rest, "/");
        if (*name)
            node = child_of(tree, node, name);
    }

    if (id && tree->nodes.items[node].id != id) {
        tree->nodes.items[node].id = id;
        index_put(tree->pool, &tree->by_id, id, 0, node);
        index_container(tree, node);
    }
    return node;
}

static void add_found(uint64_t id, const char *path, void *context)
{
    SCOPED_POOL(pool);
    struct cgroup_tree *tree = context;
    cgroup_tree_add(tree, pool_printf(pool, "%s/%s", tree->mounted_path, path), id);
}

void cgroup_tree_scan(struct cgroup_tree *tree)
{
    if (!tree->folder)
        tree->folder = cgroup_mount(tree->pool, &tree->mounted_path);
    if (tree->folder)
        cgroup_walk(tree->folder, add_found, tree);
}

uint32_t cgroup_tree_by_id(const struct cgroup_tree *tree, uint64_t id)
{
    return index_get(&tree->by_id, id, 0);
}

/* It may begin with the folder where the hierarchy is mounted. */
static uint32_t by_path(struct cgroup_tree *tree, const char *path)
{
    SCOPED_POOL(pool);
    if (tree->folder && text_starts(path, tree->folder) && strchr("/", path[strlen(tree->folder)]))
        path = pool_printf(pool, "%s/%s", tree->mounted_path, path + strlen(tree->folder));
    return cgroup_tree_add(tree, path, 0);
}

uint32_t cgroup_tree_by_name(struct cgroup_tree *tree, const char *name)
{
    const char *runtime_end = strstr(name, "://");
    name = runtime_end ? runtime_end + strlen("://") : name;
    if (strlen(name) >= PATH_MAX)
        return INDEX_NONE;
    if (*name == '/')
        return by_path(tree, name);

    if (strlen(name) >= SHORTEST_CONTAINER_ID) {
        uint32_t node = index_get(&tree->by_container, container_key(name), 0);
        if (node != INDEX_NONE && strstr(own_name(tree, node), name))
            return node;
    }

    struct error ignored;
    uint64_t id = 0;
    return parse_count(name, 1, UINT64_MAX, &id, &ignored) ? cgroup_tree_by_id(tree, id)
                                                           : INDEX_NONE;
}

uint32_t cgroup_tree_container(const struct cgroup_tree *tree, uint32_t node)
{
    while (node != INDEX_NONE && !tree->nodes.items[node].is_container)
        node = tree->nodes.items[node].parent;
    return node;
}

bool cgroup_tree_is_within(const struct cgroup_tree *tree, uint32_t node, uint32_t top)
{
    while (node != INDEX_NONE && node != top)
        node = tree->nodes.items[node].parent;
    return node != INDEX_NONE;
}
