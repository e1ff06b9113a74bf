#include "cli/repeating.h"

#include "base/text.h"
#include "cli/plan.h"

#include <inttypes.h>

static const char *stored_value(const struct arguments *arguments, const struct given *given)
{
    if (!text_equal(given->name, "base-cmd") && !text_equal(given->name, "candidate-cmd"))
        return given->value;
    if (argument(arguments, "keep-arguments"))
        return agent_command_with_arguments(arguments->pool, given->value);
    return agent_public_command(arguments->pool, given->value);
}

const char *repeating_command(const struct arguments *arguments, int64_t seed)
{
    struct pool *pool = arguments->pool;
    text_list words = {0};
    PUSH(pool, words, "switchmark");
    PUSH(pool, words, arguments->all.items[0]);
    EACH(operand, arguments->operands)
        PUSH(pool, words, *operand);

    EACH(given, arguments->options) {
        if (text_equal(given->name, "out") || text_equal(given->name, "seed") ||
            text_equal(given->name, "overwrite"))
            continue;
        PUSH(pool, words, pool_printf(pool, "--%s", given->name));
        if (given->value != OPTION_GIVEN)
            PUSH(pool, words, stored_value(arguments, given));
    }
    if (plan_environment_rates(arguments) && !text_equal(arguments->all.items[0], "explain"))
        PUSH(pool, words, pool_printf(pool, "--rates=%s", plan_environment_rates(arguments)));
    PUSH(pool, words, "--seed");
    PUSH(pool, words, pool_printf(pool, "%" PRId64, seed));

    text_list command =
        tree_public_words(pool, arguments->command, argument(arguments, "keep-arguments"));
    if (command.count)
        PUSH(pool, words, "--");
    EACH(word, command)
        PUSH(pool, words, *word);
    return text_shell_words(pool, words);
}
