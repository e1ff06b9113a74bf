#include "result/figures.h"

#include "base/text.h"

const char *const pass_names[PASS_COUNT] = {"cost",     "accuracy",  "slowdown",
                                            "measures", "histogram", "work"};
const char *const unit_names[] = {"fraction", "ratio",          "ns",        "count", "bytes", "J",
                                  "amount",   "amount squared", "per switch"};

// clang-format off
#define IN_VARIANT(member) HOME_VARIANT, #member, offsetof(struct variant_result, member)
#define IN_COST(member) HOME_COST, #member, offsetof(struct cost, member)
#define IN_SLOWDOWN(member) HOME_SLOWDOWN, #member, offsetof(struct slowdown, member)
#define IN_MEASURE(member) HOME_MEASURE, #member, offsetof(struct measure_result, member)
#define IN_HISTOGRAM(member) HOME_HISTOGRAM, #member, offsetof(struct call_histogram, member)
#define IN_AGENT(member) HOME_AGENT, #member, offsetof(struct agent_result, member)
#define IN_REPLAY(member) HOME_REPLAY, #member, offsetof(struct replay_work, member)
#define IN_PROGRAM(member) HOME_PROGRAM, #member, offsetof(struct program_result, member)
#define IN_PROGRAM_WORK(member) HOME_PROGRAM_WORK, #member, offsetof(struct program_work, member)
#define SCORE(name, score) \
    name, HOME_ERROR, name, offsetof(struct metric_error, scores[score]), SUMMARY_MEAN, PASS_ACCURACY

#define UP_TO_ONE .least = 0, .most = 1
#define NOT_NEGATIVE .least = 0, .most = INFINITY
#define ABOVE_MINUS_ONE .least = -1, .most = INFINITY
#define ANY_NUMBER .least = -INFINITY, .most = INFINITY

#define HEADLINE (USE_TRACKERS | USE_BUDGETS | USE_OVERVIEW | USE_FIRST_SCREEN)

