#include "subject/counting/counting.h"

#include "base/text.h"
#include "bytecode/rewriter.h"
#include "host/intercept.h"
#include "host/loader.h"
#include "subject/counting/census.h"
#include "subject/counting/sizes.h"
#include "subject/counting/work_sites.h"

#include <bpf/btf.h>
#include <string.h>

/* Where the verifier does not say. It leaves just the room that counting may need. */
#define UNKNOWN_STACK_BYTES 496

struct counted_program {
    struct program_result *out;
    struct flow flow;
    struct site_sources sources;
    int counts_fd;
    struct work_sites *sites;
    uint64_t *at_restart; /* its counts */
    uint64_t *at_last_read;
};

struct counting {
    struct pool *pool; /* of this attempt to load it */
    struct counting_target target;
    struct bpf_object *object;
    LIST(struct counted_program *) programs;
    struct census *census;
    struct program_result *last_rewritten; /* if it was the last to be loaded, too */
};

static bool is_to_be_counted(const struct program_result *program)
{
    return program_takes_part(program) && !program->not_counted;
}

/* Records of function and line information each begin with an instruction's offset. */
static uint32_t offset_in(const void *records, uint32_t size, uint32_t position)
{
    uint32_t offset = 0;
    memcpy(&offset, (const char *)records + (size_t)position * size, sizeof offset);
    return offset;
}

static void *moved_records(struct pool *pool, const void *records, uint32_t size, uint32_t count,
                           const struct flow *flow, const struct rewriting *rewriting)
{
    char *copy =
        count ? memcpy(pool_alloc(pool, count, size), records, (size_t)count * size) : NULL;
    for (uint32_t i = 0; i < count; i++)
        if (offset_in(records, size, i) < flow->code.count)
            memcpy(copy + (size_t)i * size, &rewriting->moved[offset_in(records, size, i)],
                   sizeof(uint32_t));
    return copy;
}

static bool add_counts(struct pool *pool, struct counted_program *counted,
                       struct bpf_program *program, struct bpf_prog_load_opts *options,
                       struct error *err)
{
    code_list code = {(struct bpf_insn *)bpf_program__insns(program),
                      bpf_program__insn_cnt(program), 0};
    double stack_bytes = counted->out->size.stack_bytes;
    offset_list functions = {0};
    struct rewriting rewriting;
    for (uint32_t i = 0; i < options->func_info_cnt; i++)
        PUSH(pool, functions, offset_in(options->func_info, options->func_info_rec_size, i));
    for (uint32_t i = 0; i < options->line_info_cnt; i++)
        memcpy(ADD(pool, counted->sources.lines),
               (const char *)options->line_info + (size_t)i * options->line_info_rec_size,
               sizeof(struct bpf_line_info));
    if (!flow_build(pool, code, functions, &counted->flow, err))
        return false;
    counted->counts_fd =
        pool_fd(pool, bpf_map_create(BPF_MAP_TYPE_ARRAY, "sm_work", sizeof(__u32),
                                     (__u32)(rewrite_word_count(&counted->flow) * sizeof(uint64_t)),
                                     1, NULL));
    if (counted->counts_fd < 0)
        return FAIL(err, "cannot make a map for its counts: %m");
    if (!rewrite(pool, &counted->flow, counted->counts_fd,
                 isnan(stack_bytes) ? UNKNOWN_STACK_BYTES : (uint32_t)stack_bytes, &rewriting, err))
        return false;
    if (bpf_program__set_insns(program, rewriting.code.items, rewriting.code.count) != 0)
        return FAIL(err, "libbpf does not take the new instructions: %m");
    counted->sources.outcomes = rewriting.outcomes;
    options->func_info = moved_records(pool, options->func_info, options->func_info_rec_size,
                                       options->func_info_cnt, &counted->flow, &rewriting);
    options->line_info = moved_records(pool, options->line_info, options->line_info_rec_size,
                                       options->line_info_cnt, &counted->flow, &rewriting);
    return true;
}

static void intercept(void *context, struct bpf_program *program,
                      struct bpf_prog_load_opts *options)
{
    struct counting *self = context;
    struct counted_program *counted = NEW(self->pool, struct counted_program);
    struct error refusal;
    counted->out = result_program(self->target.variant, bpf_program__name(program));
    self->last_rewritten = NULL;
    if (!is_to_be_counted(counted->out))
        return;
    if (!add_counts(self->pool, counted, program, options, &refusal)) {
        counted->out->not_counted = pool_strdup(self->target.pool, refusal.message);
        return;
    }
    PUSH(self->pool, self->programs, counted);
    self->last_rewritten = counted->out;
}

static bool load_rewritten(struct counting *self, object_opener *open, const void *context,
                           struct error *err)
{
    SCOPED_POOL(scope);
    text_list sections = {0};
    struct bpf_program *program = NULL;
    EACH(listed, self->target.variant->programs)
        if (program_takes_part(listed))
            text_list_add_new(scope, &sections, listed->hook);
    if (!intercept_sections(scope, sections, intercept, self, err) ||
        !(self->object = open(self->pool, context, err)))
        return false;
    bpf_object__for_each_program(program, self->object)
        if (bpf_program__autoload(program) && !intercept_aim(program, err))
            return false;
    return loader_load(self->object, err);
}

