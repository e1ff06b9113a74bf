#include "host/web.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/tool.h"
#include "host/priority.h"

#include <ctype.h>
#include <math.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TOKEN_LIMIT 16384
#define WHITE_SPACE " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { CURL_UNTRUSTED = 60, CURL_BAD_ENCODING = 61, CURL_BAD_CA_FILE = 77 };
enum { HTTP_REDIRECTS = 300, HTTP_ERRORS = 400, HTTP_UNAUTHORIZED = 401, HTTP_FORBIDDEN = 403 };

struct web_fetch {
    struct pool *pool;
    struct web_address address;
    struct tool *curl;
    int page_fd;
};

bool web_read_token(struct pool *pool, const char *path, const char **token, struct error *err)
{
    struct bytes file;
    if (!file_read(pool, path, TOKEN_LIMIT, &file, err))
        return false;

    char *begin = file.data;
    if (text_starts(begin, BYTE_ORDER_MARK))
        begin += strlen(BYTE_ORDER_MARK);
    begin += strspn(begin, WHITE_SPACE);
    char *end = begin;
    while (isgraph((unsigned char)*end))
        end++;
    if (end == begin || end + strspn(end, WHITE_SPACE) != file.data + file.size)
        return REJECT(err, "%s must hold a token and nothing else, as one word of ASCII", path);

    *end = '\0';
    *token = begin;
    return true;
}

static const char *setting(struct pool *pool, const char *name, const char *value)
{
    value = text_replace(pool, text_replace(pool, value, "\\", "\\\\"), "\"", "\\\"");
    return pool_printf(pool, "%s = \"%s\"", name, text_replace(pool, value, "\n", "\\n"));
}

/* These go on standard input, since anyone can read a process's arguments. NULL on failure. */
static const char *curl_settings(struct pool *pool, struct web_address address, uint64_t timeout_ns,
                                 struct error *err)
{
    text_list lines = {0};
    const char *token = NULL;
    if (address.token_file && !web_read_token(pool, address.token_file, &token, err))
        return NULL;

    PUSH(pool, lines, setting(pool, "url", address.url));
    if (token)
        PUSH(pool, lines,
             setting(pool, "header", pool_printf(pool, "Authorization: Bearer %s", token)));
    if (address.ca_file)
        PUSH(pool, lines, setting(pool, "cacert", address.ca_file));
    PUSH(pool, lines, pool_printf(pool, "max-time = %.3f", fmax((double)timeout_ns / 1e9, 0.001)));
    PUSH(pool, lines, setting(pool, "proto", "=http,https"));
    PUSH(pool, lines, setting(pool, "noproxy", "*"));
    PUSH(pool, lines, setting(pool, "header", "Accept: text/plain"));
    PUSH(pool, lines, setting(pool, "header", "Accept-Encoding: gzip"));
    PUSH(pool, lines,
         setting(pool, "write-out", "%{stderr}%{http_code} %{redirect_url} %{content_type}"));
    PUSH(pool, lines, "compressed\ngloboff\nsilent\nshow-error\n");
    return text_join(pool, lines, "\n");
}

struct web_fetch *web_begin(struct pool *pool, struct web_address address, uint64_t timeout_ns,
                            struct error *err)
{
    SCOPED_POOL(scope);
    const char *words[] = {"curl", "--disable", "--config", "-"};
    const char *settings = curl_settings(scope, address, timeout_ns, err);
    if (!settings) {
        err->status = STATUS_CANNOT_MEASURE;
        return NULL;
    }

    struct web_fetch *fetch = NEW(pool, struct web_fetch);
    int input_fd = pool_fd(scope, memfd_create("settings", MFD_CLOEXEC));
    *fetch = (struct web_fetch){pool, address,
                                .page_fd = pool_fd(pool, memfd_create("page", MFD_CLOEXEC))};
    if (fetch->page_fd < 0 || pwrite(input_fd, settings, strlen(settings), 0) < 0) {
        FAIL(err, "cannot start curl: %m");
        return NULL;
    }