const struct figure figures[FIGURE_COUNT] = {
    [FIGURE_COST_VS_PROBE] = {"cost_vs_probe", IN_COST(cost_vs_probe), SUMMARY_RATIO, PASS_COST,
        UNIT_RATIO, WORSE_HIGHER, NOT_NEGATIVE, HEADLINE, "cost|× probe"},
    [FIGURE_NS_PER_CALL] = {"ns_per_call", IN_COST(ns_per_call), SUMMARY_RATIO, PASS_COST,
        UNIT_NS, WORSE_HIGHER, NOT_NEGATIVE, HEADLINE | USE_SHORT, "cost|ns/call",
        "Cost: the switch program's."},
    [FIGURE_NET_NS_PER_CALL] = {"net_ns_per_call", IN_COST(net_ns_per_call), SUMMARY_MEDIAN,
        PASS_COST, UNIT_NS, WORSE_HIGHER, ANY_NUMBER, USE_OVERVIEW, "net|ns/call",
        "Net: less empty's cost."},
    [FIGURE_CPU_FRACTION] = {"cpu_fraction", IN_COST(cpu_fraction), SUMMARY_MEAN, PASS_COST,
        UNIT_FRACTION, WORSE_HIGHER, UP_TO_ONE, HEADLINE | USE_SHORT, "CPU|%",
        "CPU: all its programs and readers, of the whole machine."},
    [FIGURE_READER_FRACTION] = {"reader_fraction", IN_COST(reader_fraction), SUMMARY_MEAN,
        PASS_COST, UNIT_FRACTION, WORSE_HIGHER, UP_TO_ONE},

    [FIGURE_SLOWDOWN] = {"slowdown", IN_SLOWDOWN(fraction), SUMMARY_PAIRED, PASS_SLOWDOWN,
        UNIT_FRACTION, WORSE_HIGHER, ABOVE_MINUS_ONE, HEADLINE, "slowdown|%",
        "Slowdown: how much longer the workload itself took than with nothing attached."},
    [FIGURE_SLOWDOWN_NS_PER_SWITCH] = {"slowdown_ns_per_switch", IN_SLOWDOWN(ns_per_switch),
        SUMMARY_PAIRED, PASS_SLOWDOWN, UNIT_NS, WORSE_HIGHER, ANY_NUMBER},

    [FIGURE_MEASURE_WITH] = {"with", IN_MEASURE(with), SUMMARY_MEAN, PASS_MEASURES,
        UNIT_AMOUNT, WORSE_NEITHER_WAY, NOT_NEGATIVE},
    [FIGURE_MEASURE_WITHOUT] = {"without", IN_MEASURE(without), SUMMARY_MEAN, PASS_MEASURES,
        UNIT_AMOUNT, WORSE_NEITHER_WAY, NOT_NEGATIVE},
    [FIGURE_MEASURE_WORSE] = {"worse", IN_MEASURE(worse), SUMMARY_PAIRED, PASS_MEASURES,
        UNIT_FRACTION, WORSE_HIGHER, ANY_NUMBER, USE_TRACKERS},

    [FIGURE_P50_NS] = {"p50_ns", IN_HISTOGRAM(p50_ns), SUMMARY_NONE, PASS_HISTOGRAM,
        UNIT_NS, WORSE_HIGHER, NOT_NEGATIVE},
    [FIGURE_P99_NS] = {"p99_ns", IN_HISTOGRAM(p99_ns), SUMMARY_NONE, PASS_HISTOGRAM,
        UNIT_NS, WORSE_HIGHER, NOT_NEGATIVE},

    [FIGURE_STARTUP_NS] = {"startup_ns", IN_AGENT(startup_ns), SUMMARY_RATIO, PASS_COST,
        UNIT_NS, WORSE_HIGHER, NOT_NEGATIVE},
    [FIGURE_STARTUP_CPU_NS] = {"startup_cpu_ns", IN_AGENT(startup_cpu_ns), SUMMARY_RATIO,
        PASS_COST, UNIT_NS, WORSE_HIGHER, NOT_NEGATIVE},
    [FIGURE_PEAK_MEMORY_BYTES] = {"peak_memory_bytes", IN_AGENT(peak_memory_bytes), SUMMARY_NONE,
        PASS_COST, UNIT_BYTES, WORSE_HIGHER, NOT_NEGATIVE, USE_TRACKERS},
    [FIGURE_LAG_NS] = {"lag_ns", IN_AGENT(lag_ns), SUMMARY_MEAN, PASS_ACCURACY,
        UNIT_NS, WORSE_HIGHER, NOT_NEGATIVE},

    [FIGURE_REPLAYED_CALLS] = {"calls", IN_REPLAY(calls), SUMMARY_NONE, PASS_WORK,
        UNIT_COUNT, WORSE_HIGHER, NOT_NEGATIVE, USE_OVERVIEW, "calls"},
    [FIGURE_COUNTER_READS] = {"counter_reads", IN_REPLAY(counter_reads), SUMMARY_NONE, PASS_WORK,
        UNIT_COUNT, WORSE_HIGHER, NOT_NEGATIVE, USE_TRACKERS | USE_OVERVIEW | USE_FIRST_SCREEN,
        "counter reads"},
    [FIGURE_REPLAYED_INSTRUCTIONS] = {"instructions_per_switch", IN_REPLAY(instructions), SUMMARY_NONE,
        PASS_WORK, UNIT_PER_SWITCH, WORSE_HIGHER, NOT_NEGATIVE,
        USE_TRACKERS | USE_OVERVIEW | USE_FIRST_SCREEN, "instructions|a switch"},
    [FIGURE_REPLAYED_HELPER_CALLS] = {"helper_calls_per_switch", IN_REPLAY(helper_calls), SUMMARY_NONE,
        PASS_WORK, UNIT_PER_SWITCH, WORSE_HIGHER, NOT_NEGATIVE, USE_TRACKERS | USE_OVERVIEW,
        "helper calls|a switch"},
    [FIGURE_MOVED_LINES] = {"moved_lines", IN_REPLAY(moved_lines), SUMMARY_NONE, PASS_WORK,
        UNIT_PER_SWITCH, WORSE_HIGHER, NOT_NEGATIVE, USE_TRACKERS | USE_OVERVIEW | USE_FIRST_SCREEN,
        "moved lines|a switch", "Moved lines: cache lines that pass from one CPU to another."},

    [FIGURE_COVERAGE] = {SCORE("coverage", SCORE_COVERAGE),
        UNIT_FRACTION, WORSE_LOWER, NOT_NEGATIVE, USE_BUDGETS | USE_OVERVIEW, "coverage|%",
        "Coverage: CPU time seen, unscaled."},
    [FIGURE_WAPE] = {SCORE("wape", SCORE_WAPE),
        UNIT_FRACTION, WORSE_HIGHER, NOT_NEGATIVE, USE_TRACKERS | USE_BUDGETS | USE_OVERVIEW,
        "wape|%", "Wape: error in each process's time, once scaled up."},
    [FIGURE_SHARE] = {SCORE("share", SCORE_SHARE),
        UNIT_FRACTION, WORSE_HIGHER, UP_TO_ONE, HEADLINE, "share error|%",
        "Share: of the time billed among processes, the part that went to the wrong one."},
    [FIGURE_BIAS] = {SCORE("bias", SCORE_BIAS), UNIT_FRACTION, WORSE_EITHER_WAY, ABOVE_MINUS_ONE},
    [FIGURE_SPREAD] = {SCORE("spread", SCORE_SPREAD), UNIT_FRACTION, WORSE_HIGHER, NOT_NEGATIVE},
    [FIGURE_MISSED] = {SCORE("missed", SCORE_MISSED), UNIT_FRACTION, WORSE_HIGHER, UP_TO_ONE},
    [FIGURE_TOP10] = {SCORE("top10", SCORE_TOP10), UNIT_FRACTION, WORSE_LOWER, UP_TO_ONE},
    [FIGURE_MAE] = {SCORE("mae", SCORE_MAE), UNIT_AMOUNT, WORSE_HIGHER, NOT_NEGATIVE},
    [FIGURE_MSE] = {SCORE("mse", SCORE_MSE), UNIT_AMOUNT_SQUARED, WORSE_HIGHER, NOT_NEGATIVE},
    [FIGURE_MAPE] = {SCORE("mape", SCORE_MAPE), UNIT_FRACTION, WORSE_HIGHER, NOT_NEGATIVE},

    [FIGURE_IDLE_SHARE] = {"idle_share", IN_VARIANT(idle_share), SUMMARY_MEAN, PASS_ACCURACY,
        UNIT_FRACTION, WORSE_HIGHER, UP_TO_ONE, HEADLINE | USE_SHORT, "idle share|%",
        "Idle share: of all the time billed, the part that went to the idle task."},
    [FIGURE_IDLE_NS] = {"idle_ns", IN_VARIANT(idle_ns), SUMMARY_MEAN, PASS_ACCURACY,
        UNIT_NS, WORSE_HIGHER, NOT_NEGATIVE},
    [FIGURE_THREAD_SHARE] = {"thread_share", IN_VARIANT(thread_share), SUMMARY_MEAN, PASS_ACCURACY,
        UNIT_FRACTION, WORSE_HIGHER, UP_TO_ONE},
    [FIGURE_PEAK_BILLING] = {"peak_billing", IN_VARIANT(peak_billing), SUMMARY_NONE, PASS_ACCURACY,
        UNIT_RATIO, WORSE_HIGHER, NOT_NEGATIVE},
    [FIGURE_STANDARD_ERROR] = {"standard_error", IN_VARIANT(standard_error), SUMMARY_MEAN,
        PASS_ACCURACY, UNIT_FRACTION, WORSE_HIGHER, NOT_NEGATIVE},
    [FIGURE_MISBILLED_JOULES] = {"misbilled_joules", IN_VARIANT(misbilled_joules), SUMMARY_MEAN,
        PASS_ACCURACY, UNIT_JOULES, WORSE_HIGHER, NOT_NEGATIVE, USE_TRACKERS},

    [FIGURE_MAP_BYTES] = {"map_bytes", IN_VARIANT(map_bytes), SUMMARY_NONE, PASS_WORK,
        UNIT_BYTES, WORSE_HIGHER, NOT_NEGATIVE},
    [FIGURE_FAILED_CALLS] = {"failed_calls", IN_VARIANT(failed_calls), SUMMARY_NONE, PASS_WORK,
        UNIT_COUNT, WORSE_HIGHER, NOT_NEGATIVE},

    [FIGURE_PROGRAM_CALLS_PER_S] = {"calls_per_s", IN_PROGRAM(calls_per_s), SUMMARY_NONE,
        PASS_COST, UNIT_COUNT, WORSE_NEITHER_WAY, NOT_NEGATIVE},
    [FIGURE_PROGRAM_NS_PER_CALL] = {"ns_per_call", IN_PROGRAM(ns_per_call), SUMMARY_RATIO,
        PASS_COST, UNIT_NS, WORSE_HIGHER, NOT_NEGATIVE},
    [FIGURE_PROGRAM_CPU_FRACTION] = {"cpu_fraction", IN_PROGRAM(cpu_fraction), SUMMARY_MEAN,
        PASS_COST, UNIT_FRACTION, WORSE_HIGHER, UP_TO_ONE},
    [FIGURE_INSTRUCTIONS] = {"instructions", IN_PROGRAM_WORK(instructions), SUMMARY_NONE,
        PASS_WORK, UNIT_COUNT, WORSE_HIGHER, NOT_NEGATIVE, USE_TRACKERS | USE_BUDGETS},
    [FIGURE_HELPER_CALLS] = {"helper_calls", IN_PROGRAM_WORK(helper_calls), SUMMARY_NONE,
        PASS_WORK, UNIT_COUNT, WORSE_HIGHER, NOT_NEGATIVE, USE_TRACKERS | USE_BUDGETS},
    [FIGURE_WORK] = {"work", IN_PROGRAM_WORK(weighted), SUMMARY_NONE,
        PASS_WORK, UNIT_COUNT, WORSE_HIGHER, NOT_NEGATIVE, USE_TRACKERS | USE_BUDGETS},
    [FIGURE_WAKE_UPS] = {"wake_ups", IN_PROGRAM_WORK(wake_ups), SUMMARY_NONE,
        PASS_WORK, UNIT_COUNT, WORSE_HIGHER, NOT_NEGATIVE},
};
// clang-format on

