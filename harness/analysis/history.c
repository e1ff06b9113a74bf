#include "analysis/history.h"

void history_add_time(struct history *history, uint32_t task, double time_ns)
{
    struct history_task *own = &history->tasks.items[task];
    struct history_step *last = own->steps.count ? &own->steps.items[own->steps.count - 1] : NULL;
    size_t mark = history->marks_ns.count;
    if (last && last->mark == mark)
        last->total_ns += time_ns;
    else
        PUSH(history->log->pool, own->steps,
             (struct history_step){mark, time_ns + (last ? last->total_ns : 0)});
}

void history_mark(struct history *history, double now_ns)
{
    PUSH(history->log->pool, history->marks_ns, now_ns);
}

double history_last_mark_ns(const struct history *history)
{
    return history->marks_ns.items[history->marks_ns.count - 1];
}

static struct moment moment_at(number_list marks_ns, double time_ns)
{
    size_t low = 0;
    size_t high = marks_ns.count - 1;
    if (time_ns <= marks_ns.items[low])
        return (struct moment){low, 1};
    if (time_ns >= marks_ns.items[high])
        return (struct moment){high, 1};

    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (marks_ns.items[middle] < time_ns)
            low = middle;
        else
            high = middle;
    }
    return (struct moment){high, (time_ns - marks_ns.items[low]) /
                                     (marks_ns.items[high] - marks_ns.items[low])};
}

struct span history_span(const struct history *history, double from_ns, double to_ns)
{
    return (struct span){moment_at(history->marks_ns, from_ns),
                         moment_at(history->marks_ns, to_ns < from_ns ? from_ns : to_ns)};
}

static double total_at(const struct history_task *task, struct moment moment)
{
    const struct history_step *steps = task->steps.items;
    size_t earlier = 0; /* steps, once the search is over */
    for (size_t high = task->steps.count; earlier < high;) {
        size_t middle = (earlier + high) / 2;
        if (steps[middle].mark < moment.mark)
            earlier = middle + 1;
        else
            high = middle;
    }

    double total_ns = earlier ? steps[earlier - 1].total_ns : 0;
    if (earlier < task->steps.count && steps[earlier].mark == moment.mark)
        total_ns += moment.part * (steps[earlier].total_ns - total_ns);
    return total_ns;
}

double history_time_ns(const struct history_task *task, struct span span)
{
    return total_at(task, span.to) - total_at(task, span.from);
}

const struct logged_process *history_process(const struct history *history, uint32_t task)
{
    return &history->log->processes.items[history->tasks.items[task].process];
}

struct history_task history_sum(struct pool *pool, const struct history *history, bool of_workload)
{
    struct history_task sum = {0};
    struct history_step *steps = EXTEND(pool, sum.steps, history->marks_ns.count + 1);
    EACH(task, history->tasks) {
        if ((history->log->processes.items[task->process].workload != 0) != of_workload)
            continue;
        double before_ns = 0;
        EACH(step, task->steps) {
            steps[step->mark].total_ns += step->total_ns - before_ns;
            before_ns = step->total_ns;
        }
    }

    for (size_t mark = 1; mark < sum.steps.count; mark++)
        steps[mark] = (struct history_step){mark, steps[mark - 1].total_ns + steps[mark].total_ns};
    return sum;
}

double history_workload_ns(const struct history *history, double from_ns, double to_ns)
{
    struct span span = history_span(history, from_ns, to_ns);
    double time_ns = 0;
    EACH(task, history->tasks)
        if (history->log->processes.items[task->process].workload)
            time_ns += history_time_ns(task, span);
    return time_ns;
}
