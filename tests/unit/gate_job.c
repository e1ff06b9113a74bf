/* What a cheaper candidate must not have lost, and the costs that no figure has. */
#include "gate_model.h"
#include "support.h"

#include "base/text.h"

/* The candidate does half the work of its base. Both write the map "waits". */
static struct gate_model *cheaper(struct pool *pool)
{
    struct gate_model *model = gate_model_new(pool, 1);
    model->policy.demands.by_work = model->policy.counts_work = true;
    gate_model_count(model, 250, 30);
    EACH(variant, model->scenario.variants) {
        variant->map_bytes = 8 << 20;
        PUSH(pool, variant->maps,
             (struct map_result){"waits", "hash", 4, 8, 1024, 8 << 20, MAP_UNKNOWN, 1, 300, 0});
        PUSH(pool, variant->programs.items->work.calls,
             (struct call_work){.helper = "bpf_map_update_elem", .map = "waits", .calls = 1});
    }
    return model;
}

static struct variant_result *candidate_of(struct gate_model *model)
{
    return &model->scenario.variants.items[CANDIDATE];
}

/* It says that, names no gain, and passes once `name` is accepted. */
static void expect_held_up(struct gate_model *model, const char *first_line, const char *name)
{
    const char *said = gate_model_says(model);
    EXPECT_HAS(said, first_line);
    EXPECT_HAS(said, "gains: \n");
    EXPECT_HAS(said, pool_printf(model->pool, "--accept %s", name));
    PUSH(model->pool, model->policy.demands.accepted, name);
    EXPECT_VERDICT(model, VERDICT_PASS);
}

Test(gate_job, one_that_lost_nothing_passes_though_its_programs_and_maps_have_new_names)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    EXPECT_HAS(gate_model_says(model), "pass: the candidate is 50% cheaper by work");
    candidate_of(model)->maps.items->name = "delays";
    candidate_of(model)->programs.items[RARE_PROGRAM].name = "on_interrupt";
    EACH(sample, model->scenario.work_samples)
        if (text_equal(sample->variant, "candidate") && text_equal(sample->program, "on_softirq"))
            sample->program = "on_interrupt";
    EXPECT_VERDICT(model, VERDICT_PASS);
}

Test(gate_job, a_removed_program)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    candidate_of(model)->programs.count = 1;
    expect_held_up(model, "inconclusive: the program on_softirq has been removed.", "on_softirq");
}

Test(gate_job, a_program_that_is_the_same_but_no_longer_runs)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    struct program_result *rare = &candidate_of(model)->programs.items[RARE_PROGRAM];
    rare->fingerprint =
        model->scenario.variants.items[BASE].programs.items[RARE_PROGRAM].fingerprint;
    rare->work.runs = 0;
    expect_held_up(model, "inconclusive: the program on_softirq is loaded, but no longer runs.",
                   "on_softirq");
}

Test(gate_job, a_program_that_no_longer_writes_though_its_sibling_does)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    candidate_of(model)->programs.items[RARE_PROGRAM].work.had_effect = false;
    expect_held_up(model, "regression: the program on_softirq no longer writes anything.",
                   "on_softirq");
}

Test(gate_job, a_map_too_small_for_what_the_base_held_though_no_update_fails)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    candidate_of(model)->maps.items->max_entries = 512;
    EXPECT_VERDICT(model, VERDICT_PASS);
    candidate_of(model)->maps.items->max_entries = 64;
    expect_held_up(model, "inconclusive: the map waits now has room for 64 entries", "waits");
}

Test(gate_job, test_programs_decide_nothing)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    gate_model_add_program(model, BASE, "test_old", "raw_tp", ROLE_TEST);
    gate_model_add_program(model, CANDIDATE, "test_new", "raw_tp/sched_switch", ROLE_TEST);
    EXPECT_VERDICT(model, VERDICT_PASS);
}

Test(gate_job, a_map_that_is_no_longer_written)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    candidate_of(model)->maps.items->written = 0;
    expect_held_up(model, "regression: it no longer writes the map waits", "waits");
}

Test(gate_job, updates_that_fail_more_than_races_explain)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    gate_model_switch(model, BASE)->work.calls.items->failures = 3;
    gate_model_switch(model, CANDIDATE)->work.calls.items->failures = 12;
    EXPECT_VERDICT(model, VERDICT_PASS);
    gate_model_switch(model, CANDIDATE)->work.calls.items->failures = 400;
    expect_held_up(model, "regression: its updates of waits now fail", "waits");
}

Test(gate_job, a_map_that_only_grows_where_the_bases_does_not)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    model->scenario.variants.items[BASE].maps.items->growth = 4000;
    candidate_of(model)->maps.items->growth = 5000;
    EXPECT_VERDICT(model, VERDICT_PASS);
    model->scenario.variants.items[BASE].maps.items->growth = 2;
    expect_held_up(model, "regression: the map waits only grows", "waits");
}

Test(gate_job, an_agent_that_lost_a_process)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    model->scenario.variants.items[BASE].agent.processes = 3;
    candidate_of(model)->agent.processes = 2;
    expect_held_up(model, "inconclusive: it has fewer processes than the base: 2 of 3.",
                   ACCEPT_PROCESSES);
}

Test(gate_hidden, a_timer)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    gate_model_switch(model, CANDIDATE)->defers_work = true;
    expect_held_up(model, "inconclusive: on_switch starts a timer", ACCEPT_TIMERS);
}

Test(gate_hidden, a_dearer_kind_of_hook_unless_it_is_called_seldom)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    struct program_result *rare = &candidate_of(model)->programs.items[RARE_PROGRAM];
    rare->hook = "tp/irq/softirq_entry";
    rare->work.runs = 300;
    EXPECT_VERDICT(model, VERDICT_PASS);
    gate_model_switch(model, CANDIDATE)->hook = "tp/sched/sched_switch";
    expect_held_up(model, "tp_btf/sched_switch became tp/sched/sched_switch", ACCEPT_HOOKS);
}

Test(gate_hidden, a_hook_on_system_calls_however_seldom_it_is_called)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    gate_model_add_program(model, CANDIDATE, "on_exec", "tp/syscalls/sys_enter_execve",
                           ROLE_ATTACHED)
        ->work.runs = 5;
    expect_held_up(model, "inconclusive: on_exec makes every system call slower", ACCEPT_HOOKS);
}

Test(gate_hidden, waking_a_reader)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    gate_model_switch(model, CANDIDATE)->work.wake_ups = 1;
    expect_held_up(model, "inconclusive: it wakes its reader more often", ACCEPT_WAKE_UPS);
}

Test(gate_memory, has_a_margin_and_a_floor)
{
    SCOPED_POOL(pool);
    struct gate_model *model = cheaper(pool);
    candidate_of(model)->map_bytes = 10 << 20;
    EXPECT_VERDICT(model, VERDICT_PASS);
    candidate_of(model)->map_bytes = 11 << 20;
    EXPECT_HAS(gate_model_says(model), "regression: the memory of maps went from 8.0 to 11.0 MiB");

    model->scenario.variants.items[BASE].map_bytes = 4096;
    candidate_of(model)->map_bytes = 1 << 20;
    EXPECT_HAS(gate_model_says(model), "excused: too small to matter: memory of maps");

    model->scenario.variants.items[BASE].agent.peak_memory_bytes = 50 << 20;
    candidate_of(model)->agent.peak_memory_bytes = 90 << 20;
    EXPECT_HAS(gate_model_says(model),
               "regression: the memory of processes went from 50.0 to 90.0 MiB");
}
