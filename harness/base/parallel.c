#include "base/parallel.h"

#include "base/pool.h"

#include <pthread.h>

struct jobs {
    _Atomic size_t taken;
    size_t count;
    void (*job)(void *context, size_t number);
    void *context;
};

static void *take_jobs(void *argument)
{
    struct jobs *jobs = argument;
    for (size_t number = jobs->taken++; number < jobs->count; number = jobs->taken++)
        jobs->job(jobs->context, number);
    return NULL;
}

/* A thread that cannot be started leaves more for the others. */
void parallel_run(size_t threads, size_t count, void (*job)(void *context, size_t number),
                  void *context)
{
    SCOPED_POOL(pool);
    struct jobs jobs = {0, count, job, context};
    pthread_t *helpers = NEW_ARRAY(pool, pthread_t, threads);
    size_t started = 0;
    while (started + 1 < threads && started + 1 < count &&
           pthread_create(&helpers[started], NULL, take_jobs, &jobs) == 0)
        started++;
    take_jobs(&jobs);
    while (started)
        pthread_join(helpers[--started], NULL);
}
