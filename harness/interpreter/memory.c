#include "interpreter/memory.h"

#include "interpreter/kernel.h"

#include <inttypes.h>

static void refuse(struct machine *machine, const char *verb, uint64_t pointer, uint64_t size)
{
    uint32_t id = REGION_OF(pointer);
    const struct machine_map *map = machine->regions[id].map;
    const char *where = "that it has no pointer to";
    if (id == 0 && SLOT_OF(pointer) == 0)
        where = "through a null pointer";
    else if (id == REGION_STACK)
        where = "outside its stack";
    else if (id >= REGION_CONTEXT && id <= REGION_CGROUPS)
        where = "of the kernel's";

    if (map)
        machine_fault(machine, FAULT_INVALID, "it %s %" PRIu64 " bytes at offset %u of %s%s", verb,
                      size, OFFSET_OF(pointer), map->definition.name,
                      map->definition.is_read_only ? ", which is read-only"
                                                   : ", outside its value");
    else
        machine_fault(machine, FAULT_INVALID, "it %s %" PRIu64 " bytes %s", verb, size, where);
}

const char *memory_read_other(struct machine *machine, uint64_t pointer, uint64_t size)
{
    uint32_t id = REGION_OF(pointer);
    if (machine->kernel && id >= REGION_CONTEXT && id <= REGION_CGROUPS)
        return kernel_read(machine, pointer, size);

    refuse(machine, "reads", pointer, size);
    return NULL;
}

char *memory_refuse_write(struct machine *machine, uint64_t pointer, uint64_t size)
{
    refuse(machine, "writes", pointer, size);
    return NULL;
}

/* Where the low `size` bytes of a 64-bit number lie. */
static size_t low_end(uint32_t size)
{
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(uint64_t) - size : 0;
}

uint64_t word_load(const char *place, uint32_t size)
{
    uint64_t value = 0;
    memcpy((char *)&value + low_end(size), place, size);
    return value;
}

void word_store(char *place, uint32_t size, uint64_t value)
{
    memcpy(place, (char *)&value + low_end(size), size);
}
