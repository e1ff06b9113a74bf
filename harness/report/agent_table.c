/* A scenario's table that has a row for each agent. */
#include "report/sections.h"

#define MEBIBYTE 1048576.0

void add_agent_table(struct page *page, const struct scenario_result *scenario)
{
    struct block *table = page_table(page, "Agents",
                                     "<variant;<interleaved;BPF|% of CPU;user space|% of CPU;peak "
                                     "memory|MiB;maps|MiB;start-up|ms;start-up CPU|ms;lag|ms");
    table->footnote = "CPU is steady cost, with start-up left out. An agent that was deployed is "
                      "not interleaved: "
                      "it ran throughout. Peak memory is resident, summed over its processes. "
                      "Lag: how old its figures were seen to be.";
    EACH(variant, scenario->variants) {
        const struct agent_result *agent = &variant->agent;
        if (!agent->name)
            continue;
        table_text(page, table, variant->name);
        table_text(page, table, agent->interleaved ? "yes" : "no");
        table_number(page, table,
                     variant->cost.cpu_fraction.value - variant->cost.reader_fraction.value,
                     STYLE_PERCENT);
        table_estimate(page, table, variant->cost.reader_fraction, STYLE_PERCENT);
        table_number(page, table, agent->peak_memory_bytes / MEBIBYTE, STYLE_PLAIN);
        table_number(page, table, variant->map_bytes / MEBIBYTE, STYLE_PLAIN);
        table_number(page, table, agent->startup_ns.value, STYLE_MILLISECONDS);
        table_number(page, table, agent->startup_cpu_ns.value, STYLE_MILLISECONDS);
        table_number(page, table, agent->lag_ns.value, STYLE_MILLISECONDS);
    }
}
