#include "report/report.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"

#include <stdlib.h>

#define STEP_SUMMARY_LIMIT (1024L * 1024)
/* Less than this would hold no more than the note that it was cut short. */
#define STEP_SUMMARY_LEAST 512

report_writer *report_format(const char *name, struct error *err)
{
    static const struct {
        const char *name;
        report_writer *write;
    } formats[] = {
        {"text", report_text},
        {"markdown", report_markdown},
        {"html", report_html},
        {"latex", report_latex},
        {"csv", report_csv},
        {"junit", report_junit},
        {"bencher", report_bencher},
        {"bencher-v1", report_bencher_v1},
        {"github-benchmark", report_github_benchmark},
        {"github-annotations", report_github_annotations},
    };
    size_t row = 0;
    return PARSE_NAME(name, "format", formats, &row, err) ? formats[row].write : NULL;
}

bool report_to_file(const char *path, report_writer *writer, const struct report *report,
                    struct error *err)
{
    SCOPED_POOL(pool);
    struct output *output = output_open(pool, path, err);
    return output && writer(output->stream, report, err) && report_may_go_on(report, err) &&
           output_commit(output, err);
}

bool report_may_go_on(const struct report *report, struct error *err)
{
    return !(report->stops_on_interrupt && interrupt_requested()) || FAIL(err, "interrupted");
}

bool report_to_step_summary(const struct report *report, struct error *err)
{
    const char *path = getenv("GITHUB_STEP_SUMMARY");
    if (!path || !*path)
        return true;
    FILE *stream = fopen(path, "ae");
    if (!stream)
        return FAIL(err, "cannot append to GITHUB_STEP_SUMMARY (%s): %m", path);
    struct report limited = *report;
    long room = STEP_SUMMARY_LIMIT - ftell(stream) - 1;
    limited.size_limit = (size_t)room;
    bool written = room >= STEP_SUMMARY_LEAST && fputc('\n', stream) != EOF &&
                   report_markdown(stream, &limited, err);
    if (fclose(stream) != 0)
        return FAIL(err, "cannot append to GITHUB_STEP_SUMMARY (%s): %m", path);
    return written || FAIL(err, "GITHUB_STEP_SUMMARY has no room left within its 1 MiB");
}

const char *report_result_name(struct pool *pool, result_list all, const struct result *result)
{
    const char *name = result_host_name(pool, result);
    EACH(other, all)
        if (other != result && text_equal(result_host_name(pool, other), name))
            return pool_printf(pool, "%s (%td)", name, result - all.items + 1);
    return name;
}

static bool same_fact(const char *left, const char *right)
{
    return left == right || text_equal(left, right);
}

bool report_same_hardware(const struct result *left, const struct result *right)
{
    return same_fact(left->host.cpu, right->host.cpu) &&
           !islessgreater(left->host.cpus, right->host.cpus) &&
           same_fact(left->host.virtualisation, right->host.virtualisation);
}
