/*
 * A keeper is a process that starts one process tree and always ends it. It outlives the harness
 * just long enough to clean up.
 */
#pragma once

#include "keeper/tree.h"

#include <poll.h>
#include <sys/types.h>

/* From the harness. Closing the socket, as its death does, means stop, clean up and exit. */
enum keeper_order {
    ORDER_PREPARE = 'r',
    ORDER_START = 'g', /* or go on, after a pause */
    ORDER_PAUSE = 'p',
    ORDER_STOP = 's',
};

enum keeper_news {
    NEWS_WAITING,  /* for its first order */
    NEWS_PREPARED, /* it has carried out ORDER_PREPARE */
    NEWS_READY,    /* the tree's "ready" has exited 0 */
    NEWS_ENDED,
    NEWS_FAILED,
    NEWS_PAUSED,
    NEWS_STOPPED,
};

struct keeper_task {
    const struct tree_spec *spec;
    const char *title;        /* for messages */
    const char *cgroup_name;  /* unique among the trees that run at one time */
    const char *inner_cgroup; /* the path from there to where its processes live; NULL for there */
    bool repeat;
    bool ends_by_itself;  /* so what it leaves behind is not waited for */
    bool outlives_others; /* so nor is its end */
    bool prepares_on_order;
    bool reads_measures; /* once it has ended */
    uint64_t ready_limit_ns;
    uint16_t port;   /* for PORT_PLACEHOLDER; 0 leaves that as it is */
    int progress_fd; /* or -1 */
    /* keepers_add() fills these in, so that it can remove them if the keeper is killed. */
    const char *cgroup;  /* the folder to make; NULL without cgroup v2 */
    const char *scratch; /* NULL if the tree needs none */
};

/* What the harness knows of one. */
/* What is known of a command that has run to its end. */
struct tree_run {
    double elapsed_ns;
    struct measure_reading readings[MEASURES_LIMIT];
};

struct keeper {
    pid_t pid; /* everything that it starts is the tree */
    const char *title;
    const char *cgroup; /* the tree's folder, once it is waiting; NULL where none could be made */
    struct keeper_task task;
    bool heard[NEWS_STOPPED + 1];
    bool left_daemons;
    struct tree_run ended;
    double cpu_ns;           /* once it has stopped, as is the next */
    const char *last_output; /* for error_quote(); empty if it printed nothing */
};

/* Keepers that are ordered about together. */
struct keepers {
    struct pool *pool;
    struct pool *folders; /* dies once the keepers have */
    LIST(struct keeper) all;
    LIST(struct pollfd) sockets;
};

/* The word with the task's scratch folder and port filled in. It may be NULL. */
const char *keeper_fill_in(struct pool *pool, const struct keeper_task *task, const char *word);

/* Their trees end with `pool`. */
struct keepers *keepers_new(struct pool *pool);
/* The keeper runs the tree's "prepare", unless that takes an order, and says NEWS_WAITING. */
bool keepers_add(struct keepers *keepers, struct keeper_task task, struct error *err);
/* In their order, but ORDER_STOP backwards, so that a client has it before its service goes. */
bool keepers_order(struct keepers *keepers, enum keeper_order order, struct error *err);
bool keepers_order_one(struct keepers *keepers, size_t index, enum keeper_order order,
                       struct error *err);
/* Returns at the deadline, or when all have said `news`. Fails if a tree has, with its output. */
bool keepers_listen(struct keepers *keepers, enum keeper_news news, uint64_t deadline_ns,
                    struct error *err);
bool keepers_all_said(const struct keepers *keepers, enum keeper_news news);
/* Ends every process of their trees, and waits until all are reaped. */
bool keepers_stop(struct keepers *keepers, struct error *err);
