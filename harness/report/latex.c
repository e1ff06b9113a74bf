/* A report's tables and figures, as floats to \input into a paper. */
#include "report/report.h"

#include "base/file.h"
#include "report/escape.h"
#include "report/gnuplot.h"

#include <string.h>
#include <sys/param.h>

/* A float cannot be longer than a page. */
#define MOST_ROWS 36

static const char preamble[] =
    "% Needs \\usepackage[T1]{fontenc}, and \\usepackage{booktabs,graphicx}.\n";

/* A table that is wider than the text is scaled down to it. */
static const char fitting[] =
    "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n";

static void write_caption(FILE *stream, const char *scenario, const char *title, const char *more)
{
    fputs("\\caption{", stream);
    write_latex_text(stream, title);
    if (scenario) {
        fputs(" (", stream);
        write_latex_text(stream, scenario);
        fputc(')', stream);
    }
    fputs(". ", stream);
    write_latex_text(stream, more ? more : "");
    fputs("}\n", stream);
}

static void write_headings(FILE *stream, const struct block *table)
{
    EACH(column, table->columns) {
        fputs(column == table->columns.items ? "" : " & ", stream);
        write_latex_text(stream, column->heading);
        if (column->unit) {
            fputs(" (", stream);
            write_latex_text(stream, column->unit);
            fputc(')', stream);
        }
    }
    fputs(" \\\\\n\\midrule\n", stream);
}

static void write_rows(FILE *stream, const char *scenario, const struct block *table, size_t first,
                       size_t end)
{
    fputs("\n\\begin{table}\n\\centering\n", stream);
    write_caption(stream, scenario, table->text, first ? "Continued." : table->footnote);
    fprintf(stream, "%s\\begin{tabular}{", fitting);
    EACH(column, table->columns)
        fputc(column->is_text ? 'l' : 'r', stream);
    fputs("}\n\\toprule\n", stream);
    write_headings(stream, table);

    for (size_t i = first; i < end; i++) {
        const struct cell *cell = &table->cells.items[i];
        fputs(i % table->columns.count ? " & " : "", stream);
        write_latex_text(stream, cell->text);
        if (cell->range) {
            fputs(" {\\scriptsize(", stream);
            write_latex_text(stream, cell->range);
            fputs(")}", stream);
        }
        fputs((i + 1) % table->columns.count ? "" : " \\\\\n", stream);
    }
    fputs("\\bottomrule\n\\end{tabular}}\n\\end{table}\n", stream);
}

static void write_table(FILE *stream, const char *scenario, const struct block *table)
{
    size_t most = MOST_ROWS * table->columns.count;
    for (size_t first = 0; first < table->cells.count; first += most)
        write_rows(stream, scenario, table, first, MIN(first + most, table->cells.count));
}

static bool write_figure(FILE *stream, const struct report *report, const char *scenario,
                         const struct plot *plot, size_t number, struct error *err)
{
    SCOPED_POOL(pool);
    const char *name = pool_printf(pool, "%02zu-%s", number, plot->stem);
    const char *pdf = NULL;
    if (!report_may_go_on(report, err) ||
        !gnuplot_prepare(plot, report->figure_folder, name, err) ||
        !gnuplot_draw(pool, report->figure_folder, name, IMAGE_PDF, &pdf, err))
        return false;
    if (!pdf) {
        result_note(report->pool, report->notices, NO_PDF_NOTICE);
        return true;
    }

    fprintf(stream, "\n\\begin{figure}\n\\centering\n\\includegraphics{%s}\n", pdf);
    write_caption(stream, scenario, plot->title, plot->caption);
    fputs("\\end{figure}\n", stream);
    return true;
}

/* TeX has no way to escape a file's name. */
static bool make_figure_folder(const char *folder, struct error *err)
{
    for (const char *at = folder; *at; at++)
        if (strchr("\\{}%#$^~\"", *at) || (unsigned char)*at < ' ')
            return REJECT(
                err, "--figures: LaTeX cannot name a folder that has any of \\{}%%#$^~\" in it");
    return file_make_directory(folder, err);
}

bool report_latex(FILE *stream, const struct report *report, struct error *err)
{
    SCOPED_POOL(pool);
    const struct page *page = report_page(pool, report, report->figure_folder);
    const char *scenario = NULL;
    size_t drawn = 0;
    if (report->figure_folder && !make_figure_folder(report->figure_folder, err))
        return false;

    fputs(preamble, stream);
    EACH(each, page->blocks) {
        const struct block *block = *each;
        if (block->kind == BLOCK_HEADING)
            scenario = block->text;
        if (block_is_empty(block) || block->detail)
            continue;
        if (block->kind == BLOCK_TABLE)
            write_table(stream, scenario, block);
        if (block->kind == BLOCK_PLOT &&
            !write_figure(stream, report, scenario, block->plot, ++drawn, err))
            return false;
    }
    return true;
}
