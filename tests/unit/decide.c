/* A figure against a limit, and the table of figures. */
#include "analysis/caveats.h"
#include "analysis/evidence.h"
#include "base/random.h"
#include "support.h"

Test(decide, needs_the_whole_interval_and_no_caveat_in_the_way)
{
    const caveat_set voided = CAVEAT_BIT(CAVEAT_SUSPECT_TRUTH);
    const caveat_set reads_low = CAVEAT_BIT(CAVEAT_LOWER_BOUND);
    const caveat_set qualified = CAVEAT_BIT(CAVEAT_STOLEN_TIME);
    const struct {
        double low, high;
        bool at_least;
        caveat_set caveats;
        enum excuse excuse;
        enum finding finding;
        bool wants_samples;
    } cases[] = {
        {1, 5, false, 0, EXCUSE_NONE, FINDING_MET, false},
        {5, 9, false, 0, EXCUSE_NONE, FINDING_UNDECIDED, true},
        {6, 9, false, 0, EXCUSE_NONE, FINDING_BROKEN, false},
        {NAN, NAN, false, 0, EXCUSE_NONE, FINDING_UNDECIDED, true},
        {5, 9, true, 0, EXCUSE_NONE, FINDING_MET, false},
        {1, 4, true, 0, EXCUSE_NONE, FINDING_BROKEN, false},
        {1, 4, false, qualified, EXCUSE_NONE, FINDING_MET, false},
        {1, 4, false, voided, EXCUSE_NONE, FINDING_UNDECIDED, false},
        {6, 9, false, voided, EXCUSE_NONE, FINDING_UNDECIDED, false},
        {1, 4, false, reads_low, EXCUSE_NONE, FINDING_UNDECIDED, false},
        {6, 9, false, reads_low, EXCUSE_NONE, FINDING_BROKEN, false},
        {6, 9, true, reads_low, EXCUSE_NONE, FINDING_MET, false},
        {1, 4, true, reads_low, EXCUSE_NONE, FINDING_UNDECIDED, false},
        {1, 9, false, 0, EXCUSE_OTHER_SCENARIO, FINDING_EXCUSED, false},
        {6, 9, false, 0, EXCUSE_OTHER_SCENARIO, FINDING_BROKEN, false},
        {6, 9, false, 0, EXCUSE_IDLE_SETTING, FINDING_EXCUSED, false},
        {1, 4, false, 0, EXCUSE_IDLE_SETTING, FINDING_MET, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct estimate evidence = {4, cases[i].low, cases[i].high, {0}};
        struct decision decision = decide(evidence, (struct limit){5, cases[i].at_least},
                                          caveat_effects(cases[i].caveats), BIT(cases[i].excuse));
        cr_expect_eq(decision.finding, cases[i].finding, "case %zu", i);
        cr_expect_eq(decision.wants_samples, cases[i].wants_samples, "case %zu", i);
    }
}

Test(decide, what_reads_high_is_never_broken_and_what_is_early_wants_samples)
{
    const struct limit limit = {5, false};
    const struct estimate within = {2, 1, 4, {0}};
    const struct estimate over = {7, 6, 9, {0}};
    const effect_set young = BIT(EFFECT_READS_LOW) | BIT(EFFECT_TOO_EARLY);
    cr_expect_eq(decide(within, limit, BIT(EFFECT_READS_HIGH), 0).finding, FINDING_MET);
    cr_expect_eq(decide(over, limit, BIT(EFFECT_READS_HIGH), 0).finding, FINDING_UNDECIDED);
    cr_expect_eq(decide(over, limit, young, 0).finding, FINDING_BROKEN);
    cr_expect(decide(within, limit, young, 0).wants_samples);
    cr_expect(decide(NO_ESTIMATE, limit, BIT(EFFECT_TOO_EARLY), 0).wants_samples);
    cr_expect_not(decide(NO_ESTIMATE, limit, 0, 0).wants_samples);
}

Test(decide, stopping_once_decided_rarely_passes_a_share_that_is_over_the_limit)
{
    enum { TRIALS = 2000, LEAST_ROUNDS = 4, MOST_ROUNDS = 40 };
    uint64_t random = 8;
    int passed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        SCOPED_POOL(pool);
        number_list shares = {0};
        struct decision decision = {.wants_samples = true};
        while (decision.wants_samples && shares.count < MOST_ROUNDS) {
            PUSH(pool, shares, 0.0501 * exp(0.3 * random_normal(&random) - 0.045));
            if (shares.count >= LEAST_ROUNDS)
                decision = decide(evidence_for(&figures[FIGURE_SHARE], shares, COUNT_UNTIL_DECIDED),
                                  (struct limit){0.05, false}, 0, EXCUSE_NONE);
        }
        passed += decision.finding == FINDING_MET;
    }
    cr_expect_leq(passed, TRIALS / 20, "%d of %d", passed, TRIALS);
}

Test(figures, each_has_its_row_and_no_interval_leaves_what_it_can_be)
{
    EACH_FIGURE(figure) {
        cr_assert(figure->name && figure->home && figure->least < figure->most, "row %td",
                  figure - figures);
        if (figure->summary == SUMMARY_NONE)
            continue;
        for (int count = COUNT_FIXED; count <= COUNT_UNTIL_PRECISE; count++) {
            struct estimate estimate = evidence_for(figure, NUMBERS(0.22, 0.18, 0.93), count);
            cr_expect(!(estimate.low < figure->least) && !(estimate.high > figure->most),
                      "%s: %g to %g", figure->name, estimate.low, estimate.high);
        }
    }
    struct estimate share = evidence_for(&figures[FIGURE_SHARE], NUMBERS(0.02, 0.93), COUNT_FIXED);
    cr_expect(share.low == 0 && share.high == 1);
}
