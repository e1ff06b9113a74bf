/* From a shipped name, a YAML file or a command to a checked scenario. Nothing is loaded yet. */
#pragma once

#include "scenario/scenario.h"

struct shipped_scenario {
    const char *name;
    const char *yaml;
};

extern const struct shipped_scenario shipped_scenarios[];
extern const size_t shipped_scenario_count;

/* What a scenario adapts to. */
struct surroundings {
    cpu_list allowed;
    uint64_t seed;
    bool check_programs; /* false where a scenario is read but will not be run */
};

bool scenario_load(struct pool *pool, const char *name_or_path,
                   const struct surroundings *surroundings, struct scenario *scenario,
                   struct error *err);
/* `file` is for messages and the default name; relative paths start from `directory`. */
bool scenario_parse(struct pool *pool, const char *file, const char *directory, struct bytes source,
                    const struct surroundings *surroundings, struct scenario *scenario,
                    struct error *err);
/* Each adds a file's `agents` to the scenario, and ignores the rest of the file. */
bool scenario_load_agents(struct pool *pool, const char *path,
                          const struct surroundings *surroundings, struct scenario *scenario,
                          struct error *err);
bool scenario_parse_agents(struct pool *pool, const char *file, const char *directory,
                           struct bytes source, const struct surroundings *surroundings,
                           struct scenario *scenario, struct error *err);
/* Likewise for its `layout` and `maps`, which hold for the objects that are named after this. */
bool scenario_load_layout(struct pool *pool, const char *path, struct scenario *scenario,
                          struct error *err);
bool scenario_parse_layout(struct pool *pool, const char *file, struct bytes source,
                           struct scenario *scenario, struct error *err);
bool scenario_from_command(struct pool *pool, text_list command, bool keeps_arguments,
                           struct scenario *scenario, struct error *err);

/* Lets results hold the arguments of the workloads and agents that it has so far. */
void scenario_keep_arguments(struct scenario *scenario);
/* A stored scenario's description, fit for a new result: that of a command loses its arguments. */
const char *scenario_public_description(struct pool *pool, const char *name,
                                        const char *description);
