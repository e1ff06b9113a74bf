/* Recorded timelines. Checksums are put right first, or no mutation would reach the records. */
#include "fuzz.h"
#include "timeline/format.h"

#include <string.h>
#include <zlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_POOL(pool);
    unsigned char *copy = memcpy(pool_alloc(pool, size, 1), data, size);
    struct block_header header;
    for (size_t at = FORMAT_MAGIC_SIZE + sizeof(uint32_t); at + sizeof header <= size;
         at += sizeof header + header.length) {
        memcpy(&header, copy + at, sizeof header);
        if (header.length > size - at - sizeof header)
            header.length = (uint32_t)(size - at - sizeof header);
        header.complement = ~header.length;
        header.checksum = (uint32_t)crc32(0, copy + at + sizeof header, header.length);
        memcpy(copy + at, &header, sizeof header);
    }
    replay_and_export(size % 16 ? copy : data, size);
    return 0;
}
