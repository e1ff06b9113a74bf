/* The histogram pass: the time of each call, in slots of its own since the timing costs too. */
#include "measure/passes.h"

#include "analysis/statistics.h"
#include "bracket.bytes.h"
#include "buckets.h"
#include "host/loader.h"

#include <sys/param.h>

struct histograms {
    struct blocks *blocks;
    size_t cpu_count;
    double *fine; /* FINE_BUCKETS counts for each possible CPU, for each variant */
};

static double *counts_of(const struct histograms *self, size_t player)
{
    return self->fine + player * self->cpu_count * FINE_BUCKETS;
}

static void *begin(struct pool *pool, struct session *session, void *options, struct error *err)
{
    (void)options;
    struct histograms *self = NEW(pool, struct histograms);
    self->cpu_count = (size_t)MAX(libbpf_num_possible_cpus(), 1);
    self->fine =
        NEW_ARRAY(pool, double, self->cpu_count *FINE_BUCKETS * session->out->variants.count);
    self->blocks = blocks_begin(pool, session, PASS_HISTOGRAM, err);
    return self->blocks ? self : NULL;
}

/* Adds to `fine`, which has FINE_BUCKETS counts for each possible CPU. */
static bool measure_slot(struct blocks *blocks, size_t player, double *fine, struct error *err)
{
    SCOPED_POOL(pool);
    struct bpf_object *bracket = loader_open_embedded(pool, bracket_object_bytes, err);
    struct subject *subject = NULL;
    size_t cpu_count = 0;
    if (!bracket || !loader_load(bracket, err) ||
        !loader_attach(pool, bpf_object__find_program_by_name(bracket, "sm_before"), err) ||
        !blocks_warm_up(pool, blocks, player, &subject, err) ||
        !loader_attach(pool, bpf_object__find_program_by_name(bracket, "sm_after"), err) ||
        !blocks_wait(blocks, subject, slot_length_ns(blocks->session->scenario, player), err))
        return false;
    const struct call_times *times =
        loader_per_cpu(pool, bracket, "sm_call_times", &cpu_count, err);
    for (size_t i = 0; times && i < cpu_count * FINE_BUCKETS; i++) {
        size_t cpu = i / FINE_BUCKETS;
        fine[i] += (double)times[cpu].counts[i % FINE_BUCKETS];
    }
    return times != NULL;
}

static double fine_edge(size_t bucket)
{
    const size_t steps = 1 << FINE_BITS;
    return ldexp(1 + (double)(bucket % steps) / (double)steps, (int)(bucket / steps));
}

static void summarise(struct pool *pool, double *fine, size_t cpu_count,
                      struct call_histogram *histogram)
{
    double all[FINE_BUCKETS] = {0};
    for (size_t cpu = 0; cpu < cpu_count; cpu++) {
        number_list counts = {fine + cpu * FINE_BUCKETS, FINE_BUCKETS, 0};
        struct cpu_histogram own = {(int64_t)cpu,
                                    histogram_quantile(counts, 0.5, fine_edge),
                                    histogram_quantile(counts, 0.99, fine_edge),
                                    {0}};
        if (isnan(own.p50_ns))
            continue;
        EXTEND(pool, own.log2_counts, LOG2_BUCKETS);
        for (size_t bucket = 0; bucket < FINE_BUCKETS; bucket++) {
            own.log2_counts.items[bucket >> FINE_BITS] += counts.items[bucket];
            all[bucket] += counts.items[bucket];
        }
        PUSH(pool, histogram->cpus, own);
    }
    histogram->p50_ns = histogram_quantile((number_list){all, FINE_BUCKETS, 0}, 0.5, fine_edge);
    histogram->p99_ns = histogram_quantile((number_list){all, FINE_BUCKETS, 0}, 0.99, fine_edge);
}

static bool take_block(void *state, struct error *err)
{
    struct histograms *self = state;
    for (size_t position = 0; position < self->blocks->players.count; position++) {
        size_t player = blocks_player(self->blocks, position);
        if (!measure_slot(self->blocks, player, counts_of(self, player), err))
            return false;
    }
    self->blocks->done++;
    return true;
}

static bool end(void *state, struct error *err)
{
    struct histograms *self = state;
    struct session *session = self->blocks->session;
    EACH(player, self->blocks->players)
        summarise(session->run.pool, counts_of(self, *player), self->cpu_count,
                  &session->out->variants.items[*player].histogram);
    return blocks_end(self->blocks, err);
}

const struct pass_ops histogram_pass = {begin, take_block, end, NULL};
