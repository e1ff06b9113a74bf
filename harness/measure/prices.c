#include "measure/prices.h"

#include "analysis/statistics.h"
#include "host/loader.h"
#include "prices.bytes.h"
#include "prices_abi.h"

#include <bpf/bpf.h>

#define RUNS 21

#define MAP_ROWS(kind)                                                                             \
    {"update_" #kind, "bpf_map_update_elem", #kind, NULL},                                         \
    {                                                                                              \
        "lookup_" #kind, "bpf_map_lookup_elem", #kind, NULL                                        \
    }
#define DELETE_ROW(kind)                                                                           \
    {                                                                                              \
        "delete_" #kind, "bpf_map_delete_elem", #kind, "update_" #kind                             \
    }

/* Of the rows for one helper, the first stands for any other type of map. */
static const struct {
    const char *program;
    const char *helper;
    const char *map_type;
    const char *less; /* a program that times what this one does besides */
} rows[] = {
    {"instruction", .helper = PRICE_OF_INSTRUCTION},
    {"clock", .helper = "bpf_ktime_get_ns"},
    {"boot_clock", .helper = "bpf_ktime_get_boot_ns"},
    {"cpu", .helper = "bpf_get_smp_processor_id"},
    {"ids", .helper = "bpf_get_current_pid_tgid"},
    {"user_ids", .helper = "bpf_get_current_uid_gid"},
    {"task", .helper = "bpf_get_current_task"},
    {"typed_task", .helper = "bpf_get_current_task_btf"},
    {"cgroup", .helper = "bpf_get_current_cgroup_id"},
    {"name", .helper = "bpf_get_current_comm"},
    {"random", .helper = "bpf_get_prandom_u32"},
    {"read", .helper = "bpf_probe_read_kernel"},
    {"read", .helper = "bpf_probe_read"},
    {"read_text", .helper = "bpf_probe_read_kernel_str"},
    {"stack", .helper = "bpf_get_stackid"},
    {"ring", .helper = "bpf_ringbuf_output"},
    {"storage", "bpf_task_storage_get", .less = "typed_task"},
    MAP_ROWS(hash),
    MAP_ROWS(lru_hash),
    MAP_ROWS(array),
    MAP_ROWS(percpu_array),
    MAP_ROWS(percpu_hash),
    DELETE_ROW(hash),
    DELETE_ROW(lru_hash),
};

/* For one statement of the program's loop; NAN if the kernel will not run it. */
static double statement_ns(struct bpf_object *object, const char *program)
{
    SCOPED_POOL(pool);
    int fd = bpf_program__fd(bpf_object__find_program_by_name(object, program));
    number_list times_ns = {0};
    for (int run = 0; run < RUNS; run++) {
        LIBBPF_OPTS(bpf_test_run_opts, options);
        if (bpf_prog_test_run_opts(fd, &options) == 0)
            PUSH(pool, times_ns, (double)options.retval / PRICE_REPEATS);
    }
    return estimate_median(times_ns, ALPHA_95).value;
}

static void add_price(struct pool *pool, price_list *prices, struct price price)
{
    if (!isnan(price.ns))
        PUSH(pool, *prices, (struct price){price.helper, price.map_type, fmax(price.ns, 0)});
}

bool prices_measure(struct pool *pool, const struct counters *counters, price_list *prices,
                    struct error *err)
{
    SCOPED_POOL(scope);
    struct bpf_object *object = loader_open_embedded(scope, prices_object_bytes, err);
    if (!object || !loader_load(object, err) || !loader_fill_counters(object, counters, err))
        return false;
    double nothing_ns = statement_ns(object, "nothing");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double ns = statement_ns(object, rows[i].program);
        add_price(
            pool, prices,
            (struct price){rows[i].helper, rows[i].map_type,
                           ns - (rows[i].less ? statement_ns(object, rows[i].less) : nothing_ns)});
    }
    /* A program reads this run's counters in turn, so their mean is the price of a read. */
    double read_ns = counters->open.count ? 0 : NAN;
    for (size_t i = 0; i < counters->open.count; i++)
        read_ns += (statement_ns(object, pool_printf(scope, "counter%zu", i)) - nothing_ns) /
                   (double)counters->open.count;
    add_price(pool, prices, (struct price){"bpf_perf_event_read_value", NULL, read_ns});
    add_price(pool, prices, (struct price){"bpf_perf_event_read", NULL, read_ns});
    return true;
}
