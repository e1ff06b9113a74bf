#include "subject/counting/census.h"

#include "base/text.h"
#include "subject/counting/sizes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/param.h>

#define BATCH_BYTES (1 << 20)
/* A hash needs room for the whole of one bucket. */
#define LEAST_BATCH_ENTRIES 64

struct watched_map {
    const struct bpf_map *map;
    struct map_result *out;
    uint64_t digest; /* at the last look, as is the next */
    double stores;
    struct map_looks looks; /* all but the first */
};

struct census {
    struct pool *pool;
    struct variant_result *variant;
    LIST(struct watched_map) maps;
};

struct contents {
    double entries; /* NAN if they cannot be listed */
    double used;    /* the entries, as far as the last that is not zero */
    uint64_t digest;
};

static bool is_per_cpu(enum bpf_map_type type)
{
    return type == BPF_MAP_TYPE_PERCPU_HASH || type == BPF_MAP_TYPE_LRU_PERCPU_HASH ||
           type == BPF_MAP_TYPE_PERCPU_ARRAY;
}

/* FNV-1a. */
static uint64_t digest_of(uint64_t digest, const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ bytes[i]) * 0x100000001b3;
    return digest;
}

static struct contents contents_of(const struct bpf_map *map)
{
    SCOPED_POOL(pool);
    size_t key_size = bpf_map__key_size(map);
    size_t value_size = bpf_map__value_size(map);
    if (is_per_cpu(bpf_map__type(map)))
        value_size = roundup(value_size, 8) * (size_t)libbpf_num_possible_cpus();

    size_t batch =
        MIN(MAX(BATCH_BYTES / MAX(value_size, 1), LEAST_BATCH_ENTRIES), bpf_map__max_entries(map));
    unsigned char *keys = pool_alloc(pool, batch, key_size);
    unsigned char *values = pool_alloc(pool, batch, value_size);
    void *cursor = pool_alloc(pool, 1, MAX(key_size, sizeof(uint64_t)));
    struct contents contents = {.digest = 1};
    for (void *from = NULL;; from = cursor) {
        __u32 count = (__u32)batch;
        int code = bpf_map_lookup_batch(bpf_map__fd(map), from, cursor, keys, values, &count, NULL);
        if (!batch || (code != 0 && code != -ENOENT))
            return (struct contents){NAN, NAN, 0};

        size_t filled = count * value_size;
        while (filled && !values[filled - 1])
            filled--;
        if (filled)
            contents.used = contents.entries + ceil((double)filled / (double)value_size);
        contents.entries += count;
        contents.digest = digest_of(contents.digest, keys, count * key_size);
        contents.digest = digest_of(contents.digest, values, count * value_size);
        if (code == -ENOENT)
            return contents;
    }
}

struct census *census_new(struct pool *pool, struct bpf_object *object,
                          struct variant_result *variant)
{
    struct census *census = NEW(pool, struct census);
    const struct bpf_map *map = NULL;
    *census = (struct census){.pool = pool, .variant = variant};
    bpf_object__for_each_map(map, object)
        EACH(out, variant->maps)
            if (text_equal(out->name, sizes_map_name(map)))
                PUSH(pool, census->maps,
                     (struct watched_map){map, out, .digest = contents_of(map).digest});
    return census;
}

/* These show a write that was undone before the next look, or to a map that cannot be listed. */
static double stores_to(const struct variant_result *variant, const char *map)
{
    static const char *const helpers[] = {"bpf_map_update_elem", "bpf_map_push_elem",
                                          "bpf_ringbuf_output",  "bpf_ringbuf_reserve",
                                          "bpf_get_stackid",     "bpf_perf_event_output",
                                          "bpf_task_storage_get"};
    double stores = 0;
    EACH(program, variant->programs)
        EACH(call, program->work.calls)
            for (size_t i = 0; i < COUNT_OF(helpers); i++)
                if (text_equal(call->map, map) && text_equal(call->helper, helpers[i]))
                    stores += rint(call->calls * program->work.runs);
    return stores;
}

void census_note(struct pool *pool, struct map_looks *looks, struct map_look look,
                 struct map_result *map)
{
    PUSH(pool, looks->entries, look.entries);
    looks->written += look.is_written;

    size_t count = looks->entries.count;
    map->written = looks->written / (double)count;
    map->most_entries = fmax(map->most_entries, look.used);
    map->growth = look.entries - looks->entries.items[(count - 1) / 2];
}

void census_take(struct census *census)
{
    EACH(watched, census->maps) {
        struct contents now = contents_of(watched->map);
        double stores = stores_to(census->variant, watched->out->name);
        bool is_written = now.digest != watched->digest || stores != watched->stores;
        census_note(census->pool, &watched->looks,
                    (struct map_look){is_written, now.entries, now.used}, watched->out);
        watched->digest = now.digest;
        watched->stores = stores;
    }
}
