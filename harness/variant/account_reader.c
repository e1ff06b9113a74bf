#include "variant/readers.h"

#include "base/clock.h"
#include "base/index.h"
#include "host/streams.h"

struct account_reader {
    struct reader reader;
    struct pool *pool;
    struct bpf_link *iterator;
    struct ring_buffer *freed;
    /* The last report on each living task. */
    struct index positions;
    LIST(struct account) reported;
    LIST(uint32_t) vacant;
    charge_list pending;
    uint64_t first_drain_ns; /* 0 until then */
};

static void charge_growth(struct account_reader *self, const struct account *now,
                          struct account *last)
{
    struct charge charge;
    if (charge_from_account(now, last, &charge))
        PUSH(self->pool, self->pending, charge);
}

static void take_living(struct account_reader *self, const struct account_report *report)
{
    uint32_t birth = (uint32_t)report->account.start_ns;
    uint32_t position = index_get(&self->positions, report->task, birth);
    if (position == INDEX_NONE) {
        position = self->vacant.count ? self->vacant.items[--self->vacant.count]
                                      : (uint32_t)self->reported.count;
        if (position == self->reported.count)
            ADD(self->pool, self->reported);
        self->reported.items[position] = (struct account){0};
        index_put(self->pool, &self->positions, report->task, birth, position);
    }
    charge_growth(self, &report->account, &self->reported.items[position]);
}

static int take_freed(void *context, void *data, size_t size)
{
    struct account_reader *self = context;
    const struct account_report *report = data;
    uint32_t birth = (uint32_t)report->account.start_ns;
    uint32_t position = index_get(&self->positions, report->task, birth);
    struct account last = {0};
    bool born_since = self->first_drain_ns && report->account.start_ns > self->first_drain_ns;
    (void)size;
    self->reader.lost_accounts += born_since && report->lacks_account;
    /* It was dead before the first drain, and its whole life lies outside ours. */
    if (position == INDEX_NONE && !born_since)
        return 0;
    if (position != INDEX_NONE) {
        last = self->reported.items[position];
        index_remove(&self->positions, report->task, birth);
        PUSH(self->pool, self->vacant, position);
    }
    charge_growth(self, &report->account, &last);
    return 0;
}

static bool gather(struct reader *reader, struct error *err)
{
    return ring_consume(((struct account_reader *)reader)->freed, err);
}

/* The iterator goes first, so that no report on a task can follow its last. */
static bool drain(struct reader *reader, struct pool *pool, charge_list *charges, struct error *err)
{
    SCOPED_POOL(scope);
    struct account_reader *self = (struct account_reader *)reader;
    struct bytes output;
    if (!self->first_drain_ns)
        self->first_drain_ns = clock_now_ns();
    if (!iterator_run(scope, self->iterator, &output, err))
        return false;
    for (size_t i = 0; i < output.size / sizeof(struct account_report); i++)
        take_living(self, (const struct account_report *)output.data + i);
    if (!gather(reader, err))
        return false;
    EACH(charge, self->pending)
        PUSH(pool, *charges, *charge);
    self->pending.count = 0;
    return true;
}

struct reader *account_reader_open(struct pool *pool, struct bpf_object *object, struct error *err)
{
    struct account_reader *self = NEW(pool, struct account_reader);
    self->reader = (struct reader){.drain = drain, .gather = gather};
    self->pool = pool;
    self->iterator = iterator_open(pool, object, "sm_living", err);
    self->freed =
        self->iterator ? ring_open(pool, object, "sm_freed", take_freed, self, err) : NULL;
    return self->freed ? &self->reader : NULL;
}