    priority_raise_for(scope);
    fetch->curl = tool_start(pool,
                             (struct tool_options){.words = {words, COUNT_OF(words), 0},
                                                   .input_fd = input_fd,
                                                   .output_fd = fetch->page_fd,
                                                   .output_limit = WEB_PAGE_LIMIT},
                             err);
    return fetch->curl ? fetch : NULL;
}

bool web_has_ended(struct web_fetch *fetch)
{
    return tool_has_ended(fetch->curl);
}

bool web_await(struct web_fetch *fetch, struct error *err)
{
    SCOPED_POOL(pool);
    struct pollfd curl = {pool_fd(pool, (int)syscall(SYS_pidfd_open, fetch->curl->pid, 0)), POLLIN,
                          0};
    while (!web_has_ended(fetch)) {
        struct timespec pause;
        if (!clock_next_pause(UINT64_MAX, &pause, err))
            return false;
        ppoll(&curl, 1, &pause, NULL);
    }
    return true;
}

static enum web_outcome blame_transfer(const struct web_fetch *fetch, text_list errors,
                                       struct error *err)
{
    int status = fetch->curl->status;
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    const char *cause =
        errors.count > 1 ? text_hide_credentials(fetch->pool, *errors.items) : "curl failed";

    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ) {
        FAIL(err, "the page is larger than the limit of %zu MiB", WEB_PAGE_LIMIT >> 20);
        return WEB_REFUSED;
    }
    if (code == CURL_UNTRUSTED || code == CURL_BAD_CA_FILE) {
        FAIL(err, "%s; give its authority's certificate as \"ca_file\", and a name that it is for",
             cause);
        return WEB_REFUSED;
    }
    FAIL(err, "%s", cause);
    return code == CURL_BAD_ENCODING ? WEB_REFUSED : WEB_NO_ANSWER;
}

static enum web_outcome blame_server(const struct web_fetch *fetch, long code, const char *target,
                                     struct error *err)
{
    if (code < HTTP_ERRORS) {
        FAIL(err, "it redirects (HTTP %ld) to %s; give that as the \"url\"", code,
             *target ? text_hide_credentials(fetch->pool, target) : "no address");
        return WEB_REFUSED;
    }
    if (code == HTTP_UNAUTHORIZED || code == HTTP_FORBIDDEN) {
        FAIL(err, "HTTP %ld: %s", code,
             fetch->address.token_file ? "it does not accept the token in \"token_file\""
                                       : "it wants credentials; for a token, give \"token_file\"");
        return WEB_REFUSED;
    }
    FAIL(err, "HTTP %ld", code);
    return WEB_NO_ANSWER;
}

enum web_outcome web_finish(struct web_fetch *fetch, struct web_page *page, struct error *err)
{
    struct pool *pool = fetch->pool;
    if (!tool_succeeds(fetch->curl))
        return blame_transfer(fetch, tool_errors(pool, fetch->curl), err);

    /* The last line is the "write-out" of curl_settings(). */
    char *rest = NULL;
    long code = strtol(tool_complaint(pool, fetch->curl), &rest, 10);
    rest += *rest == ' ';
    int target_length = (int)strcspn(rest, " ");
    if (code >= HTTP_REDIRECTS)
        return blame_server(fetch, code, pool_printf(pool, "%.*s", target_length, rest), err);

    page->content_type = rest + target_length + strspn(rest + target_length, " ");
    page->body.size = (size_t)lseek(fetch->page_fd, 0, SEEK_END);
    page->body.data = pool_alloc(pool, page->body.size + 1, 1);
    if (pread(fetch->page_fd, page->body.data, page->body.size, 0) == (ssize_t)page->body.size)
        return WEB_PAGE;
    FAIL(err, "cannot read from curl: %m");
    return WEB_REFUSED;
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
