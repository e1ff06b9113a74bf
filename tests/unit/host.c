#include "support.h"

#include "analysis/tolerance.h"
#include "base/index.h"
#include "base/random.h"
#include "host/counters.h"
#include "host/energy.h"
#include "host/facts.h"

#include <linux/perf_event.h>

Test(cpus, lists_keep_their_holes_and_strides_past_1024)
{
    static const char *const cases[][2] = {
        {"0", "0"}, {"3, 1,2", "1-3"}, {"0-159", "0-159"}, {"0-6:3,1023-1025", "0,3,6,1023-1025"}};
    static const char *const wrong[] = {"", "3-1", "1-", "a", "-1", "1,,2", "0-9:0"};
    SCOPED_POOL(pool);
    cpu_list cpus;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert(cpus_parse(pool, cases[i][0], &cpus, &err));
        cr_expect_str_eq(cpus_format(pool, cpus), cases[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        cr_expect_not(cpus_parse(pool, wrong[i], &cpus, &err), "\"%s\" was accepted", wrong[i]);
}

Test(events, names_give_the_codes_of_perf_event_open)
{
    SCOPED_POOL(pool);
    event_list events;
    struct error err;
    cr_assert(events_parse(pool, "llc-store-misses, r01c2, Page-Faults", &events, &err));
    cr_expect(events.items[0].type == PERF_TYPE_HW_CACHE && events.items[0].config == 0x10102);
    cr_expect(events.items[1].type == PERF_TYPE_RAW && events.items[1].config == 0x1c2);
    cr_expect(events.items[2].type == PERF_TYPE_SOFTWARE && events.items[2].config == 2);
    cr_expect_not(events_parse(pool, "cs,faults,cycles,branches", &events, &err));
}

Test(counters, a_hybrid_cpu_gets_its_own_core_types_pmu)
{
    SCOPED_POOL(pool);
    const char *sysfs = supply_sysfs(pool);
    const struct event generic = {"instructions", PERF_TYPE_HARDWARE, 1, TRUTH_EXACT};
    const struct event raw = {"r00c0", PERF_TYPE_RAW, 0xc0, TRUTH_EXACT};
    const struct event of_one_pmu = {"cpu_core/slots/", PERF_TYPE_RAW, 0x400, TRUTH_EXACT};
    cr_expect_eq(event_on_cpu(generic, 20).config, 1);
    write_file(sysfs, "bus/event_source/devices/cpu_core/type", "4\n");
    write_file(sysfs, "bus/event_source/devices/cpu_core/cpus", "0-15\n");
    write_file(sysfs, "bus/event_source/devices/cpu_atom/type", "10\n");
    write_file(sysfs, "bus/event_source/devices/cpu_atom/cpus", "16-23\n");
    cr_expect_eq(event_on_cpu(generic, 15).config, 0x400000001);
    cr_expect_eq(event_on_cpu(generic, 20).config, 0xa00000001);
    cr_expect(event_on_cpu(raw, 15).type == 4 && event_on_cpu(raw, 20).type == 10);
    cr_expect_eq(event_on_cpu(raw, 20).config, 0xc0);
    cr_expect_eq(event_on_cpu(of_one_pmu, 20).type, 4);
}

/* The formats are AMD's, whose event number lies in two ranges of bits. */
Test(events, terms_go_to_the_bits_that_their_pmu_states)
{
    static const char *const wrong[][2] = {
        {"cpu/umask=0x100/", "8 bits"},  {"cpu/mask=1/", "no event or term"},
        {"cpu/event=x/", "TERM=NUMBER"}, {"cpu/ldlat=3/", "extra register"},
        {"cpu/event=1/u", "last slash"}, {"cpu/absent/", "no event"}};
    SCOPED_POOL(pool);
    const char *sysfs = supply_sysfs(pool);
    event_list events;
    struct error err;
    write_file(sysfs, "bus/event_source/devices/cpu/type", "4\n");
    write_file(sysfs, "bus/event_source/devices/cpu/format/event", "config:0-7,32-35\n");
    write_file(sysfs, "bus/event_source/devices/cpu/format/umask", "config:8-15\n");
    write_file(sysfs, "bus/event_source/devices/cpu/format/edge", "config:18\n");
    write_file(sysfs, "bus/event_source/devices/cpu/format/ldlat", "config1:0-15\n");
    write_file(sysfs, "bus/event_source/devices/cpu/events/misses", "event=0x64,umask=0x09\n");
    cr_assert(events_parse(pool, "cpu/misses/,cpu/event=0x1c2,umask=3,edge/,cs", &events, &err),
              "%s", err.message);
    cr_expect(events.count == 3 && events.items[0].config == 0x0964 &&
              events.items[1].config == 0x1000403c2);
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        cr_expect_not(events_parse(pool, wrong[i][0], &events, &err));
        EXPECT_HAS(err.message, wrong[i][1]);
    }
}

Test(facts, firmware_tells_a_virtual_machine_from_metal_or_says_that_it_cannot)
{
    static const char *const cases[][3] = {{"Amazon EC2", "c7g.large", "kvm"},
                                           {"Amazon EC2", "c7g.metal", "none"},
                                           {"Microsoft Corporation", "Virtual Machine", "hyper-v"},
                                           {"Google", "Google Compute Engine", "kvm"},
                                           {"QEMU", "QEMU Virtual Machine", "emulated"},
                                           {"A maker", "A server", "unknown"}};
    SCOPED_POOL(pool);
    const char *sysfs = supply_sysfs(pool);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file(sysfs, "class/dmi/id/sys_vendor", cases[i][0]);
        write_file(sysfs, "class/dmi/id/product_name", cases[i][1]);
        cr_expect_str_eq(host_virtualisation_by_firmware(sysfs), cases[i][2]);
    }
    write_file(sysfs, "firmware/dmi/entries/0-0/raw", "\x01\x1a.................\x1c");
    cr_expect_str_eq(host_virtualisation_by_firmware(sysfs), "other");
}

