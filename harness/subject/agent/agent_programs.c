#include "subject/agent/agent_programs.h"

#include "base/text.h"
#include "host/holdings.h"
#include "result/fields.h"
#include "subject/ops.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>

struct found_program {
    struct loaded_program loaded;
    int fd;
    const char *hook; /* NULL until it is seen to be attached */
    bool tail_called;
    bool held;
};

struct agent_programs {
    struct pool *pool;
    LIST(struct found_program) programs;
    LIST(struct map_result) maps; /* at the scan that found the most bytes in them */
    double map_bytes;
    uint32_t newest_id;
    bool unsettled; /* the last scan found a change, and a loader may be halfway through */
};

struct agent_programs *agent_programs_new(struct pool *pool)
{
    struct agent_programs *self = NEW(pool, struct agent_programs);
    *self = (struct agent_programs){.pool = pool, .unsettled = true};
    programs_added_since(&self->newest_id);
    return self;
}

bool agent_programs_may_differ(struct agent_programs *self)
{
    uint32_t newest_id = self->newest_id;
    return self->unsettled || programs_added_since(&newest_id);
}

static struct found_program *found_with_id(const struct agent_programs *self, uint32_t id)
{
    EACH(program, self->programs)
        if (program->loaded.id == id)
            return program;
    return NULL;
}

static void take_hold(struct agent_programs *self, uint32_t id)
{
    struct found_program program = {.fd = pool_fd(self->pool, bpf_prog_get_fd_by_id(id))};
    if (program_describe(self->pool, program.fd, &program.loaded))
        PUSH(self->pool, self->programs, program);
}

static void measure_maps(struct agent_programs *self, id_list ids)
{
    SCOPED_POOL(pool);
    __typeof__(self->maps) maps = {0};
    double bytes = 0;
    EACH(id, ids) {
        struct bpf_map_info info = {0};
        __u32 size = sizeof info;
        SCOPED_POOL(scope);
        int fd = pool_fd(scope, bpf_map_get_fd_by_id(*id));
        if (bpf_obj_get_info_by_fd(fd, &info, &size) != 0)
            continue;
        const char *type = libbpf_bpf_map_type_str(info.type);
        struct map_result map = {text_printable(pool, info.name),
                                 type ? type : "unknown",
                                 info.key_size,
                                 info.value_size,
                                 info.max_entries,
                                 map_bytes_of(fd),
                                 .written = NAN,
                                 .most_entries = NAN,
                                 .growth = NAN};
        PUSH(pool, maps, map);
        bytes += fmax(map.bytes, 0);
    }
    if (bytes <= self->map_bytes)
        return;
    self->map_bytes = bytes;
    self->maps.count = 0;
    EACH(map, maps) {
        map->name = pool_strdup(self->pool, map->name);
        PUSH(self->pool, self->maps, *map);
    }
}

bool agent_programs_scan(struct agent_programs *self, id_list pids)
{
    SCOPED_POOL(pool);
    bool host_changed = programs_added_since(&self->newest_id);
    bool changed = false;
    struct holdings holdings = holdings_of(pool, pids);
    EACH(held, holdings.programs)
        if (!found_with_id(self, held->id))
            take_hold(self, held->id);
    EACH(program, self->programs) {
        const struct held_program *held = holdings_program(&holdings, program->loaded.id);
        bool attached_anew = held && held->hook && !program->hook;
        changed = changed || attached_anew || program->held != (held != NULL);
        program->held = held != NULL;
        program->tail_called = program->tail_called || (held && held->tail_called);
        program->hook = attached_anew ? pool_strdup(self->pool, held->hook) : program->hook;
    }
    measure_maps(self, holdings.maps);
    self->unsettled = changed || host_changed;
    return changed;
}

size_t agent_programs_count(const struct agent_programs *self)
{
    size_t count = 0;
    EACH(program, self->programs)
        count += program->held;
    return count;
}

static struct component *component_named(struct pool *pool, component_list *components,
                                         const char *name)
{
    EACH(component, *components)
        if (text_equal(component->name, name))
            return component;
    PUSH(pool, *components, (struct component){.name = name});
    return &components->items[components->count - 1];
}

bool agent_programs_usage(const struct agent_programs *self, struct pool *pool, struct usage *usage,
                          struct error *err)
{
    EACH(program, self->programs) {
        struct program_stats stats;
        if (!program_stats_read(program->fd, &stats, err))
            return false;
        if (!stats.run_count)
            continue;
        struct component *component =
            component_named(pool, &usage->components, program->loaded.name);
        component->ns += (double)stats.run_time_ns;
        component->calls += (double)stats.run_count;
        usage_add_program(usage, hook_of(program->hook ? program->hook : ""), stats,
                          (uint64_t)component->calls);
    }
    return true;
}

/* A loader tries the kernel's features with programs that it drops at once. */
static bool is_worth_listing(const struct found_program *program)
{
    struct program_stats stats = {0};
    struct error ignored;
    return program->held || (program_stats_read(program->fd, &stats, &ignored) && stats.run_count);
}

void agent_programs_describe(const struct agent_programs *self, struct pool *pool,
                             struct variant_result *variant)
{
    EACH(program, self->programs) {
        if (!is_worth_listing(program) || result_program(variant, program->loaded.name))
            continue;
        struct program_result *out = ADD_BLANK(pool, variant->programs, program_shape);
        bool only_tail_called = program->tail_called && !program->hook;
        out->name = pool_strdup(pool, program->loaded.name);
        out->hook = pool_strdup(pool, program->hook ? program->hook : program->loaded.type);
        out->role = only_tail_called ? ROLE_TAIL_CALLED : ROLE_ATTACHED;
        out->reason = only_tail_called ? "it is tail-called, so its time is in its caller's" : NULL;
        out->fingerprint = pool_strdup(pool, program->loaded.tag);
    }
    if (self->map_bytes <= variant->map_bytes) /* never, while that is NAN */
        return;
    variant->map_bytes = self->map_bytes;
    variant->maps.count = 0;
    EACH(map, self->maps) {
        PUSH(pool, variant->maps, *map);
        variant->maps.items[variant->maps.count - 1].name = pool_strdup(pool, map->name);
    }
}

/* A service manager loads programs of other types whenever it starts a unit. */
static bool traces(const struct loaded_program *program)
{
    return strstr(program->type, "trac") || text_equal(program->type, "kprobe") ||
           text_equal(program->type, "perf_event");
}

text_list agent_programs_strays(const struct agent_programs *self, uint32_t earlier_id,
                                struct pool *pool)
{
    program_list programs = {0};
    text_list names = {0};
    struct error ignored;
    programs_list(pool, &programs, &ignored);
    EACH(program, programs)
        if (program->id > earlier_id && program->stats.run_count && traces(program) &&
            !found_with_id(self, program->id))
            text_list_add_new(pool, &names, program->name);
    return names;
}
