#include "observe/watch.h"

#include "base/clock.h"
#include "base/text.h"
#include "host/holdings.h"
#include "host/process_set.h"
#include "host/procfs.h"

#include <linux/bpf.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No program is held between readings, so that its owner can unload it. */
struct watch {
    struct watch_target target;
    struct pool *reading; /* holds `programs` */
    program_list programs;
    uint64_t read_ns;
    double user_ns;
};

struct pid_collector {
    struct pool *pool;
    id_list pids;
};

static void collect_pid(const struct procfs_process *process, void *context)
{
    struct pid_collector *collector = context;
    PUSH(collector->pool, collector->pids, process->pid);
}

static struct holdings all_holdings(struct pool *pool)
{
    struct pid_collector collector = {.pool = pool};
    struct error ignored;
    procfs_scan(collect_pid, &collector, &ignored);
    return holdings_of(pool, collector.pids);
}

/* The kernel's 15 characters, as other tools print them, match too. */
static bool begins_alike(const struct loaded_program *program, const char *name)
{
    return strlen(name) >= BPF_OBJ_NAME_LEN - 1 &&
           (text_starts(program->name, name) ||
            (program->name_may_be_cut && text_starts(name, program->name)));
}

static text_list matching_programs(struct pool *pool, program_list programs, const char *name,
                                   bool whole, struct watch_target *target)
{
    text_list matches = {0};
    EACH(program, programs) {
        if (whole ? !text_equal(program->name, name) : !begins_alike(program, name))
            continue;
        target->program = program->id;
        PUSH(pool, matches,
             pool_printf(pool, "%s (id %u%s)", program->name, program->id,
                         program->name_may_be_cut ? "; it has no BTF to give its full name" : ""));
    }
    return matches;
}

static text_list matching_owners(struct pool *pool, const char *name, struct watch_target *target)
{
    enum { COMM_LENGTH = 15 };
    struct holdings holdings = all_holdings(pool);
    text_list matches = {0};
    EACH(program, holdings.programs) {
        const char *owner = procfs_name(pool, program->pid);
        if (!owner || strncmp(owner, name, COMM_LENGTH) != 0)
            continue;
        target->pid = program->pid;
        text_list_add_new(pool, &matches, pool_printf(pool, "%s (pid %u)", owner, program->pid));
    }
    return matches;
}

bool watch_find(struct pool *pool, const char *name, struct watch_target *target,
                const char **matched, struct error *err)
{
    program_list programs;
    *target = (struct watch_target){0};
    if (!programs_list(pool, &programs, err))
        return false;
    text_list matches = matching_programs(pool, programs, name, true, target);
    matches = matches.count ? matches : matching_programs(pool, programs, name, false, target);
    matches = matches.count ? matches : matching_owners(pool, name, target);
    if (matches.count > 1)
        return REJECT(err, "\"%s\" matches %s; choose one with %s", name,
                      text_join(pool, matches, ", "), target->pid ? "--pid" : "--id");
    if (matches.count) {
        *matched = pool_printf(pool, "%s %s", target->pid ? "process" : "program", *matches.items);
        return true;
    }
    text_list attached = programs_on_switch(pool);
    return REJECT(err,
                  "no loaded program, and no process that holds one, is named \"%s\"; on "
                  "sched_switch there is %s",
                  name, attached.count ? text_join(pool, attached, ", ") : "none");
}

static const struct loaded_program *program_with_id(program_list programs, uint32_t id)
{
    EACH(program, programs)
        if (program->id == id)
            return program;
    return NULL;
}

static void forget_reading(void *argument)
{
    pool_free(((struct watch *)argument)->reading);
}

static bool take_reading(struct watch *watch, struct error *err)
{
    watch->reading = pool_new();
    watch->user_ns = watch->target.pid
                         ? process_set_cpu_ns((struct process_set){.root = watch->target.pid})
                         : NAN;
    bool listed = programs_list(watch->reading, &watch->programs, err);
    watch->read_ns = clock_now_ns();
    return listed;
}

struct watch *watch_open(struct pool *pool, struct watch_target target, struct error *err)
{
    struct watch *watch = NEW(pool, struct watch);
    watch->target = target;
    pool_defer(pool, forget_reading, watch);
    if ((target.pid && !procfs_check_own(err)) || !program_stats_enable(pool, err) ||
        !take_reading(watch, err))
        return NULL;
    if (target.program && !program_with_id(watch->programs, target.program))
        REJECT(err, "no program with id %u is loaded", target.program);
    else if (target.pid && isnan(watch->user_ns))
        REJECT(err, "there is no process %u", target.pid);
    else
        return watch;
    return NULL;
}

static int dearest_first(const void *left, const void *right)
{
    const struct watched_program *first = left;
    const struct watched_program *second = right;
    if (first->growth.run_time_ns != second->growth.run_time_ns)
        return first->growth.run_time_ns < second->growth.run_time_ns ? 1 : -1;
    return first->id > second->id ? 1 : -1;
}

static void add_programs(const struct watch *watch, program_list before, struct pool *pool,
                         struct watch_sample *sample)
{
    struct watch_target target = watch->target;
    struct holdings holdings =
        target.pid
            ? holdings_of(pool, process_set_members(pool, (struct process_set){.root = target.pid}))
            : all_holdings(pool);
    EACH(program, watch->programs) {
        const struct loaded_program *then = program_with_id(before, program->id);
        const struct held_program *held = holdings_program(&holdings, program->id);
        struct program_stats growth =
            then ? program_stats_growth(then->stats, program->stats) : program->stats;
        if (target.pid ? !held : target.program ? program->id != target.program : !growth.run_count)
            continue;
        PUSH(pool, sample->programs,
             (struct watched_program){program->id, pool_strdup(pool, program->name),
                                      held && held->hook ? held->hook : program->type,
                                      held ? held->pid : 0,
                                      held ? procfs_name(pool, held->pid) : NULL, growth});
        sample->total.run_time_ns += growth.run_time_ns;
        sample->total.run_count += growth.run_count;
        sample->total.recursion_misses += growth.recursion_misses;
    }
    if (sample->programs.count)
        qsort(sample->programs.items, sample->programs.count, sizeof *sample->programs.items,
              dearest_first);
}

bool watch_read(struct watch *watch, struct pool *pool, struct watch_sample *sample,
                struct error *err)
{
    struct watch before = *watch;
    bool read = take_reading(watch, err);
    double user_ns = watch->user_ns - before.user_ns;
    *sample = (struct watch_sample){.wall_ns = (double)(watch->read_ns - before.read_ns),
                                    .user_ns = user_ns < 0 ? 0 : user_ns};
    if (read)
        add_programs(watch, before.programs, pool, sample);
    pool_free(before.reading);
    if (read && watch->target.program && !sample->programs.count)
        return FAIL(err, "the program has been unloaded");
    if (read && watch->target.pid && isnan(user_ns))
        return FAIL(err, "process %u has exited", watch->target.pid);
    return read;
}
