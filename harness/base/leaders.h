/* The few largest of a stream of items. */
#pragma once

#include <stddef.h>

#define LEADERS_MOST 10

/* All zero is empty. The largest comes first. */
struct leaders {
    const void *items[LEADERS_MOST + 1];
    double amounts[LEADERS_MOST + 1];
    size_t count;
};

/* Keeps the item if its amount is positive and among the `limit` largest so far. */
void leaders_offer(struct leaders *leaders, size_t limit, const void *item, double amount);
