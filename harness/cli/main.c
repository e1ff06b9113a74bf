#include "base/parse.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/progress.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {
    &run_command,      &gate_command,    &explain_command, &report_command, &compare_command,
    &history_command,  &stat_command,    &record_command,  &replay_command, &export_command,
    &generate_command, &observe_command, &doctor_command,  &list_command,
};

static void print_overview(FILE *stream)
{
    fputs("Measures what a BPF sched_switch counter costs, and how wrong sampling makes it.\n\n"
          "Usage: switchmark COMMAND [OPTION...]\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  sudo switchmark doctor\n"
          "  sudo switchmark run quick\n"
          "  sudo switchmark gate --base old.o --candidate new.o\n"
          "  switchmark run --help\n\n"
          "Exit status: 0 done or passed; 1 regression, broken budget or step; 2 bad usage or "
          "input;\n"
          "3 could not measure, or a host has stopped; 4 gate inconclusive.\n",
          stream);
}

static void print_help(struct pool *pool, const struct command *command)
{
    option_list options = command_options(pool, command);
    printf("Usage: switchmark %s%s%s\n%s.\n\nOptions:\n", command->name,
           *command->operands ? " " : "", command->operands, command->summary);
    EACH(option, options) {
        const char *short_form = text_equal(option->name, "output") ? "-o, " : "";
        short_form = text_equal(option->name, "timestamp") ? "-T, " : short_form;
        printf("  %-19s  %s\n",
               pool_printf(pool, "%s--%s %s", short_form, option->name,
                           option->value_name ? option->value_name : ""),
               option->help);
    }
    printf("\nExamples:\n%s", command->examples);
}

static enum status dispatch(struct arguments *arguments, struct error *err)
{
    const char *names[COUNT_OF(commands)];
    const char *first = arguments->all.items[0];
    size_t row = 0;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        names[i] = commands[i]->name;
    if (text_equal(first, "--help") || text_equal(first, "-h") || text_equal(first, "help"))
        print_overview(stdout);
    else if (text_equal(first, "--version"))
        puts("switchmark " VERSION);
    else if (!PARSE_NAME(first, "command", names, &row, err) ||
             !arguments_parse(commands[row], arguments, err))
        return err->status;
    else if (argument(arguments, "help"))
        print_help(arguments->pool, commands[row]);
    else
        return commands[row]->run(arguments, err);
    return finish_output(err) ? STATUS_OK : err->status;
}

int main(int count, char **words)
{
    SCOPED_POOL(pool);
    struct arguments arguments = {.pool = pool,
                                  .all = {(const char **)words + 1, (size_t)count - 1, 0}};
    struct error err = {0};
    if (count < 2) {
        print_overview(stderr);
        return STATUS_BAD_INPUT;
    }
    /* Neither a closed pipe nor a file size limit is a reason to die unclean. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    enum status status = dispatch(&arguments, &err);
    progress_clear();
    /* `history` has said itself which hosts have stopped. */
    if ((status == STATUS_BAD_INPUT || status == STATUS_CANNOT_MEASURE) && *err.message)
        print_error(&err);
    return (int)status;
}
