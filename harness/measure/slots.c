#include "measure/slots.h"

#include "base/clock.h"
#include "base/random.h"

#include <sys/param.h>

#define RAMP_NS (300 * MILLISECOND_NS)
#define WARM_UP_NS (20 * MILLISECOND_NS)
/* Loading and unloading, for estimates of the time remaining only. */
#define CHANGEOVER_NS (60 * MILLISECOND_NS)

static bool plays(const struct variant_spec *spec, enum pass pass)
{
    if (pass == PASS_HISTOGRAM)
        return spec_has_switch_program(spec);
    return pass == PASS_SLOWDOWN || spec->totals != TOTALS_PROCFS;
}

static uint64_t round_ns(const struct scenario *scenario, size_t players)
{
    return players * (scenario->slot_ns + WARM_UP_NS + CHANGEOVER_NS);
}

uint64_t slots_expected_ns(const struct scenario *scenario, enum pass pass)
{
    size_t players = pass == PASS_SLOWDOWN;
    EACH(spec, scenario->variants)
        players += plays(spec, pass);
    return order_balanced_rounds(scenario->cost_rounds, players) * round_ns(scenario, players);
}

struct slots *slots_begin(struct pool *pool, struct session *session, enum pass pass,
                          struct error *err)
{
    const struct scenario *scenario = session->scenario;
    struct slots *slots = NEW(pool, struct slots);
    *slots = (struct slots){.session = session, .pass = pass};
    for (size_t i = 0; i < scenario->variants.count; i++)
        if (session->usable[i] && plays(&scenario->variants.items[i], pass))
            PUSH(pool, slots->players, i);
    if (pass == PASS_SLOWDOWN)
        PUSH(pool, slots->players, NO_VARIANT);
    slots->order = order_new(pool, slots->players.count, random_next(&session->random));
    slots->rounds = order_balanced_rounds(scenario->cost_rounds, slots->players.count);
    slots->workloads = workloads_prepare(pool, scenario, true, err);
    slots->began = tally_now();
    return slots->workloads && workloads_start(slots->workloads, err) &&
                   slots_wait(slots, NULL, RAMP_NS, err)
               ? slots
               : NULL;
}

size_t slots_player(struct slots *slots, size_t position)
{
    if (position == 0)
        session_step(slots->session, pass_names[slots->pass], slots->round + 1, slots->rounds,
                     round_ns(slots->session->scenario, slots->players.count));
    return slots->players.items[order_at(&slots->order, slots->round, position)];
}

bool slots_wait(const struct slots *slots, struct variant *variant, uint64_t duration_ns,
                struct error *err)
{
    struct wait_options waiting = {
        .workloads = slots->workloads, .variants = &variant, .variant_count = 1};
    return session_wait(slots->session, &waiting, clock_now_ns() + duration_ns, err);
}

bool slots_warm_up(struct pool *pool, const struct slots *slots, size_t player,
                   struct variant **variant, struct error *err)
{
    *variant = player == NO_VARIANT ? NULL : session_load(slots->session, pool, player, false, err);
    return (player == NO_VARIANT || (*variant && variant_attach(*variant, err))) &&
           slots_wait(slots, *variant, WARM_UP_NS, err);
}

/* A variant with a period of its own gets whole periods. */
uint64_t slots_length_ns(const struct scenario *scenario, size_t player)
{
    const struct variant_spec *spec =
        player == NO_VARIANT ? NULL : &scenario->variants.items[player];
    enum value_kind kind = spec && spec->builtin ? spec->builtin->value_kind : VALUE_NONE;
    uint64_t period_ns = 1;
    if (kind == VALUE_WINDOW || kind == VALUE_MILLISECONDS)
        period_ns = (spec->value + spec->off_ms) * MILLISECOND_NS;
    else if (kind == VALUE_HERTZ)
        period_ns = SECOND_NS / spec->value;
    return roundup(scenario->slot_ns, period_ns);
}

bool slots_end(struct slots *slots, struct error *err)
{
    struct session *session = slots->session;
    struct tally whole = {0};
    if (!workloads_stop(slots->workloads, err))
        return false;
    tally_add_since(&whole, slots->began);
    if (session->scenario->workloads.count) {
        session->foreign_ns +=
            whole.machine.busy_ns - whole.harness_cpu_ns - workloads_total_cpu_ns(slots->workloads);
        session->foreign_wall_ns += whole.wall_ns;
    }
    return true;
}
