#include "subject/counting/work_sites.h"

#include "base/index.h"
#include "base/text.h"
#include "bytecode/failure_paths.h"
#include "bytecode/helpers.h"
#include "bytecode/rewriter.h"
#include "bytecode/weights.h"
#include "subject/counting/code_digest.h"

#include <bpf/btf.h>
#include <ctype.h>
#include <string.h>

#define HELPER_ENUM_PREFIX "BPF_FUNC_"
#define RARE_PART 0.01

/* One instruction that the verifier kept. */
struct site {
    uint32_t basic_block;
    uint32_t line;     /* among the work's lines */
    uint32_t call;     /* among its calls, or NOWHERE */
    uint32_t outcomes; /* as in struct rewriting */
    double weight;
    bool has_effect;
    bool always_wakes;
    bool acts;           /* it calls, writes or loops */
    bool is_substantial; /* it does more than move data about */
};

struct work_sites {
    LIST(struct site) all;
    const struct flow *flow;
    double entry_weight;
};

struct builder {
    const struct site_sources *sources;
    struct pool *pool; /* of the result */
    struct pool *scope;
    struct program_work *work;
    struct index line_positions;
    struct index digests_of_lines;
    const struct btf_type *helpers;
};

static const char *callee_name(const struct builder *self, const struct bpf_insn *insn)
{
    const struct btf *kernel = self->sources->kernel;
    if (insn->src_reg == BPF_PSEUDO_KFUNC_CALL) {
        /* With an offset, it is a module's. */
        const struct btf_type *function =
            kernel && !insn->off ? btf__type_by_id(kernel, (__u32)insn->imm) : NULL;
        return function ? pool_strdup(self->pool, btf__name_by_offset(kernel, function->name_off))
                        : pool_printf(self->pool, "kfunc %d", insn->imm);
    }
    for (int i = 0; self->helpers && i < btf_vlen(self->helpers); i++) {
        const struct btf_enum *member = &btf_enum(self->helpers)[i];
        const char *name = btf__name_by_offset(kernel, member->name_off);
        if (member->val == insn->imm && text_starts(name, HELPER_ENUM_PREFIX))
            return pool_printf(self->pool, "bpf_%s", name + strlen(HELPER_ENUM_PREFIX));
    }
    return helper_name(self->pool, insn->imm);
}

static bool name_has(const char *name, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

/* The map that the code names by that number, or NULL. */
static struct bpf_map *map_numbered(const struct site_sources *sources, int32_t number)
{
    struct bpf_map *map = NULL;
    int32_t position = 0;
    bpf_object__for_each_map(map, sources->object)
        if (number >= 0 &&
            number == (sources->names_maps_by_position ? position++ : bpf_map__fd(map)))
            return map;
    return NULL;
}

/* Whether the helper takes a map. If so, `*found` is that map, or NULL if it cannot be told. */
static bool takes_map(const struct builder *self, const char *helper, uint32_t at,
                      const struct bpf_map **found)
{
    static const char *const first[] = {"map_", "ringbuf_", "perf_event_read", "_storage_",
                                        "task_under_cgroup"};
    static const char *const after_context[] = {"perf_event_output", "tail_call", "get_stackid",
                                                "timer_init"};
    const struct registers *registers = &self->sources->flow->before[at];
    if (name_has(helper, after_context, COUNT_OF(after_context)))
        *found = map_numbered(self->sources, registers->holds[BPF_REG_2]);
    else if (name_has(helper, first, COUNT_OF(first)))
        *found = map_numbered(self->sources, registers->holds[BPF_REG_1]);
    else
        return false;
    return true;
}

/* A call on a map that cannot be told weighs as on the object's dearest. */
static double heaviest_weight(const struct builder *self, const struct bpf_insn *insn)
{
    double weight = 0;
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, self->sources->object)
        weight = fmax(weight, weight_of(insn, bpf_map__type(map)));
    return weight;
}

static bool has_effect(const char *helper)
{
    static const char *const parts[] = {"update",      "delete",    "push",        "pop",
                                        "output",      "submit",    "printk",      "write",
                                        "get_stackid", "tail_call", "timer_start", "signal"};
    return name_has(helper, parts, COUNT_OF(parts));
}

