#include "gate_model.h"

#include "support.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "measure/loop.h"
#include "report/gate_wording.h"
#include "result/fields.h"

#define BLOCK_NS (125 * MILLISECOND_NS)
#define SLOT_NS 1e7
#define BLOCKS_PER_DRAIN 24
#define LOADS 4
#define AGED_CALLS 100000
/* A long-lived load gets this many times a slot's calls in each block. */
#define LONG_LIVED_SLOTS 4

static const char *const sides[SIDES] = {"base", "candidate"};
static const char *const programs[PROGRAMS] = {"on_switch", "on_softirq"};

struct program_result *gate_model_add_program(struct gate_model *model, int side, const char *name,
                                              const char *hook, const char *role)
{
    struct program_result *program =
        ADD_BLANK(model->pool, model->scenario.variants.items[side].programs, program_shape);
    program->name = name;
    program->hook = hook;
    program->role = role;
    program->fingerprint = pool_printf(model->pool, "%s of %s", name, sides[side]);
    program->work = (struct program_work){
        .runs = 1e6, .instructions = 200, .helper_calls = 17, .weighted = 500, .had_effect = true};
    return program;
}

struct gate_model *gate_model_new(struct pool *pool, uint64_t seed)
{
    struct gate_model *model = NEW(pool, struct gate_model);
    *model = (struct gate_model){.pool = pool,
                                 .policy = {.demands = {0.05, 0.05, 0.25},
                                            .base = sides[BASE],
                                            .candidate = sides[CANDIDATE],
                                            .scenario_count = 1},
                                 .limit_ns = 50 * SECOND_NS,
                                 .dearer = {1, 1},
                                 .dearer_once_aged = 1,
                                 .reader_ns = {3e5, 3e5},
                                 .calls = {1400, 100},
                                 .random = seed};
    shape_blank(&scenario_shape, &model->scenario);
    model->scenario.name = "model";
    model->scenario.cpus = 2;
    shape_blank(&result_shape, &model->result);
    model->result.scenarios.items = &model->scenario;
    model->result.scenarios.count = 1;

    /* From 1% to 4%, whatever the policy takes it to be. */
    model->load_deviation = 0.01 + 0.03 * random_unit(&model->random);
    for (int side = 0; side < SIDES; side++) {
        struct variant_result *variant = ADD_BLANK(pool, model->scenario.variants, variant_shape);
        variant->name = sides[side];
        variant->can = (struct capabilities){.countable = true, .has_other_users = true};
        gate_model_add_program(model, side, programs[SWITCH_PROGRAM], "tp_btf/sched_switch",
                               ROLE_ATTACHED);
        gate_model_add_program(model, side, programs[RARE_PROGRAM], "tp_btf/softirq_entry",
                               ROLE_ATTACHED);
        for (int load = 0; load < LOADS; load++)
            model->load_effects[side][load] = model->load_deviation * random_normal(&model->random);
    }
    return model;
}

/* Mostly 2% either way. One slot in fifty loses time to the host, by an amount with a Pareto tail.
 */
static double slot_noise(uint64_t *random)
{
    double stolen = random_unit(random) < 0.02 ? 0.1 * pow(random_unit(random), -0.5) : 0;
    return exp(0.02 * random_normal(random)) + stolen;
}

static struct slot new_slot(struct gate_model *model, int side, double length, double load_effect,
                            bool aged)
{
    static const double costs_ns[PROGRAMS] = {1500, 200};
    struct slot slot = {.block = (int64_t)(model->now_ns / BLOCK_NS),
                        .variant = sides[side],
                        .wall_ns = SLOT_NS * length,
                        .progress = NAN,
                        .switches = model->calls[SWITCH_PROGRAM] * length};
    for (int program = 0; program < PROGRAMS; program++) {
        double ns =
            costs_ns[program] * exp(model->drift + load_effect) * slot_noise(&model->random);
        if (side == CANDIDATE)
            ns *= model->dearer[program] *
                  (aged && program == SWITCH_PROGRAM ? model->dearer_once_aged : 1);
        if (program == RARE_PROGRAM)
            ns *= exp(0.1 * random_normal(&model->random));
        PUSH(model->pool, slot.components,
             (struct component){programs[program], ns * model->calls[program] * length,
                                model->calls[program] * length});
    }
    slot.run_time_ns = slot.components.items[SWITCH_PROGRAM].ns;
    slot.run_count = slot.components.items[SWITCH_PROGRAM].calls;
    slot.workload_cpu_ns = 2 * slot.wall_ns * slot_noise(&model->random);
    return slot;
}

/* The host's speed wanders by about 10%, and takes seconds to forget where it was. */
static void wander(struct gate_model *model)
{
    model->drift = 0.98 * model->drift + 0.02 * random_normal(&model->random);
}

