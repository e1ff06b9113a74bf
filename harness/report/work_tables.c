/* The tables of counted work: by program, by helper, by line, and as a difference. */
#include "report/sections.h"

#include "analysis/causes.h"
#include "analysis/pairing.h"
#include "analysis/work.h"
#include "base/text.h"

#include <stdlib.h>

/* Outside `explain`, which lists them all. */
#define MOST_LINES 20
/* On the first screen. */
#define MOST_BLAMED 3
#define LEAST_BLAMED_LINES 0.01

struct tables {
    struct page *page;
    const struct scenario_result *scenario;
    bool priced;
    bool explains;
};

static void table_count(const struct tables *self, struct block *table, double count)
{
    table_text(self->page, table,
               isnan(count) ? NULL : pool_printf(self->page->pool, "%.3f", count));
}

static void table_price(const struct tables *self, struct block *table, double ns)
{
    table_text(self->page, table,
               self->priced && !isnan(ns)
                   ? pool_printf(self->page->pool, "%.1f", page_rounded(ns, 1))
                   : NULL);
}

static void add_programs(const struct tables *self)
{
    struct page *page = self->page;
    struct block *table =
        page_table(page, "Work for each call",
                   "<variant;<program;instructions;helper calls;at host's "
                   "prices|ns;size|instructions;verified|instructions;JIT|bytes;stack|bytes");
    table->footnote = "Size is what the verifier left, and verified is how many instructions it "
                      "walked. Prices are from tight loops, and leave out cache misses.";
    EACH(variant, self->scenario->variants) {
        bool first = true;
        EACH(program, variant->programs) {
            if (!program_takes_part(program) || isnan(program->size.instructions))
                continue;
            const double sizes[] = {program->size.instructions, program->size.verified_instructions,
                                    program->size.jited_bytes, program->size.stack_bytes};
            table_text(page, table, first ? variant->name : "");
            table_text(page, table, program->name);
            table_count(self, table, program->work.instructions);
            table_count(self, table, program->work.helper_calls);
            table_price(self, table, work_estimate_ns(self->scenario, variant, program));
            for (size_t i = 0; i < COUNT_OF(sizes); i++)
                table_number(page, table, sizes[i], STYLE_COUNT);
            first = false;
        }
    }
}

/* A row of a table that is sorted, the hottest first. */
struct hot_row {
    const char *helper;
    const char *map;
    struct source_place place;
    double instructions;
    double calls;
    double ns;
};

typedef LIST(struct hot_row) hot_list;

static int by_heat(const void *left, const void *right)
{
    const struct hot_row *first = left;
    const struct hot_row *last = right;
    if (islessgreater(first->ns, last->ns))
        return first->ns < last->ns ? 1 : -1;
    return (first->place.line > last->place.line) - (first->place.line < last->place.line);
}

static hot_list hottest_first(hot_list rows)
{
    if (rows.count)
        qsort(rows.items, rows.count, sizeof *rows.items, by_heat);
    return rows;
}

static void add_helpers(const struct tables *self, const struct variant_result *variant,
                        const struct program_result *program)
{
    struct page *page = self->page;
    hot_list rows = {0};
    EACH(call, program->work.calls) {
        struct hot_row *row = NULL;
        EACH(known, rows)
            row = text_equal(known->helper, call->helper) &&
                          (known->map == call->map || text_equal(known->map, call->map))
                      ? known
                      : row;
        row = row ? row : ADD(page->pool, rows);
        *row = (struct hot_row){call->helper, call->map, .calls = row->calls + call->calls};
        row->ns = fmax(row->calls * work_call_price(self->scenario, variant, call), 0);
    }
    struct block *table = page_table(
        page, pool_printf(page->pool, "Helpers of %s in %s", program->name, variant->name),
        "<helper;<map;calls|a call;price|ns each");
    table->detail = !self->explains;
    rows = hottest_first(rows);
    EACH(row, rows) {
        table_text(page, table, row->helper);
        table_text(page, table, row->map ? row->map : "");
        table_count(self, table, row->calls);
        table_price(self, table,
                    work_call_price(self->scenario, variant,
                                    &(struct call_work){.helper = row->helper, .map = row->map}));
    }
}

