#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/ticker.h"
#include "host/access.h"
#include "host/cpus.h"
#include "host/programs.h"
#include "report/page.h"

#include <bpf/bpf.h>
#include <string.h>

static const struct option stat_options[] = {
    {"id", "ID", "the program's id, in place of its name"},
    {"timestamp", NULL, "begin each line with the time"},
    {0},
};

static bool find_by_name(struct pool *pool, const char *name, uint64_t *id, struct error *err)
{
    program_list programs;
    text_list ids = {0};
    if (!programs_list(pool, &programs, err))
        return false;
    EACH(program, programs) {
        if (strncmp(program->name, name, BPF_OBJ_NAME_LEN - 1) == 0) {
            *id = program->id;
            PUSH(pool, ids, pool_printf(pool, "%u", program->id));
        }
    }
    if (ids.count > 1)
        return REJECT(err, "several programs are named \"%.15s\" (ids %s); choose one with --id",
                      name, text_join(pool, ids, ", "));
    text_list attached = programs_on_switch(pool);
    return ids.count ||
           REJECT(err, "no loaded program is named \"%.15s\"; on sched_switch there is %s", name,
                  attached.count ? text_join(pool, attached, ", ") : "none");
}

/* The program is not held between readings, so that its owner can unload it. */
static bool read_stats(uint64_t id, struct program_stats *stats, struct error *err)
{
    SCOPED_POOL(pool);
    int fd = pool_fd(pool, bpf_prog_get_fd_by_id((__u32)id));
    return fd >= 0 ? program_stats_read(fd, stats, err)
                   : REJECT(err, "no program with id %u is loaded", (__u32)id);
}

static bool watch(const struct arguments *arguments, uint64_t id, struct ticker *ticker,
                  struct error *err)
{
    struct program_stats before;
    double cpus = (double)cpus_online(arguments->pool).count;
    if (!program_stats_enable(arguments->pool, err) || !read_stats(id, &before, err))
        return false;
    printf("%s%12s  %10s  %14s  %16s\n", ticker_stamp(arguments->pool, arguments, true), "calls/s",
           "ns/call", "% of all CPUs", "recursion misses");
    for (uint64_t began_ns = clock_now_ns(); ticker_next(ticker);) {
        SCOPED_POOL(pool);
        struct program_stats now;
        while (ticker_doze(ticker)) {
        }
        if (!read_stats(id, &now, err))
            return FAIL(err, "the program has been unloaded");
        double span_ns = (double)(clock_now_ns() - began_ns);
        struct program_stats growth = program_stats_growth(before, now);
        began_ns += (uint64_t)span_ns;
        before = now;
        printf(
            "%s%12.0f  %10s  %14s  %16.0f\n", ticker_stamp(pool, arguments, false),
            (double)growth.run_count / span_ns * 1e9,
            page_number(pool, (double)growth.run_time_ns / (double)growth.run_count, STYLE_PLAIN),
            page_number(pool, (double)growth.run_time_ns / span_ns / cpus, STYLE_PERCENT),
            (double)growth.recursion_misses);
        if (!finish_output(err))
            return false;
    }
    return true;
}

static bool stat_program(const struct arguments *arguments, struct error *err)
{
    const char *id_text = argument(arguments, "id");
    struct ticker ticker;
    uint64_t id = 0;
    if (!id_text && !arguments->operands.count)
        return REJECT(err, "usage: switchmark stat %s", stat_command.operands);
    if (id_text && !parse_count(id_text, 1, UINT32_MAX, &id, err))
        return CONTEXT(err, "--id");
    interrupt_catch();
    return ticker_parse(arguments, id_text ? 0 : 1, &ticker, err) && access_check_privilege(err) &&
           (id_text || find_by_name(arguments->pool, arguments->operands.items[0], &id, err)) &&
           watch(arguments, id, &ticker, err);
}

static enum status run_stat(const struct arguments *arguments, struct error *err)
{
    return stat_program(arguments, err) ? STATUS_OK : err->status;
}

const struct command stat_command = {
    .name = "stat",
    .operands = "(NAME | --id ID) [INTERVAL [COUNT]]",
    .summary = "Watch the cost of a program that is already loaded",
    .examples = "  sudo switchmark stat kepler_sched_switch_trace\n"
                "  sudo switchmark stat --id 42 5 12\n",
    .most_operands = 3,
    .options = {stat_options},
    .run = run_stat,
};
