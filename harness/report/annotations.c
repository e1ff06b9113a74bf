/* Workflow commands for GitHub: a gate's likeliest causes, beside their lines, and the caveats. */
#include "report/sections.h"

#include "base/text.h"
#include "report/caveat_wording.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A property also ends at a colon or a comma. */
static void write_escaped(FILE *stream, const char *text, bool in_property)
{
    SCOPED_POOL(pool);
    for (const char *at = text_printable(pool, text); *at; at++)
        fprintf(stream, strchr(in_property ? "%:," : "%", *at) ? "%%%02X" : "%c", *at);
}

static const char *beneath(const char *path, const char *folder)
{
    return folder && *folder && text_starts(path, folder) && path[strlen(folder)] == '/'
               ? path + strlen(folder) + 1
               : NULL;
}

/* GitHub wants a path from the repository's root, and a compiler records one from the file
 * system's. */
static const char *in_repository(struct pool *pool, const char *path)
{
    char here[PATH_MAX];
    text_list parts = {0};
    for (char *rest = pool_strdup(pool, path), *part; (part = strsep(&rest, "/"));) {
        if (text_equal(part, "..") && parts.count && *parts.items[parts.count - 1] &&
            !text_equal(parts.items[parts.count - 1], ".."))
            parts.count--;
        else if (!text_equal(part, ".") && (*part || (!parts.count && *path == '/')))
            PUSH(pool, parts, part);
    }
    path = text_join(pool, parts, "/");
    const char *relative = beneath(path, getcwd(here, sizeof here));
    relative = relative ? relative : beneath(path, getenv("GITHUB_WORKSPACE"));
    return relative ? relative : path;
}

bool report_github_annotations(FILE *stream, const struct report *report, struct error *err)
{
    SCOPED_POOL(pool);
    (void)err;
    EACH(result, report->results) {
        EACH(cause, result->gate.causes) {
            fputs("::error ", stream);
            if (cause->place.file) {
                fputs("file=", stream);
                write_escaped(stream, in_repository(pool, cause->place.file), true);
                fprintf(stream, ",line=%" PRId64 ",", cause->place.line);
            }
            fputs("title=", stream);
            write_escaped(stream, pool_printf(pool, "%s is dearer", cause->program), true);
            fputs("::", stream);
            write_escaped(stream, cause_sentence(pool, cause), false);
            fputc('\n', stream);
        }

        text_list said = {0};
        EACH(caveat, result->caveats)
            text_list_add_new(pool, &said, caveat_sentence(pool, caveat));
        EACH(sentence, said) {
            fputs("::warning title=switchmark::", stream);
            write_escaped(stream, *sentence, false);
            fputc('\n', stream);
        }
    }
    return true;
}
