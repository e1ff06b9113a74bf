/* What the harness makes of objects and their sections, without loading them. */
#include "support.h"

#include "base/child.h"
#include "base/clock.h"
#include "host/loader.h"
#include "subject/spec.h"

#include "variants/probe.bytes.h"

#include <errno.h>
#include <signal.h>

static struct variant_spec parsed(struct pool *pool, const char *name,
                                  const struct variant_setup *setup)
{
    struct variant_spec spec;
    struct error err;
    cr_assert(spec_parse(pool, name, test_objects_folder(pool), setup, &spec, &err), "%s",
              err.message);
    return spec;
}

Test(fingerprint, a_setting_changes_only_the_programs_that_read_it_through_any_call)
{
    SCOPED_POOL(pool);
    struct variant_spec before = parsed(pool, "hooks.o", NULL);
    struct variant_spec after = parsed(pool, "hooks.o:SWITCH_STEPS=2", NULL);
    cr_assert_eq(before.programs.count, 9);
    EACH(program, before.programs) {
        bool same =
            strcmp(program->fingerprint, spec_program(&after, program->name)->fingerprint) == 0;
        cr_expect_eq(same, !strstr(program->name, "on_switch"), "%s", program->name);
    }
}

Test(fingerprint, the_size_of_a_map_is_part_of_the_programs_that_use_it)
{
    SCOPED_POOL(pool);
    struct variant_setup setup = {0};
    struct variant_spec before = parsed(pool, "stateful.o", NULL);
    PUSH(pool, setup.maps, (struct map_setup){.name = "seen", .max_entries = 8});
    struct variant_spec after = parsed(pool, "stateful.o", &setup);
    cr_expect_str_neq(spec_program(&before, "slow_when_full")->fingerprint,
                      spec_program(&after, "slow_when_full")->fingerprint);
    cr_expect_str_eq(spec_program(&before, "sweeps")->fingerprint,
                     spec_program(&after, "sweeps")->fingerprint);
}

Test(hook, a_section_gives_the_event_or_the_reason_that_there_is_none)
{
    cr_expect(hook_is_switch(hook_of("tracepoint/sched/sched_switch")) &&
              hook_is_switch(hook_of("raw_tp.w/sched_switch")));
    cr_expect(!hook_is_switch(hook_of("kprobe/sched_switch")) &&
              !hook_is_switch(hook_of("tp_btf/sched_switch_x")));
    cr_expect(hook_same_event(hook_of("fentry.s/f"), hook_of("kprobe/f")) &&
              !hook_same_event(hook_of("fexit/f"), hook_of("kprobe/f")));
    cr_expect(!hook_same_event(hook_of("xdp"), hook_of("xdp")));
    EXPECT_HAS(hook_of("uprobe//bin/true:main").why_none, "a binary");
    EXPECT_HAS(hook_of("cgroup_skb/egress").why_none, "a cgroup");
    EXPECT_HAS(hook_of("kprobe").why_none, "names no hook");
    EXPECT_HAS(hook_of("lsm/file_open").why_none, "could change");
}

Test(loader, resizing_a_map_that_is_not_there_is_an_error)
{
    SCOPED_POOL(pool);
    struct error err;
    struct bpf_object *object = loader_open_embedded(pool, probe_object_bytes, &err);
    cr_expect(loader_resize(object, "sm_starts", 8, &err));
    cr_assert(!loader_resize(object, "sm_start", 8, &err));
    EXPECT_HAS(err.message, "sm_start");
}

static void raise_signal(void *number)
{
    raise(*(int *)number);
}

Test(child, a_crash_is_bad_input)
{
    struct error err;
    cr_expect(child_survives(raise_signal, &(int){0}, &err));
    cr_assert(!child_survives(raise_signal, &(int){SIGKILL}, &err));
    cr_expect_eq(err.status, STATUS_BAD_INPUT);
}

Test(clock, a_limit_cuts_every_wait_short)
{
    struct error err;
    clock_limit_waits(clock_now_ns() + MILLISECOND_NS);
    cr_assert(!clock_sleep_until(UINT64_MAX, &err));
    cr_expect_eq(err.code, ETIME);
}
