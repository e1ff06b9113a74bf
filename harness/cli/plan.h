/* From the command line to checked scenarios, before anything is loaded. */
#pragma once

#include "cli/command.h"
#include "scenario/scenario.h"

#define KEEP_ARGUMENTS_HELP "store your commands' arguments, and any password in them"

extern const struct option variant_options[];
/* Where the work comes from, and agents: for the commands that measure. */
extern const struct option live_options[];

/* The scenarios named, the command, or the work to watch, with the options applied. Not settled. */
bool plan_scenarios(const struct arguments *arguments, const char *default_name, uint64_t seed,
                    scenario_list *scenarios, struct error *err);
/* Applies --keep-arguments. The next does so too; call this for agents that are added after it. */
void plan_keep_arguments(const struct arguments *arguments, struct scenario *scenario);
bool plan_apply_settings(const struct arguments *arguments, struct scenario *scenario,
                         struct error *err);
/* Applies the settings and the variant options. */
bool plan_apply_options(const struct arguments *arguments, struct scenario *scenario,
                        struct error *err);
/* Whether it is a gate by replay, which runs no workload. */
bool plan_is_by_replay(const struct arguments *arguments);
bool plan_names_variants(const struct arguments *arguments);
/*
 * The rates that the environment asks for, as for --rates; NULL if it does not, or options
 * override it.
 */
const char *plan_environment_rates(const struct arguments *arguments);