Test(facts, a_guest_with_a_device_tree_is_emulated_only_if_its_cpu_is_a_named_model)
{
    SCOPED_POOL(pool);
    const char *sysfs = supply_sysfs(pool);
    write_file(sysfs, "firmware/devicetree/base/compatible", "linux,dummy-virt");
    write_file(sysfs, "firmware/devicetree/base/cpus/cpu@0/compatible", "arm,cortex-a57");
    cr_expect_str_eq(host_virtualisation_by_firmware(sysfs), "emulated");
    write_file(sysfs, "firmware/devicetree/base/cpus/cpu@0/compatible", "arm,arm-v8");
    cr_expect_str_eq(host_virtualisation_by_firmware(sysfs), "other");
    write_file(sysfs, "class/dmi/id/product_name", "KVM Virtual Machine");
    cr_expect_str_eq(host_virtualisation_by_firmware(sysfs), "kvm");
}

Test(truth, from_exact_is_wrong_only_where_the_switches_own_events_cannot_explain_the_gap)
{
    cr_expect(reference_is_plausible(0.9e6, 1e6));
    cr_expect(reference_is_plausible(3e6, 1e6));
    cr_expect(reference_is_plausible(3, 40), "too few events to tell");
    cr_expect(reference_is_plausible(NAN, NAN), "unchecked");
    cr_expect_not(reference_is_plausible(0.4e6, 1e6));
    cr_expect_not(reference_is_plausible(0, 1e6));
    cr_expect_not(reference_is_plausible(11e6, 1e6));
}

