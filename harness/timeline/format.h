/* The constants of the recording format, which docs/timelines.md describes. */
#pragma once

#include <stdint.h>

/* The first byte is not text, and the line ending shows up a transfer that converts text. */
#define FORMAT_MAGIC "\x89SWMK\r\n\x1a"
#define FORMAT_MAGIC_SIZE 8
/*
 * Version 2 is the same, with no start, CPU or parent in a task's record. Version 1 has besides
 * only one round, and no record past EVENT_SNAPSHOT.
 */
#define FORMAT_VERSION 3
#define FORMAT_NAME_LIMIT 200
#define FORMAT_BLOCK_LIMIT ((uint32_t)1 << 20)
#define FORMAT_SCALE_UNIT 1000000

/* Little-endian, like the version. */
struct block_header {
    uint32_t length;
    uint32_t complement; /* of the length: tells a damaged length from a cut-off file */
    uint32_t checksum;   /* CRC-32 of the payload */
};

/* Signed differences are stored with the sign in the lowest bit. */
static inline uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t stored)
{
    return stored >> 1 ^ (0 - (stored & 1));
}
