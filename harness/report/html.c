/* The report as one page that needs nothing else. */
#include "report/report.h"

#include "base/file.h"
#include "base/text.h"
#include "report/escape.h"
#include "report/gnuplot.h"

#include <string.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<style>\n"
    "body { font: 16px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: "
    "66rem;"
    " margin: 0 auto; padding: 1rem; overflow-wrap: anywhere }\n"
    "h1 { font-size: 1rem; color: #666; margin: 0 }\n"
    "h2 { margin: 2.2rem 0 .4rem; padding-top: .6rem; border-top: 2px solid #1a1a1a }\n"
    "h3, summary { font-size: 1rem; font-weight: 600; margin: 1.3rem 0 .3rem }\n"
    "summary { cursor: pointer; margin-top: .6rem }\n"
    ".lead { font-size: 1.25rem; font-weight: 600; line-height: 1.3; margin: .6rem 0 }\n"
    "p.pass, p.regression, p.inconclusive { padding: .6rem .8rem; border-left: .4rem solid }\n"
    ".pass { color: #0a5c2e; background: #e2f4e8 }\n"
    ".regression { color: #9c1111; background: #fde6e6 }\n"
    ".inconclusive { color: #6b4a00; background: #fff2cc }\n"
    ".figures { display: grid; gap: 0 2rem; grid-template-columns: repeat(auto-fill, "
    "minmax(min(100%, 24rem), 1fr)) }\n"
    "figure { margin: 0 0 .6rem }\n"
    "figure svg { display: block; width: 100%; height: auto; max-width: 34rem }\n"
    "figcaption, .note { font-size: .85rem; color: #555; margin: .3rem 0 }\n"
    ".scroll { overflow-x: auto }\n"
    "table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .25rem .6rem; text-align: right; vertical-align: top; white-space: nowrap; "
    "border-bottom: 1px solid #ddd }\n"
    "th { border-bottom-color: #1a1a1a }\n"
    ".text { text-align: left }\n"
    "small { display: block; color: #666; font-weight: 400; font-size: .83em }\n"
    "ul { margin: 0; padding-left: 1.2rem; font-size: .9rem }\n"
    "pre { white-space: pre-wrap; background: #f4f4f4; padding: .6rem }\n"
    "@media print {\n"
    " body { font-size: 10pt; max-width: none; padding: 0 }\n"
    " .figures { grid-template-columns: 1fr 1fr }\n"
    " figure, table { break-inside: avoid } h2, h3, summary { break-after: avoid }\n"
    " .scroll { overflow: visible } table { font-size: 8pt } th, td { white-space: normal; "
    "overflow-wrap: normal }\n"
    " details::details-content { content-visibility: visible }\n"
    "}\n</style>\n";

static const char *const tone_classes[] = {"", " pass", " regression", " inconclusive"};

struct renderer {
    FILE *stream;
    struct pool *pool;
    const struct report *report;
    const char *folder;
    size_t figures;
    bool in_figures;
    bool said_why_not;
};

static void write_element(FILE *stream, const char *open, const char *text, const char *close)
{
    if (!text)
        return;
    fputs(open, stream);
    write_markup_text(stream, text);
    fputs(close, stream);
}

static void write_linked(FILE *stream, const char *text, const char *link)
{
    write_element(stream, "<a href=\"", link, "\">");
    write_markup_text(stream, text);
    fputs(link ? "</a>" : "", stream);
}

static void write_table(FILE *stream, const struct block *table)
{
    size_t count = table->columns.count;
    write_element(stream, table->detail ? "<details><summary>" : "<h3>", table->text,
                  table->detail ? "</summary>" : "</h3>");
    fputs("\n<div class=\"scroll\"><table>\n<thead><tr>", stream);
    EACH(column, table->columns) {
        write_element(stream, column->is_text ? "<th class=\"text\">" : "<th>", column->heading,
                      "");
        write_element(stream, "<small>", column->unit, "</small>");
        fputs("</th>", stream);
    }
    fputs("</tr></thead>\n<tbody>\n", stream);
    for (size_t i = 0; i < table->cells.count; i++) {
        fputs(i % count ? "" : "<tr>", stream);
        if (table->columns.items[i % count].is_text)
            fprintf(stream, "<td class=\"text%s\">", tone_classes[table->cells.items[i].tone]);
        else
            fputs("<td>", stream);
        write_linked(stream, table->cells.items[i].text, table->cells.items[i].link);
        write_element(stream, "<small>", table->cells.items[i].range, "</small>");
        fputs((i + 1) % count ? "</td>" : "</td></tr>\n", stream);
    }
    fputs("</tbody></table></div>\n", stream);
    write_element(stream, "<p class=\"note\">", table->footnote, "</p>\n");
    fputs(table->detail ? "</details>\n" : "", stream);
}

