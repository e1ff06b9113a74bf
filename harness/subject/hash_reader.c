#include "subject/readers.h"

#include "subject/object/layout.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/param.h>

#define BATCH_ENTRIES 1024

struct hash_reader {
    struct reader reader;
    int map_fd;
    struct layout_places places;
    size_t key_size;
    size_t value_stride;
    size_t copies; /* of each value: one for each possible CPU in a per-CPU hash */
    char *keys;
    char *values;
};

static bool drain(struct reader *reader, struct pool *pool, charge_list *charges, struct error *err)
{
    struct hash_reader *self = (struct hash_reader *)reader;
    uint64_t cursor = 0;
    for (void *from = NULL;; from = &cursor) {
        __u32 count = BATCH_ENTRIES;
        int code = bpf_map_lookup_and_delete_batch(self->map_fd, from, &cursor, self->keys,
                                                   self->values, &count, NULL);
        if (code != 0 && code != -ENOENT)
            return FAIL(err, "cannot drain its map: %m");
        for (size_t entry = 0; entry < count; entry++) {
            struct layout_entry stored = {self->keys + entry * self->key_size,
                                          self->values + entry * self->copies * self->value_stride,
                                          self->value_stride, self->copies};
            PUSH(pool, *charges, layout_charge(&self->places, stored));
        }
        if (code == -ENOENT)
            return true;
    }
}

struct reader *hash_reader_open(struct pool *pool, struct bpf_object *object,
                                const struct layout *layout, struct error *err)
{
    struct hash_reader *self = NEW(pool, struct hash_reader);
    if (!layout_locate(object, layout, &self->places, err))
        return NULL;
    const struct bpf_map *map = bpf_object__find_map_by_name(object, layout->map);
    bool per_cpu = layout_map_is_per_cpu(map);
    self->reader.drain = drain;
    self->map_fd = bpf_map__fd(map);
    self->key_size = bpf_map__key_size(map);
    self->value_stride = per_cpu ? roundup(bpf_map__value_size(map), 8) : bpf_map__value_size(map);
    self->copies = per_cpu ? (size_t)libbpf_num_possible_cpus() : 1;
    self->keys = pool_alloc(pool, BATCH_ENTRIES, self->key_size);
    self->values = pool_alloc(pool, BATCH_ENTRIES * self->copies, self->value_stride);
    return &self->reader;
}
