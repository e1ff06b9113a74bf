#include "measure/blocks.h"

#include "base/clock.h"
#include "base/random.h"
#include "host/priority.h"

#include <sys/param.h>

#define RAMP_NS (300 * MILLISECOND_NS)
#define WARM_UP_NS (20 * MILLISECOND_NS)
#define FIRST_WAIT_NS (200 * MILLISECOND_NS)
/* Loading and unloading, for estimates of the time remaining only. */
#define CHANGEOVER_NS (60 * MILLISECOND_NS)
#define AGENT_CHANGEOVER_NS (500 * MILLISECOND_NS)

bool blocks_include(const struct variant_spec *spec, enum pass pass)
{
    if (pass == PASS_HISTOGRAM)
        return spec_has_switch_program(spec);
    if (pass == PASS_SLOWDOWN || pass == PASS_MEASURES)
        return !spec->agent || spec_is_started_agent(spec);
    return spec->totals != TOTALS_PROCFS;
}

static uint64_t warm_up_ns(const struct variant_spec *spec)
{
    return WARM_UP_NS + (spec_is_started_agent(spec) ? spec_settle_ns(spec) : 0);
}

static uint64_t block_ns(const struct scenario *scenario, enum pass pass)
{
    /* The slowdown pass spends as long again with nothing attached. */
    uint64_t slots = pass == PASS_SLOWDOWN ? 2 : 1;
    uint64_t total_ns = 0;
    EACH(spec, scenario->variants)
        if (blocks_include(spec, pass))
            total_ns +=
                slots * slot_length_ns(scenario, (size_t)(spec - scenario->variants.items)) +
                warm_up_ns(spec) +
                (spec_is_started_agent(spec) ? AGENT_CHANGEOVER_NS : CHANGEOVER_NS);
    return total_ns;
}

uint64_t blocks_expected_ns(const struct scenario *scenario, enum pass pass)
{
    size_t players = 0;
    EACH(spec, scenario->variants)
        players += blocks_include(spec, pass);
    return order_balanced_blocks(scenario->blocks, players) * block_ns(scenario, pass);
}

static size_t count_players(const struct session *session, enum pass pass)
{
    const struct scenario *scenario = session->scenario;
    size_t players = 0;
    for (size_t i = 0; i < scenario->variants.count; i++)
        players += session->usable[i] && blocks_include(&scenario->variants.items[i], pass);
    return players;
}

bool blocks_have_players(const struct session *session, enum pass pass)
{
    return count_players(session, pass) > 0;
}

size_t blocks_planned(const struct session *session, enum pass pass)
{
    return order_balanced_blocks(session->scenario->blocks, count_players(session, pass));
}

static bool get_going(struct pool *pool, struct blocks *blocks, struct error *err)
{
    struct wait_options waiting = {.workloads = blocks->workloads};
    if (!workloads_count_progress(pool, blocks->workloads, err))
        return false;
    if (!session_bring_up(blocks->session, &waiting, err))
        return false;
    if (!workloads_start(blocks->workloads, err) || !blocks_wait(blocks, NULL, RAMP_NS, err))
        return false;
    return session_await_progress(blocks->session, &waiting, err);
}

static struct blocks *begin(struct pool *pool, struct session *session, enum pass pass,
                            bool open_ended, struct error *err)
{
    const struct scenario *scenario = session->scenario;
    struct blocks *blocks = NEW(pool, struct blocks);
    *blocks = (struct blocks){.session = session, .pass = pass};
    for (size_t i = 0; i < scenario->variants.count; i++)
        if (session->usable[i] &&
            (open_ended || blocks_include(&scenario->variants.items[i], pass)))
            PUSH(pool, blocks->players, i);
    blocks->order = order_new(pool, blocks->players.count, random_next(&session->random));
    blocks->planned = open_ended ? 0 : blocks_planned(session, pass);

    blocks->workloads = workloads_prepare(pool, scenario, LIFE_REPEATED, err);
    blocks->began = tally_now();
    if (!blocks->workloads || !get_going(pool, blocks, err))
        return NULL;

    /* A busy workload must not starve the harness between slots. */
    priority_raise_for(pool);
    return blocks;
}