Test(truth, may_lack_interrupt_time_and_lag_without_a_tick_but_no_more)
{
    struct truth_comparison system = {.truth_ns = 8e9,
                                      .cross_check_ns = 10e9,
                                      .rounds = 1,
                                      .is_running_at_edges = true,
                                      .is_whole_system = true,
                                      .cpus = 4};
    cr_expect_not(truth_agrees(system));
    system.interrupt_ns = 2e9;
    cr_expect(truth_agrees(system));
    system.truth_ns = 12e9;
    cr_expect_not(truth_agrees(system), "interrupts cannot add to truth");
    system.tickless_cpus = 2;
    cr_expect(truth_agrees(system));
    system.is_running_at_edges = system.is_whole_system = false;
    cr_expect_not(truth_agrees(system), "a task that has ended has its whole total");
}

Test(counters, multiplexing_is_undone_by_the_growth_of_enabled_over_running)
{
    EXPECT_EQUAL(reading_scale((struct reading){0, 1000, 1000}, (struct reading){0, 1400, 1100}),
                 4);
    cr_expect(isnan(reading_scale((struct reading){0, 1000, 500}, (struct reading){0, 1400, 500})));
}

static void write_zone(const char *sysfs, const char *zone, const char *name, const char *energy_uj)
{
    SCOPED_POOL(pool);
    write_file(sysfs, pool_printf(pool, "class/powercap/%s/name", zone), name);
    write_file(sysfs, pool_printf(pool, "class/powercap/%s/max_energy_range_uj", zone), "10000000");
    write_file(sysfs, pool_printf(pool, "class/powercap/%s/energy_uj", zone), energy_uj);
}

Test(energy, packages_are_summed_across_a_wrap_and_their_parts_are_not_counted_twice)
{
    SCOPED_POOL(pool);
    const char *sysfs = supply_sysfs(pool);
    cr_expect_null(energy_meter_open(pool));
    write_zone(sysfs, "intel-rapl:0", "package-0", "9000000");
    write_zone(sysfs, "intel-rapl:0:0", "core", "0");
    write_zone(sysfs, "intel-rapl:1", "package-1", "1000000");
    struct energy_meter *meter = energy_meter_open(pool);
    cr_assert(meter);
    write_zone(sysfs, "intel-rapl:0", "package-0", "2000000");
    write_zone(sysfs, "intel-rapl:0:0", "core", "2500000");
    write_zone(sysfs, "intel-rapl:1", "package-1", "1500000");
    EXPECT_EQUAL(energy_meter_joules(meter), 3.5);
}

Test(energy, a_package_is_counted_once_on_amd_and_each_die_on_intel)
{
    static const struct {
        const char *cpu;
        double joules;
    } cases[] = {{"cpu:type:x86,ven0002fam0019mod0011", 3},
                 {"cpu:type:x86,ven0000fam0006mod0055", 6}};
    SCOPED_POOL(pool);
    const char *sysfs = supply_sysfs(pool);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file(sysfs, "devices/system/cpu/modalias", cases[i].cpu);
        write_zone(sysfs, "intel-rapl:0", "package-0-die-0", "0");
        write_zone(sysfs, "intel-rapl:1", "package-0-die-1", "0");
        struct energy_meter *meter = energy_meter_open(pool);
        write_zone(sysfs, "intel-rapl:0", "package-0-die-0", "3000000");
        write_zone(sysfs, "intel-rapl:1", "package-0-die-1", "3000000");
        EXPECT_EQUAL(energy_meter_joules(meter), cases[i].joules);
    }
}

Test(index, agrees_with_a_plain_array_through_seeded_puts_and_removals)
{
    enum { KEYS = 500 };
    SCOPED_POOL(pool);
    struct index index = {0};
    uint32_t expected[KEYS];
    uint64_t random = 1;
    memset(expected, 0xff, sizeof expected);
    for (uint32_t step = 0; step < 50000; step++) {
        uint32_t key = (uint32_t)random_below(&random, KEYS);
        if (index_get(&index, key / 3, key % 3) != expected[key])
            cr_assert_fail("step %u, key %u", step, key);
        expected[key] = random_below(&random, 2) ? step : INDEX_NONE;
        if (expected[key] == INDEX_NONE)
            index_remove(&index, key / 3, key % 3);
        else
            index_put(pool, &index, key / 3, key % 3, step);
    }
}
