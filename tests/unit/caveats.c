/* Every caveat stops or qualifies the advice, and reaches every format. */
#include "base/text.h"
#include "made_result.h"
#include "report/caveat_wording.h"
#include "result/fields.h"
#include "support.h"

static struct program_result *add_program(struct pool *pool, struct variant_result *variant)
{
    struct program_result *program = ADD_BLANK(pool, variant->programs, program_shape);
    program->name = "on_switch";
    program->hook = "tp_btf/sched_switch";
    program->role = ROLE_ATTACHED;
    return program;
}

static void cause_in_variant(struct pool *pool, struct variant_result *variant,
                             enum caveat_code code)
{
    struct program_result *program = add_program(pool, variant);
    switch (code) {
    case CAVEAT_LOWER_BOUND:
        variant->cost.lower_bound = true;
        break;
    case CAVEAT_OTHER_COUNTERS:
        variant->rate = variant->kepler_rate = 0;
        break;
    case CAVEAT_LOST_RECORDS:
        result_count_failure(pool, &variant->failures, "map update", "E2BIG", 7);
        break;
    case CAVEAT_AGENT_FAILED:
        variant->agent.failure = "agent:a: it has exited";
        break;
    case CAVEAT_COUNTERS_FELL:
        variant->agent.falls = 7;
        break;
    case CAVEAT_SKIPPED_CALLS:
        variant->cost.recursion_misses = 7;
        break;
    case CAVEAT_PROGRAM_LEFT_OUT:
        program->role = ROLE_UNUSABLE;
        break;
    case CAVEAT_MAIN_PATH:
        variant->sha256 = "0123456789abcdef";
        program->work.runs = 100;
        program->work.missed_work = true;
        break;
    default:
        break;
    }
}

/* Gives the result the facts from which that caveat follows. A new caveat needs a case here. */
static void cause(struct pool *pool, struct result *result, enum caveat_code code)
{
    struct scenario_result *scenario = result->scenarios.items;
    struct variant_result *variant = scenario->variants.items;
    struct counter_result counter = {FAULTS, "kernel", .running_fraction = 1};
    cause_in_variant(pool, variant, code);
    switch (code) {
    case CAVEAT_INCOMPLETE:
        result->complete = false;
        break;
    case CAVEAT_EMULATED:
        result->host.virtualisation = EMULATED;
        break;
    case CAVEAT_SUSPECT_TRUTH:
        scenario->truth.suspect = true;
        break;
    case CAVEAT_CPUS_CHANGED:
        scenario->conditions.cpus_changed = true;
        break;
    case CAVEAT_UNEVEN_COUNTER:
        counter.uneven = true;
        break;
    case CAVEAT_UNINFORMATIVE:
        scenario->informative = false;
        break;
    case CAVEAT_SIDE_BY_SIDE:
        scenario->conditions.side_by_side = true;
        break;
    case CAVEAT_MULTIPLEXED:
        counter.running_fraction = 0.5;
        break;
    case CAVEAT_UNCONFIRMED_COUNTER:
        counter = (struct counter_result){FAULTS, variant->name, 1, 700, 1000, false};
        break;
    case CAVEAT_LOST_SWITCHES:
        scenario->lost_switches = 1000;
        break;
    case CAVEAT_FEW_CALLS:
        PUSH(pool, scenario->slots, (struct slot){.variant = variant->name, .too_few_calls = true});
        break;
    case CAVEAT_OTHER_PROGRAMS:
        PUSH(pool, scenario->conditions.other_programs, "tracer");
        break;
    case CAVEAT_BACKGROUND_LOAD:
        scenario->conditions.background_fraction = 0.3;
        break;
    case CAVEAT_STOLEN_TIME:
        scenario->conditions.stolen_fraction = 0.3;
        break;
    default:
        break;
    }
    PUSH(pool, scenario->counter_details, counter);
}

/* But for the caveat, its one variant would be recommended. */
static struct result *result_with(struct pool *pool, enum caveat_code code)
{
    struct result *result = made_result(pool);
    made_faults(pool, made_variant(pool, result->scenarios.items, "good", 0.01, 0.0123), 0.01);
    cause(pool, result, code);
    advice_on(pool, result);
    cr_assert_eq(result->caveats.count, code != CAVEAT_NONE, "%s", caveat_names[code]);
    cr_assert(code == CAVEAT_NONE || result->caveats.items->code == code);
    return result;
}

