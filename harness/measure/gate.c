#include "measure/gate.h"

#include "analysis/accuracy.h"
#include "analysis/cost.h"
#include "analysis/statistics.h"
#include "analysis/verdict.h"
#include "base/clock.h"
#include "base/text.h"
#include "measure/passes.h"

#include <sys/param.h>

/* A candidate's wape or share may exceed the base's by this much. */
#define ERROR_MARGIN 0.05

/* A check, and where its figure comes from. */
struct question {
    struct check check;
    enum budget_metric metric;
    const struct variant_result *variant;
    const struct variant_result *base; /* NULL for a budget */
};

struct inquiry {
    struct session *session;
    LIST(struct question) questions;
    double alpha;
};

static enum pass pass_of(const struct question *question)
{
    return question->metric <= BUDGET_CPU_FRACTION ? PASS_COST : PASS_ACCURACY;
}

static void ask(struct pool *pool, struct inquiry *inquiry, struct question question)
{
    static const char *const units[BUDGET_METRIC_COUNT] = {"ratio",    "ns",       "fraction",
                                                           "fraction", "fraction", "fraction"};
    question.check.scenario = inquiry->session->scenario->name;
    question.check.unit = units[question.metric];
    verdict_judge(&question.check, NO_ESTIMATE);
    PUSH(pool, inquiry->questions, question);
}

static void gather_questions(struct pool *pool, struct inquiry *inquiry,
                             const struct gate_options *options)
{
    const struct session *session = inquiry->session;
    const struct scenario *scenario = session->scenario;
    if (options->base) {
        const struct variant_result *base = result_variant(session->out, options->base->name);
        const struct variant_result *candidate =
            result_variant(session->out, options->candidate->name);
        ask(pool, inquiry,
            (struct question){{.name = "cost", .limit = 1 + options->margin},
                              BUDGET_COST_VS_PROBE,
                              candidate,
                              base});
        if (gate_check_count(scenario, options) > scenario->budgets.count + 1) {
            ask(pool, inquiry,
                (struct question){{.name = "wape", .limit = ERROR_MARGIN, .advisory = true},
                                  BUDGET_WAPE,
                                  candidate,
                                  base});
            ask(pool, inquiry,
                (struct question){{.name = "share", .limit = ERROR_MARGIN, .advisory = true},
                                  BUDGET_SHARE,
                                  candidate,
                                  base});
        }
    }
    EACH(budget, scenario->budgets) {
        struct check check = {.name = pool_printf(session->run.pool, "%s of %s",
                                                  budget_metric_names[budget->metric],
                                                  budget->variant.name),
                              .limit = budget->limit,
                              .at_least = budget->at_least};
        ask(pool, inquiry,
            (struct question){check, budget->metric,
                              result_variant(session->out, budget->variant.name), NULL});
    }
}

static struct estimate error_estimate(struct pool *pool, const struct question *question,
                                      double alpha)
{
    static const enum score scores[BUDGET_METRIC_COUNT] = {[BUDGET_SHARE] = SCORE_SHARE,
                                                           [BUDGET_WAPE] = SCORE_WAPE,
                                                           [BUDGET_COVERAGE] = SCORE_COVERAGE};
    enum score score = scores[question->metric];
    number_list samples =
        result_score(question->variant, SCOPE_PROCESS, TIME_METRIC, score).samples;
    if (!question->base)
        return accuracy_estimate(score, samples, alpha);
    number_list base = result_score(question->base, SCOPE_PROCESS, TIME_METRIC, score).samples;
    number_list differences = {0};
    for (size_t round = 0; round < MIN(samples.count, base.count); round++)
        PUSH(pool, differences, samples.items[round] - base.items[round]);
    return estimate_mean(differences, alpha);
}

static struct estimate answer(struct pool *pool, const struct inquiry *inquiry,
                              const struct question *question)
{
    const struct scenario_result *out = inquiry->session->out;
    const struct variant_result *variant = question->variant;
    switch (question->metric) {
    case BUDGET_COST_VS_PROBE:
        return estimate_ratio(
            cost_ratios(pool, out, variant->name,
                        question->base ? question->base->name : variant->baseline),
            inquiry->alpha);
    case BUDGET_NS_PER_CALL:
        return estimate_ratio(cost_per_round(pool, out, variant->name), inquiry->alpha);
    case BUDGET_CPU_FRACTION:
        return cost_cpu_fraction(pool, out, variant, inquiry->alpha);
    default:
        return error_estimate(pool, question, inquiry->alpha);
    }
}

/* Judges the open checks of one pass. Returns whether any stays open. */
static bool look(struct inquiry *inquiry, enum pass pass)
{
    SCOPED_POOL(pool);
    bool open = false;
    EACH(question, inquiry->questions) {
        if (pass_of(question) != pass || !text_equal(question->check.verdict, VERDICT_INCONCLUSIVE))
            continue;
        verdict_judge(&question->check, answer(pool, inquiry, question));
        open = open || text_equal(question->check.verdict, VERDICT_INCONCLUSIVE);
    }
    return open;
}

