/* Pages of metrics, and what is kept out of results. */
#include "support.h"

#include "base/parse.h"
#include "base/text.h"
#include "subject/agent/agent.h"

#include <string.h>

static const struct metric_query query = {"cpu_total", "pid", {0}};

/* What the page bills, as "who=amount who=amount", or the error. */
static const char *read_page(struct pool *pool, struct series_memory *memory, const char *page)
{
    growth_list growths = {0};
    text_list words = {0};
    struct error err;
    if (!metrics_page_read(memory, (struct bytes){pool_strdup(pool, page), strlen(page)}, pool,
                           &growths, &err))
        return pool_strdup(pool, err.message);
    EACH(growth, growths)
        PUSH(pool, words, pool_printf(pool, "%s=%g", growth->billed, growth->amount));
    return text_join(pool, words, " ");
}

static void expect_pages(const char *const pages[][2], size_t count)
{
    SCOPED_POOL(pool);
    struct series_memory *memory = series_memory_new(pool, &query);
    for (size_t i = 0; i < count; i++)
        cr_expect_str_eq(read_page(pool, memory, pages[i][0]), pages[i][1], "page %zu", i + 1);
}

#define EXPECT_PAGES(...)                                                                          \
    expect_pages((const char *const[][2]){__VA_ARGS__},                                            \
                 COUNT_OF(((const char *const[][2]){__VA_ARGS__})))

Test(metrics, a_counter_that_falls_has_been_reset)
{
    EXPECT_PAGES({"cpu_total{pid=\"1\"} 10", "1=10"}, {"cpu_total{pid=\"1\"} 14", "1=4"},
                 {"cpu_total{pid=\"1\"} 3", "1=3"}, {"cpu_total{pid=\"1\"} 2.9999999999999", ""});
}

Test(metrics, each_series_resets_on_its_own)
{
    EXPECT_PAGES(
        {"cpu_total{pid=\"1\",m=\"a\"} 10\ncpu_total{pid=\"1\",m=\"b\"} 20", "1=10 1=20"},
        {"cpu_total{m=\"b\",pid=\"1\"} 50\ncpu_total{pid=\"1\",x=\"\",m=\"a\"} 1", "1=30 1=1"});
}

Test(metrics, a_series_that_comes_back_is_not_billed_twice)
{
    EXPECT_PAGES({"cpu_total{pid=\"1\"} 10", "1=10"}, {"cpu_total{pid=\"2\"} 1", "2=1"},
                 {"cpu_total{pid=\"1\"} 12\ncpu_total{pid=\"1\"} 5", "1=2"});
}

Test(metrics, an_older_sample_is_no_reset)
{
    EXPECT_PAGES({"cpu_total{pid=\"1\"} 10 2000", "1=10"}, {"cpu_total{pid=\"1\"} 8 1000", ""},
                 {"cpu_total{pid=\"1\"} 1.1e1 3000 # {trace=\"a\"} 1", "1=1"});
}

Test(metrics, values_that_are_no_amount_are_passed_over)
{
    EXPECT_PAGES(
        {"cpu_total{pid=\"1\"} 1", "1=1"},
        {"cpu_total{pid=\"1\"} NaN\ncpu_total{pid=\"2\"} +Inf\ncpu_total{pid=\"3\"} -1", ""},
        {"cpu_total{pid=\"1\"} 3", "1=2"});
}

Test(metrics, labels_are_unescaped_and_hide_nothing)
{
    EXPECT_PAGES({"cpu_total{c=\"x\\\",pid=\\\"9\\\"} 5\\\\\",pid=\"7\",} 2\r\n", "7=2"},
                 {" cpu_total { pid = \"a\\nb\" }\t3", "a\nb=3"},
                 {"cpu_total_more{pid=\"1\"} 1\nmy_cpu_total{pid=\"1\"} 1\n# cpu_total{pid=\"1\"} "
                  "1\ncpu_total 4",
                  ""});
}

Test(metrics, a_damaged_sample_is_refused_by_its_line)
{
    static const char *const lines[] = {"cpu_total{pid=\"1\"", "cpu_total{pid=\"1} 2",
                                        "cpu_total{pid=1} 2", "cpu_total{pid=\"1\"} 1,5",
                                        "cpu_total{pid=\"1\"}"};
    SCOPED_POOL(pool);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        EXPECT_HAS(read_page(pool, series_memory_new(pool, &query),
                             pool_printf(pool, "a 1\n%s", lines[i])),
                   "line 2: not a sample");
}

Test(metrics, a_gauge_is_refused)
{
    SCOPED_POOL(pool);
    EXPECT_HAS(read_page(pool, series_memory_new(pool, &(struct metric_query){"watts", "pid", {0}}),
                         "# TYPE watts gauge"),
               "is a gauge");
}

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
