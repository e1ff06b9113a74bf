/* Reads a folder of results into a fleet. It changes nothing there. */
#pragma once

#include "fleet/fleet.h"

#define ACCEPTED_FILE "accepted.txt"

struct store_options {
    /* Called on any thread, with each result as far as it was read. May be NULL. */
    void (*visit)(void *context, struct pool *pool, struct result *result);
    void *context;
};

/* Every result.json beneath the folder. What cannot be used goes in `passed_over`, with the reason.
 */
bool store_read(struct fleet *fleet, const char *folder, struct store_options options,
                text_list *passed_over, struct error *err);
/* Adds the ids in the folder's ACCEPTED_FILE, if it has one. */
bool store_read_accepted(struct pool *pool, const char *folder, text_list *ids, struct error *err);
/* Refuses what does not begin with a date. */
bool store_check_id(const char *id, struct error *err);
