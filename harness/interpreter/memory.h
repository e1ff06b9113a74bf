/* Every access that a program or a helper makes. Private to this folder. */
#pragma once

#include "interpreter/maps.h"

#include <string.h>

/* For what is not plain memory. NULL after a fault. */
const char *memory_read_other(struct machine *machine, uint64_t pointer, uint64_t size);
char *memory_refuse_write(struct machine *machine, uint64_t pointer, uint64_t size);

static inline char *memory_place(struct machine *machine, const struct region *region,
                                 uint64_t pointer, uint64_t size, bool writes)
{
    if (region->map)
        map_touch(machine, region->map, SLOT_OF(pointer), OFFSET_OF(pointer), (uint32_t)size,
                  writes);
    return region->base + (size_t)SLOT_OF(pointer) * region->stride + OFFSET_OF(pointer);
}

/* Each is NULL after a fault, and holds until a map or the tasks next grow. `size` is under 2^32.
 */
static inline const char *memory_read(struct machine *machine, uint64_t pointer, uint64_t size)
{
    const struct region *region = &machine->regions[REGION_OF(pointer)];
    if (OFFSET_OF(pointer) + size > region->readable || SLOT_OF(pointer) >= region->slots)
        return memory_read_other(machine, pointer, size);
    return memory_place(machine, region, pointer, size, false);
}

static inline char *memory_write(struct machine *machine, uint64_t pointer, uint64_t size)
{
    const struct region *region = &machine->regions[REGION_OF(pointer)];
    if (OFFSET_OF(pointer) + size > region->writable || SLOT_OF(pointer) >= region->slots)
        return memory_refuse_write(machine, pointer, size);
    return memory_place(machine, region, pointer, size, true);
}

/* An unsigned number of 1, 2, 4 or 8 bytes. */
uint64_t word_load(const char *place, uint32_t size);
void word_store(char *place, uint32_t size, uint64_t value);