static bool take_block(void *context, struct error *err)
{
    struct gate_model *model = context;
    struct scenario_result *scenario = &model->scenario;
    uint64_t block = model->now_ns / BLOCK_NS;
    bool aged = (double)block * LONG_LIVED_SLOTS * model->calls[SWITCH_PROGRAM] > AGED_CALLS;
    int first = (int)random_below(&model->random, SIDES);
    (void)err;
    for (int side = 0; side < SIDES; side++) {
        for (int load = 0; load < LOADS; load++) {
            PUSH(model->pool, scenario->long_lived_slots,
                 (struct long_lived_slot){side * LOADS + load, false,
                                          new_slot(model, side, LONG_LIVED_SLOTS,
                                                   model->load_effects[side][load], aged)});
            if (block % BLOCKS_PER_DRAIN == BLOCKS_PER_DRAIN - 1)
                PUSH(model->pool, scenario->drains,
                     (struct drain){sides[side], BLOCKS_PER_DRAIN * BLOCK_NS,
                                    model->reader_ns[side] * slot_noise(&model->random)});
        }
        if (model->policy.budget_count)
            PUSH(model->pool, scenario->long_lived_slots,
                 (struct long_lived_slot){
                     (int64_t)side * LOADS, true,
                     new_slot(model, side, 1, model->load_effects[side][0], aged)});
    }
    for (int position = 0; position < SIDES; position++) {
        wander(model);
        PUSH(model->pool, scenario->slots,
             new_slot(model, (first + position) % SIDES, 1,
                      model->load_deviation * random_normal(&model->random), false));
    }
    model->now_ns += BLOCK_NS;
    return true;
}

static uint64_t now_ns(void *context)
{
    return ((struct gate_model *)context)->now_ns;
}

static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    (void)pool, (void)session, (void)err;
    return options;
}

check_list gate_model_checks(struct gate_model *model)
{
    return policy_checks(model->pool, &model->policy, &model->result, &model->scenario);
}

enum verdict gate_model_verdict(struct gate_model *model)
{
    return policy_verdict(gate_model_checks(model));
}

const char *gate_model_says(struct gate_model *model)
{
    struct gate *gate = &model->result.gate;
    *gate = (struct gate){.base = model->policy.base, .candidate = model->policy.candidate};
    gate->checks = gate_model_checks(model);
    gate->verdict = policy_verdict(gate->checks);
    word_gate(model->pool, &model->result);
    cr_expect_leq(text_width(gate->summary), 160 - strlen("INCONCLUSIVE: "));

    struct pool *pool = model->pool;
    return pool_printf(
        pool, "%s: %s\nlosses: %s\nundecided: %s\ngains: %s\nexcused: %s\nto do: %s",
        verdict_names[gate->verdict], gate->summary, text_join(pool, gate->losses, " | "),
        text_join(pool, gate->undecided, " | "), text_join(pool, gate->gains, " | "),
        text_join(pool, gate->excused, " | "), text_join(pool, gate->remedies, " | "));
}

static bool wants_more(void *context)
{
    SCOPED_POOL(pool);
    struct gate_model *model = context;
    model->policy.spent[model->pass] = (double)model->now_ns / (double)model->pass_limit_ns;
    model->policy.left_ns[model->pass] = (double)(model->pass_limit_ns - model->now_ns);
    check_list checks = policy_checks(pool, &model->policy, &model->result, &model->scenario);
    return policy_wants_more(&model->policy, checks, model->pass, VERDICT_NONE);
}

void gate_model_loop(struct gate_model *model, enum pass pass, bool (*take)(void *, struct error *),
                     void *state, size_t least_steps, uint64_t limit_ns)
{
    struct error err;
    struct stopping stopping = {least_steps, wants_more, limit_ns, .now_ns = now_ns,
                                .context = model};
    model->pass = pass;
    model->pass_limit_ns = limit_ns;
    model->now_ns = 0;
    cr_assert(measure_loop(&(struct pass_ops){.begin = begin, .step = take}, NULL, state, stopping,
                           &err));
}

check_list gate_model_run(struct gate_model *model)
{
    gate_model_loop(model, PASS_COST, take_block, model, 12, model->limit_ns);
    return gate_model_checks(model);
}

struct program_result *gate_model_switch(struct gate_model *model, int side)
{
    return &model->scenario.variants.items[side].programs.items[SWITCH_PROGRAM];
}

/* The sides are attached a moment apart, so their numbers of runs differ. */
void gate_model_count(struct gate_model *model, double candidate_work, int blocks)
{
    for (int block = 0; block < blocks; block++) {
        for (int side = 0; side < SIDES; side++) {
            double runs = 5000 + 100 * block + (side == CANDIDATE ? 400 : 0);
            double work = side == CANDIDATE ? candidate_work : 500;
            PUSH(model->pool, model->scenario.work_samples,
                 (struct work_sample){block, sides[side], programs[SWITCH_PROGRAM], 5e7, runs,
                                      200 * runs, 17 * runs, work * runs});
            PUSH(model->pool, model->scenario.work_samples,
                 (struct work_sample){block, sides[side], programs[RARE_PROGRAM], 5e7, 10, 200, 20,
                                      800});
        }
    }
}

const struct check *check_named(check_list checks, const char *name)
{
    EACH(check, checks)
        if (strcmp(check->name, name) == 0)
            return check;
    cr_assert_fail("there is no check of %s", name);
    return NULL;
}
