/* Pages over HTTP, by way of the curl program, and a port to serve them on. */
#pragma once

#include "base/file.h"

#define WEB_PAGE_LIMIT ((size_t)64 << 20)

struct web_address {
    const char *url;
    const char *token_file; /* NULL, or it holds a bearer token, which is read for each fetch */
    const char *ca_file;    /* NULL for the host's own authorities */
};

enum web_outcome {
    WEB_PAGE,
    WEB_NO_ANSWER, /* another try might succeed */
    WEB_REFUSED,   /* and here it would not */
};

struct web_page {
    struct bytes body; /* decompressed */
    const char *content_type;
};

/* A fetch goes on while the caller does other things. No message or argument holds a secret. */
struct web_fetch;

/* NULL on failure. It is given up when `pool` dies. */
struct web_fetch *web_begin(struct pool *pool, struct web_address address, uint64_t timeout_ns,
                            struct error *err);
bool web_has_ended(struct web_fetch *fetch);
/* Fails only as any sleep can. */
bool web_await(struct web_fetch *fetch, struct error *err);
/* Once it has ended. Without a page, `err` has the cause. The page dies with the fetch. */
enum web_outcome web_finish(struct web_fetch *fetch, struct web_page *page, struct error *err);

bool web_read_token(struct pool *pool, const char *path, const char **token, struct error *err);
/* A TCP port that is free on loopback at this moment, or 0. */
uint16_t web_free_port(void);