_Static_assert(FIGURE_MAPE - FIGURE_COVERAGE + 1 == SCORE_COUNT, "each score has a figure");

const struct figure *figure_of_score(enum score score)
{
    return &figures[FIGURE_COVERAGE + score];
}

static bool is_of_program(const struct figure *figure)
{
    return figure->home == HOME_PROGRAM || figure->home == HOME_PROGRAM_WORK;
}

struct figure_owner figure_owner_of(const struct variant_result *variant, const char *metric)
{
    return (struct figure_owner){variant, metric, result_main_scope(variant), NULL};
}

owner_list figure_owners(struct pool *pool, const struct figure *figure,
                         const struct variant_result *variant)
{
    owner_list owners = {0};
    if (figure->home == HOME_ERROR) {
        for (int scope = 0; scope < SCOPE_COUNT; scope++)
            EACH(error, variant->errors[scope])
                PUSH(pool, owners, (struct figure_owner){variant, error->metric, scope, NULL});
    } else if (figure->home == HOME_MEASURE) {
        EACH(measure, variant->measures)
            PUSH(pool, owners, figure_owner_of(variant, measure->name));
    } else if (is_of_program(figure)) {
        EACH(program, variant->programs)
            PUSH(pool, owners, (struct figure_owner){variant, .program = program});
    } else {
        PUSH(pool, owners, figure_owner_of(variant, NULL));
    }
    return owners;
}

