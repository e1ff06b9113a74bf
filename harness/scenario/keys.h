/* What the readers of a scenario file's sections share. Private to this folder. */
#pragma once

#include "scenario/document.h"
#include "scenario/load.h"

struct keys {
    struct pool *pool;
    const char *file;
    const char *directory;
    const struct surroundings *surroundings;
    struct scenario *scenario;
    struct error *err;
};

/* Says where the error now in keys->err lies: "FILE:LINE: key: ...". Returns false. */
bool keys_blame(const struct keys *keys, const struct node *node);
#define REJECT_AT(keys, node, ...)                                                                 \
    (error_set((keys)->err, STATUS_BAD_INPUT, __VA_ARGS__), keys_blame(keys, node), error_result())

/* Puts each member of `map` in `found` at the position of its name. Any other key is an error. */
bool keys_sort(const struct keys *keys, const struct node *map, const char *const *names,
               size_t count, const struct node **found);
bool keys_text(const struct keys *keys, const struct node *node, const char **text);
bool keys_switch(const struct keys *keys, const struct node *node, bool *is_on);
/* Letters, digits, _ and `signs`. */
bool keys_name(const struct keys *keys, const struct node *node, const char *signs,
               const char **name);
/* A path, which starts from the scenario file's folder. */
bool keys_path(const struct keys *keys, const struct node *node, const char **path);
/* A list of scalars, or one scalar. */
bool keys_words(const struct keys *keys, const struct node *node, text_list *words);
bool keys_pairs(const struct keys *keys, const struct node *node, label_list *pairs);
/* A variant, which YAML takes for a map when it is written "sampled: 100". */
bool keys_variant(const struct keys *keys, const struct node *node, struct variant_spec *spec);
/* Reads each item of a list, which may be NULL. */
bool keys_each(const struct keys *keys, const struct node *list,
               bool (*read)(const struct keys *, const struct node *));

/* One of `names`, by its position. */
bool keys_choice(const struct keys *keys, const struct node *node, const char *const *names,
                 size_t count, size_t *row);
/* An argument list, with {cpus} and {seed} filled in. */
bool keys_command(const struct keys *keys, const struct node *node, text_list *command);
bool keys_directory(const struct keys *keys, const struct node *node, struct tree_spec *tree);
bool keys_environment(const struct keys *keys, const struct node *node, struct tree_spec *tree);
/* Whether `program` seems to be a whole command line, written where a list belongs. */
bool keys_is_shell_line(const struct node *node, const char *program);
bool keys_check_program(const struct keys *keys, const struct node *node, const char *name,
                        const char *directory);

bool keys_progress(const struct keys *keys, const struct node *node,
                   struct progress_source *source);
/* Adds it to the last workload. */
bool keys_read_measure(const struct keys *keys, const struct node *node);

/* An agent's `metrics`, once its command has been read. */
bool keys_read_metrics(const struct keys *keys, const struct node *node, struct agent_spec *agent);
bool keys_read_agent(const struct keys *keys, const struct node *node);
bool keys_read_layout(const struct keys *keys, const struct node *node);
bool keys_read_maps(const struct keys *keys, const struct node *node);
bool keys_read_workload(const struct keys *keys, const struct node *node);
