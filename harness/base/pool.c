#include "base/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Precedes each allocation and links it into its pool's ring. */
struct block {
    struct block *previous;
    struct block *next;
};

struct deferred {
    void (*cleanup)(void *);
    void *argument;
    struct deferred *next;
};

struct pool {
    struct block ring;
    struct deferred *deferred;
};

static void *must(void *memory)
{
    if (!memory) {
        fputs("switchmark: out of memory\n", stderr);
        _exit(STATUS_CANNOT_MEASURE);
    }
    return memory;
}

static size_t block_size(size_t count, size_t size)
{
    if (size && count > (SIZE_MAX - sizeof(struct block)) / size)
        must(NULL);
    return sizeof(struct block) + count * size;
}

static void *link_block(struct block *block)
{
    block->previous->next = block;
    block->next->previous = block;
    return block + 1;
}

struct pool *pool_new(void)
{
    struct pool *pool = must(calloc(1, sizeof *pool));
    pool->ring = (struct block){&pool->ring, &pool->ring};
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    for (struct deferred *deferred = pool->deferred; deferred; deferred = deferred->next)
        deferred->cleanup(deferred->argument);
    for (struct block *block = pool->ring.next, *next; block != &pool->ring; block = next) {
        next = block->next;
        free(block);
    }
    free(pool);
}

void pool_free_at(struct pool **pool)
{
    pool_free(*pool);
}

void *pool_alloc(struct pool *pool, size_t count, size_t size)
{
    struct block *block = must(calloc(1, block_size(count, size)));
    *block = (struct block){&pool->ring, pool->ring.next};
    return link_block(block);
}

void pool_release(void *memory)
{
    if (!memory)
        return;
    struct block *block = (struct block *)memory - 1;
    block->previous->next = block->next;
    block->next->previous = block->previous;
    free(block);
}

void pool_defer(struct pool *pool, void (*cleanup)(void *), void *argument)
{
    struct deferred *deferred = NEW(pool, struct deferred);
    *deferred = (struct deferred){cleanup, argument, pool->deferred};
    pool->deferred = deferred;
}

static void close_fd(void *fd)
{
    close(*(int *)fd);
}

int pool_fd(struct pool *pool, int fd)
{
    if (fd >= 0) {
        int *kept = NEW(pool, int);
        *kept = fd;
        pool_defer(pool, close_fd, kept);
    }
    return fd;
}

char *pool_printf(struct pool *pool, const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    char *copy = pool_strdup(pool, must(length < 0 ? NULL : text));
    free(text);
    return copy;
}

char *pool_strdup(struct pool *pool, const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(pool_alloc(pool, size, 1), text, size);
}

void *list_extend(struct pool *pool, void *list, size_t item_size, size_t count)
{
    /* Copied, because every LIST is a distinct type of this one shape. */
    LIST(char) any;
    memcpy(&any, list, sizeof any);
    if (!any.items) {
        any.capacity = count;
        any.items = pool_alloc(pool, count, item_size);
    } else if (any.count + count > any.capacity) {
        any.capacity = MAX(any.capacity * 2, any.count + count);
        struct block *block = (struct block *)any.items - 1;
        any.items = link_block(must(realloc(block, block_size(any.capacity, item_size))));
    }
    void *first = memset(any.items + any.count * item_size, 0, count * item_size);
    any.count += count;
    memcpy(list, &any, sizeof any);
    return first;
}

void *list_add(struct pool *pool, void *list, size_t item_size)
{
    return list_extend(pool, list, item_size, 1);
}

bool id_list_has(id_list list, uint32_t id)
{
    EACH(item, list)
        if (*item == id)
            return true;
    return false;
}

static void free_child(void *child)
{
    pool_free(child);
}

bool pool_keep_if(struct pool *parent, struct pool *child, bool keep)
{
    if (keep)
        pool_defer(parent, free_child, child);
    else
        pool_free(child);
    return keep;
}
