/* A subcommand, and its arguments once they have been checked against its options. */
#pragma once

#include "base/pool.h"

struct option {
    const char *name;
    const char *value_name; /* NULL if it takes no value */
    const char *help;
};

/* The value of an option that takes none. */
extern const char OPTION_GIVEN[];

struct given {
    const char *name;
    const char *value;
};

struct arguments {
    struct pool *pool; /* lasts until the process exits */
    text_list all;     /* as typed, from the subcommand on */
    text_list operands;
    LIST(struct given) options;
    text_list command; /* after -- */
};

struct command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *examples;
    size_t least_operands;
    size_t most_operands;
    const struct option *options[4]; /* each list ends with an option that has no name */
    bool measures;                   /* it also takes the settings of a scenario, and -- COMMAND */
    /* On failure it fills `err` and returns err->status. */
    enum status (*run)(const struct arguments *arguments, struct error *err);
};

extern const struct command run_command, gate_command, explain_command, report_command,
    compare_command, history_command, stat_command, record_command, replay_command, export_command,
    generate_command, observe_command, doctor_command, list_command;

typedef LIST(struct option) option_list;

option_list command_options(struct pool *pool, const struct command *command);
bool arguments_parse(const struct command *command, struct arguments *arguments, struct error *err);
/* The last value given, or NULL. */
const char *argument(const struct arguments *arguments, const char *name);
/* The option that sets a scenario key. */
const char *option_for_key(struct pool *pool, const char *key);
/* Fails if standard output could not be written. */
bool finish_output(struct error *err);
void print_error(const struct error *err);
void print_warnings(text_list warnings);
/* Refuses an --output that is `input` or the result in it, or that holds any other measurement. */
bool check_output_is_not(const struct arguments *arguments, const char *input, struct error *err);
