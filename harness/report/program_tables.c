/* A scenario's tables that have a row for each program. */
#include "report/sections.h"

#include "base/text.h"

static void add_costs(struct page *page, const struct result *result,
                      const struct scenario_result *scenario)
{
    struct block *table = page_table(
        page, result_is_emulated(result) ? "Programs (costs meaningless: emulated)" : "Programs",
        "<variant;<program;<hook;<state;calls|a second;cost|ns/call;CPU|%");
    EACH(variant, scenario->variants) {
        EACH(program, variant->programs) {
            table_text(page, table, program == variant->programs.items ? variant->name : "");
            table_text(page, table, program->name);
            table_text(page, table, program->hook);
            table_text(page, table, program->state ? program->state : program->role);
            table_number(page, table, program->calls_per_s, STYLE_COUNT);
            table_estimate(page, table, program->ns_per_call, STYLE_PLAIN);
            table_estimate(page, table, program->cpu_fraction, STYLE_PERCENT);
        }
        if (!(variant->cost.reader_fraction.value > 0))
            continue;
        table_text(page, table, variant->programs.count ? "" : variant->name);
        const char *const cells[] = {variant->agent.name ? "(its processes)" : "(its reader)",
                                     "user space", STATE_MEASURED, "", ""};
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            table_text(page, table, cells[i]);
        table_estimate(page, table, variant->cost.reader_fraction, STYLE_PERCENT);
    }
}

void add_program_tables(struct page *page, const struct result *result,
                        const struct scenario_result *scenario)
{
    text_list reasons = {0};
    bool listed = false;
    EACH(variant, scenario->variants) {
        listed = listed || variant->programs.count;
        EACH(program, variant->programs)
            if (program->reason)
                result_note(page->pool, &reasons, "%s: %s.", program->name, program->reason);
    }
    if (listed)
        add_costs(page, result, scenario);
    page_list(page, "Programs with no cost of their own", reasons);
}
