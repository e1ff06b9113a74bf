/* The report for a terminal or a log. */
#include "report/report.h"

#include "base/text.h"

#include <string.h>
#include <sys/param.h>

#define LINE_WIDTH 100
#define CELL_WIDTH 48
/* The last cell of a row pushes no other aside. */
#define LAST_CELL_WIDTH 100

static void write_wrapped(FILE *stream, const char *first_indent, const char *indent,
                          const char *text)
{
    SCOPED_POOL(pool);
    size_t column = strlen(first_indent);
    fputs(first_indent, stream);
    text = text_printable(pool, text);
    for (bool first = true; *text; first = false) {
        const char *word = pool_printf(pool, "%.*s", (int)strcspn(text, " "), text);
        bool breaks = !first && column + 1 + text_width(word) > LINE_WIDTH;
        if (!first)
            fprintf(stream, breaks ? "\n%s" : " ", indent);
        column = (breaks ? strlen(indent) : column + !first) + text_width(word);
        fputs(word, stream);
        text += strlen(word);
        text += *text == ' ';
    }
    fputc('\n', stream);
}

/* A value and its margin are aligned apart, so that digits line up down a column. */
struct widths {
    size_t value;
    size_t margin;
};

static const char *shown(struct pool *pool, const struct block *table, size_t column,
                         const char *text)
{
    return text_shorten(pool, text_printable(pool, text ? text : ""),
                        column + 1 == table->columns.count ? LAST_CELL_WIDTH : CELL_WIDTH);
}

static void write_row(FILE *stream, const struct block *table, const struct widths *widths,
                      const struct cell *cells)
{
    SCOPED_POOL(pool);
    text_list parts = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        const char *text = shown(pool, table, i, cells[i].text);
        const char *margin = cells[i].margin ? pool_printf(pool, " %s", cells[i].margin) : "";
        size_t used = text_width(text) + text_width(margin);
        size_t before = table->columns.items[i].is_text
                            ? 0
                            : widths[i].value - MIN(text_width(text), widths[i].value);
        PUSH(pool, parts,
             pool_printf(pool, "%*s%s%s%*s", (int)before, "", text, margin,
                         (int)(widths[i].value + widths[i].margin - before - used), ""));
    }
    const char *line = text_join(pool, parts, "  ");
    size_t length = strlen(line);
    while (length && line[length - 1] == ' ')
        length--;
    if (length)
        fprintf(stream, "  %.*s\n", (int)length, line);
}

static void write_table(FILE *stream, const struct block *table)
{
    SCOPED_POOL(pool);
    size_t count = table->columns.count;
    struct widths *widths = NEW_ARRAY(pool, struct widths, count);
    struct cell *headings = NEW_ARRAY(pool, struct cell, 2 * count);
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct cell *cell = &table->cells.items[i];
        widths[i % count].value =
            MAX(widths[i % count].value, text_width(shown(pool, table, i % count, cell->text)));
        widths[i % count].margin =
            MAX(widths[i % count].margin, cell->margin ? 1 + text_width(cell->margin) : 0);
    }
    for (size_t i = 0; i < count; i++) {
        headings[i].text = table->columns.items[i].heading;
        headings[count + i].text = table->columns.items[i].unit;
        size_t widest = MAX(text_width(shown(pool, table, i, headings[i].text)),
                            text_width(shown(pool, table, i, headings[count + i].text)));
        widths[i].value = MAX(widths[i].value + widths[i].margin, widest) - widths[i].margin;
    }
    write_wrapped(stream, "", "", table->text);
    write_row(stream, table, widths, headings);
    write_row(stream, table, widths, headings + count);
    for (size_t i = 0; i < table->cells.count; i += count)
        write_row(stream, table, widths, table->cells.items + i);
    if (table->footnote)
        write_wrapped(stream, "  ", "  ", table->footnote);
}

static void write_block(FILE *stream, const struct block *block)
{
    SCOPED_POOL(pool);
    if (block->kind == BLOCK_TABLE)
        write_table(stream, block);
    else if (block->kind == BLOCK_HEADING)
        fprintf(stream, "== %s ==\n", text_printable(pool, block->text));
    else if (block->kind == BLOCK_CODE)
        fprintf(stream, "  %s\n", text_printable(pool, block->text));
    else if (block->kind == BLOCK_LEAD)
        fprintf(stream, "%s\n", text_printable(pool, block->text)); /* one line, for grep */
    else
        write_wrapped(stream, "", "", block->text);
    EACH(item, block->items)
        write_wrapped(stream, "  - ", "    ", *item);
}

bool report_text(FILE *stream, const struct report *report, struct error *err)
{
    SCOPED_POOL(pool);
    const struct page *page = report->full || report->page ? report_page(pool, report, false)
                                                           : report_brief_page(pool, report);
    bool first = true;
    (void)err;
    EACH(block, page->blocks) {
        if (block_is_empty(*block) || ((*block)->detail && !report->full))
            continue;
        fputs(first || (*block)->kind == BLOCK_CODE ? "" : "\n", stream);
        write_block(stream, *block);
        first = false;
    }
    return true;
}
