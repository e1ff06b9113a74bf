/*
 * JUnit XML: a test case for each of a gate's checks, and one for each scenario with its
 * figures.
 */
#include "report/report.h"

#include "base/text.h"
#include "report/caveat_wording.h"
#include "report/escape.h"
#include "report/measurements.h"

enum outcome { OUTCOME_PASSED, OUTCOME_FAILURE, OUTCOME_ERROR, OUTCOME_SKIPPED, OUTCOME_COUNT };

struct test_case {
    const char *scenario;
    const char *name;
    enum outcome outcome;
    const char *message;
    text_list output;
};

typedef LIST(struct test_case) case_list;

/* What is undecided must not show as a pass. */
static const enum outcome outcomes[] = {[VERDICT_PASS] = OUTCOME_PASSED,
                                        [VERDICT_REGRESSION] = OUTCOME_FAILURE,
                                        [VERDICT_INCONCLUSIVE] = OUTCOME_ERROR,
                                        [VERDICT_EXCUSED] = OUTCOME_SKIPPED};

static const char *program_line(struct pool *pool, const struct variant_result *variant,
                                const struct program_result *program)
{
    return pool_printf(
        pool, "%s %s on %s: %s", variant->name, program->name, program->hook,
        program->reason
            ? program->reason
            : pool_printf(pool, "%s calls a second, %s ns a call, %s%% CPU",
                          page_number(pool, program->calls_per_s, STYLE_COUNT),
                          page_number(pool, program->ns_per_call.value, STYLE_PLAIN),
                          page_number(pool, program->cpu_fraction.value, STYLE_PERCENT)));
}

static text_list scenario_output(struct pool *pool, const struct result *result,
                                 const struct scenario_result *scenario)
{
    text_list lines = {0};
    measurement_list measurements = measurements_of(pool, result, scenario);
    PUSH(pool, lines,
         pool_printf(pool, "counters: %s", scenario->counters ? scenario->counters : "not stated"));
    EACH(variant, scenario->variants)
        if (variant->origin)
            PUSH(pool, lines,
                 pool_printf(pool, "%s: %s %s", variant->name, variant->origin,
                             variant->sha256 ? variant->sha256 : ""));
    EACH(variant, scenario->variants)
        EACH(program, variant->programs)
            PUSH(pool, lines, program_line(pool, variant, program));
    EACH(measurement, measurements)
        if (measurement->tracked && !caveat_with(measurement->caveats, EFFECT_VOIDS))
            PUSH(pool, lines,
                 pool_printf(pool, "%s %s = %.4g (%s)", measurement->subject, measurement->metric,
                             measurement->estimate.value, measurement->unit));
    return lines;
}

static case_list cases_of(struct pool *pool, const struct result *result)
{
    case_list cases = {0};
    EACH(check, result->gate.checks) {
        const char *message = pool_printf(
            pool, "%s: %s (%s to %s) against a limit of %s", verdict_names[check->verdict],
            page_number(pool, check->value, STYLE_PLAIN),
            page_number(pool, check->low, STYLE_PLAIN), page_number(pool, check->high, STYLE_PLAIN),
            page_number(pool, check->limit, STYLE_PLAIN));
        if (isnan(check->limit))
            message = verdict_names[check->verdict];
        if (check->note)
            message = pool_printf(pool, "%s; %s", message, check->note);
        struct test_case test = {check->scenario ? check->scenario : "gate",
                                 check->name,
                                 outcomes[check->verdict],
                                 message,
                                 {0}};
        PUSH(pool, test.output, message);
        PUSH(pool, cases, test);
    }
    EACH(scenario, result->scenarios) {
        /* An unfinished run has a case of its own. */
        caveat_set caveats =
            caveats_of(result->caveats, scenario, NULL) & ~CAVEAT_BIT(CAVEAT_INCOMPLETE);
        enum caveat_code voiding = caveat_with(caveats, EFFECT_VOIDS);
        PUSH(pool, cases,
             (struct test_case){scenario->name, "measured",
                                voiding ? OUTCOME_SKIPPED : OUTCOME_PASSED,
                                caveat_obstacle(voiding), scenario_output(pool, result, scenario)});
    }
    if (!result->complete)
        PUSH(pool, cases,
             (struct test_case){"run",
                                "complete",
                                OUTCOME_ERROR,
                                result->stopped_by ? result->stopped_by : "the run did not finish",
                                {0}});
    return cases;
}

static void write_attribute(FILE *stream, const char *name, const char *value)
{
    fprintf(stream, " %s=\"", name);
    write_markup_text(stream, value);
    fputc('"', stream);
}

static void write_lines(FILE *stream, const char *element, text_list lines)
{
    fprintf(stream, "<%s>", element);
    EACH(line, lines) {
        write_markup_text(stream, *line ? *line : "");
        fputc('\n', stream);
    }
    fprintf(stream, "</%s>\n", element);
}

static void write_suite(FILE *stream, const struct result *result, const char *host)
{
    static const char *const elements[OUTCOME_COUNT] = {NULL, "failure", "error", "skipped"};
    SCOPED_POOL(pool);
    case_list cases = cases_of(pool, result);
    size_t counts[OUTCOME_COUNT] = {0};
    EACH(test, cases)
        counts[test->outcome]++;
    fputs("<testsuite", stream);
    write_attribute(stream, "name", pool_printf(pool, "switchmark on %s", host));
    fprintf(stream, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            cases.count, counts[OUTCOME_FAILURE], counts[OUTCOME_ERROR], counts[OUTCOME_SKIPPED]);
    EACH(test, cases) {
        fputs("<testcase", stream);
        write_attribute(stream, "classname", test->scenario);
        write_attribute(stream, "name", test->name);
        fputs(">\n", stream);
        if (test->outcome != OUTCOME_PASSED) {
            fprintf(stream, "<%s", elements[test->outcome]);
            write_attribute(stream, "message", test->message);
            fputs("/>\n", stream);
        }
        write_lines(stream, "system-out", test->output);
        fputs("</testcase>\n", stream);
    }
    text_list conclusions = {0};
    PUSH(pool, conclusions,
         result->gate.verdict ? result->gate.summary : result->recommendation.summary);
    const text_list more[] = {result->recommendation.details, result->gate.losses,
                              result->gate.undecided, result->gate.remedies};
    for (size_t i = 0; i < COUNT_OF(more); i++)
        EACH(line, more[i])
            PUSH(pool, conclusions, *line);
    write_lines(stream, "system-out", conclusions);
    write_lines(stream, "system-err", result->warnings);
    fputs("</testsuite>\n", stream);
}

bool report_junit(FILE *stream, const struct report *report, struct error *err)
{
    SCOPED_POOL(pool);
    (void)err;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", stream);
    EACH(result, report->results)
        write_suite(stream, result, report_result_name(pool, report->results, result));
    fputs("</testsuites>\n", stream);
    return true;
}
