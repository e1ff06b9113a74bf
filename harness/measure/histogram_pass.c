/* The histogram pass: the time of each call, in slots of its own since the timing costs too. */
#include "measure/passes.h"

#include "analysis/statistics.h"
#include "bracket.bytes.h"
#include "buckets.h"
#include "host/loader.h"

#include <sys/param.h>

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

bool histogram_pass(struct blocks *blocks, struct error *err)
{
    SCOPED_POOL(pool);
    struct scenario_result *out = blocks->session->out;
    size_t cpu_count = (size_t)MAX(libbpf_num_possible_cpus(), 1);
    size_t stride = cpu_count * FINE_BUCKETS;
    double *fine = NEW_ARRAY(pool, double, stride * out->variants.count);
    for (; blocks->done < blocks->planned; blocks->done++) {
        for (size_t position = 0; position < blocks->players.count; position++) {
            size_t player = blocks_player(blocks, position);
            if (!measure_slot(blocks, player, fine + player * stride, err))
                return false;
        }
    }
    EACH(player, blocks->players)
        summarise(blocks->session->run.pool, fine + *player * stride, cpu_count,
                  &out->variants.items[*player].histogram);
    return true;
}
