#include "base/parallel.h"

#include "base/pool.h"

#include <pthread.h>

struct parallel {
    struct pool *pool;
    LIST(pthread_t) helpers;
    _Atomic size_t taken;
    size_t count;
    void (*job)(void *context, size_t number);
    void *context;
};

static void *take_jobs(void *argument)
{
    struct parallel *jobs = argument;
    for (size_t number = jobs->taken++; number < jobs->count; number = jobs->taken++)
        jobs->job(jobs->context, number);
    return NULL;
}

/* A thread that cannot be started leaves more for the others. */
struct parallel *parallel_start(size_t helpers, size_t count,
                                void (*job)(void *context, size_t number), void *context)
{
    struct pool *pool = pool_new();
    struct parallel *jobs = NEW(pool, struct parallel);
    *jobs = (struct parallel){.pool = pool, .count = count, .job = job, .context = context};
    for (pthread_t helper;
         jobs->helpers.count < helpers && pthread_create(&helper, NULL, take_jobs, jobs) == 0;)
        PUSH(pool, jobs->helpers, helper);
    return jobs;
}

void parallel_finish(struct parallel *jobs)
{
    if (!jobs)
        return;
    take_jobs(jobs);
    EACH(helper, jobs->helpers)
        pthread_join(*helper, NULL);
    pool_free(jobs->pool);
}
