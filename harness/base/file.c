#include "base/file.h"

#include "base/parse.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_CHUNK 4096
#define MOST_LINKS 40
#define KERNEL_FILE_LIMIT ((size_t)64 << 20)

bool file_read(struct pool *pool, const char *path, size_t limit, struct bytes *bytes,
               struct error *err)
{
    SCOPED_POOL(scope);
    int fd = pool_fd(scope, open(path, O_RDONLY | O_CLOEXEC));
    LIST(char) content = {0};
    ssize_t got = fd < 0 ? -1 : 1;
    while (got > 0 && content.count <= limit) {
        got = read(fd, EXTEND(pool, content, READ_CHUNK), READ_CHUNK);
        content.count -= READ_CHUNK - (size_t)(got > 0 ? got : 0);
    }
    if (got < 0)
        return REJECT(err, "%s: %m", path);
    if (content.count > limit)
        return REJECT(err, "%s: larger than the limit of %zu KiB", path, limit >> 10);
    *bytes = (struct bytes){content.items, content.count};
    return true;
}

const char *file_text(struct pool *pool, const char *path)
{
    struct bytes bytes;
    struct error ignored;
    if (!file_read(pool, path, KERNEL_FILE_LIMIT, &bytes, &ignored))
        return NULL;
    while (bytes.size && isspace((unsigned char)bytes.data[bytes.size - 1]))
        bytes.data[--bytes.size] = '\0';
    return bytes.data;
}

