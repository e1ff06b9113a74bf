#include "support.h"

#include "base/index.h"
#include "base/random.h"
#include "host/counters.h"
#include "host/energy.h"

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
    cr_expect_eq(hybrid_config(1, 20), 1);
    write_file(sysfs, "bus/event_source/devices/cpu_core/type", "4\n");
    write_file(sysfs, "bus/event_source/devices/cpu_core/cpus", "0-15\n");
    write_file(sysfs, "bus/event_source/devices/cpu_atom/type", "10\n");
    write_file(sysfs, "bus/event_source/devices/cpu_atom/cpus", "16-23\n");
    cr_expect_eq(hybrid_config(1, 15), 0x400000001);
    cr_expect_eq(hybrid_config(1, 20), 0xa00000001);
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