#define EACH_CAVEAT_CODE(code)                                                                     \
    for (enum caveat_code code = CAVEAT_NONE + 1; code < CAVEAT_COUNT; code++)

Test(caveats, each_stops_or_qualifies_the_advice)
{
    static const caveat_set stopping =
        CAVEAT_BIT(CAVEAT_INCOMPLETE) | CAVEAT_BIT(CAVEAT_EMULATED) |
        CAVEAT_BIT(CAVEAT_SUSPECT_TRUTH) | CAVEAT_BIT(CAVEAT_CPUS_CHANGED) |
        CAVEAT_BIT(CAVEAT_UNEVEN_COUNTER) | CAVEAT_BIT(CAVEAT_UNINFORMATIVE) |
        CAVEAT_BIT(CAVEAT_LOWER_BOUND) | CAVEAT_BIT(CAVEAT_AGENT_FAILED);
    SCOPED_POOL(pool);
    cr_expect_str_eq(result_with(pool, CAVEAT_NONE)->recommendation.variant, "good");

    EACH_CAVEAT_CODE(code) {
        const struct recommendation *advice = &result_with(pool, code)->recommendation;
        if (stopping & CAVEAT_BIT(code)) {
            cr_expect(!advice->variant && !advice->kepler_setting, "%s", caveat_names[code]);
            cr_expect_eq(advice->overall.stopped_by, code, "%s", caveat_names[code]);
            EXPECT_HAS(advice->summary, "No recommendation: ");
        } else {
            cr_expect_str_eq(advice->variant, "good", "%s", caveat_names[code]);
            EXPECT_HAS(text_join(pool, advice->details, " "), caveat_label(code));
        }
    }
}

/* Of its sentence, the longest run of words that no format has to escape. */
static const char *plain_part(struct pool *pool, const struct caveat *caveat)
{
    const char *longest = "";
    char *rest = pool_strdup(pool, caveat_sentence(pool, caveat));
    for (const char *part; (part = strsep(&rest, "%'\"_-()[]:;,."));)
        longest = strlen(part) > strlen(longest) ? part : longest;
    return longest;
}

Test(caveats, each_reaches_every_format)
{
    static const char *const in_words[] = {"text", "markdown", "html", "junit",
                                           "github-annotations"};
    static const char *const in_codes[] = {"csv", "bencher", "github-benchmark"};
    EACH_CAVEAT_CODE(code) {
        SCOPED_POOL(pool);
        struct result *result = result_with(pool, code);
        struct result *clean = result_with(pool, CAVEAT_NONE);
        const char *words = plain_part(pool, result->caveats.items);
        for (size_t i = 0; i < COUNT_OF(in_words); i++) {
            cr_expect(strstr(report_on(pool, result, in_words[i]), words), "%s lacks \"%s\"",
                      in_words[i], words);
            cr_expect(!strstr(report_on(pool, clean, in_words[i]), words));
        }
        for (size_t i = 0; i < COUNT_OF(in_codes); i++) {
            cr_expect(strstr(report_on(pool, result, in_codes[i]), caveat_names[code]),
                      "%s lacks %s", in_codes[i], caveat_names[code]);
            cr_expect(!strstr(report_on(pool, clean, in_codes[i]), caveat_names[code]));
        }
    }
}

Test(caveats, trackers_get_no_void_figure)
{
    static const char *const trackers[] = {"bencher", "github-benchmark"};
    SCOPED_POOL(pool);
    for (size_t i = 0; i < COUNT_OF(trackers); i++) {
        const char *clean = report_on(pool, result_with(pool, CAVEAT_NONE), trackers[i]);
        const char *suspect = report_on(pool, result_with(pool, CAVEAT_SUSPECT_TRUTH), trackers[i]);
        const char *cut_off = report_on(pool, result_with(pool, CAVEAT_INCOMPLETE), trackers[i]);
        cr_expect(strstr(clean, "time_share") && strstr(clean, "cpu_fraction"));
        cr_expect(!strstr(suspect, "time_share") && strstr(suspect, "cpu_fraction"));
        cr_expect(!strstr(cut_off, "time_share") && !strstr(cut_off, "cpu_fraction"));
    }
}
