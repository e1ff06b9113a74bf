/* From pages of metrics to what they bill. tests/cli/pages.bats has which pages are invalid. */
#include "support.h"

#include "base/text.h"
#include "metrics/ledger.h"

static const struct metric_query query = {.name = "cpu_total", .label = "pid"};

/* What the lines bill, as "who=amount who=amount", or the error. */
static const char *read_page(struct pool *pool, struct ledger *ledger, const char *lines)
{
    char *page = pool_printf(pool, "%s\n", lines);
    text_list words = {0};
    struct error err;
    if (!ledger_add_page(ledger, (struct exposition){{page, strlen(page)}, false},
                         (struct scrape_times){0}, &err))
        return pool_strdup(pool, err.message);

    EACH(posting, ledger->postings)
        if (posting->page == ledger->pages.count - 1 && posting->amount > 0)
            PUSH(pool, words,
                 pool_printf(pool, "%s=%g", ledger->accounts.items[posting->account].label,
                             posting->amount));
    return text_join(pool, words, " ");
}

static void expect_pages(const char *const pages[][2], size_t count)
{
    SCOPED_POOL(pool);
    struct ledger *ledger = ledger_new(pool, &query);
    for (size_t i = 0; i < count; i++)
        cr_expect_str_eq(read_page(pool, ledger, pages[i][0]), pages[i][1], "page %zu", i + 1);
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
        {"cpu_total{pid=\"1\",m=\"a\"} 10\ncpu_total{pid=\"1\",m=\"b\"} 20", "1=30"},
        {"cpu_total{m=\"b\",pid=\"1\"} 50\ncpu_total{pid=\"1\",x=\"\",m=\"a\"} 1", "1=31"});
}

Test(metrics, a_series_that_comes_back_is_not_billed_twice)
{
    EXPECT_PAGES({"cpu_total{pid=\"1\"} 10", "1=10"}, {"cpu_total{pid=\"2\"} 1", "2=1"},
                 {"cpu_total{pid=\"1\"} 12\ncpu_total{pid=\"1\"} 5", "1=2"});
}

Test(metrics, an_older_sample_is_no_reset)
{
    EXPECT_PAGES({"cpu_total{pid=\"1\"} 10 2000", "1=10"}, {"cpu_total{pid=\"1\"} 8 1000", ""},
                 {"cpu_total{pid=\"1\"} 1.1e1 3000", "1=1"});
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
    EXPECT_PAGES({"cpu_total{c=\"x\\\",pid=\\\"9\\\"} 5\\\\\",pid=\"7\",} 2", "7=2"},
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
        EXPECT_HAS(
            read_page(pool, ledger_new(pool, &query), pool_printf(pool, "a 1\n%s", lines[i])),
            "invalid at line 2: ");
}

Test(metrics, a_total_goes_on_when_a_label_changes)
{
    EXPECT_PAGES({"cpu_total{pid=\"1\",comm=\"sh\"} 10", "1=10"},
                 {"cpu_total{pid=\"1\",comm=\"make\"} 12", "1=2"}, {"other 1", ""},
                 {"cpu_total{pid=\"1\",comm=\"make\",state=\"terminated\"} 12", ""},
                 {"cpu_total{pid=\"1\",comm=\"sh\"} 15", "1=3"},
                 {"cpu_total{pid=\"1\",comm=\"another\"} 1", "1=1"});
}

Test(metrics, a_series_with_another_number_in_its_labels_takes_no_ones_place)
{
    EXPECT_PAGES({"cpu_total{pid=\"1\",tid=\"7\"} 4", "1=4"},
                 {"cpu_total{pid=\"1\",tid=\"8\"} 5", "1=5"},
                 {"cpu_total{pid=\"1\",tid=\"7\"} 6", "1=2"});
}

Test(metrics, a_name_with_a_total_of_its_own_goes_on_from_there)
{
    EXPECT_PAGES({"cpu_total{pid=\"1\",comm=\"a\"} 5", "1=5"},
                 {"cpu_total{pid=\"1\",comm=\"b\"} 1", "1=1"},
                 {"cpu_total{pid=\"1\",comm=\"a\"} 6", "1=1"});
}

Test(metrics, a_gauge_is_known_by_its_declaration_unless_its_name_or_the_scenario_says_otherwise)
{
    static const struct {
        const char *name;
        enum metric_type given;
        bool is_gauge;
    } cases[] = {{"watts", METRIC_UNTYPED, true},
                 {"joules_total", METRIC_UNTYPED, false},
                 {"joules", METRIC_COUNTER, false}};
    SCOPED_POOL(pool);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct metric_query asked = {cases[i].name, "pid", .type = cases[i].given};
        struct ledger *ledger = ledger_new(pool, &asked);
        read_page(pool, ledger,
                  pool_printf(pool, "# TYPE %s gauge\n%s{pid=\"1\"} 2", asked.name, asked.name));
        cr_expect_eq(ledger->is_gauge, cases[i].is_gauge, "%s", asked.name);
    }
}

Test(metrics, a_pattern_must_match_the_whole_value_and_not_turns_any_condition)
{
    SCOPED_POOL(pool);
    struct error err;
    struct metric_query asked = query;
    PUSH(pool, asked.match, (struct matcher){"image", "", .is_negated = true});
    PUSH(pool, asked.match,
         (struct matcher){"cpu", .regex = pattern_compile(pool, "total|", 0, &err)});
    cr_expect_str_eq(read_page(pool, ledger_new(pool, &asked),
                               "cpu_total{pid=\"1\",image=\"a\",cpu=\"total\"} 1\n"
                               "cpu_total{pid=\"2\",image=\"a\"} 1\n"
                               "cpu_total{pid=\"3\",image=\"a\",cpu=\"subtotal\"} 1\n"
                               "cpu_total{pid=\"4\",image=\"a\",cpu=\"totals\"} 1\n"
                               "cpu_total{pid=\"5\",image=\"\"} 1\n"
                               "cpu_total{pid=\"6\"} 1"),
                     "1=1 2=1");
}

Test(metrics, open_metrics_has_exemplars_and_timestamps_in_seconds)
{
    SCOPED_POOL(pool);
    char page[] = "# TYPE cpu counter\ncpu_total{pid=\"1\"} 3 1.5 # {trace=\"a\"} 1\n# EOF";
    struct ledger *ledger = ledger_new(pool, &query);
    struct error err;
    cr_assert(ledger_add_page(ledger, (struct exposition){{page, strlen(page)}, true},
                              (struct scrape_times){0}, &err));
    EXPECT_EQUAL(ledger->accounts.items->stamp_ns, 1.5e9);
}

Test(metrics, timestamps_of_another_clock_are_refused)
{
    EXPECT_PAGES({"cpu_total{pid=\"1\"} 1 3600000",
                  "its timestamps are 3600 s in the future; they must be of this host's clock"});
}
