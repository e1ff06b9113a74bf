#include "measure/cgroup_names.h"

#include "host/cgroup.h"

#include <string.h>

struct naming {
    struct charge_log *log;
    const char *own_name; /* of the cgroup from which the paths start */
};

static void name_cgroup(uint64_t id, const char *path, void *context)
{
    const struct naming *naming = context;
    struct charge_log *log = naming->log;
    if (index_get(&log->by_cgroup_id, id, 0) != INDEX_NONE && !charge_log_cgroup(log, id)->name)
        charge_log_cgroup(log, id)->name = pool_strdup(log->pool, *path ? path : naming->own_name);
}

void cgroup_names_update(const struct session *session, const struct workloads *workloads,
                         struct charge_log *log, size_t *seen)
{
    if (*seen == log->cgroups.count)
        return;
    SCOPED_POOL(pool);
    const struct scenario *scenario = session->scenario;
    struct event_sink *recorder = session->run.recorder;
    const char *root =
        scenario->cgroup ? scenario->cgroup : workloads_parent_cgroup(workloads, pool);
    struct error ignored;
    uint64_t id = 0;
    if (scenario->whole_system && !cgroup_find(pool, "/", &root, &id, &ignored))
        root = NULL;
    if (root)
        cgroup_walk(
            root, name_cgroup,
            &(struct naming){log, scenario->cgroup && *basename(root) ? basename(root) : "/"});
    for (; *seen < log->cgroups.count; ++*seen)
        if (recorder && log->cgroups.items[*seen].name)
            recorder->add_cgroup(recorder, &log->cgroups.items[*seen]);
}