static const char *trimmed(struct pool *pool, const char *text)
{
    text = text ? text + strspn(text, " \t") : "";
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return pool_printf(pool, "%.*s", (int)length, text);
}

/* `info` is NULL where there is no line information, and a basic block stands for a line. */
static uint32_t line_for(struct builder *self, const struct bpf_line_info *info, uint32_t at)
{
    const struct flow *flow = self->sources->flow;
    const struct btf *btf = bpf_object__btf(self->sources->object);
    uint32_t line = info ? BPF_LINE_INFO_LINE_NUM(info->line_col)
                         : flow->basic_blocks.items[flow->basic_block_of[at]].start;
    uint64_t file = info ? 1 + (uint64_t)info->file_name_off : 0;
    uint32_t position = index_get(&self->line_positions, file, line);
    if (position != INDEX_NONE)
        return position;
    struct source_place *place = &ADD(self->pool, self->work->lines)->place;
    place->line = line;
    if (info) {
        place->file = trimmed(self->pool, btf__name_by_offset(btf, info->file_name_off));
        place->text = trimmed(self->pool, btf__name_by_offset(btf, info->line_off));
    }
    position = (uint32_t)self->work->lines.count - 1;
    index_put(self->scope, &self->line_positions, file, line, position);
    return position;
}

static uint32_t call_for(struct builder *self, struct source_place place, const char *helper,
                         const struct bpf_map *on)
{
    const char *map = on ? pool_strdup(self->pool, bpf_map__name(on)) : NULL;
    EACH(call, self->work->calls)
        if (call->place.file == place.file && call->place.line == place.line &&
            text_equal(call->helper, helper) && text_same(call->map, map))
            return (uint32_t)(call - self->work->calls.items);
    PUSH(self->pool, self->work->calls, (struct call_work){place, helper, map, 0, 0});
    return (uint32_t)self->work->calls.count - 1;
}

/* A line that is inlined in several places has the same code as if it stood in one. */
static void add_to_code(struct builder *self, uint32_t line, uint64_t digest)
{
    if (index_get(&self->digests_of_lines, digest, line) != INDEX_NONE)
        return;
    index_put(self->scope, &self->digests_of_lines, digest, line, 0);
    self->work->lines.items[line].code += digest;
}

static struct site site_at(struct builder *self, uint32_t at, uint32_t line)
{
    const struct flow *flow = self->sources->flow;
    const struct bpf_insn *insn = &flow->code.items[at];
    const struct bpf_map *map = NULL;
    struct site site = {.basic_block = flow->basic_block_of[at],
                        .line = line,
                        .call = NOWHERE,
                        .outcomes = self->sources->outcomes[at],
                        .weight = weight_of(insn, BPF_MAP_TYPE_UNSPEC),
                        .has_effect = flow_writes_memory(flow, at),
                        .always_wakes = helper_called_by(insn).may_wake};
    if (insn_calls_kernel(insn)) {
        const char *helper = callee_name(self, insn);
        if (takes_map(self, helper, at, &map))
            site.weight = map ? weight_of(insn, bpf_map__type(map)) : heaviest_weight(self, insn);
        site.call = call_for(self, self->work->lines.items[line].place, helper, map);
        site.has_effect = has_effect(helper);
    }

    if (BPF_CLASS(insn->code) == BPF_LD && insn->src_reg == BPF_PSEUDO_MAP_VALUE)
        map = map_numbered(self->sources, insn->imm);
    uint64_t digest = code_digest(flow, at, map);
    bool loops = insn_is_jump(insn) && insn_distance(insn) < 0;
    site.is_substantial = digest != 0;
    site.acts = site.has_effect || insn->code == (BPF_JMP | BPF_CALL) || loops;
    add_to_code(self, line, digest);
    self->work->lines.items[line].kept++;
    return site;
}

struct work_sites *work_sites_new(struct pool *pool, const struct site_sources *sources,
                                  struct pool *result_pool, struct program_work *work)
{
    SCOPED_POOL(scope);
    const struct flow *flow = sources->flow;
    int helpers =
        sources->kernel ? btf__find_by_name_kind(sources->kernel, "bpf_func_id", BTF_KIND_ENUM) : 0;
    struct builder self = {.sources = sources, .pool = result_pool, .scope = scope, .work = work};
    if (helpers > 0)
        self.helpers = btf__type_by_id(sources->kernel, (__u32)helpers);

