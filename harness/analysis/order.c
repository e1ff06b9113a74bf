#include "analysis/order.h"

#include "base/random.h"

#include <sys/param.h>

struct order order_new(struct pool *pool, size_t count, uint64_t seed)
{
    return (struct order){count, seed, NEW_ARRAY(pool, size_t, count),
                          NEW_ARRAY(pool, size_t, count), NEW_ARRAY(pool, size_t, count)};
}

/* Each run of `count` blocks is a cyclic Latin square with its symbols, rows and columns shuffled
 * afresh. */
size_t order_at(struct order *order, size_t block, size_t position)
{
    if (block % order->count == 0 && position == 0) {
        random_permutation(&order->random, order->symbols, order->count);
        random_permutation(&order->random, order->rows, order->count);
        random_permutation(&order->random, order->columns, order->count);
    }
    return order
        ->symbols[(order->rows[block % order->count] + order->columns[position]) % order->count];
}

size_t order_balanced_blocks(size_t wanted, size_t count)
{
    return wanted == 1 || count == 0 ? wanted : roundup(wanted, count);
}
