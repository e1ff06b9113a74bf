/* An agent's command and address, and what of them is kept out of results. */
#include "support.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "subject/agent/agent.h"

Test(agents, credentials_are_hidden)
{
    SCOPED_POOL(pool);
    cr_expect_str_eq(text_hide_credentials(pool, "a http://u:p@w@h:1/m?k=s b https://h/"),
                     "a http://h:1/m b https://h/");
    cr_expect_str_eq(text_hide_credentials(pool, "http://h/m?u=a@b&k=s http://u:p/w@h"),
                     "http://[hidden] http://[hidden]");
    cr_expect_str_eq(agent_public_command(pool, "env A=secret ./x 'a b' --to=https://u:p@h B=1"),
                     "env A=... ./x [arguments left out]");
}

Test(agents, a_command_is_split_as_a_shell_would)
{
    SCOPED_POOL(pool);
    text_list words;
    struct error err;
    cr_assert(parse_words(pool, " a 'b \"c' \"d\\\"\\e\" f\\ g '' $H*", &words, &err));
    cr_expect_str_eq(text_join(pool, words, "|"), "a|b \"c|d\"\\e|f g||$H*");
    cr_expect_not(parse_words(pool, "a 'b", &words, &err));
    cr_expect_not(parse_words(pool, "a | b", &words, &err));
    cr_expect_not(parse_words(pool, " ", &words, &err));
}

Test(agents, a_token_is_read_as_editors_save_it)
{
    static const char *const good[] = {"a.b-c", "a.b-c\n",
                                       "\xef\xbb\xbf"
                                       "a.b-c\r\n\r\n",
                                       " a.b-c "};
    static const char *const bad[] = {"", "\n", "Bearer a.b-c\n", "a\nb\n", "\xff\xfez"};
    SCOPED_POOL(pool);
    struct error err;
    const char *token = NULL;
    const char *folder = file_temporary_directory(pool, &err);
    const char *path = pool_printf(pool, "%s/token", folder);
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        write_file(folder, "token", good[i]);
        cr_assert(web_read_token(pool, path, &token, &err));
        cr_expect_str_eq(token, "a.b-c");
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        write_file(folder, "token", bad[i]);
        cr_expect_not(web_read_token(pool, path, &token, &err));
        EXPECT_HAS(err.message, "must hold a token and nothing else");
    }
}
