/* The lines that are named as the causes of a regression. */
#include "gate_model.h"
#include "support.h"

#include "analysis/causes.h"

static void add_line(struct pool *pool, struct program_result *program, int line, const char *text,
                     const char *helper, double calls)
{
    struct source_place place = {"/src/a,b.c", line, text};
    PUSH(pool, program->work.lines, (struct line_work){place, 4 * calls, 4, .reached = 4});
    PUSH(pool, program->work.calls, (struct call_work){place, helper, .calls = calls});
}

/* The candidate has a line more at the top, moves a dear call, and makes a cheap one more often. */
static struct work_pair changed(struct pool *pool)
{
    struct gate_model *model = gate_model_new(pool, 1);
    struct program_result *before = gate_model_switch(model, BASE);
    struct program_result *after = gate_model_switch(model, CANDIDATE);
    PUSH(pool, model->scenario.prices, (struct price){"dear", NULL, 100});
    PUSH(pool, model->scenario.prices, (struct price){"cheap", NULL, 10});
    PUSH(pool, model->scenario.prices, (struct price){PRICE_OF_INSTRUCTION, NULL, 0.01});
    add_line(pool, before, 10, "same();", "dear", 1);
    add_line(pool, before, 11, "sometimes();", "cheap", 0.5);
    add_line(pool, before, 12, "old_name();", "dear", 1);
    add_line(pool, after, 11, "same();", "dear", 1);
    add_line(pool, after, 12, "sometimes();", "cheap", 2);
    add_line(pool, after, 13, "new_name();", "dear", 1);
    return (struct work_pair){&model->scenario, &model->scenario.variants.items[BASE],
                              &model->scenario.variants.items[CANDIDATE]};
}

Test(causes, lines_are_matched_by_text_and_a_call_that_only_moved_is_no_cause)
{
    SCOPED_POOL(pool);
    cause_list causes = causes_likeliest(pool, changed(pool), NULL);
    cr_assert_eq(causes.count, 1);
    cr_expect_str_eq(causes.items->helper, "cheap");
    EXPECT_EQUAL(causes.items->place.line, 12);
    EXPECT_EQUAL(causes.items->before, 0.5);
    EXPECT_EQUAL(causes.items->ns, 15);
}

Test(causes, a_cheaper_variant_is_explained_by_what_it_does_less)
{
    SCOPED_POOL(pool);
    struct work_pair pair = changed(pool);
    cause_list causes =
        causes_of_difference(pool, (struct work_pair){pair.scenario, pair.after, pair.before});
    cr_assert_eq(causes.count, 1);
    EXPECT_EQUAL(causes.items->after, 0.5);
    EXPECT_EQUAL(causes.items->ns, -15);
}

Test(causes, of_two_lines_with_one_text_the_one_among_new_neighbours_is_named)
{
    static const char *const texts[] = {"first", "clock", "second", "third", "clock", "fourth"};
    for (int added = 1; added <= 4; added += 3) {
        SCOPED_POOL(pool);
        struct work_pair pair = changed(pool);
        struct program_result *before = pair.before->programs.items;
        struct program_result *after = pair.after->programs.items;
        before->work = after->work = (struct program_work){.runs = 1};
        for (int line = 0; line < (int)COUNT_OF(texts); line++) {
            add_line(pool, after, line, texts[line], "dear", 1);
            if (line != added)
                add_line(pool, before, line, texts[line], "dear", 1);
        }
        EXPECT_EQUAL(causes_likeliest(pool, pair, NULL).items->place.line, added);
    }
}
