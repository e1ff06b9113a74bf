#include "support.h"

#include "base/text.h"
#include "report/escape.h"
#include "report/page.h"

#include <stdlib.h>

static void expect_written(void (*write)(FILE *, const char *), const char *text,
                           const char *expected)
{
    char *written = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&written, &size);
    write(stream, text);
    fclose(stream);
    cr_expect_str_eq(written, expected);
    free(written);
}

Test(escape, markup_formulas_and_commands_stay_text)
{
    expect_written(write_markup_text, "<b x='1'>&\"", "&lt;b x=&#39;1&#39;&gt;&amp;&quot;");
    expect_written(write_markdown_text, "a|*b*[c](d)`<i>", "a\\|\\*b\\*\\[c\\](d)\\`&lt;i&gt;");
    expect_written(write_markdown_text, "- @me ns_per_call _x_",
                   "\\- @&#8203;me ns_per_call \\_x\\_");
    expect_written(write_csv_text, "=SUM(A1,\"x\")", "\"'=SUM(A1,\"\"x\"\")\"");
    expect_written(write_csv_text, "sampled:100", "sampled:100");
    expect_written(write_gnuplot_text, "`id`\"@x", "\"\\140id\\140\\042\\100x\"");
}

Test(escape, invalid_utf8_and_controls_are_spelt_out_and_the_rest_is_kept)
{
    SCOPED_POOL(pool);
    cr_expect_str_eq(text_printable(pool, "é\xff\xc0\x80\xed\xa0\x80\x1b[2J\n\xe2\x82"),
                     "é\\xff\\xc0\\x80\\xed\\xa0\\x80\\x1b[2J\\x0a\\xe2\\x82");
    cr_expect_str_eq(text_valid(pool, "a\n\xff"), "a\n\\xff");
    cr_expect_str_eq(text_shorten(pool, "éééééééééé", 7), "éé…éééé");
    cr_expect_str_eq(
        text_shell_words(pool, (text_list){(const char *[]){"a", "it's $x", ""}, 3, 0}),
        "a 'it'\\''s $x' ''");
}

Test(numbers, what_is_missing_or_tiny_never_shows_as_zero)
{
    SCOPED_POOL(pool);
    cr_expect_str_eq(page_number(pool, NAN, STYLE_PERCENT), "n/a");
    cr_expect_str_eq(page_number(pool, 1e-9, STYLE_PERCENT), "<0.0001");
    cr_expect_str_eq(page_number(pool, 0, STYLE_PERCENT), "0");
    cr_expect_str_eq(page_number(pool, 0.06924, STYLE_PERCENT), "6.92");
    cr_expect_str_eq(page_number(pool, 1230.4, STYLE_PLAIN), "1230");
}
