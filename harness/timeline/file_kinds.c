#include "timeline/file_kinds.h"

#include <endian.h>
#include <string.h>

#define AT(offset, magic) offset, sizeof(magic) - 1, magic
#define UNPACK "; unpack it first"
#define UTF_16 "text in UTF-16; save it as UTF-8, as with iconv -f UTF-16 -t UTF-8"
#define JSON "JSON, such as a result or an export; give the timeline or trace that it came from"
#define PART_OF_LTTNG "one file of an LTTng trace; give its folder"

/* A page of the kernel's ring buffer begins with a time, and then how many bytes it holds. */
#define RING_HEADER_BYTES 16
#define RING_LARGEST_PAGE 65536
#define RING_LOSS_FLAGS ((uint64_t)3 << 30)

static const struct {
    size_t offset;
    size_t size;
    const char *magic;
    const char *what;
} kinds[] = {
    {AT(0, "\xff\xfe"), UTF_16},
    {AT(0, "\xfe\xff"), UTF_16},
    {AT(0, "PK\x03\x04"), "a zip archive" UNPACK},
    {AT(257, "ustar"), "a tar archive" UNPACK},
    {AT(0, "\xfd"
           "7zXZ"),
     "compressed with xz" UNPACK},
    {AT(0, "\x28\xb5\x2f\xfd"), "compressed with zstd" UNPACK},
    {AT(0, "BZh"), "compressed with bzip2" UNPACK},
    {AT(0, "\x04\x22\x4d\x18"), "compressed with lz4" UNPACK},
    {AT(0, "TRACE:\n\x78"), "a trace that atrace compressed; record it without -z"},
    {AT(0, "\xc1\x1f\xfc\xc1"), PART_OF_LTTNG},
    {AT(0, "\x57\x1d\xd1\x75"), PART_OF_LTTNG},
    {AT(0, "/* CTF "), PART_OF_LTTNG},
    {AT(0, "2ELIFREP"),
     "a perf.data of the other byte order; give what perf script prints on its host"},
    {AT(0, "\x7f"
           "ELF"),
     "a program or an object; give a timeline, and the object with --variant"},
    {AT(0, "{\n"), JSON},
    {AT(0, "{\""), JSON},
};

static bool has_control_bytes(struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if ((unsigned char)bytes.data[i] < '\t')
            return true;
    return false;
}

/* Its first byte is the tag of a packet, which in text would be a blank line. */
bool file_kind_is_perfetto(struct bytes beginning)
{
    return beginning.size && *beginning.data == '\n' && has_control_bytes(beginning);
}

/* Text with no byte order mark, whose every other byte is 0. */
static bool is_utf_16(struct bytes bytes)
{
    size_t zeroes[2] = {0};
    for (size_t i = 0; i < bytes.size; i++)
        zeroes[i % 2] += !bytes.data[i];
    return bytes.size > RING_HEADER_BYTES && zeroes[0] + zeroes[1] >= bytes.size / 2 &&
           (!zeroes[0] || !zeroes[1]);
}

static bool is_ring_page(struct bytes bytes)
{
    uint64_t words[2] = {0};
    if (bytes.size <= RING_HEADER_BYTES)
        return false;

    memcpy(words, bytes.data, sizeof words);
    uint64_t held = (uint32_t)le64toh(words[1]) & ~RING_LOSS_FLAGS;
    uint32_t upper = (uint32_t)(le64toh(words[1]) >> 32);
    return words[0] && held && held < RING_LARGEST_PAGE && held % 4 == 0 &&
           (!upper || upper == UINT32_MAX);
}

const char *file_kind_unreadable(struct bytes beginning)
{
    if (is_ring_page(beginning))
        return "raw pages of ftrace's buffer, which do not say what their events are; give the "
               "kernel's trace file, or a trace.dat";

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].offset + kinds[i].size <= beginning.size &&
            memcmp(beginning.data + kinds[i].offset, kinds[i].magic, kinds[i].size) == 0)
            return kinds[i].what;
    return is_utf_16(beginning) ? UTF_16 : NULL;
}
