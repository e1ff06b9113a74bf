/* The report for a pull request comment or a job's summary. */
#include "report/report.h"

#include "base/text.h"
#include "report/escape.h"

#include <stdlib.h>

/* GitHub refuses a comment of more than 65,536 characters. */
#define COMMENT_LIMIT 65000

static const char cut_note[] = "*Cut short to fit; report.html has the rest.*\n";

static void write_between(FILE *stream, const char *before, const char *text, const char *after)
{
    fputs(before, stream);
    write_markdown_text(stream, text);
    fputs(after, stream);
}

static void write_table(FILE *stream, const struct block *table)
{
    if (table->detail) {
        fputs("<details><summary>", stream);
        write_markup_text(stream, table->text);
        fputs("</summary>\n\n", stream);
    } else {
        write_between(stream, "**", table->text, "**\n\n");
    }
    EACH(column, table->columns) {
        write_between(stream, "| ", column->heading, " ");
        if (column->unit)
            write_between(stream, "(", column->unit, ") ");
    }
    fputs("|\n", stream);
    EACH(column, table->columns)
        fputs(column->is_text ? "|---" : "|--:", stream);
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct cell *cell = &table->cells.items[i];
        write_between(stream, i % table->columns.count ? "| " : "|\n| ", cell->text, " ");
        if (cell->range)
            fprintf(stream, "(%s) ", cell->range);
    }
    fputs("|\n\n", stream);
    if (table->footnote)
        write_between(stream, "", table->footnote, "\n\n");
    fputs(table->detail ? "</details>\n\n" : "", stream);
}

static void write_block(FILE *stream, const struct block *block)
{
    static const char *const marks[][2] = {
        [BLOCK_HEADING] = {"### ", "\n\n"},
        [BLOCK_LEAD] = {"**", "**\n\n"},
        [BLOCK_PARAGRAPH] = {"", "\n\n"},
        [BLOCK_LIST] = {"**", "**\n\n"},
    };
    SCOPED_POOL(pool);
    if (block->kind == BLOCK_TABLE)
        write_table(stream, block);
    else if (block->kind == BLOCK_CODE)
        fprintf(stream, "    %s\n\n",
                text_printable(pool, block->text)); /* indented: no fence to break out of */
    else
        write_between(stream, marks[block->kind][0], block->text, marks[block->kind][1]);
    EACH(item, block->items)
        write_between(stream, "- ", *item, "\n");
    fputs(block->items.count ? "\n" : "", stream);
}

struct piece {
    char *text;
    size_t size;
};

bool report_markdown(FILE *stream, const struct report *report, struct error *err)
{
    SCOPED_POOL(pool);
    const struct page *page = report_page(pool, report, false);
    struct piece *pieces = NEW_ARRAY(pool, struct piece, page->blocks.count);
    size_t room = (report->size_limit ? report->size_limit : COMMENT_LIMIT) - sizeof cut_note -
                  (size_t)fprintf(stream, "## %s\n\n", page->title);
    size_t whole = 0;
    for (size_t i = 0; i < page->blocks.count; i++) {
        FILE *memory = open_memstream(&pieces[i].text, &pieces[i].size);
        if (!memory)
            return FAIL(err, "cannot render Markdown: %m");
        if (!block_is_empty(page->blocks.items[i]))
            write_block(memory, page->blocks.items[i]);
        fclose(memory);
        pool_defer(pool, free, pieces[i].text);
        whole += pieces[i].size;
    }
    /* If it is too long, the details go first, then whole blocks from the end. */
    bool cut = whole > room;
    for (size_t i = 0; i < page->blocks.count; i++) {
        if (cut && page->blocks.items[i]->detail)
            continue;
        if (pieces[i].size > room)
            break;
        fputs(pieces[i].text, stream);
        room -= pieces[i].size;
    }
    fputs(cut ? cut_note : "", stream);
    return true;
}