static const void *error_of(struct figure_owner owner)
{
    EACH(error, owner.variant->errors[owner.scope])
        if (text_equal(error->metric, owner.metric ? owner.metric : TIME_METRIC))
            return error;
    return NULL;
}

/* NULL if the owner has no such struct. */
static const void *home_of(const struct figure *figure, struct figure_owner owner)
{
    switch (figure->home) {
    case HOME_COST:
        return &owner.variant->cost;
    case HOME_SLOWDOWN:
        return &owner.variant->slowdown;
    case HOME_MEASURE:
        return result_measure(owner.variant, owner.metric);
    case HOME_HISTOGRAM:
        return &owner.variant->histogram;
    case HOME_AGENT:
        return &owner.variant->agent;
    case HOME_REPLAY:
        return &owner.variant->work;
    case HOME_ERROR:
        return error_of(owner);
    case HOME_PROGRAM:
        return owner.program;
    case HOME_PROGRAM_WORK:
        return owner.program ? &owner.program->work : NULL;
    default:
        return owner.variant;
    }
}

struct estimate *figure_place(const struct figure *figure, struct figure_owner owner)
{
    const char *home = home_of(figure, owner);
    return home && figure->summary != SUMMARY_NONE ? (struct estimate *)(home + figure->offset)
                                                   : NULL;
}

struct estimate figure_value(const struct figure *figure, struct figure_owner owner)
{
    const char *home = home_of(figure, owner);
    if (!home)
        return NO_ESTIMATE;
    if (figure->summary == SUMMARY_NONE)
        return EXACTLY(*(const double *)(home + figure->offset));
    return *(const struct estimate *)(home + figure->offset);
}

const char *figure_full_name(struct pool *pool, const struct figure *figure,
                             struct figure_owner owner)
{
    if (is_of_program(figure))
        return pool_printf(pool, "%s.%s", owner.program->name, figure->name);
    if (figure->home == HOME_MEASURE)
        return pool_printf(pool, "%s_%s", owner.metric, figure->name);
    if (figure->home != HOME_ERROR)
        return figure->name;

    const char *metric = owner.metric ? owner.metric : TIME_METRIC;
    if (owner.scope == SCOPE_PROCESS)
        return pool_printf(pool, "%s_%s", metric, figure->name);
    return pool_printf(pool, "%s_%s_%s%s", metric, figure->name,
                       owner.scope == SCOPE_VS_PROBE ? "" : "by_", scope_names[owner.scope]);
}

const char *figure_unit_name(const struct figure *figure, struct figure_owner owner)
{
    if (figure->home != HOME_MEASURE || figure->unit != UNIT_AMOUNT)
        return unit_names[figure->unit];

    const char *own = result_measure(owner.variant, owner.metric)->unit;
    return own ? own : unit_names[figure->unit];
}
