/* Reports on one result or many. A new format is one file and one row in report.c. */
#pragma once

#include "report/page.h"

#define NO_PDF_NOTICE                                                                              \
    "the figures are not drawn as PDF; that takes a gnuplot with the pdfcairo terminal"

struct report {
    result_list results;
    bool full;               /* text: every table */
    bool stops_on_interrupt; /* else it is of a run that has been interrupted, and is written whole
                              */
    bool without_warnings;   /* text: they are printed elsewhere */
    const char *folder;      /* text: where the result is stored; may be NULL */
    const char *table;       /* csv: NULL for "rounds" */
    const char
        *figure_folder;  /* html and latex: where to keep the figures' files; NULL for nowhere */
    bool wants_all_pdfs; /* there, and not only of the figures against the rate */
    size_t size_limit;   /* markdown: 0 for that of a pull request comment */
    struct page *page;   /* if not NULL, text, markdown and html render this instead */
    text_list *notices;  /* what the user should be told besides; may be NULL */
    struct pool *pool;   /* for those */
};

/* Write errors show on `stream`. */
typedef bool report_writer(FILE *stream, const struct report *report, struct error *err);

report_writer report_text, report_markdown, report_html, report_latex, report_csv, report_junit,
    report_bencher, report_bencher_v1, report_github_benchmark, report_github_annotations;

/* NULL, with the reason, for an unknown name. */
report_writer *report_format(const char *name, struct error *err);
/* Atomically. NULL or "-" is standard output. */
bool report_to_file(const char *path, report_writer *writer, const struct report *report,
                    struct error *err);
/* Fails if it has been interrupted, and stops for that. */
bool report_may_go_on(const struct report *report, struct error *err);
/* Appends Markdown to GITHUB_STEP_SUMMARY, if that is set, as far as GitHub's limit leaves room. */
bool report_to_step_summary(const struct report *report, struct error *err);

/* The page that text, markdown, html and latex render. */
struct page *report_page(struct pool *pool, const struct report *report, bool with_plots);
/* What text renders unless it is `full`: the answer, one table and what to do next. */
struct page *report_brief_page(struct pool *pool, const struct report *report);
/* The first line of a result, and its main tables. It needs no amounts or samples. */
struct page *report_night_page(struct pool *pool, const struct result *result);
/* The page for `compare`. */
struct page *report_comparison(struct pool *pool, const struct result *old,
                               const struct result *new);
/* The page for `observe`. */
struct page *report_observations(struct pool *pool, const struct observers_result *observers);
/* The name of its host, numbered if another of `all`, in which it lies, has that name too. */
const char *report_result_name(struct pool *pool, result_list all, const struct result *result);
/* Whether nothing in them shows that the hosts differ. Kernels may. */
bool report_same_hardware(const struct result *left, const struct result *right);