/* Every SVG from gnuplot has the same ids, so inside tags each gets this plot's number. */
static void write_svg(FILE *stream, const char *svg, size_t number)
{
    static const char *const references[] = {" id='", " id=\"", "href='#", "url(#"};
    bool in_tag = false;
    for (const char *at = strstr(svg, "<svg"); at && *at; at++) {
        in_tag = *at == '<' || (in_tag && *at != '>');
        for (size_t i = 0; in_tag && i < COUNT_OF(references); i++) {
            if (*at == *references[i] && text_starts(at, references[i])) {
                fprintf(stream, "%sf%zu-", references[i], number);
                at += strlen(references[i]);
            }
        }
        if (!*at)
            break;
        fputc(*at, stream);
    }
}

/* Some builds of gnuplot cannot write one. That is said only to a user who asked for the files. */
static bool add_pdf(const struct renderer *renderer, const struct plot *plot, const char *name,
                    struct error *err)
{
    SCOPED_POOL(pool);
    const struct report *report = renderer->report;
    const char *pdf = NULL;
    if (!report->figure_folder || !(plot->is_for_paper || report->wants_all_pdfs))
        return true;
    if (!gnuplot_draw(pool, renderer->folder, name, IMAGE_PDF, &pdf, err))
        return false;

    if (!pdf && report->wants_all_pdfs)
        result_note(report->pool, report->notices, NO_PDF_NOTICE);
    return true;
}

static bool write_plot(struct renderer *renderer, const struct plot *plot, struct error *err)
{
    SCOPED_POOL(pool);
    FILE *stream = renderer->stream;
    const char *svg = NULL;
    if (!report_may_go_on(renderer->report, err))
        return false;
    if (!renderer->folder) {
        const char *kept = renderer->report->figure_folder;
        if (kept && !file_make_directory(kept, err))
            return false;
        renderer->folder = kept ? kept : file_temporary_directory(renderer->pool, err);
    }

    const char *name = pool_printf(pool, "%02zu-%s", ++renderer->figures, plot->stem);
    if (!renderer->folder || !gnuplot_prepare(plot, renderer->folder, name, err) ||
        !gnuplot_draw(pool, renderer->folder, name, IMAGE_SVG, &svg, err))
        return false;
    if (!svg) {
        const char *note = pool_printf(pool, "Figures are left out: %s.", err->message);
        if (!renderer->said_why_not)
            write_element(stream, "<p class=\"note\">", note, "</p>\n");
        if (!renderer->said_why_not && renderer->report->notices)
            text_list_add_new(renderer->report->pool, renderer->report->notices, note);
        renderer->said_why_not = true;
        return true;
    }
    write_element(stream, "<figure><h3>", plot->title, "</h3>\n");
    write_svg(stream, file_text(pool, svg), renderer->figures);
    write_element(stream, "\n<figcaption>", plot->caption, "</figcaption>");
    fputs("</figure>\n", stream);
    return add_pdf(renderer, plot, name, err);
}

static bool write_block(struct renderer *renderer, const struct block *block, struct error *err)
{
    static const char *const tags[][2] = {
        [BLOCK_HEADING] = {"<h2>", "</h2>\n"}, [BLOCK_LEAD] = {"", "</p>\n"},
        [BLOCK_PARAGRAPH] = {"<p>", "</p>\n"}, [BLOCK_LIST] = {"<h3>", "</h3>\n<ul>\n"},
        [BLOCK_CODE] = {"<pre>", "</pre>\n"},
    };
    FILE *stream = renderer->stream;
    if (renderer->in_figures != (block->kind == BLOCK_PLOT))
        fputs(renderer->in_figures ? "</div>\n" : "<div class=\"figures\">\n", stream);
    renderer->in_figures = block->kind == BLOCK_PLOT;
    if (block->kind == BLOCK_PLOT)
        return write_plot(renderer, block->plot, err);
    if (block->kind == BLOCK_LEAD)
        fprintf(stream, "<p class=\"lead%s\">", tone_classes[block->tone]);
    if (block->kind == BLOCK_TABLE) {
        write_table(stream, block);
    } else if (block->text) {
        fputs(tags[block->kind][0], stream);
        write_linked(stream, block->text, block->link);
        fputs(tags[block->kind][1], stream);
    }
    EACH(item, block->items)
        write_element(stream, "<li>", *item, "</li>\n");
    fputs(block->kind == BLOCK_LIST ? "</ul>\n" : "", stream);
    return true;
}

bool report_html(FILE *stream, const struct report *report, struct error *err)
{
    SCOPED_POOL(pool);
    const struct page *page = report_page(pool, report, true);
    struct renderer renderer = {.stream = stream, .pool = pool, .report = report};
    fprintf(stream, "%s<title>%s</title>\n</head>\n<body>\n<h1>%s</h1>\n", head, page->title,
            page->title);
    EACH(block, page->blocks)
        if (!block_is_empty(*block) && !write_block(&renderer, *block, err))
            return false;
    fprintf(stream, "%s</body>\n</html>\n", renderer.in_figures ? "</div>\n" : "");
    return true;
}
