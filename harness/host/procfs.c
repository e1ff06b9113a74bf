#include "host/procfs.h"

#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Field numbers as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_SESSION = 6,
    STAT_USER = 14,
    STAT_SYSTEM,
    STAT_REAPED_USER,
    STAT_REAPED_SYSTEM,
    STAT_START = 22
};

static bool read_process(int proc, const char *name, struct procfs_process *process)
{
    char path[300];
    char line[1024];
    snprintf(path, sizeof path, "%s/stat", name);
    int fd = openat(proc, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, line, sizeof line - 1);
    close(fd);
    line[length > 0 ? length : 0] = '\0';

    /* The name, in brackets, can hold anything. One letter of state follows it. */
    char *rest = strrchr(line, ')');
    if (!rest || strlen(rest) < strlen(") S "))
        return false;
    rest += strlen(") S");
    uint64_t fields[STAT_START + 1];
    for (int field = STAT_PARENT; field <= STAT_START; field++)
        fields[field] = strtoull(rest, &rest, 10);
    *process = (struct procfs_process){(uint32_t)strtoul(name, NULL, 10),
                                       (uint32_t)fields[STAT_PARENT],
                                       fields[STAT_USER] + fields[STAT_SYSTEM],
                                       fields[STAT_REAPED_USER] + fields[STAT_REAPED_SYSTEM],
                                       fields[STAT_START],
                                       (uint32_t)fields[STAT_SESSION]};
    return true;
}

bool procfs_scan(void (*visit)(const struct procfs_process *process, void *context), void *context,
                 struct error *err)
{
    DIR *proc = opendir("/proc");
    if (!proc)
        return FAIL(err, "cannot list /proc: %m");
    for (struct dirent *entry = readdir(proc); entry; entry = readdir(proc)) {
        struct procfs_process process;
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9' &&
            read_process(dirfd(proc), entry->d_name, &process))
            visit(&process, context);
    }
    closedir(proc);
    return true;
}

uint32_t procfs_own_pid(void)
{
    char link[32] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 ? (uint32_t)strtoul(link, NULL, 10)
                                                             : 0;
}

bool procfs_check_own(struct error *err)
{
    return procfs_own_pid() == (uint32_t)getpid() ||
           FAIL(err,
                "/proc belongs to another PID namespace; mount this one's (unshare --mount-proc)");
}

const char *procfs_name(struct pool *pool, uint32_t pid)
{
    return file_text(pool, pool_printf(pool, "/proc/%u/comm", pid));
}

bool procfs_is_confined(void)
{
    static const ino_t first_namespace = 0xEFFFFFFC; /* the kernel's PROC_PID_INIT_INO */
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != first_namespace;
}
