/*
 * Bills to cgroups. Samples of a parent and of its children may be of different moments, so each
 * figure is first cut to the round. A cgroup's own amount is then its figure less its children's.
 */
#include "exporter/parts.h"

#include <math.h>

/* The true time, in the round, of one cgroup's processes: the workload's, or the others'. */
struct piece {
    uint64_t cgroup_id;
    bool is_workload;
    uint32_t payer; /* the nearest that covers it, or INDEX_NONE */
    double time_ns;
    bool shares; /* in that payer's amount */
};

typedef LIST(struct piece) piece_list;

/* What is worked out for each payer. */
struct holding {
    double amount;
    uint64_t a_cgroup_id; /* of some piece that it is the nearest payer to */
    bool has_several_cgroups;
    double sharing_ns; /* of the pieces that share its amount */
};

static double true_ns_within(const struct billing *billing, const struct bill *bill)
{
    const struct history *history = billing->exporter->payers.history;
    number_list edges_ns = billing->edges_ns;
    struct span span = history_span(history, fmax(bill->from_ns, *edges_ns.items),
                                    fmin(bill->to_ns, edges_ns.items[edges_ns.count - 1]));
    double time_ns = 0;
    EACH(task, bill->payer->tasks)
        if (charge_log_counts(history_process(history, *task)))
            time_ns += history_time_ns(&history->tasks.items[*task], span);
    return time_ns;
}

static double amount_within(const struct billing *billing, struct bill bill)
{
    number_list edges_ns = billing->edges_ns;
    if (bill.is_pinned && !isinf(bill.from_ns))
        bill.from_ns = fmax(bill.from_ns, *edges_ns.items);
    double true_ns = bill.earlier_ns + payer_time_ns(&billing->exporter->payers, bill.payer,
                                                     bill.from_ns, bill.to_ns);
    if (true_ns > 0)
        return bill.amount * true_ns_within(billing, &bill) / true_ns;
    return bill.amount * bill_part_without_tasks(billing, &bill, *edges_ns.items,
                                                 edges_ns.items[edges_ns.count - 1]);
}

/* A parent's late figures hold its paused children's, so its bills of time are taken as one. */
static void add_bills(const struct billing *billing, bill_list bills, struct holding *holdings)
{
    SCOPED_POOL(pool);
    const struct exporter *exporter = billing->exporter;
    const struct payers *payers = &exporter->payers;
    struct bill *joined = NEW_ARRAY(pool, struct bill, payers->all.count);
    bool joins = bills_are_time(exporter) && !exporter->setup.habits->never_rests;
    EACH(bill, bills) {
        size_t payer = (size_t)(bill->payer - payers->all.items);
        if (!joins || !bill->payer->has_workload || isinf(bill->from_ns)) {
            holdings[payer].amount += amount_within(billing, *bill);
        } else if (!joined[payer].payer) {
            joined[payer] = *bill;
        } else {
            joined[payer].amount += bill->amount;
            joined[payer].to_ns = fmax(joined[payer].to_ns, bill->to_ns);
        }
    }

    for (size_t payer = 0; payer < payers->all.count; payer++)
        if (joined[payer].payer)
            holdings[payer].amount += amount_within(billing, joined[payer]);
}

static void take_out_children(const struct payers *payers, struct holding *holdings)
{
    SCOPED_POOL(pool);
    double *beneath = NEW_ARRAY(pool, double, payers->all.count);
    for (size_t i = 0; i < payers->all.count; i++) {
        if (payers->all.items[i].is_behind)
            holdings[i].amount = 0;
        if (payers->all.items[i].parent != INDEX_NONE)
            beneath[payers->all.items[i].parent] += holdings[i].amount;
    }
    for (size_t i = 0; i < payers->all.count; i++)
        holdings[i].amount -= beneath[i];
}

static piece_list pieces_of(struct pool *pool, const struct payers *payers)
{
    const struct charge_log *log = payers->history->log;
    struct index positions = {0};
    piece_list pieces = {0};
    EACH(entry, log->entries) {
        const struct logged_process *process = charge_log_billed(log, entry);
        bool is_workload = process->workload && !entry->outside;
        if (entry->column != TRUTH_COLUMN || !charge_log_counts(process) || !(entry->values[0] > 0))
            continue;

        if (index_get(&positions, entry->cgroup_id, is_workload) == INDEX_NONE) {
            index_put(pool, &positions, entry->cgroup_id, is_workload, (uint32_t)pieces.count);
            PUSH(pool, pieces,
                 (struct piece){entry->cgroup_id, is_workload,
                                payer_covering(payers, entry->cgroup_id), 0, false});
        }
        pieces.items[index_get(&positions, entry->cgroup_id, is_workload)].time_ns +=
            entry->values[0];
    }
    return pieces;
}

static bool is_payers_own(const struct payers *payers, const struct piece *piece)
{
    return cgroup_tree_by_id(payers->cgroups, piece->cgroup_id) ==
           payers->all.items[piece->payer].cgroup;
}

/* Whether the piece lies in a container, and its payer above that. */
static bool lacks_own_container(const struct payers *payers, const struct piece *piece)
{
    const struct cgroup_tree *tree = payers->cgroups;
    uint32_t container = cgroup_tree_container(tree, cgroup_tree_by_id(tree, piece->cgroup_id));
    return container != INDEX_NONE &&
           !cgroup_tree_is_within(tree, payers->all.items[piece->payer].cgroup, container);
}

static bool serves_containers(const struct payers *payers)
{
    EACH(payer, payers->all)
        if (cgroup_tree_container(payers->cgroups, payer->cgroup) != INDEX_NONE)
            return true;
    return false;
}