struct blocks *blocks_begin(struct pool *pool, struct session *session, enum pass pass,
                            struct error *err)
{
    return begin(pool, session, pass, false, err);
}

struct blocks *blocks_begin_open_ended(struct pool *pool, struct session *session, enum pass pass,
                                       struct error *err)
{
    return begin(pool, session, pass, true, err);
}

size_t blocks_player(struct blocks *blocks, size_t position)
{
    SCOPED_POOL(pool);
    if (position == 0)
        session_step(blocks->session, pool_printf(pool, "%s block", pass_names[blocks->pass]),
                     blocks->done + 1, blocks->planned,
                     block_ns(blocks->session->scenario, blocks->pass));
    return blocks->players.items[order_at(&blocks->order, blocks->done, position)];
}

bool blocks_wait(const struct blocks *blocks, struct subject *subject, uint64_t duration_ns,
                 struct error *err)
{
    struct wait_options waiting = {
        .workloads = blocks->workloads, .subjects = &subject, .subject_count = 1};
    return session_wait(blocks->session, &waiting, clock_now_ns() + duration_ns, err);
}

/* An empty page is cheap to serve. The waits grow, since some refresh only when left alone. */
static bool await_figures(const struct blocks *blocks, struct subject *subject,
                          const struct agent_spec *agent, struct error *err)
{
    const struct query_search *search = &subject_ledger(subject)->search;
    uint64_t deadline_ns = clock_now_ns() + agent_first_figures_ns(agent);
    uint64_t wait_ns = FIRST_WAIT_NS;
    while (!search->has_series && clock_now_ns() < deadline_ns) {
        if (!blocks_wait(blocks, subject, wait_ns, err) || !subject_poll_now(subject, err))
            return false;
        wait_ns = MIN(2 * wait_ns, blocks->session->scenario->interval_ns);
    }
    return subject_check_figures(subject, err);
}

bool blocks_warm_up(struct pool *pool, const struct blocks *blocks, size_t player,
                    struct subject **subject, struct error *err)
{
    const struct scenario *scenario = blocks->session->scenario;
    const struct variant_spec *spec = &scenario->variants.items[player];
    *subject = session_load(blocks->session, pool, player, false, err);
    if (!*subject || !subject_activate(*subject, err))
        return false;
    if (!blocks_wait(blocks, *subject, warm_up_ns(spec), err))
        return false;

    if (spec->totals == TOTALS_SCRAPED && !await_figures(blocks, *subject, spec->agent, err))
        return false;
    if (spec->agent)
        subject_poll_every(*subject, scenario->interval_ns);
    return true;
}

/* An agent's is taken to be the interval. */
uint64_t slot_period_ns(const struct scenario *scenario, size_t player)
{
    const struct variant_spec *spec = &scenario->variants.items[player];
    enum value_kind kind = spec->builtin ? spec->builtin->value_kind : VALUE_NONE;
    if (spec->agent)
        return scenario->interval_ns;
    if (kind == VALUE_WINDOW || kind == VALUE_MILLISECONDS)
        return (spec->value + spec->off_ms) * MILLISECOND_NS;
    return kind == VALUE_HERTZ ? SECOND_NS / spec->value : 1;
}

uint64_t slot_length_ns(const struct scenario *scenario, size_t player)
{
    uint64_t period_ns = slot_period_ns(scenario, player);
    return roundup(scenario->slot_ns, period_ns);
}

bool blocks_end(void *state, struct error *err)
{
    struct blocks *blocks = state;
    struct session *session = blocks->session;
    struct tally whole = {0};
    if (!workloads_stop(blocks->workloads, err))
        return false;
    tally_add_since(&whole, blocks->began);
    /* An agent's own processes would pass for a stranger's. */
    if (session->scenario->workloads.count && !scenario_has_agents(session->scenario)) {
        struct workloads_time own = workloads_total_cpu(blocks->workloads);
        session->foreign_ns +=
            whole.machine.busy_ns - whole.harness_cpu_ns - own.scored_ns - own.background_ns;
        session->foreign_wall_ns += whole.wall_ns;
    }
    return true;
}