static void add_lines(const struct tables *self, const struct variant_result *variant,
                      const struct program_result *program, bool detail)
{
    struct page *page = self->page;
    hot_list rows = {0};
    EACH(line, program->work.lines) {
        struct hot_row row = {.place = line->place,
                              .instructions = line->instructions,
                              .ns = line->instructions *
                                    fmax(work_instruction_price(self->scenario), 1e-3)};
        EACH(call, program->work.calls) {
            if (call->place.line != line->place.line ||
                (call->place.file && !text_equal(call->place.file, line->place.file)))
                continue;
            row.calls += call->calls;
            row.ns += fmax(call->calls * work_call_price(self->scenario, variant, call), 0);
        }
        PUSH(page->pool, rows, row);
    }
    rows = hottest_first(rows);
    bool cut = !self->explains && rows.count > MOST_LINES;
    struct block *table =
        page_table(page,
                   pool_printf(page->pool, "%s of %s in %s, for each call",
                               cut ? "Hottest lines" : "Lines", program->name, variant->name),
                   "<line;at host's prices|ns;instructions;helper calls;<source");
    table->detail = detail;
    rows.count = cut ? MOST_LINES : rows.count;
    EACH(row, rows) {
        table_text(page, table, work_place_name(page->pool, row->place));
        table_price(self, table, row->ns);
        table_count(self, table, row->instructions);
        table_count(self, table, row->calls);
        table_text(page, table, row->place.text ? row->place.text : "");
    }
}

static void add_difference(const struct tables *self, struct work_pair pair,
                           const struct program_result *before, const struct program_result *after)
{
    struct page *page = self->page;
    cause_list changes = causes_by_line(page->pool, pair, before, after);
    const char *name = after ? after->name : before->name;
    struct block *table =
        page_table(page, pool_printf(page->pool, "What changed in %s, for each call", name),
                   "<line;<of;before;after;at host's prices|ns;<source");
    EACH(change, changes) {
        table_text(page, table, work_place_name(page->pool, change->place));
        table_text(page, table, change->helper ? change->helper : "instructions");
        table_count(self, table, change->before);
        table_count(self, table, change->after);
        table_price(self, table, change->ns);
        table_text(page, table, change->place.text ? change->place.text : "");
    }
    if (!changes.count)
        PAGE_PRINTF(page, BLOCK_PARAGRAPH, "No count of %s changed.", name);
}

static void add_differences(const struct tables *self, struct work_pair pair)
{
    EACH(program, pair.after->programs) {
        const struct program_result *before = program_counterpart(pair.after, program, pair.before);
        if (program->work.runs > 0 && (!before || work_is_counted(before)))
            add_difference(self, pair, before, program);
    }
    EACH(program, pair.before->programs)
        if (program->work.runs > 0 && !program_counterpart(pair.before, program, pair.after))
            add_difference(self, pair, program, NULL);
}

static void add_maps(const struct tables *self)
{
    struct page *page = self->page;
    struct block *table =
        page_table(page, "Maps", "<variant;<map;<type;key|bytes;value|bytes;entries;memory|KiB");
    table->detail = !self->explains;
    EACH(variant, self->scenario->variants) {
        EACH(map, variant->maps) {
            if (!is_singled_out(self->scenario, variant))
                break;
            const double sizes[] = {map->key_bytes, map->value_bytes, map->max_entries,
                                    ceil(map->bytes / 1024)};
            table_text(page, table, map == variant->maps.items ? variant->name : "");
            table_text(page, table, map->name);
            table_text(page, table, map->type);
            for (size_t i = 0; i < COUNT_OF(sizes); i++)
                table_number(page, table, sizes[i], STYLE_COUNT);
        }
    }
}

void add_moves_table(struct page *page, const struct scenario_result *scenario, bool brief)
{
    struct block *table = page_table(page, "Cache lines that move between CPUs",
                                     "<variant;<variable or map;lines|a switch");
    EACH(variant, scenario->variants) {
        EACH(moves, variant->moves) {
            bool is_minor =
                moves >= variant->moves.items + MOST_BLAMED || moves->lines < LEAST_BLAMED_LINES;
            if (!is_singled_out(scenario, variant) || (brief && is_minor))
                break;
            table_text(page, table, moves == variant->moves.items ? variant->name : "");
            table_text(page, table, moves->name);
            table_text(page, table, pool_printf(page->pool, "%.3f", moves->lines));
        }
    }
}

void add_work_tables(struct page *page, const struct result *result,
                     const struct scenario_result *scenario)
{
    text_list names = result->explains;
    struct tables self = {page, scenario, !result_is_emulated(result), names.count > 0};
    struct work_pair pair = {scenario,
                             names.count > 1 ? result_variant(scenario, names.items[0]) : NULL,
                             names.count > 1 ? result_variant(scenario, names.items[1]) : NULL};
    bool compares = pair.before && pair.after;
    if (compares)
        add_differences(&self, pair);
    else if (!self.explains)
        add_programs(&self);
    add_moves_table(page, scenario, false);
    EACH(variant, scenario->variants) {
        EACH(program, variant->programs) {
            if (!(program->work.runs > 0) || !is_singled_out(scenario, variant))
                continue;
            add_lines(&self, variant, program, compares || !self.explains);
            add_helpers(&self, variant, program);
        }
    }
    if (self.explains)
        add_programs(&self);
    add_maps(&self);
}