/* `slots` is NULL for the accuracy pass. No round starts that is likely to end past the deadline.
 */
static bool measure_until_decided(struct inquiry *inquiry, struct slots *slots,
                                  uint64_t deadline_ns, struct error *err)
{
    const struct scenario *scenario = inquiry->session->scenario;
    enum pass pass = slots ? PASS_COST : PASS_ACCURACY;
    size_t first_look = slots ? MAX(slots->rounds, 12) : MAX(scenario->rounds, 3);
    uint64_t began_ns = clock_now_ns();
    if (slots)
        slots->rounds = 0;
    for (size_t rounds = 1;; rounds++) {
        if (!(slots ? cost_round(slots, err)
                    : accuracy_round(inquiry->session, rounds - 1, 0, err)))
            return false;
        uint64_t now_ns = clock_now_ns();
        bool last =
            now_ns + (now_ns - began_ns) / rounds * 3 / 2 > deadline_ns || rounds == ROUNDS_LIMIT;
        bool due = last || verdict_is_look(rounds, first_look);
        if ((due && !look(inquiry, pass)) || last)
            return true;
    }
}

static bool measure_cost(struct inquiry *inquiry, uint64_t deadline_ns, struct error *err)
{
    SCOPED_POOL(pool);
    struct session *session = inquiry->session;
    /* One interval gives the readers' cost, where time allows; a budget on it needs an interval. */
    size_t reader_samples = clock_now_ns() + 8 * session->scenario->interval_ns < deadline_ns;
    EACH(question, inquiry->questions)
        if (question->metric == BUDGET_CPU_FRACTION)
            reader_samples = READER_SAMPLES;
    if (!reader_samples)
        result_note(session->run.pool, &session->out->notes,
                    "No CPU fraction: the time limit left no room to time the readers.");
    struct slots *slots = slots_begin(pool, session, PASS_COST, err);
    return slots && program_stats_enable(pool, err) &&
           (!reader_samples || cost_readers(slots, reader_samples, err)) &&
           measure_until_decided(inquiry, slots, deadline_ns, err) && slots_end(slots, err);
}

static bool lacks_calls(const struct scenario_result *out, const struct variant_result *variant)
{
    size_t slots = 0;
    size_t short_slots = 0;
    EACH(slot, out->slots) {
        bool own = variant && text_equal(slot->variant, variant->name);
        slots += own;
        short_slots += own && slot->too_few_calls;
    }
    return short_slots * 2 > slots;
}

/* A figure that cannot be trusted decides nothing, and one that is missing is a failure to measure.
 */
static bool conclude(const struct inquiry *inquiry, struct question *question, struct error *err)
{
    const struct session *session = inquiry->session;
    struct pool *pool = session->run.pool;
    struct check *check = &question->check;
    const char *doubt = NULL;
    if (isnan(check->value))
        return FAIL(err,
                    "%s could not be measured: the run saw no switches, or the variant did not run",
                    check->name);
    if (pass_of(question) == PASS_COST && result_is_emulated(session->run.result))
        doubt = "meaningless under emulation";
    else if (pass_of(question) == PASS_COST && (lacks_calls(session->out, question->variant) ||
                                                lacks_calls(session->out, question->base)))
        doubt = "from too few calls to judge";
    if (doubt)
        check->verdict = VERDICT_INCONCLUSIVE;
    check->note = doubt;
    if (question->base && pass_of(question) == PASS_COST) {
        double difference_ns =
            estimate_median(
                cost_differences(pool, session->out, question->variant->name, question->base->name),
                inquiry->alpha)
                .value;
        check->note = pool_printf(pool, "%+.0f ns net%s%s", difference_ns, doubt ? ", " : "",
                                  doubt ? doubt : "");
    } else if (question->base) {
        check->note = "candidate less base";
    }
    return true;
}

bool gate_scenario(struct run run, struct scenario *scenario, const struct gate_options *options,
                   size_t all_checks, struct error *err)
{
    SCOPED_POOL(pool);
    uint64_t began_ns = clock_now_ns();
    /* The rest is for stopping the workloads and writing the reports. */
    uint64_t allowed_ns = options->time_limit_ns / 20 * 19;
    struct inquiry inquiry = {.session = session_open(pool, run, scenario, err),
                              .alpha = verdict_alpha(all_checks)};
    if (!inquiry.session)
        return false;
    gather_questions(pool, &inquiry, options);
    uint64_t accuracy_ns = scenario->passes[PASS_COST] ? allowed_ns / 3 : allowed_ns;
    bool complete =
        (!scenario->passes[PASS_ACCURACY] ||
         measure_until_decided(&inquiry, NULL, began_ns + accuracy_ns, err)) &&
        (!scenario->passes[PASS_COST] || measure_cost(&inquiry, began_ns + allowed_ns, err));
    session_finish(inquiry.session, complete);
    EACH(question, inquiry.questions) {
        complete = complete && conclude(&inquiry, question, err);
        if (complete)
            PUSH(run.pool, run.result->gate.checks, question->check);
    }
    return complete || CONTEXT(err, "%s", scenario->name);
}