/* Where the kernel does not show its instructions, all are taken to be kept. */
static bool *find_kept(struct pool *pool, const struct counted_program *counted, int program_fd)
{
    struct bpf_map_info map = {0};
    struct bpf_prog_info info = {0};
    bpf_obj_get_info_by_fd(counted->counts_fd, &map, &(__u32){sizeof map});
    bpf_obj_get_info_by_fd(program_fd, &info, &(__u32){sizeof info});
    code_list verified = {0};
    EXTEND(pool, verified, info.xlated_prog_len / sizeof(struct bpf_insn) + 1);
    info = (struct bpf_prog_info){.xlated_prog_len = info.xlated_prog_len,
                                  .xlated_prog_insns = (uintptr_t)verified.items};
    bpf_obj_get_info_by_fd(program_fd, &info, &(__u32){sizeof info});
    bool *kept = rewrite_kept(pool, &counted->flow, verified, map.id);
    if (!kept[0])
        memset(kept, true, counted->flow.basic_blocks.count);
    return kept;
}

static void find_sites(struct counting *self)
{
    struct btf *kernel = btf__load_vmlinux_btf();
    EACH(each, self->programs) {
        struct counted_program *counted = *each;
        size_t count = rewrite_word_count(&counted->flow);
        counted->sources.flow = &counted->flow;
        counted->sources.kept = find_kept(
            self->pool, counted,
            bpf_program__fd(bpf_object__find_program_by_name(self->object, counted->out->name)));
        counted->sources.is_attached = text_equal(counted->out->role, ROLE_ATTACHED);
        counted->sources.object = self->object;
        counted->sources.kernel = kernel;
        counted->sites =
            work_sites_new(self->pool, &counted->sources, self->target.pool, &counted->out->work);
        counted->at_restart = NEW_ARRAY(self->pool, uint64_t, count);
        counted->at_last_read = NEW_ARRAY(self->pool, uint64_t, count);
    }
    btf__free(kernel);
}

static bool measure_sizes(object_opener *open, const void *context, struct counting_target target,
                          struct error *err)
{
    SCOPED_POOL(pool);
    struct bpf_object *object = open(pool, context, err);
    return object && sizes_measure(target.pool, object, target.variant, err);
}

static void free_attempt(void *pool)
{
    pool_free(pool);
}

struct counting *counting_load(struct pool *pool, object_opener *open, const void *context,
                               struct counting_target target, struct error *err)
{
    struct counting *self = NEW(pool, struct counting);
    if (!measure_sizes(open, context, target, err))
        return NULL;
    /* It has just loaded as it is, so a failure lies with the last program that was rewritten. */
    for (;;) {
        *self = (struct counting){.pool = pool_new(), .target = target};
        if (load_rewritten(self, open, context, err))
            break;
        pool_free(self->pool);
        if (!self->last_rewritten)
            return NULL;
        self->last_rewritten->not_counted =
            pool_printf(target.pool, "the verifier refuses it with counts added: %s",
                        loader_cause_in_brief(pool, err));
    }
    pool_defer(pool, free_attempt, self->pool);
    find_sites(self);
    return self;
}

struct bpf_object *counting_object(const struct counting *counting)
{
    return counting->object;
}

void counting_take_census(struct counting *counting)
{
    if (counting->census)
        census_take(counting->census);
    else
        counting->census = census_new(counting->pool, counting->object, counting->target.variant);
}

static bool read_counts(const struct counted_program *counted, uint64_t *counts, struct error *err)
{
    return bpf_map_lookup_elem(counted->counts_fd, &(__u32){0}, counts) == 0 ||
           FAIL(err, "cannot read the counts of %s: %m", counted->out->name);
}

bool counting_restart(struct counting *counting, struct error *err)
{
    EACH(each, counting->programs) {
        if (!read_counts(*each, (*each)->at_restart, err))
            return false;
        memcpy((*each)->at_last_read, (*each)->at_restart,
               rewrite_word_count(&(*each)->flow) * sizeof(uint64_t));
    }
    return true;
}

bool counting_read(struct counting *counting, struct work_sample like, work_sample_list *samples,
                   struct error *err)
{
    EACH(each, counting->programs) {
        SCOPED_POOL(pool);
        struct counted_program *counted = *each;
        size_t count = rewrite_word_count(&counted->flow);
        uint64_t *ever = NEW_ARRAY(pool, uint64_t, count);
        uint64_t *lately = NEW_ARRAY(pool, uint64_t, count);
        uint64_t *since_restart = NEW_ARRAY(pool, uint64_t, count);
        if (!read_counts(counted, ever, err))
            return false;
        for (size_t i = 0; i < count; i++) {
            lately[i] = ever[i] - counted->at_last_read[i];
            since_restart[i] = ever[i] - counted->at_restart[i];
            counted->at_last_read[i] = ever[i];
        }
        like.program = counted->out->name;
        PUSH(counting->target.pool, *samples, work_sites_sample(counted->sites, lately, like));
        work_sites_update(counted->sites, since_restart, ever, &counted->out->work);
    }
    return true;
}
