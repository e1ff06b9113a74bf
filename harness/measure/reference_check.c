#include "measure/reference_check.h"

struct inherited {
    size_t counter;
    struct counter open;
    struct reading at_start;
};

struct reference_check {
    LIST(struct inherited) inherited;
};

struct reference_check *reference_check_open(struct pool *pool, const struct session *session,
                                             const struct workloads *workloads, struct error *err)
{
    struct reference_check *check = NEW(pool, struct reference_check);
    EACH(event, session->counted) {
        for (size_t i = 0; event->truth == TRUTH_EXACT && i < session->scenario->workloads.count;
             i++) {
            if (session->scenario->workloads.items[i].is_background)
                continue;

            struct inherited *inherited = ADD(pool, check->inherited);
            inherited->counter = (size_t)(event - session->counted.items);
            if (!counter_open_inherited(pool, *event, workloads_keeper(workloads, i), false,
                                        &inherited->open, err))
                return NULL;
        }
    }
    return check;
}

void reference_check_start(struct reference_check *check)
{
    EACH(inherited, check->inherited)
        inherited->at_start = counter_read(&inherited->open);
}

/* NAN if one of them never got onto the PMU, where the counters of each CPU come first. */
static double inherited_total(const struct reference_check *check, size_t counter)
{
    double total = 0;
    EACH(inherited, check->inherited) {
        struct reading reading = counter_read(&inherited->open);
        struct reading before = inherited->at_start;
        if (inherited->counter == counter && reading.enabled_ns > before.enabled_ns)
            total += (double)(reading.count - before.count) * reading_scale(before, reading);
    }
    return total;
}

void reference_check_finish(const struct reference_check *check, struct session *session,
                            const struct charge_log *log)
{
    for (size_t counter = 0; counter < session->counted.count; counter++) {
        struct counter_result *details = &session->out->counter_details.items[counter];
        if (session->counted.items[counter].truth != TRUTH_EXACT)
            continue;
        details->inherited_total = inherited_total(check, counter);
        if (isnan(details->inherited_total)) {
            WARN(session,
                 "for %s, exact is unchecked: the PMU had no room for an inherited counter",
                 details->name);
            continue;
        }
        details->exact_total = 0;
        EACH(entry, log->entries)
            if (entry->column == TRUTH_COLUMN && log->processes.items[entry->process].workload)
                details->exact_total += entry->values[1 + counter];
    }
}
