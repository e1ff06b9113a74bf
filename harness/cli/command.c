#include "cli/command.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "scenario/scenario.h"
#include "timeline/format.h"

#include <stdio.h>
#include <string.h>

const char OPTION_GIVEN[] = "true";

const char *option_for_key(struct pool *pool, const char *key)
{
    return text_join(pool, parse_split(pool, key, '_'), "-");
}

option_list command_options(struct pool *pool, const struct command *command)
{
    option_list options = {0};
    for (size_t list = 0; list < COUNT_OF(command->options); list++)
        for (const struct option *option = command->options[list]; option && option->name; option++)
            PUSH(pool, options, *option);
    for (size_t i = 0; command->measures && i < setting_count; i++)
        if (settings[i].help)
            PUSH(pool, options,
                 (struct option){option_for_key(pool, settings[i].key), settings[i].value_name,
                                 settings[i].help});
    PUSH(pool, options, (struct option){"help", NULL, "show this help"});
    return options;
}

static const char *long_form(const char *word)
{
    static const char *const short_forms[][2] = {
        {"-o", "--output"}, {"-T", "--timestamp"}, {"-h", "--help"}};
    for (size_t i = 0; i < COUNT_OF(short_forms); i++)
        if (text_equal(word, short_forms[i][0]))
            return short_forms[i][1];
    return word;
}

/* Steps `*at` past the option's value, if that is the next word. */
static bool parse_option(option_list options, struct arguments *arguments, size_t *at,
                         struct error *err)
{
    const char *word = long_form(arguments->all.items[*at]);
    const char *name = word + strspn(word, "-");
    const char *value = strchr(name, '=');
    size_t row = 0;
    if (!parse_name(pool_printf(arguments->pool, "%.*s", (int)strcspn(name, "="), name), "option",
                    options.items, options.count, sizeof *options.items, &row, err))
        return false;
    const struct option *option = &options.items[row];
    if (value)
        value++;
    else if (!option->value_name)
        value = OPTION_GIVEN;
    else if (*at + 1 < arguments->all.count && !text_starts(arguments->all.items[*at + 1], "--"))
        value = arguments->all.items[++*at];
    if (!value)
        return REJECT(err, "--%s needs a value: %s", option->name, option->value_name);
    if (!option->value_name && strchr(name, '='))
        return REJECT(err, "--%s takes no value", option->name);
    PUSH(arguments->pool, arguments->options, (struct given){option->name, value});
    return true;
}

bool arguments_parse(const struct command *command, struct arguments *arguments, struct error *err)
{
    option_list options = command_options(arguments->pool, command);
    bool after_dashes = false;
    for (size_t at = 1; at < arguments->all.count; at++) {
        const char *word = arguments->all.items[at];
        if (after_dashes && command->measures)
            PUSH(arguments->pool, arguments->command, word);
        else if (after_dashes || word[0] != '-' || !word[1])
            PUSH(arguments->pool, arguments->operands, word);
        else if (text_equal(word, "--"))
            after_dashes = true;
        else if (!parse_option(options, arguments, &at, err))
            return false;
    }
    if (argument(arguments, "help"))
        return true;
    if (after_dashes && command->measures && !arguments->command.count)
        return REJECT(err, "a command must follow --");
    if (arguments->operands.count < command->least_operands ||
        arguments->operands.count > command->most_operands)
        return REJECT(err, "usage: switchmark %s %s", command->name, command->operands);
    return true;
}

const char *argument(const struct arguments *arguments, const char *name)
{
    const char *value = NULL;
    EACH(given, arguments->options)
        if (text_equal(given->name, name))
            value = given->value;
    return value;
}

bool finish_output(struct error *err)
{
    return stream_flush(stdout) || FAIL(err, "cannot write standard output: %m");
}

void print_warnings(text_list warnings)
{
    SCOPED_POOL(pool);
    EACH(warning, warnings)
        fprintf(stderr, "switchmark: warning: %s\n", text_printable(pool, *warning));
}

bool check_output_is_not(const struct arguments *arguments, const char *input, struct error *err)
{
    const char *output = argument(arguments, "output");
    if (file_is_same(input, output) ||
        file_is_same(pool_printf(arguments->pool, "%s/result.json", input), output))
        return REJECT(err, "%s is an input; writing there would destroy it", output);
    const char *beginning = output ? file_beginning(arguments->pool, output, 32) : "";
    if (text_starts(beginning, FORMAT_MAGIC) ||
        (*beginning == '{' && strstr(beginning, "\"schema\"")))
        return REJECT(err, "%s holds a result or a timeline; writing there would destroy it",
                      output);
    return true;
}

/*
 * A message may quote a log on indented lines of its own. Nothing else in it may move the
 * cursor.
 */
void print_error(const struct error *err)
{
    SCOPED_POOL(pool);
    const char *message = pool_printf(pool, "%s%s", err->message, err->quotation);
    fputs("switchmark: ", stderr);
    for (const char *end = strstr(message, "\n  "); end; end = strstr(message, "\n  ")) {
        fprintf(stderr, "%s\n",
                text_printable(pool, pool_printf(pool, "%.*s", (int)(end - message), message)));
        message = end + 1;
    }
    fprintf(stderr, "%s\n", text_printable(pool, message));
}
