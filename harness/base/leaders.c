#include "base/leaders.h"

#include <sys/param.h>

void leaders_offer(struct leaders *leaders, size_t limit, const void *item, double amount)
{
    size_t at = leaders->count;
    if (!(amount > 0))
        return;
    for (; at > 0 && leaders->amounts[at - 1] < amount; at--) {
        leaders->items[at] = leaders->items[at - 1];
        leaders->amounts[at] = leaders->amounts[at - 1];
    }
    leaders->items[at] = item;
    leaders->amounts[at] = amount;
    leaders->count = MIN(leaders->count + 1, MIN(limit, LEADERS_MOST));
}
