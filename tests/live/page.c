/* Usage: page FILE. Exits with 1, and says why, unless the file is a valid page of metrics. */
#include "host/web.h"
#include "metrics/exposition.h"

static bool ignore(void *context, const struct sample *sample, struct error *err)
{
    (void)context;
    (void)sample;
    (void)err;
    return true;
}

int main(int count, char **words)
{
    SCOPED_POOL(pool);
    struct exposition page = {0};
    struct error err;
    if (count != 2 || !file_read(pool, words[1], WEB_PAGE_LIMIT, &page.text, &err))
        return 2;
    if (exposition_read(page, ignore, NULL, &err))
        return 0;
    puts(err.message);
    return 1;
}
