#include "subject/readers.h"

#include "subject/object/layout.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#define BATCH_ENTRIES 1024

struct hash_reader {
    struct reader reader;
    int map_fd;
    enum charge_owner owner;
    struct layout_places places;
    double time_unit_ns;
    size_t key_size;
    size_t value_stride;
    size_t copies; /* of each value: one for each possible CPU in a per-CPU hash */
    char *keys;
    char *values;
};

static uint64_t word_at(const char *bytes, size_t size)
{
    uint64_t wide = 0;
    uint32_t narrow = 0;
    memcpy(size == sizeof wide ? (void *)&wide : (void *)&narrow, bytes, size);
    return wide | narrow;
}

static void decode(const struct hash_reader *self, size_t entry, struct charge *charge)
{
    uint64_t key = word_at(self->keys + entry * self->key_size, self->key_size);
    charge->owner = self->owner;
    charge->names_cgroup = self->places.cgroup.size;
    charge->pid = (uint32_t)key;
    charge->tid = (uint32_t)(self->owner == OWNER_TID ? key : key >> 32);
    for (size_t copy = 0; copy < self->copies; copy++) {
        const char *value = self->values + (entry * self->copies + copy) * self->value_stride;
        if (!charge->cgroup_id)
            charge->cgroup_id =
                word_at(value + self->places.cgroup.offset, self->places.cgroup.size);
        for (size_t metric = 0; metric < METRIC_MAX; metric++)
            charge->values[metric] += (double)word_at(value + self->places.metrics[metric].offset,
                                                      self->places.metrics[metric].size);
    }
    charge->values[0] *= self->time_unit_ns;
}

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
        for (size_t entry = 0; entry < count; entry++)
            decode(self, entry, ADD(pool, *charges));
        if (code == -ENOENT)
            return true;
    }
}

struct reader *hash_reader_open(struct pool *pool, struct bpf_object *object,
                                const struct layout *layout, enum charge_owner owner,
                                struct error *err)
{
    struct hash_reader *self = NEW(pool, struct hash_reader);
    if (!layout_locate(object, layout, &self->places, err))
        return NULL;
    const struct bpf_map *map = bpf_object__find_map_by_name(object, layout->map);
    bool per_cpu = layout_map_is_per_cpu(map);
    self->reader.drain = drain;
    self->map_fd = bpf_map__fd(map);
    self->owner = owner;
    self->time_unit_ns = layout->time_unit_ns;
    self->key_size = bpf_map__key_size(map);
    self->value_stride = per_cpu ? roundup(bpf_map__value_size(map), 8) : bpf_map__value_size(map);
    self->copies = per_cpu ? (size_t)libbpf_num_possible_cpus() : 1;
    self->keys = pool_alloc(pool, BATCH_ENTRIES, self->key_size);
    self->values = pool_alloc(pool, BATCH_ENTRIES * self->copies, self->value_stride);
    return &self->reader;
}