/*
 * A figure within the workload stands for all beneath it that has none of its own, as a container's
 * does for crun's child. One for the whole workload does not, or serving only that would be exact.
 * Nor does a pod's for a container, on a page that has other containers: that one was missed.
 */
static bool shares_amount(const struct exporter *exporter, const struct piece *piece,
                          const struct holding *holdings, bool has_containers)
{
    const struct payers *payers = &exporter->payers;
    if (piece->payer == INDEX_NONE)
        return false;
    if (has_containers && lacks_own_container(payers, piece))
        return false;
    if (!holdings[piece->payer].has_several_cgroups || is_payers_own(payers, piece))
        return true;

    uint32_t node = payers->all.items[piece->payer].cgroup;
    uint32_t top = cgroup_tree_by_id(payers->cgroups, exporter->setup.top_cgroup_id);
    return node != top && cgroup_tree_is_within(payers->cgroups, node, top);
}

static void find_sharers(const struct exporter *exporter, piece_list pieces,
                         struct holding *holdings)
{
    EACH(piece, pieces) {
        if (piece->payer == INDEX_NONE)
            continue;
        struct holding *holding = &holdings[piece->payer];
        if (holding->a_cgroup_id && holding->a_cgroup_id != piece->cgroup_id)
            holding->has_several_cgroups = true;
        holding->a_cgroup_id = piece->cgroup_id;
    }

    bool has_containers = serves_containers(&exporter->payers);
    EACH(piece, pieces) {
        piece->shares = shares_amount(exporter, piece, holdings, has_containers);
        if (piece->shares)
            holdings[piece->payer].sharing_ns += piece->time_ns;
    }
}

/* An id of 0 is the background. */
static void charge(const struct billing *billing, uint64_t cgroup_id, double amount)
{
    if (amount > 0)
        charge_log_add_placed(billing->exporter->payers.history->log,
                              (struct logged_charge){.process = INDEX_NONE,
                                                     .column = (uint16_t)billing->column,
                                                     .values = {amount},
                                                     .names_cgroup = true,
                                                     .cgroup_id = cgroup_id});
}

/* A page of containers alone says nothing of the host, unless it has a figure for all the rest. */
static double unserved_ns(const struct payers *payers, piece_list pieces,
                          const struct holding *holdings)
{
    double time_ns = 0;
    for (size_t i = 0; i < payers->all.count; i++)
        if (payers->all.items[i].cgroup == INDEX_NONE && holdings[i].amount > 0)
            return 0;
    EACH(piece, pieces)
        if (piece->payer == INDEX_NONE && !piece->is_workload)
            time_ns += piece->time_ns;
    return time_ns;
}

/*
 * A BPF program that bills by cgroup id gives each cgroup only its own processes' time. The
 * parents' figures show which is meant, once those without children have given the scale.
 */
bool bills_cover_subtrees(const struct exporter *exporter, bill_list bills)
{
    SCOPED_POOL(pool);
    const struct payers *payers = &exporter->payers;
    struct figure_of_payer {
        double amount, subtree_ns, beneath_ns;
    } *all = NEW_ARRAY(pool, struct figure_of_payer, payers->all.count);
    EACH(bill, bills)
        if (!isinf(bill->from_ns))
            all[bill->payer - payers->all.items].amount += bill->amount;
    for (size_t i = 0; i < payers->all.count; i++) {
        const struct payer *payer = &payers->all.items[i];
        all[i].subtree_ns = payer_time_ns(payers, payer, exporter->start_ns, INFINITY);
        if (payer->parent != INDEX_NONE)
            all[payer->parent].beneath_ns += all[i].subtree_ns;
    }

    struct figure_of_payer leaves = {0};
    for (size_t i = 0; i < payers->all.count; i++) {
        if (all[i].subtree_ns > 0 && all[i].beneath_ns == 0) {
            leaves.amount += all[i].amount;
            leaves.subtree_ns += all[i].subtree_ns;
        }
    }

    double lead = 0; /* by which the one reading fits better than the other */
    double scale = leaves.amount > 0 ? leaves.amount / leaves.subtree_ns : 0;
    for (size_t i = 0; i < payers->all.count; i++)
        lead += fabs(all[i].amount - scale * (all[i].subtree_ns - all[i].beneath_ns)) -
                fabs(all[i].amount - scale * all[i].subtree_ns);
    return lead >= 0;
}

bool bill_cgroups(const struct billing *billing, bill_list bills)
{
    SCOPED_POOL(pool);
    const struct exporter *exporter = billing->exporter;
    const struct payers *payers = &exporter->payers;
    struct holding *holdings = NEW_ARRAY(pool, struct holding, payers->all.count);
    piece_list pieces = pieces_of(pool, payers);
    add_bills(billing, bills, holdings);
    take_out_children(payers, holdings);
    find_sharers(exporter, pieces, holdings);

    double background = 0;
    bool is_coarse = false;
    EACH(piece, pieces) {
        if (!piece->shares)
            continue;
        const struct holding *holding = &holdings[piece->payer];
        double amount = holding->amount * piece->time_ns / holding->sharing_ns;
        if (piece->is_workload)
            charge(billing, piece->cgroup_id, amount);
        else
            background += amount;
        if (piece->is_workload && holding->has_several_cgroups && !is_payers_own(payers, piece))
            is_coarse = true;
    }

    for (size_t i = 0; i < payers->all.count; i++)
        if (!(holdings[i].sharing_ns > 0))
            background += holdings[i].amount;
    charge(billing, 0, background);
    payers->history->log->columns[billing->column].unserved_ns =
        unserved_ns(payers, pieces, holdings);
    return is_coarse;
}
