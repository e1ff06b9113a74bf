/* Reads a ring in which each record that is read brings on more, and prints how many one call took.
 */
#include "host/loader.h"
#include "host/streams.h"
#include "truth.bytes.h"

#include <stdio.h>
#include <unistd.h>

static int receive(void *count, void *data, size_t size)
{
    (void)data, (void)size;
    ++*(size_t *)count;
    return usleep(1);
}

int main(void)
{
    SCOPED_POOL(pool);
    struct error err;
    size_t count = 0;
    struct bpf_object *object = loader_open_embedded(pool, truth_object_bytes, &err);
    struct ring *ring = object && loader_load(object, &err)
                            ? ring_open(pool, object, "sm_task_events", receive, &count, &err)
                            : NULL;
    if (!ring ||
        !loader_attach(pool, bpf_object__find_program_by_name(object, "sm_record"), &err) ||
        usleep(10000) != 0 || !ring_consume(ring, &err))
        return puts(err.message), 1;
    printf("%zu\n", count);
    return 0;
}
