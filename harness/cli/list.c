#include "base/parse.h"
#include "base/text.h"
#include "cli/command.h"
#include "scenario/load.h"

#include <stdio.h>

static bool list_scenarios(struct pool *pool, struct error *err)
{
    struct surroundings surroundings = {cpus_allowed(pool), 0, false};
    for (size_t i = 0; i < shipped_scenario_count; i++) {
        struct scenario scenario;
        if (!scenario_load(pool, shipped_scenarios[i].name, &surroundings, &scenario, err))
            return false;
        printf("  %-15s %s\n", scenario.name, scenario.description);
    }
    return true;
}

static bool list(const struct arguments *arguments, struct error *err)
{
    size_t row = 0;
    if (arguments->operands.count)
        return parse_name(arguments->operands.items[0], "scenario", shipped_scenarios,
                          shipped_scenario_count, sizeof *shipped_scenarios, &row, err) &&
               fputs(shipped_scenarios[row].yaml, stdout) != EOF;
    puts("Scenarios:");
    if (!list_scenarios(arguments->pool, err))
        return false;
    puts("\nVariants:");
    for (const struct builtin *builtin = builtins; builtin < builtins + builtin_count; builtin++)
        printf("  %-15s %s%s%s\n", builtin->usage, builtin->summary,
               builtin->default_value
                   ? pool_printf(arguments->pool, " (default %s)", builtin->default_value)
                   : "",
               builtin->models ? pool_printf(arguments->pool, "; models %s", builtin->models) : "");
    printf("  %-15s %s\n", "PATH.o", "your own object; add :VAR=VALUE,... to set its constants");
    printf("  %-15s %s\n", "agent:NAME",
           "a whole program that the scenario describes under \"agents\"");
    printf("\nObservers:\n  %s\n",
           text_join(arguments->pool, (text_list){(const char **)observer_names, OBSERVER_COUNT, 0},
                     ", "));
    return true;
}

static enum status run_list(const struct arguments *arguments, struct error *err)
{
    return list(arguments, err) && finish_output(err) ? STATUS_OK : err->status;
}

const struct command list_command = {
    .name = "list",
    .operands = "[SCENARIO]",
    .summary = "List the scenarios and variants, or print one scenario's YAML",
    .examples = "  switchmark list\n"
                "  switchmark list mixed > my-scenario.yaml\n",
    .most_operands = 1,
    .run = run_list,
};
