/* Stored results, through every report format. Figures are scripted but gnuplot is not run. */
#include "analysis/backfill.h"
#include "analysis/recommend.h"
#include "fuzz.h"
#include "report/advice_wording.h"
#include "report/report.h"
#include "result/store.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static report_writer *const writers[] = {report_text,    report_markdown,
                                             report_csv,     report_junit,
                                             report_bencher, report_github_benchmark};
    static const char *const tables[] = {"rounds", "summary", "processes"};
    SCOPED_POOL(pool);
    struct result results[2];
    struct error err;
    FILE *sink = discarding_stream(pool);
    if (!result_read(pool, input_stream(pool, data, size), "fuzz", results, &err))
        return 0;
    results[0].recommendation.max_error = DEFAULT_MAX_ERROR;
    results[0].recommendation.by = BY_ALL;
    backfill_figures(pool, results);
    recommend(pool, results);
    word_conclusions(pool, results);
    results[1] = results[0];
    struct report report = {.results = {results, 1 + size % 2, 0},
                            .full = true,
                            .table = tables[size % COUNT_OF(tables)]};
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        writers[i](sink, &report, &err);
    const struct page *page = report_page(pool, &report, true);
    EACH(block, page->blocks)
        if ((*block)->plot && !block_is_empty(*block))
            plot_write_script(sink, (*block)->plot, "fuzz");
    report.page = report_comparison(pool, &results[0], &results[1]);
    report_text(sink, &report, &err);
    return 0;
}
