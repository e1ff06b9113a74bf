/* Loads and attaches the programs of a subject that is a BPF object, and reads their statistics. */
#include "subject/ops.h"

#include "base/clock.h"
#include "host/intercept.h"
#include "host/loader.h"
#include "subject/object/roles.h"

#include <sys/param.h>

bool programs_load(struct subject *subject, const struct subject_options *options,
                   object_opener *open, struct error *err)
{
    struct opening opening = {subject->spec, options};
    if (!options->counts_into.variant)
        return (subject->object = open(subject->pool, &opening, err)) &&
               loader_load(subject->object, err);
    subject->counting = counting_load(subject->pool, open, &opening, options->counts_into, err);
    subject->object = subject->counting ? counting_object(subject->counting) : NULL;
    return subject->object != NULL;
}

static struct bpf_program *loaded(const struct subject *subject, const struct program_spec *program)
{
    return bpf_object__find_program_by_name(subject->object, program->name);
}

bool programs_attach(struct subject *subject, const struct program_spec *program, struct error *err)
{
    if (program->hook.kind == HOOK_SAMPLE)
        return loader_attach_to_timers(subject->active, loaded(subject, program),
                                       SECOND_NS / SAMPLES_PER_S, err);
    return (subject->counting ? intercept_attach : loader_attach)(subject->active,
                                                                  loaded(subject, program), err);
}

bool programs_activate(struct subject *subject, struct error *err)
{
    EACH(program, subject->spec->programs)
        if (roles_attaches(program) && !programs_attach(subject, program, err))
            return false;
    if (subject->buffer_reader)
        buffer_reader_wake(subject->buffer_reader);
    return true;
}

void usage_add_program(struct usage *usage, struct hook hook, struct program_stats stats,
                       uint64_t calls)
{
    usage->on_switch.recursion_misses += stats.recursion_misses;
    if (!hook_is_switch(hook))
        return;
    /* Several programs on the switch count as one, called once for each switch. */
    usage->on_switch.run_time_ns += stats.run_time_ns;
    usage->on_switch.run_count = MAX(usage->on_switch.run_count, calls);
}

bool programs_usage(struct subject *subject, struct pool *pool, struct usage *usage,
                    struct error *err)
{
    EACH(program, subject->spec->programs) {
        struct program_stats stats = {0};
        if (!roles_attaches(program))
            continue;
        if (!program_stats_read(bpf_program__fd(loaded(subject, program)), &stats, err))
            return false;
        PUSH(pool, usage->components,
             (struct component){program->name, (double)stats.run_time_ns, (double)stats.run_count});
        usage_add_program(usage, program->hook, stats, stats.run_count);
    }
    if (subject->buffer_reader) {
        struct buffer_usage buffers = buffer_reader_usage(subject->buffer_reader);
        PUSH(pool, usage->components,
             (struct component){BUFFER_READER, (double)buffers.cpu_ns, (double)buffers.records});
        usage->times_full = buffers.times_full;
    }
    return true;
}
