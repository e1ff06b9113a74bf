#include "exporter/payers.h"

#include "base/parse.h"

static uint32_t add_payer(struct payers *payers, struct payer payer)
{
    PUSH(payers->pool, payers->all, payer);
    return (uint32_t)payers->all.count - 1;
}

/* Two labels may name one payer, as a container's path and its id do. */
static uint32_t payer_with_id(struct payers *payers, uint64_t id, struct payer payer)
{
    if (index_get(&payers->by_id, id, 0) == INDEX_NONE)
        index_put(payers->pool, &payers->by_id, id, 0, add_payer(payers, payer));
    return index_get(&payers->by_id, id, 0);
}

static uint32_t resolve(struct payers *payers, const char *label)
{
    struct payer payer = {.cgroup = INDEX_NONE, .parent = INDEX_NONE};
    if (payers->key == KEY_CGROUP) {
        payer.cgroup = cgroup_tree_by_name(payers->cgroups, label);
        return payer.cgroup == INDEX_NONE ? add_payer(payers, payer)
                                          : payer_with_id(payers, payer.cgroup, payer);
    }

    struct error ignored;
    uint64_t id = 0;
    payer.is_named = parse_count(label, 0, UINT32_MAX, &id, &ignored);
    payer.is_idle = payer.is_named && id == 0;
    return payer.is_named ? payer_with_id(payers, id, payer) : add_payer(payers, payer);
}

void payers_resolve(struct payers *payers)
{
    const struct ledger *ledger = payers->ledger;
    if (payers->of_account.count == ledger->accounts.count)
        return;

    if (payers->key == KEY_CGROUP && payers->scan)
        payers->scan(payers->cgroups);
    while (payers->of_account.count < ledger->accounts.count)
        PUSH(payers->pool, payers->of_account,
             resolve(payers, ledger->accounts.items[payers->of_account.count].label));
}

struct payer *payer_of(const struct payers *payers, uint32_t account)
{
    return &payers->all.items[payers->of_account.items[account]];
}

static uint32_t nearest_from(const struct payers *payers, uint32_t node)
{
    for (; node != INDEX_NONE; node = payers->cgroups->nodes.items[node].parent) {
        uint32_t payer = index_get(&payers->by_id, node, 0);
        if (payer != INDEX_NONE && !payers->all.items[payer].is_behind)
            return payer;
    }
    return INDEX_NONE;
}

uint32_t payer_covering(const struct payers *payers, uint64_t cgroup_id)
{
    /* One that came and went unseen was at least beneath the root. */
    uint32_t node = cgroup_tree_by_id(payers->cgroups, cgroup_id);
    uint32_t payer = nearest_from(payers, node == INDEX_NONE ? CGROUP_ROOT : node);
    if (payer != INDEX_NONE && payers->are_flat && payers->all.items[payer].cgroup != node)
        return INDEX_NONE;
    return payer;
}

static void link_cgroups(struct payers *payers)
{
    EACH(payer, payers->all) {
        if (payer->cgroup == INDEX_NONE)
            continue;
        const struct cgroup_node *node = &payers->cgroups->nodes.items[payer->cgroup];
        payer->is_named = node->id != 0;
        payer->parent = payers->are_flat ? INDEX_NONE : nearest_from(payers, node->parent);
    }
}

static uint32_t first_payer_of(const struct payers *payers, uint32_t task)
{
    const struct history_task *own = &payers->history->tasks.items[task];
    const struct logged_process *process = history_process(payers->history, task);
    if (payers->key == KEY_CGROUP)
        return payer_covering(payers, process->cgroup_id);

    uint32_t id = payers->has_kernel_ids ? process->pid : process->local_pid;
    if (payers->key == KEY_THREAD)
        id = payers->has_kernel_ids ? own->tid : own->local_tid;
    return id ? index_get(&payers->by_id, id, 0) : INDEX_NONE;
}

void payers_gather(struct payers *payers)
{
    payers_resolve(payers);
    if (payers->key == KEY_CGROUP)
        link_cgroups(payers);
    EACH(payer, payers->all) {
        payer->tasks.count = 0;
        payer->has_workload = payer->has_background = false;
    }

    for (uint32_t task = 0; task < payers->history->tasks.count; task++) {
        bool is_workload = history_process(payers->history, task)->workload;
        for (uint32_t at = first_payer_of(payers, task); at != INDEX_NONE;) {
            struct payer *payer = &payers->all.items[at];
            PUSH(payers->pool, payer->tasks, task);
            *(is_workload ? &payer->has_workload : &payer->has_background) = true;
            at = payer->parent;
        }
    }
}

double payer_time_ns(const struct payers *payers, const struct payer *payer, double from_ns,
                     double to_ns)
{
    if (!payer->tasks.count)
        return 0;

    struct span span = history_span(payers->history, from_ns, to_ns);
    double time_ns = 0;
    EACH(task, payer->tasks)
        time_ns += history_time_ns(&payers->history->tasks.items[*task], span);
    return time_ns;
}

bool payer_is_workload(const struct payer *payer)
{
    return payer->has_workload && !payer->has_background;
}

bool payer_is_alive(const struct payers *payers, const struct payer *payer)
{
    EACH(task, payer->tasks)
        if (!payers->history->tasks.items[*task].has_ended)
            return true;
    return false;
}
