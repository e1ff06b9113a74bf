#include "scenario/load.h"

#include "base/parse.h"
#include "base/text.h"
#include "scenario/document.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#define COMMAND_SCENARIO "command"

const struct shipped_scenario shipped_scenarios[] = {
#include "scenarios.inc"
};

const size_t shipped_scenario_count = COUNT_OF(shipped_scenarios);

bool scenario_load(struct pool *pool, const char *name_or_path,
                   const struct surroundings *surroundings, struct scenario *scenario,
                   struct error *err)
{
    size_t row = 0;
    struct stat status;
    struct bytes source;
    if (PARSE_NAME(name_or_path, "scenario", shipped_scenarios, &row, err)) {
        const struct shipped_scenario *shipped = &shipped_scenarios[row];
        source = (struct bytes){(char *)shipped->yaml, strlen(shipped->yaml)};
        if (!scenario_parse(pool, shipped->name, NULL, source, surroundings, scenario, err))
            return false;

        scenario_keep_arguments(scenario);
        return true;
    }
    if (!strpbrk(name_or_path, "./") && stat(name_or_path, &status) != 0)
        return false;
    return file_read(pool, name_or_path, DOCUMENT_SIZE_LIMIT, &source, err) &&
           scenario_parse(pool, name_or_path, dirname(pool_strdup(pool, name_or_path)), source,
                          surroundings, scenario, err);
}

bool scenario_load_agents(struct pool *pool, const char *path,
                          const struct surroundings *surroundings, struct scenario *scenario,
                          struct error *err)
{
    struct bytes source;
    return file_read(pool, path, DOCUMENT_SIZE_LIMIT, &source, err) &&
           scenario_parse_agents(pool, path, dirname(pool_strdup(pool, path)), source, surroundings,
                                 scenario, err);
}

bool scenario_load_layout(struct pool *pool, const char *path, struct scenario *scenario,
                          struct error *err)
{
    struct bytes source;
    return file_read(pool, path, DOCUMENT_SIZE_LIMIT, &source, err) &&
           scenario_parse_layout(pool, path, source, scenario, err);
}

bool scenario_from_command(struct pool *pool, text_list command, bool keeps_arguments,
                           struct scenario *scenario, struct error *err)
{
    if (!tree_find_program(pool, command.items[0], NULL))
        return REJECT(err, "program \"%s\" not found, or not executable", command.items[0]);

    *scenario = scenario_defaults(COMMAND_SCENARIO);
    scenario->description = tree_public_line(pool, command, keeps_arguments);
    scenario->duration_ns = DURATION_ONCE;
    PUSH(pool, scenario->workloads,
         (struct tree_spec){.run = command, .keeps_arguments = keeps_arguments});
    return true;
}

void scenario_keep_arguments(struct scenario *scenario)
{
    EACH(workload, scenario->workloads)
        workload->keeps_arguments = true;

    /* The scenario owns its agents. They are changed in place, since its variants point to them. */
    EACH(agent, scenario->setup.agents)
        ((struct agent_spec *)*agent)->tree.keeps_arguments = true;
}

const char *scenario_public_description(struct pool *pool, const char *name,
                                        const char *description)
{
    if (!description || !text_equal(name, COMMAND_SCENARIO))
        return description;

    text_list command;
    struct error ignored;
    if (!parse_words(pool, description, &command, &ignored))
        return NULL;
    return tree_public_line(pool, command, false);
}
