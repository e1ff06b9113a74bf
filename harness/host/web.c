#include "host/web.h"

#include "base/clock.h"
#include "base/text.h"
#include "host/priority.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHUNK_BYTES 65536
#define CURL_TOO_LARGE 63

struct transfer {
    pid_t curl; /* 0 once it has been reaped */
    int page_fd;
    int errors_fd;
};

/* The address goes on standard input, since anyone can read a process's arguments. */
static const char *curl_settings(struct pool *pool, const char *url, uint64_t timeout_ns)
{
    const char *quoted = text_replace(pool, text_replace(pool, url, "\\", "\\\\"), "\"", "\\\"");
    return pool_printf(
        pool,
        "url = \"%s\"\nmax-time = %.3f\nmax-filesize = %zu\nproto = \"=http,https\"\n"
        "noproxy = \"*\"\nheader = \"Accept: text/plain\"\n"
        "globoff\nsilent\nshow-error\nfail\n",
        quoted, fmax((double)timeout_ns / 1e9, 0.001), WEB_PAGE_LIMIT);
}

static void end_transfer(void *argument)
{
    const struct transfer *transfer = argument;
    if (transfer->curl > 0 && kill(transfer->curl, SIGKILL) == 0)
        waitpid(transfer->curl, NULL, 0);
}

static bool start_curl(struct pool *pool, const char *settings, struct transfer *transfer,
                       struct error *err)
{
    SCOPED_POOL(scope);
    const char *program = file_find_program(scope, "curl", NULL);
    int input = pool_fd(scope, memfd_create("settings", MFD_CLOEXEC));
    int ends[2];
    pid_t harness = getpid();
    if (!program)
        return FAIL(err, "reading an agent's metrics takes the curl program; install it");
    transfer->errors_fd = pool_fd(pool, memfd_create("errors", MFD_CLOEXEC));
    if (pwrite(input, settings, strlen(settings), 0) < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(err, "cannot start curl: %m");
    transfer->page_fd = pool_fd(pool, ends[0]);
    pool_fd(scope, ends[1]);
    priority_raise_for(scope);
    transfer->curl = fork();
    if (transfer->curl == 0) {
        /* Its own group keeps Ctrl-C from making it look like the agent's failure. */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == harness && setpgid(0, 0) == 0 &&
            dup2(input, STDIN_FILENO) >= 0 && dup2(ends[1], STDOUT_FILENO) >= 0 &&
            dup2(transfer->errors_fd, STDERR_FILENO) >= 0)
            execl(program, "curl", "--disable", "--config", "-", (char *)NULL);
        _exit(127);
    }
    pool_defer(pool, end_transfer, transfer);
    return transfer->curl > 0 || FAIL(err, "cannot start curl: %m");
}

static bool too_large(struct error *err)
{
    errno = EFBIG;
    return FAIL(err, "the page is larger than the limit of %zu MiB", WEB_PAGE_LIMIT >> 20);
}

static bool read_page(struct pool *pool, int fd, struct bytes *page, struct error *err)
{
    LIST(char) content = {0};
    for (ssize_t got = 1; got != 0;) {
        struct timespec pause;
        if (!clock_next_pause(UINT64_MAX, &pause, err))
            return false;
        if (ppoll(&(struct pollfd){fd, POLLIN, 0}, 1, &pause, NULL) <= 0)
            continue;
        got = read(fd, EXTEND(pool, content, CHUNK_BYTES), CHUNK_BYTES);
        if (got < 0)
            return FAIL(err, "cannot read from curl: %m");
        content.count -= CHUNK_BYTES - (size_t)got;
        if (content.count > WEB_PAGE_LIMIT)
            return too_large(err);
    }
    *page = (struct bytes){content.items, content.count};
    return true;
}

bool web_fetch(struct pool *pool, const char *url, uint64_t timeout_ns, struct bytes *page,
               struct error *err)
{
    SCOPED_POOL(scope);
    struct transfer *transfer = NEW(scope, struct transfer);
    char complaint[256] = "";
    int status = 0;
    if (!start_curl(scope, curl_settings(scope, url, timeout_ns), transfer, err) ||
        !read_page(pool, transfer->page_fd, page, err))
        return false;
    waitpid(transfer->curl, &status, 0);
    transfer->curl = 0;
    if (status == 0)
        return true;
    if (WIFEXITED(status) && WEXITSTATUS(status) == CURL_TOO_LARGE)
        return too_large(err);
    if (pread(transfer->errors_fd, complaint, sizeof complaint - 1, 0) <= 0)
        strcpy(complaint, "curl failed");
    complaint[strcspn(complaint, "\n")] = '\0';
    const char *cause = text_hide_credentials(scope, complaint);
    errno = EAGAIN;
    return FAIL(err, "%s", cause);
}

uint16_t web_free_port(void)
{
    SCOPED_POOL(pool);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = pool_fd(pool, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    return bind(fd, (struct sockaddr *)&address, size) == 0 &&
                   getsockname(fd, (struct sockaddr *)&address, &size) == 0
               ? ntohs(address.sin_port)
               : 0;
}
