#include "measure/cgroup_names.h"

#include "host/cgroup.h"

#include <string.h>

struct naming {
    struct charge_log *log;
    const struct workloads *workloads;
    const char *own_name; /* of the cgroup from which the paths start */
};

static void name_cgroup(uint64_t id, const char *path, void *context)
{
    const struct naming *naming = context;
    struct charge_log *log = naming->log;
    if (index_get(&log->by_cgroup_id, id, 0) != INDEX_NONE && !charge_log_cgroup(log, id)->name)
        charge_log_cgroup(log, id)->name =
            workloads_cgroup_name(naming->workloads, log->pool, *path ? path : naming->own_name);
}

/* The folder of the cgroup that holds all the workload, or NULL. */
static const char *top_of(struct pool *pool, const struct scenario *scenario,
                          const struct workloads *workloads, uint64_t *id)
{
    const char *path =
        scenario->cgroup ? scenario->cgroup : workloads_parent_cgroup(workloads, pool);
    const char *folder = NULL;
    struct error ignored;
    if (scenario->whole_system)
        path = "/";
    return path && cgroup_find(pool, path, &folder, id, &ignored) ? folder : NULL;
}

uint64_t cgroup_names_top_id(const struct session *session, const struct workloads *workloads)
{
    SCOPED_POOL(pool);
    uint64_t id = 0;
    return top_of(pool, session->scenario, workloads, &id) ? id : 0;
}

void cgroup_names_update(const struct session *session, const struct workloads *workloads,
                         struct charge_log *log, size_t *seen)
{
    if (*seen == log->cgroups.count)
        return;
    SCOPED_POOL(pool);
    const struct scenario *scenario = session->scenario;
    struct event_sink *recorder = session->run.recorder;
    uint64_t id = 0;
    const char *root = top_of(pool, scenario, workloads, &id);
    if (root)
        cgroup_walk(root, name_cgroup,
                    &(struct naming){log, workloads,
                                     scenario->cgroup && *basename(root) ? basename(root) : "/"});
    for (; *seen < log->cgroups.count; ++*seen)
        if (recorder && log->cgroups.items[*seen].name)
            recorder->add_cgroup(recorder, &log->cgroups.items[*seen]);
}
