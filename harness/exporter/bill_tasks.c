/*
 * Bills to processes or threads. Each is divided among the round's intervals, and the time outside
 * the round, as its payer's true time was.
 */
#include "exporter/parts.h"

#include <math.h>
#include <sys/param.h>

/* Where truth has a process in one interval. */
struct place {
    uint64_t cgroup_id;
    double times_ns[2]; /* in the workload, and outside the cgroup that is watched */
};

struct biller {
    const struct billing *billing;
    const struct history *history;
    struct charge_log *log;
    struct index by_process_and_interval;
    LIST(struct place) places;
    double *unowned; /* in each interval */
};

static void find_places(struct pool *pool, struct biller *self)
{
    struct index *index = &self->by_process_and_interval;
    EACH(entry, self->log->entries) {
        if (entry->column != TRUTH_COLUMN)
            continue;
        if (index_get(index, entry->process, entry->interval) == INDEX_NONE) {
            index_put(pool, index, entry->process, entry->interval, (uint32_t)self->places.count);
            ADD(pool, self->places)->cgroup_id = entry->cgroup_id;
        }
        struct place *place =
            &self->places.items[index_get(index, entry->process, entry->interval)];
        place->times_ns[entry->outside] += entry->values[0];
    }
}

static void charge(struct biller *self, uint32_t task, uint32_t interval, double amount)
{
    const struct history_task *own = &self->history->tasks.items[task];
    const struct logged_process *process = history_process(self->history, task);
    bool by_thread = self->billing->exporter->payers.key == KEY_THREAD;
    struct place place = {.cgroup_id = process->cgroup_id};
    uint32_t position = index_get(&self->by_process_and_interval, own->process, interval);
    if (position != INDEX_NONE)
        place = self->places.items[position];
    if (!(place.times_ns[false] + place.times_ns[true] > 0))
        place.times_ns[process->outside] = 1;

    for (int outside = 0; outside < 2; outside++) {
        double part = place.times_ns[outside] / (place.times_ns[false] + place.times_ns[true]);
        if (amount * part > 0)
            charge_log_add_placed(self->log,
                                  (struct logged_charge){.process = own->process,
                                                         .tid = by_thread ? own->tid : 0,
                                                         .interval = interval,
                                                         .column = (uint16_t)self->billing->column,
                                                         .outside = outside,
                                                         .values = {amount * part},
                                                         .cgroup_id = place.cgroup_id});
    }
}

/* `rate` is the amount for each true nanosecond. A process's threads make one entry. */
static void charge_as_they_ran(struct biller *self, id_list tasks, uint32_t interval,
                               struct span span, double rate)
{
    const struct history_task *all = self->history->tasks.items;
    bool by_thread = self->billing->exporter->payers.key == KEY_THREAD;
    double time_ns = 0;
    EACH(task, tasks) {
        bool is_last = task == tasks.items + tasks.count - 1;
        time_ns += history_time_ns(&all[*task], span);
        if (by_thread || is_last || all[task[1]].process != all[*task].process) {
            charge(self, *task, interval, rate * time_ns);
            time_ns = 0;
        }
    }
}

static void charge_without_running(struct biller *self, const struct payer *payer,
                                   uint32_t interval, double amount)
{
    /* Such an id is of a process outside our PID namespace, which truth leaves out too. */
    bool is_hidden = payer->is_named && self->billing->exporter->payers.has_kernel_ids;
    struct log_column *column = &self->log->columns[self->billing->column];
    if (payer->tasks.count)
        charge(self, payer->tasks.items[payer->tasks.count - 1], interval, amount);
    else if (payer->is_idle)
        column->idle_ns += amount;
    else if (is_hidden)
        column->processes_ns += amount;
    else
        self->unowned[interval] += amount;
}

/* The interval that holds that moment, or the nearest. */
static uint32_t interval_at(number_list edges_ns, double time_ns)
{
    size_t low = 0;
    for (size_t high = edges_ns.count - 1; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(edges_ns.items[middle] < time_ns ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

static void divide(struct biller *self, struct bill bill)
{
    const struct payers *payers = &self->billing->exporter->payers;
    number_list edges_ns = self->billing->edges_ns;
    if (bill.is_pinned && !isinf(bill.from_ns))
        bill.from_ns = fmax(bill.from_ns, *edges_ns.items);
    double true_ns = bill.earlier_ns + payer_time_ns(payers, bill.payer, bill.from_ns, bill.to_ns);

    uint32_t last = interval_at(edges_ns, bill.to_ns);
    for (uint32_t interval = MIN(interval_at(edges_ns, bill.from_ns), last); interval <= last;
         interval++) {
        double from_ns = edges_ns.items[interval];
        double to_ns = edges_ns.items[interval + 1];
        if (!(true_ns > 0)) {
            double part = bill_part_without_tasks(self->billing, &bill, from_ns, to_ns);
            charge_without_running(self, bill.payer, interval, bill.amount * part);
        } else if (from_ns < bill.to_ns && to_ns > bill.from_ns) {
            struct span span =
                history_span(self->history, fmax(from_ns, bill.from_ns), fmin(to_ns, bill.to_ns));
            charge_as_they_ran(self, bill.payer->tasks, interval, span, bill.amount / true_ns);
        }
    }
}

void bill_tasks(const struct billing *billing, bill_list bills)
{
    SCOPED_POOL(pool);
    const struct history *history = billing->exporter->payers.history;
    struct biller self = {billing, history, history->log,
                          .unowned = NEW_ARRAY(pool, double, billing->edges_ns.count)};
    find_places(pool, &self);
    EACH(bill, bills)
        divide(&self, *bill);

    for (uint32_t interval = 0; interval + 1 < billing->edges_ns.count; interval++)
        if (self.unowned[interval] > 0)
            charge_log_add_placed(self.log,
                                  (struct logged_charge){.process = INDEX_NONE,
                                                         .interval = interval,
                                                         .column = (uint16_t)billing->column,
                                                         .values = {self.unowned[interval]}});
}
