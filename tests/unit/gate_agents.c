/* The gate's policy on agents, in a model of a noisy host. */
#include "gate_model.h"
#include "support.h"

#include "base/clock.h"
#include "base/random.h"

#define START_NS SECOND_NS
#define INTERVAL_NS (3 * SECOND_NS)

struct agents {
    struct gate_model *model;
    double user_cpus[SIDES];
    double seldom_cpus[SIDES]; /* on top, but only long slots last until it comes */
    double bpf_cpus[SIDES];
};

static struct slot slot_of(struct agents *self, int side, bool is_long)
{
    struct gate_model *model = self->model;
    double wall_ns = (double)INTERVAL_NS * (is_long ? 3 : 1);
    double noise = exp(0.015 * random_normal(&model->random));
    double bpf_ns = self->bpf_cpus[side] * wall_ns * noise;
    double user_ns = (self->user_cpus[side] + is_long * self->seldom_cpus[side]) * wall_ns * noise;
    double calls = bpf_ns ? wall_ns / 1e4 * exp(0.05 * random_normal(&model->random)) : 0;
    struct slot slot = {.variant = model->scenario.variants.items[side].name,
                        .wall_ns = wall_ns,
                        .run_time_ns = bpf_ns,
                        .run_count = calls,
                        .switches = calls,
                        .workload_cpu_ns = 2 * wall_ns - user_ns};
    PUSH(model->pool, slot.components, (struct component){AGENT_PROCESSES, user_ns, 0});
    PUSH(model->pool, slot.components, (struct component){"on_switch", bpf_ns, calls});
    model->now_ns += START_NS + (uint64_t)wall_ns;
    return slot;
}

static bool take_block(void *context, struct error *err)
{
    struct agents *self = context;
    struct gate_model *model = self->model;
    bool is_long = policy_wants_long_block(&model->scenario, gate_model_checks(model));
    (void)err;
    for (int side = 0; side < SIDES; side++) {
        if (is_long)
            PUSH(model->pool, model->scenario.long_lived_slots,
                 (struct long_lived_slot){0, true, slot_of(self, side, true)});
        else
            PUSH(model->pool, model->scenario.slots, slot_of(self, side, false));
    }
    return true;
}

/* Of 100 gates of two minutes, how many have that verdict. */
static int gates(struct agents agents, enum verdict verdict, const char *other_program)
{
    int count = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        SCOPED_POOL(pool);
        struct gate_model *model = agents.model = gate_model_new(pool, seed);
        model->policy.with_agents = true;
        EACH(variant, model->scenario.variants) {
            variant->agent.name = variant->name;
            variant->can = (struct capabilities){.drains_itself = true, .has_other_users = true};
            variant->programs.count = agents.bpf_cpus[variant - model->scenario.variants.items] > 0;
            variant->programs.items->fingerprint = "the same";
        }
        if (other_program)
            PUSH(pool, model->scenario.variants.items[CANDIDATE].agent.other_programs,
                 other_program);
        gate_model_loop(model, PASS_COST, take_block, &agents, 6, 120 * SECOND_NS);
        count += gate_model_verdict(model) == verdict;
    }
    return count;
}

static const struct agents identical = {.user_cpus = {0.02, 0.02}, .bpf_cpus = {0.1, 0.1}};

Test(gate_agents, identical_agents_pass)
{
    cr_expect_geq(gates(identical, VERDICT_PASS, NULL), 95);
    cr_expect_leq(gates(identical, VERDICT_REGRESSION, NULL), 1);
}

Test(gate_agents, work_moved_into_user_space_counts)
{
    struct agents moved = {.user_cpus = {0.02, 0.102}, .bpf_cpus = {0.1, 0.03}};
    cr_expect_geq(gates(moved, VERDICT_REGRESSION, NULL), 90);
}

Test(gate_agents, work_that_is_done_seldom_never_passes)
{
    struct agents seldom = identical;
    seldom.seldom_cpus[CANDIDATE] = 0.06;
    cr_expect_eq(gates(seldom, VERDICT_PASS, NULL), 0);
}

Test(gate_agents, the_same_work_done_more_evenly_is_no_regression)
{
    struct agents even = {
        .user_cpus = {0.02, 0.08}, .seldom_cpus = {0.06, 0}, .bpf_cpus = {0.1, 0.1}};
    cr_expect_leq(gates(even, VERDICT_REGRESSION, NULL), 3);
}

Test(gate_agents, agents_whose_work_is_done_elsewhere_never_pass)
{
    cr_expect_eq(gates((struct agents){0}, VERDICT_PASS, NULL), 0);
    cr_expect_eq(gates(identical, VERDICT_PASS, "loaded_by_a_daemon"), 0);
}

Test(gate_agents, one_whose_programs_did_not_load_never_passes)
{
    struct agents unloaded = {.user_cpus = {0.02, 0.02}, .bpf_cpus = {0.1, 0}};
    cr_expect_eq(gates(unloaded, VERDICT_INCONCLUSIVE, NULL), 100);
}
