/* An object's file, read, linked and replayed on a small synthetic host. */
#include "fuzz.h"

#include "base/clock.h"
#include "timeline/synthetic.h"

#include <sys/mman.h>
#include <unistd.h>

static struct bytes small_host(void)
{
    static struct pool *pool;
    static struct bytes bytes;
    if (pool)
        return bytes;

    struct error err;
    uint64_t switches = 0;
    pool = pool_new();
    int fd = memfd_create("timeline", 0);
    struct result *run = shape_blank(&result_shape, NEW(pool, struct result));
    run->schema = RESULT_SCHEMA;
    synthetic_generate(writer_on(pool, fd, "timeline"), run,
                       (struct synthetic_host){2, 30 * MILLISECOND_NS, true}, &switches, &err);
    file_read(pool, pool_printf(pool, "/proc/self/fd/%d", fd), 1 << 20, &bytes, &err);
    return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_POOL(pool);
    struct error err;
    struct bytes host = small_host();
    int fd = pool_fd(pool, memfd_create("object", 0));
    if (write(fd, data, size) != (ssize_t)size)
        return 0;

    struct timeline *timeline =
        timeline_open_stream(pool, input_stream(pool, host.data, host.size), "fuzz", &err);
    struct scenario scenario = replay_scenario(timeline);
    if (spec_parse(pool, pool_printf(pool, "/proc/self/fd/%d", fd), NULL, NULL,
                   ADD(pool, scenario.variants), &err))
        replay(pool, timeline, &scenario, (struct replay_options){.program_ns = NAN, .threads = 1},
               shape_blank(&result_shape, NEW(pool, struct result)), &err);
    return 0;
}