    struct work_sites *sites = NEW(pool, struct work_sites);
    const struct bpf_line_info *info = NULL;
    size_t next_info = 0;
    sites->flow = flow;
    sites->entry_weight = sources->is_attached ? WEIGHT_OF_ENTRY : 0;
    work->lines.count = work->calls.count = 0;
    for (uint32_t at = 0; at < flow->code.count; at = insn_next(flow->code, at)) {
        /* What the compiler made up has line 0, and goes with the line before. */
        for (; next_info < sources->lines.count && sources->lines.items[next_info].insn_off <= at;
             next_info++)
            if (BPF_LINE_INFO_LINE_NUM(sources->lines.items[next_info].line_col))
                info = &sources->lines.items[next_info];
        if (!rewrite_keeps_insn(flow, sources->kept, at))
            continue;
        PUSH(pool, sites->all, site_at(&self, at, line_for(&self, info, at)));
    }
    return sites;
}

struct work_sample work_sites_sample(const struct work_sites *sites, const uint64_t *counts,
                                     struct work_sample sample)
{
    sample.runs = (double)counts[0];
    sample.instructions = sample.helper_calls = 0;
    sample.weighted = sites->entry_weight * sample.runs;
    EACH(site, sites->all) {
        sample.weighted += site->weight * (double)counts[site->basic_block];
        sample.instructions += (double)counts[site->basic_block];
        sample.helper_calls += site->call == NOWHERE ? 0 : (double)counts[site->basic_block];
    }
    return sample;
}

static void add_to_line(struct line_work *line, const struct site *site, const uint64_t *ever,
                        const bool *only_on_failure)
{
    uint64_t runs = ever[site->basic_block];
    line->reached += runs > 0;
    if (!site->is_substantial)
        return;
    line->rare += (double)runs <= RARE_PART * (double)ever[0];
    if (runs)
        return;

    if (only_on_failure[site->basic_block]) {
        line->on_failure++;
    } else {
        line->unrun++;
        line->unrun_acts = line->unrun_acts || site->acts;
    }
}

static void add_to_call(struct program_work *work, const struct site *site, const uint64_t *counts)
{
    struct call_work *call = &work->calls.items[site->call];
    double runs = fmax(work->runs, 1);
    call->calls += (double)counts[site->basic_block] / runs;
    if (site->always_wakes)
        work->wake_ups += (double)counts[site->basic_block] / runs;
    if (site->outcomes == NOWHERE)
        return;
    call->failures += (double)counts[site->outcomes + WORD_FAILURES];
    work->wake_ups += (double)counts[site->outcomes + WORD_WAKE_UPS] / runs;
}

void work_sites_update(const struct work_sites *sites, const uint64_t *counts, const uint64_t *ever,
                       struct program_work *work)
{
    SCOPED_POOL(pool);
    const bool *only_on_failure = failure_paths(pool, sites->flow, ever);
    struct work_sample total = work_sites_sample(sites, counts, (struct work_sample){0});
    work->runs = total.runs;
    work->instructions = total.instructions / total.runs;
    work->helper_calls = total.helper_calls / total.runs;
    work->weighted = total.weighted / total.runs;
    work->wake_ups = 0;
    work->had_effect = work->missed_work = false;
    EACH(line, work->lines)
        *line = (struct line_work){.place = line->place, .kept = line->kept, .code = line->code};
    EACH(call, work->calls)
        call->calls = call->failures = 0;

    EACH(site, sites->all) {
        struct line_work *line = &work->lines.items[site->line];
        line->instructions += (double)counts[site->basic_block] / fmax(total.runs, 1);
        add_to_line(line, site, ever, only_on_failure);
        if (site->call != NOWHERE)
            add_to_call(work, site, counts);

        bool ran = ever[site->basic_block] > 0;
        work->had_effect = work->had_effect || (ran && site->has_effect);
        work->missed_work =
            work->missed_work || (!ran && (site->has_effect || site->call != NOWHERE));
    }
}
