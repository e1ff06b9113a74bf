/* Pages over HTTP, by way of the curl program, and a port to serve them on. */
#pragma once

#include "base/file.h"

#define WEB_PAGE_LIMIT ((size_t)64 << 20)

/*
 * On failure err->code is EFBIG for a page past the limit, and EAGAIN if another try might
 * succeed. No message or argument list holds the URL's credentials.
 */
bool web_fetch(struct pool *pool, const char *url, uint64_t timeout_ns, struct bytes *page,
               struct error *err);
/* A TCP port that is free on loopback at this moment, or 0. */
uint16_t web_free_port(void);
