/* Programs on kernel functions, of each kind. Not every kernel allows them. */
#include "kernel.h"

SEC("fentry/vfs_read")
int read_begins(void *ctx)
{
    return 0;
}

SEC("kprobe/vfs_read")
int read_probed(void *ctx)
{
    return 0;
}

SEC("fexit/vfs_read")
int read_ends(void *ctx)
{
    return 0;
}

SEC("kprobe/vfs_write")
int write_begins(void *ctx)
{
    return 0;
}

SEC("kretprobe/vfs_write")
int write_ends(void *ctx)
{
    return 0;
}

SEC("raw_tp/sched_wakeup")
int on_wakeup(void *ctx)
{
    return 0;
}
