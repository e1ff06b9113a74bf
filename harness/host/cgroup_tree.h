/* The cgroups that have been seen, and how they nest. One that is removed stays known. */
#pragma once

#include "base/index.h"

#define CGROUP_ROOT 0

struct cgroup_node {
    uint64_t id;     /* 0 for a path that this host has not had */
    uint32_t parent; /* INDEX_NONE for the root */
    const char *path;
    bool is_container; /* its name has an id of 64 digits */
};

struct cgroup_tree {
    struct pool *pool;
    const char *folder; /* where the hierarchy is mounted; NULL if it is not */
    const char *mounted_path;
    LIST(struct cgroup_node) nodes; /* each comes after its parent */
    struct index by_path;
    struct index by_id;
    struct index by_container;
};

/* It has only the root. */
struct cgroup_tree *cgroup_tree_new(struct pool *pool);
/* Adds the cgroups that this host has now. */
void cgroup_tree_scan(struct cgroup_tree *tree);
/* Each returns a position in `nodes`. This adds the path and its parents, if they are new. */
uint32_t cgroup_tree_add(struct cgroup_tree *tree, const char *path, uint64_t id);
/* INDEX_NONE if it has not been seen. */
uint32_t cgroup_tree_by_id(const struct cgroup_tree *tree, uint64_t id);
/*
 * By a path, a number, or a container's id with or without its runtime. A path is added if it is
 * new. For anything else that has not been seen, INDEX_NONE.
 */
uint32_t cgroup_tree_by_name(struct cgroup_tree *tree, const char *name);
/* The container that it is, or lies in. INDEX_NONE if there is none. */
uint32_t cgroup_tree_container(const struct cgroup_tree *tree, uint32_t node);
/* Whether `node` is `top`, or beneath it. */
bool cgroup_tree_is_within(const struct cgroup_tree *tree, uint32_t node, uint32_t top);
