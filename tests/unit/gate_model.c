#include "gate_model.h"

#include "support.h"

#include "base/clock.h"
#include "base/random.h"
#include "measure/loop.h"
#include "result/fields.h"

#define BLOCK_NS (125 * MILLISECOND_NS)
#define SLOT_NS 1e7
#define BLOCKS_PER_DRAIN 24
#define LOADS 4
#define LOAD_DEVIATION 0.025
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
        .runs = 1e6, .instructions = 200, .helper_calls = 17, .had_effect = true};
    return program;
}

struct gate_model *gate_model_new(struct pool *pool, uint64_t seed)
{
    struct gate_model *model = NEW(pool, struct gate_model);
    *model = (struct gate_model){.pool = pool,
                                 .policy = {sides[BASE], sides[CANDIDATE], .margin = 0.05,
                                            .error_margin = 0.05, .scenario_count = 1},
                                 .dearer = {1, 1},
                                 .dearer_once_aged = 1,
                                 .reader_ns = {3e5, 3e5},
                                 .calls = {1400, 100},
                                 .random = seed};
    shape_blank(&scenario_shape, &model->scenario);
    model->scenario.name = "model";
    model->scenario.cpus = 2;
    for (int side = 0; side < SIDES; side++) {
        ADD_BLANK(pool, model->scenario.variants, variant_shape)->name = sides[side];
        gate_model_add_program(model, side, programs[SWITCH_PROGRAM], "tp_btf/sched_switch",
                               ROLE_ATTACHED);
        gate_model_add_program(model, side, programs[RARE_PROGRAM], "tp_btf/softirq_entry",
                               ROLE_ATTACHED);
        for (int load = 0; load < LOADS; load++)
            model->load_effects[side][load] = LOAD_DEVIATION * random_normal(&model->random);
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
                      LOAD_DEVIATION * random_normal(&model->random), false));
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

static bool wants_more(void *context, bool early)
{
    SCOPED_POOL(pool);
    struct gate_model *model = context;
    return policy_wants_more(policy_judge(pool, &model->policy, &model->scenario, PASS_COST), false,
                             early);
}

void gate_model_loop(struct gate_model *model, bool (*take)(void *, struct error *), void *state,
                     size_t least_blocks, uint64_t limit_ns)
{
    struct error err;
    struct stopping stopping = {least_blocks, wants_more, limit_ns, .now_ns = now_ns,
                                .context = model};
    cr_assert(measure_loop(&(struct pass_ops){.begin = begin, .step = take}, NULL, state, stopping,
                           &err));
}

check_list gate_model_run(struct gate_model *model)
{
    gate_model_loop(model, take_block, model, 12, 50 * SECOND_NS);
    return policy_checks(model->pool, &model->policy, &model->scenario);
}

const struct check *check_named(check_list checks, const char *name)
{
    EACH(check, checks)
        if (strcmp(check->name, name) == 0)
            return check;
    cr_assert_fail("there is no check of %s", name);
    return NULL;
}
