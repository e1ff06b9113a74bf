#include "subject/agent/agent.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define FIRST_FIGURES_NS (10 * SECOND_NS)

const char *const metric_key_names[KEY_KIND_COUNT] = {"process", "thread", "cgroup"};

static bool is_assignment(const char *word)
{
    size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    return length && word[length] == '=';
}

/* Returns how many words come before the program. */
static size_t take_environment(struct pool *pool, text_list words, text_list *environment)
{
    size_t count =
        words.count > 1 && text_equal(*words.items, "env") && is_assignment(words.items[1]);
    for (; count < words.count && is_assignment(words.items[count]); count++)
        PUSH(pool, *environment, words.items[count]);
    return count;
}

struct agent_spec *agent_from_command(struct pool *pool, const char *name, const char *command,
                                      struct error *err)
{
    struct agent_spec *agent = NEW(pool, struct agent_spec);
    text_list words;
    *agent = (struct agent_spec){name, {.is_agent = true}, .timeout_ns = DEFAULT_READY_TIMEOUT_NS};
    if (!parse_words(pool, command, &words, err))
        return NULL;
    size_t skipped = take_environment(pool, words, &agent->tree.environment);
    agent->tree.run = (text_list){words.items + skipped, words.count - skipped, 0};
    if (!agent->tree.run.count)
        REJECT(err, "it names no program");
    else if (!tree_find_program(pool, *agent->tree.run.items, NULL))
        REJECT(err, "program \"%s\" not found, or not executable", *agent->tree.run.items);
    else
        return agent;
    return NULL;
}

static const char *without_value(struct pool *pool, const char *word)
{
    if (!is_assignment(word) || text_starts(word, KEPLER_RATE_SETTING "="))
        return word;
    return pool_printf(pool, "%.*s=...", (int)strcspn(word, "="), word);
}

static const char *stored_command(struct pool *pool, const char *command, bool keeps_arguments)
{
    text_list words;
    struct error ignored;
    if (!parse_words(pool, command, &words, &ignored))
        return ARGUMENTS_LEFT_OUT;

    text_list environment = {0};
    text_list pieces = {0};
    size_t leading = take_environment(pool, words, &environment);
    for (size_t i = 0; i < leading; i++)
        words.items[i] = without_value(pool, words.items[i]);
    if (leading)
        PUSH(pool, pieces, text_shell_words(pool, (text_list){words.items, leading, 0}));

    text_list run = {words.items + leading, words.count - leading, 0};
    PUSH(pool, pieces, tree_public_line(pool, run, keeps_arguments));
    return text_join(pool, pieces, " ");
}

const char *agent_public_command(struct pool *pool, const char *command)
{
    return stored_command(pool, command, false);
}

const char *agent_command_with_arguments(struct pool *pool, const char *command)
{
    return stored_command(pool, command, true);
}

bool agent_is_deployed(const struct agent_spec *agent)
{
    return !agent->tree.run.count;
}

uint64_t agent_first_figures_ns(const struct agent_spec *agent)
{
    return MIN(FIRST_FIGURES_NS, agent->timeout_ns);
}

/* NULL if none has. */
static const char *const *word_with(text_list words, const char *part)
{
    EACH(word, words)
        if (strstr(*word, part))
            return word;
    return NULL;
}

bool agent_has_placeholder(const struct agent_spec *agent, const char *placeholder)
{
    return word_with(agent->tree.run, placeholder) ||
           word_with(agent->tree.environment, placeholder);
}

static const char *with_rate(struct pool *pool, const char *text, uint64_t rate)
{
    return text_replace(pool, text, RATE_PLACEHOLDER, pool_printf(pool, "%" PRIu64, rate));
}

static const char *fill_in(struct pool *pool, const char *text, uint64_t rate, uint16_t port)
{
    return text_replace(pool, with_rate(pool, text, rate), PORT_PLACEHOLDER,
                        pool_printf(pool, "%u", port));
}

static void add_url_password(struct pool *pool, struct tree_spec *tree, const char *url)
{
    const char *login = strstr(url, "://");
    const char *colon = login ? strchr(login + 1, ':') : NULL;
    const char *end = colon ? strrchr(colon, '@') : NULL;
    if (end)
        tree_add_secret(pool, tree, pool_printf(pool, "%.*s", (int)(end - colon - 1), colon + 1));
}

bool agent_variable_is_rate(const char *setting)
{
    return text_equal(strchr(setting, '=') + 1, RATE_PLACEHOLDER);
}

struct agent_spec agent_filled_in(struct pool *pool, const struct agent_spec *agent, uint64_t rate,
                                  uint16_t port)
{
    struct agent_spec filled = *agent;
    struct tree_spec *tree = &filled.tree;
    tree->run = tree->environment = tree->secrets = (text_list){0};

    EACH(word, agent->tree.run)
        PUSH(pool, tree->run, fill_in(pool, *word, rate, port));

    EACH(setting, agent->tree.environment) {
        const char *text = fill_in(pool, *setting, rate, port);
        if (agent_variable_is_rate(*setting))
            PUSH(pool, tree->environment, text);
        else
            tree_add_variable(pool, tree, text);
    }

    if (agent->metrics.address.url) {
        filled.metrics.address.url = fill_in(pool, agent->metrics.address.url, rate, port);
        add_url_password(pool, tree, agent->metrics.address.url);
    }

    const char *token = NULL;
    struct error ignored;
    if (agent->metrics.address.token_file &&
        web_read_token(pool, agent->metrics.address.token_file, &token, &ignored))
        tree_add_secret(pool, tree, token);
    return filled;
}

const char *agent_setting(struct pool *pool, const struct agent_spec *agent, uint64_t rate)
{
    const char *const *setting = word_with(agent->tree.environment, RATE_PLACEHOLDER);
    const char *const *word = word_with(agent->tree.run, RATE_PLACEHOLDER);
    if (setting && agent_variable_is_rate(*setting))
        return with_rate(pool, *setting, rate);
    if (setting)
        return pool_printf(pool, "the rate in %.*s to %" PRIu64, (int)strcspn(*setting, "="),
                           *setting, rate);
    if (!word)
        return NULL;

    size_t position = (size_t)(word - agent->tree.run.items);
    if (position > 0 && !agent->tree.keeps_arguments)
        return pool_printf(pool, "the rate in argument %zu to %" PRIu64, position, rate);
    if (position > 0 && *word[-1] == '-' && **word != '-')
        return pool_printf(pool, "%s %s", word[-1], with_rate(pool, *word, rate));
    return with_rate(pool, *word, rate);
}

bool agent_same(const struct agent_spec *left, const struct agent_spec *right)
{
    SCOPED_POOL(pool);
    return left == right ||
           (!agent_is_deployed(left) && text_same(left->tree.directory, right->tree.directory) &&
            !left->metrics.address.url && !right->metrics.address.url &&
            left->settle_ns == right->settle_ns &&
            text_equal(text_shell_words(pool, left->tree.run),
                       text_shell_words(pool, right->tree.run)) &&
            text_equal(text_shell_words(pool, left->tree.environment),
                       text_shell_words(pool, right->tree.environment)));
}
