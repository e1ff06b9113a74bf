/* The [INTERVAL [COUNT]] of the commands that print a line at a time. */
#pragma once

#include "cli/command.h"

struct ticker {
    uint64_t interval_ns;
    uint64_t count; /* 0: until interrupted */
    uint64_t done;
    uint64_t due_ns;
};

/* They are the operands from `first` on. */
bool ticker_parse(const struct arguments *arguments, size_t first, struct ticker *ticker,
                  struct error *err);
/* Begins the next interval; false when the count is reached or a stop has been requested. */
bool ticker_next(struct ticker *ticker);
/* Sleeps for a tenth of a second at most; false when the interval is over. */
bool ticker_doze(const struct ticker *ticker);
/* "HH:MM:SS  " with --timestamp, else nothing. For a heading, as wide. */
const char *ticker_stamp(struct pool *pool, const struct arguments *arguments, bool heading);
