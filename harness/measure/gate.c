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
/* With fewer, an interval on an error resolves nothing. */
#define LEAST_ERROR_ROUNDS 3

/* A check, and where its figure comes from. */
struct question {
    struct check check;
    enum budget_metric metric;
    const struct variant_result *variant;
    const struct variant_result *base; /* NULL for a budget */
    const char *counter;               /* NULL for time */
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

static void ask_about_error(struct pool *pool, struct inquiry *inquiry, struct question sides)
{
    const struct session *session = inquiry->session;
    const struct variant_spec *specs = session->scenario->variants.items;
    sides.check = (struct check){.name = "wape", .limit = ERROR_MARGIN, .advisory = true};
    sides.metric = BUDGET_WAPE;
    ask(pool, inquiry, sides);
    struct question share = sides;
    share.check.name = "share";
    share.metric = BUDGET_SHARE;
    ask(pool, inquiry, share);
    for (size_t metric = 1; metric < session->out->metrics.count; metric++) {
        sides.counter = session->out->metrics.items[metric];
        sides.check.name = pool_printf(session->run.pool, "wape in %s", sides.counter);
        if (spec_attributes(&specs[sides.base - session->out->variants.items], metric))
            ask(pool, inquiry, sides);
    }
}

static void gather_questions(struct pool *pool, struct inquiry *inquiry,
                             const struct gate_options *options)
{
    const struct session *session = inquiry->session;
    const struct scenario *scenario = session->scenario;
    if (options->base) {
        struct question cost = {.check = {.name = "cost", .limit = 1 + options->margin},
                                .metric = BUDGET_COST_VS_PROBE,
                                .variant = result_variant(session->out, options->candidate->name),
                                .base = result_variant(session->out, options->base->name)};
        ask(pool, inquiry, cost);
        if (gate_check_count(scenario, options) > scenario->budgets.count + 1)
            ask_about_error(pool, inquiry, cost);
    }
    EACH(budget, scenario->budgets) {
        struct check check = {.name = pool_printf(session->run.pool, "%s of %s",
                                                  budget_metric_names[budget->metric],
                                                  budget->variant.name),
                              .limit = budget->limit,
                              .at_least = budget->at_least};
        ask(pool, inquiry,
            (struct question){.check = check,
                              .metric = budget->metric,
                              .variant = result_variant(session->out, budget->variant.name)});
    }
}

static struct estimate error_estimate(struct pool *pool, const struct question *question,
                                      double alpha)
{
    static const enum score scores[BUDGET_METRIC_COUNT] = {[BUDGET_SHARE] = SCORE_SHARE,
                                                           [BUDGET_WAPE] = SCORE_WAPE,
                                                           [BUDGET_COVERAGE] = SCORE_COVERAGE};
    enum score score = scores[question->metric];
    const char *metric = question->counter ? question->counter : TIME_METRIC;
    number_list samples = result_score(question->variant, SCOPE_PROCESS, metric, score).samples;
    if (!question->base)
        return accuracy_estimate(score, samples, alpha);
    number_list base = result_score(question->base, SCOPE_PROCESS, metric, score).samples;
    number_list differences = {0};
    for (size_t round = 0; round < MIN(samples.count, base.count); round++)
        PUSH(pool, differences, samples.items[round] - base.items[round]);
    return estimate_mean(differences, alpha);
}

static void judge(struct pool *pool, const struct inquiry *inquiry, struct question *question)
{
    const struct scenario_result *out = inquiry->session->out;
    const struct variant_result *variant = question->variant;
    const char *other = question->base ? question->base->name : variant->baseline;
    struct check *check = &question->check;
    if (question->metric == BUDGET_COST_VS_PROBE)
        verdict_judge_costs(check, cost_ratios(pool, out, variant->name, other), inquiry->alpha);
    else if (question->metric == BUDGET_NS_PER_CALL)
        verdict_judge_costs(check, cost_per_round(pool, out, variant->name), inquiry->alpha);
    else if (question->metric == BUDGET_CPU_FRACTION)
        verdict_judge(check, cost_cpu_fraction(pool, out, variant, inquiry->alpha));
    else
        verdict_judge(check, error_estimate(pool, question, inquiry->alpha));
}

/* Judges one pass's open checks. Returns whether any needs more rounds. */
static bool look(struct inquiry *inquiry, enum pass pass)
{
    SCOPED_POOL(pool);
    bool open = false;
    EACH(question, inquiry->questions) {
        if (pass_of(question) != pass || !text_equal(question->check.verdict, VERDICT_INCONCLUSIVE))
            continue;
        judge(pool, inquiry, question);
        /* A counter that is merely noisy would take the rounds that cost needs. */
        bool worth_more = !question->counter || question->check.value > question->check.limit;
        open = open || (worth_more && text_equal(question->check.verdict, VERDICT_INCONCLUSIVE));
    }
    return open;
}

/* `slots` is NULL for the accuracy pass. No round starts that would end past the deadline. */
static bool measure_until_decided(struct inquiry *inquiry, struct slots *slots,
                                  uint64_t deadline_ns, struct error *err)
{
    const struct scenario *scenario = inquiry->session->scenario;
    enum pass pass = slots ? PASS_COST : PASS_ACCURACY;
    size_t first_look = slots ? MAX(slots->rounds, 12) : MAX(scenario->rounds, LEAST_ERROR_ROUNDS);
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

static bool streams(const struct session *session, const struct variant_result *variant)
{
    return variant && session->streams[variant - session->out->variants.items];
}

/* Why the check's figure cannot be trusted, or NULL. */
static const char *doubt_about(const struct session *session, const struct question *question)
{
    const struct check *check = &question->check;
    if (pass_of(question) == PASS_ACCURACY) {
        if (session->truth_is_suspect)
            return "truth is suspect";
        return text_equal(check->verdict, VERDICT_INCONCLUSIVE) &&
                       session->out->rounds.count < LEAST_ERROR_ROUNDS
                   ? "too few rounds fit the time limit"
                   : NULL;
    }
    if (result_is_emulated(session->run.result))
        return "meaningless under emulation";
    if (lacks_calls(session->out, question->variant) || lacks_calls(session->out, question->base))
        return "from too few calls to judge";
    /* A cost that reads too low can show an excess, but never that there is none. */
    bool found_low =
        text_equal(check->verdict, check->at_least ? VERDICT_REGRESSION : VERDICT_PASS);
    bool bounded = streams(session, question->variant) ||
                   (question->metric == BUDGET_CPU_FRACTION && question->variant->cost.lower_bound);
    if (found_low ? bounded : streams(session, question->base))
        return "one cost is only a lower bound";
    return NULL;
}

/* A figure that cannot be trusted decides nothing; a missing one is a failure to measure. */
static bool conclude(const struct inquiry *inquiry, struct question *question, struct error *err)
{
    const struct session *session = inquiry->session;
    struct pool *pool = session->run.pool;
    struct check *check = &question->check;
    text_list notes = {0};
    /* A counter may count nothing on this workload, or be the truth itself. */
    if (isnan(check->value))
        return question->counter ||
               FAIL(err,
                    "%s could not be measured: the run saw no switches, or the variant did not run",
                    check->name);
    if (question->base && pass_of(question) == PASS_COST) {
        number_list differences =
            cost_differences(pool, session->out, question->variant->name, question->base->name);
        PUSH(pool, notes,
             pool_printf(pool, "%+.0f ns net", estimate_median(differences, inquiry->alpha).value));
    } else if (question->base) {
        PUSH(pool, notes, "candidate less base");
    }
    if (check->note)
        PUSH(pool, notes, check->note);
    const char *doubt = doubt_about(session, question);
    if (doubt) {
        check->verdict = VERDICT_INCONCLUSIVE;
        check->advisory = false;
        PUSH(pool, notes, doubt);
    }
    if (question->metric == BUDGET_SHARE && !session->out->informative)
        PUSH(pool, notes, "the scenario is uninformative");
    check->note = notes.count ? text_join(pool, notes, ", ") : NULL;
    PUSH(pool, session->run.result->gate.checks, *check);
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
    EACH(question, inquiry.questions)
        complete = complete && conclude(&inquiry, question, err);
    return complete || CONTEXT(err, "%s", scenario->name);
}