double file_number(const char *path, const char *key)
{
    SCOPED_POOL(pool);
    const char *text = file_text(pool, path);
    while (text && key && !text_starts(text, key)) {
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
    if (!text)
        return NAN;
    char *end = NULL;
    text += key ? strlen(key) : 0;
    double number = strtod(text, &end);
    return end == text ? NAN : number;
}

const char *file_beginning(struct pool *pool, const char *path, size_t size)
{
    SCOPED_POOL(scope);
    struct stat status;
    char *text = pool_alloc(pool, size + 1, 1);
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                 ? pool_fd(scope, open(path, O_RDONLY | O_CLOEXEC))
                 : -1;
    return fd >= 0 && read(fd, text, size) > 0 ? text : "";
}

static const char *resolve(struct pool *pool, const char *path, int *links_left)
{
    char *buffer = pool_alloc(pool, PATH_MAX, 1);
    if (realpath(path, buffer))
        return buffer;

    const char *name = basename(pool_strdup(pool, path));
    const char *parent = dirname(pool_strdup(pool, path));
    if (text_equal(parent, path))
        return path;
    parent = resolve(pool, parent, links_left);
    if (text_equal(name, "."))
        return parent;
    if (text_equal(name, ".."))
        return dirname(pool_strdup(pool, parent));

    /* It may be a link to what does not exist yet. */
    const char *joined = pool_printf(pool, "%s/%s", text_equal(parent, "/") ? "" : parent, name);
    ssize_t length = readlink(joined, buffer, PATH_MAX - 1);
    if (length < 0 || --*links_left < 0)
        return joined;
    buffer[length] = '\0';
    const char *target = *buffer == '/' ? buffer : pool_printf(pool, "%s/%s", parent, buffer);
    return resolve(pool, target, links_left);
}

const char *file_resolve(struct pool *pool, const char *path)
{
    int links_left = MOST_LINKS;
    return resolve(pool, path, &links_left);
}

bool file_is_within(const char *inner, const char *outer)
{
    SCOPED_POOL(pool);
    return text_starts(pool_printf(pool, "%s/", file_resolve(pool, inner)),
                       pool_printf(pool, "%s/", file_resolve(pool, outer)));
}

text_list file_list(struct pool *pool, const char *folder)
{
    text_list names = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return names;

    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            PUSH(pool, names, pool_strdup(pool, entry->d_name));
    closedir(listing);
    return names;
}

text_list file_glob(struct pool *pool, const char *pattern)
{
    text_list paths = {0};
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            PUSH(pool, paths, pool_strdup(pool, found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *file_find_program(struct pool *pool, const char *name, const char *directory)
{
    if (strchr(name, '/')) {
        const char *path =
            *name == '/' || !directory ? name : pool_printf(pool, "%s/%s", directory, name);
        return is_program(path) ? path : NULL;
    }
    const char *search = getenv("PATH");
    text_list directories = parse_split(pool, search ? search : "/usr/bin:/bin", ':');
    EACH(entry, directories) {
        const char *path = pool_printf(pool, "%s/%s", **entry ? *entry : ".", name);
        if (is_program(path))
            return path;
    }
    return NULL;
}

bool invoking_user(uid_t *uid, gid_t *gid)
{
    const char *user = getenv("SUDO_UID");
    const char *group = getenv("SUDO_GID");
    uint64_t user_id = 0;
    uint64_t group_id = 0;
    struct error ignored;
    if (geteuid() != 0 || !user || !group ||
        !parse_count(user, 1, UINT32_MAX - 1, &user_id, &ignored) ||
        !parse_count(group, 0, UINT32_MAX - 1, &group_id, &ignored))
        return false;
    *uid = (uid_t)user_id;
    *gid = (gid_t)group_id;
    return true;
}

/* Some file systems have no owners; the file is still of use there. */
static bool give_away(int directory, const char *path)
{
    uid_t uid = 0;
    gid_t gid = 0;
    return !invoking_user(&uid, &gid) ||
           fchownat(directory, path, uid, gid, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0;
}

bool file_create_directory(const char *path)
{
    if (mkdir(path, 0777) != 0)
        return false;
    give_away(AT_FDCWD, path);
    return true;
}

bool file_make_directory(const char *path, struct error *err)
{
    SCOPED_POOL(pool);
    if (!*path)
        return REJECT(err, "a folder's name is empty");
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const char *partial = pool_printf(pool, "%.*s", (int)(end - path), path);
        if (!file_create_directory(partial) && errno != EEXIST)
            return FAIL(err, "cannot create the folder %s: %m", partial);
    }
    return true;
}

bool file_lock(struct pool *pool, const char *path, struct error *err)
{
    /* NFS locks a file only if it is open for writing, which a folder cannot be. */
    int fd = pool_fd(pool, open(path, O_WRONLY | O_CLOEXEC));
    if (fd < 0)
        fd = pool_fd(pool, open(path, O_RDONLY | O_CLOEXEC));
    if (fd < 0)
        return FAIL(err, "cannot write %s: %m", path);

    bool locked = flock(fd, LOCK_EX | LOCK_NB) == 0;
    if (!locked && errno != EWOULDBLOCK)
        return FAIL(err, "cannot lock %s: %m", path);

    /* The last holder may have put another file in its place since it was opened. */
    struct stat held;
    struct stat named;
    if (!locked || fstat(fd, &held) != 0 || stat(path, &named) != 0 || held.st_ino != named.st_ino)
        return REJECT(err, "another switchmark is writing %s; wait for it, or choose another name",
                      path);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_tree(void *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void pool_tree(struct pool *pool, const char *path)
{
    pool_defer(pool, remove_tree, (void *)path);
}

static const char *temporary_parent(void)
{
    const char *parent = getenv("TMPDIR");
    return parent && *parent ? parent : "/tmp";
}

const char *file_reserve_temporary(struct pool *pool, const char *stem, const char *suffix)
{
    char *path = pool_printf(pool, "%s/%s-XXXXXX%s", temporary_parent(), stem, suffix);
    int fd = mkostemps(path, (int)strlen(suffix), O_CLOEXEC);
    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}

const char *file_temporary_directory(struct pool *pool, struct error *err)
{
    char *path = pool_printf(pool, "%s/switchmark-XXXXXX", temporary_parent());
    if (!mkdtemp(path)) {
        FAIL(err, "cannot create %s: %m", path);
        return NULL;
    }
    give_away(AT_FDCWD, path);
    pool_tree(pool, path);
    return path;
}

int file_create(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        give_away(fd, "");
    return fd;
}

static void discard(void *argument)
{
    struct output *output = argument;
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
}

static bool names_descriptor(const char *path)
{
    return text_equal(path, "/dev/stderr") || text_starts(path, "/dev/fd/") ||
           text_starts(path, "/proc/");
}

/* A file that is replaced keeps its mode, and the links that lead to it. */
static void open_beside(struct pool *pool, struct output *output, const struct stat *replaced)
{
    char *target = replaced ? realpath(output->path, NULL) : NULL;
    if (target) {
        pool_defer(pool, free, target);
        output->path = target;
    }
    const char *temporary = pool_printf(pool, "%s.%d.part", output->path, getpid());
    int fd = file_create(temporary);
    if (fd < 0)
        return;
    if (replaced)
        fchmod(fd, replaced->st_mode & ACCESSPERMS);
    output->temporary = temporary;
    output->stream = fdopen(fd, "w");
}

struct output *output_open(struct pool *pool, const char *path, struct error *err)
{
    struct output *output = NEW(pool, struct output);
    struct stat status;
    pool_defer(pool, discard, output);
    output->path = path;
    if (!path || text_equal(path, "-") || text_equal(path, "/dev/stdout")) {
        *output = (struct output){stdout, "standard output", NULL};
    } else if (stat(path, &status) != 0) {
        open_beside(pool, output, NULL);
    } else if (S_ISREG(status.st_mode) && !names_descriptor(path)) {
        open_beside(pool, output, &status);
    } else {
        output->stream = fopen(path, "ae");
    }
    if (!output->stream) {
        FAIL(err, "cannot write %s: %m", path);
        return NULL;
    }
    return output;
}

bool stream_has_no_reader(FILE *stream)
{
    struct pollfd watched = {.fd = fileno(stream)};
    struct stat status;
    return fstat(watched.fd, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) && poll(&watched, 1, 0) == 1 &&
           watched.revents & (POLLERR | POLLHUP);
}

bool stream_flush(FILE *stream)
{
    return (fflush(stream) == 0 && !ferror(stream)) || stream_has_no_reader(stream);
}

bool output_commit(struct output *output, struct error *err)
{
    if (!stream_flush(output->stream) ||
        (output->temporary &&
         (fsync(fileno(output->stream)) != 0 || rename(output->temporary, output->path) != 0)))
        return FAIL(err, "cannot write %s: %m", output->path);
    output->temporary = NULL;
    return true;
}

static void close_stream(void *stream)
{
    fclose(stream);
}

FILE *pool_stream(struct pool *pool, FILE *stream)
{
    if (stream)
        pool_defer(pool, close_stream, stream);
    return stream;
}

FILE *file_temporary(struct pool *pool, struct error *err)
{
    char *path = pool_printf(pool, "%s/switchmark-XXXXXX", temporary_parent());
    int fd = mkostemp(path, O_CLOEXEC);
    FILE *stream = fd >= 0 && unlink(path) == 0 ? pool_stream(pool, fdopen(fd, "w+")) : NULL;
    if (!stream)
        FAIL(err, "cannot make a temporary file %s: %m; set TMPDIR", path);
    return stream;
}

bool file_is_same(const char *left, const char *right)
{
    struct stat first;
    struct stat second;
    return right && stat(left, &first) == 0 && stat(right, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
