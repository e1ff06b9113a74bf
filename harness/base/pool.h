/* A pool owns allocations that die together. Running out of memory ends the process (exit 3). */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct pool;

struct pool *pool_new(void);
void pool_free(struct pool *pool);
void pool_free_at(struct pool **pool);
/* Declares a pool that is freed when its scope ends. */
#define SCOPED_POOL(name) struct pool *name __attribute__((cleanup(pool_free_at))) = pool_new()

/* Has `child` die with `parent` if `keep`, and else frees it now. Returns `keep`. */
bool pool_keep_if(struct pool *parent, struct pool *child, bool keep);

/* Zeroed memory. */
void *pool_alloc(struct pool *pool, size_t count, size_t size) __attribute__((returns_nonnull));
/* Frees one allocation before its pool dies. */
void pool_release(void *memory);
/* Calls `cleanup(argument)` when the pool dies; the last registered runs first. */
void pool_defer(struct pool *pool, void (*cleanup)(void *), void *argument);
/* Closes `fd` when the pool dies, unless it is negative. Returns it, with errno untouched. */
int pool_fd(struct pool *pool, int fd);
char *pool_printf(struct pool *pool, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
char *pool_strdup(struct pool *pool, const char *text) __attribute__((returns_nonnull));

#define NEW(pool, type) ((type *)pool_alloc(pool, 1, sizeof(type)))
#define NEW_ARRAY(pool, type, count) ((type *)pool_alloc(pool, count, sizeof(type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A growing array. All zero is the empty list. Adding may move the items. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Appends a zeroed item and returns it. `list` points to any LIST. */
void *list_add(struct pool *pool, void *list, size_t item_size) __attribute__((returns_nonnull));
/* Appends `count` zeroed items and returns the first. */
void *list_extend(struct pool *pool, void *list, size_t item_size, size_t count)
    __attribute__((returns_nonnull));

#define ADD(pool, list) ((__typeof__((list).items))list_add(pool, &(list), sizeof *(list).items))
#define EXTEND(pool, list, more)                                                                   \
    ((__typeof__((list).items))list_extend(pool, &(list), sizeof *(list).items, more))
#define PUSH(pool, list, ...)                                                                      \
    do {                                                                                           \
        __typeof__(*(list).items) pushed = __VA_ARGS__;                                            \
        *ADD(pool, list) = pushed;                                                                 \
    } while (0)
#define EACH(item, list)                                                                           \
    for (__typeof__(&*(list).items) item = (list).items;                                           \
         item && (size_t)(item - (list).items) < (list).count; item++)

typedef LIST(const char *) text_list;
typedef LIST(double) number_list;
typedef LIST(uint32_t) id_list;

bool id_list_has(id_list list, uint32_t id);
