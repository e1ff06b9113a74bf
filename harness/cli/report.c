#include "report/report.h"
#include "analysis/backfill.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/advice.h"
#include "result/store.h"

static const struct option report_options[] = {
    {"format", "NAME",
     "text, markdown, html, latex, csv, junit, bencher, bencher-v1, github-benchmark, "
     "github-annotations"},
    {"output", "FILE", "in place of standard output"},
    {"full", NULL, "text: every table"},
    {"table", "NAME", "csv: rounds (default), summary, processes, cgroups or programs"},
    {"figures", "DIR", "html and latex: keep each figure's PDF, data and script here"},
    {"max-error", "PART", "the share error to recommend within (default: the run's)"},
    {"recommend-by", "WHAT", "the error to judge: all, time or a counter (default: the run's)"},
    {0},
};

static const struct option compare_options[] = {
    {"format", "NAME", "text, markdown or html"},
    {"output", "FILE", "in place of standard output"},
    {0},
};

static report_writer *prepare(const struct arguments *arguments, struct report *report,
                              struct error *err)
{
    const char *format = argument(arguments, "format");
    report_writer *writer = report_format(format ? format : "text", err);
    *report = (struct report){.pool = arguments->pool,
                              .notices = NEW(arguments->pool, text_list),
                              .stops_on_interrupt = true};
    if (!writer)
        return NULL;

    EACH(path, arguments->operands) {
        struct result *result = ADD(arguments->pool, report->results);
        if (!check_output_is_not(arguments, *path, err) ||
            !result_load(arguments->pool, *path, result, err))
            return NULL;
        if (!advice_read_options(arguments, &result->recommendation, err))
            return NULL;
        backfill_figures(arguments->pool, result);
        advice_give(arguments->pool, result);
    }
    return writer;
}

static enum status deliver(const struct arguments *arguments, report_writer *writer,
                           const struct report *report, struct error *err)
{
    struct error lesser;
    /* Only these make temporary files. The rest may wait on a pipe, and are better killed. */
    if (argument(arguments, "output") || writer == report_html || report->figure_folder)
        interrupt_catch();
    if (!report_to_file(argument(arguments, "output"), writer, report, err))
        return err->status;
    if (writer == report_markdown && !report_to_step_summary(report, &lesser))
        text_list_add_new(arguments->pool, report->notices, lesser.message);
    print_warnings(*report->notices);
    return STATUS_OK;
}

static enum status run_report(const struct arguments *arguments, struct error *err)
{
    struct report report;
    report_writer *writer = prepare(arguments, &report, err);
    if (!writer)
        return err->status;
    report.full = argument(arguments, "full");
    report.table = argument(arguments, "table");
    report.figure_folder = argument(arguments, "figures");
    report.wants_all_pdfs = true;
    if ((report.table && writer != report_csv) ||
        (report.figure_folder && writer != report_html && writer != report_latex)) {
        REJECT(err, "--table goes with --format csv, and --figures with --format html or latex");
        return err->status;
    }
    EACH(result, report.results)
        if (!result->complete)
            result_note(arguments->pool, report.notices, "%s is incomplete",
                        arguments->operands.items[result - report.results.items]);
    return deliver(arguments, writer, &report, err);
}

static enum status run_compare(const struct arguments *arguments, struct error *err)
{
    struct report report;
    report_writer *writer = prepare(arguments, &report, err);
    if (!writer)
        return err->status;
    if (writer != report_text && writer != report_markdown && writer != report_html) {
        REJECT(err, "compare writes text, markdown or html");
        return err->status;
    }
    report.page =
        report_comparison(arguments->pool, &report.results.items[0], &report.results.items[1]);
    return deliver(arguments, writer, &report, err);
}

const struct command report_command = {
    .name = "report",
    .operands = "RESULT...",
    .summary = "Report on stored results, in any format, without root",
    .examples = "  switchmark report results/reference --full\n"
                "  switchmark report nightly/*/result.json --format html -o nightly.html\n"
                "  switchmark report result.json --format csv --table processes\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = {report_options},
    .run = run_report,
};

const struct command compare_command = {
    .name = "compare",
    .operands = "OLD NEW",
    .summary = "Set two stored results side by side; weaker than a gate",
    .examples = "  switchmark compare monday/result.json tuesday/result.json\n",
    .least_operands = 2,
    .most_operands = 2,
    .options = {compare_options},
    .run = run_compare,
};
