/*
 * The keeper of one workload, and what it and the harness tell each other. Private to this
 * folder.
 */
#pragma once

#include "scenario/scenario.h"

#define KEEPER_TEXT_SIZE 3072

/* From the harness. Closing the socket, as its death does, means stop, clean up and exit. */
enum keeper_order { ORDER_START = 'g', ORDER_STOP = 's' };

enum keeper_news { NEWS_READY, NEWS_ENDED, NEWS_FAILED, NEWS_STOPPED };

struct keeper_message {
    enum keeper_news news;
    bool left_daemons;
    double cpu_ns;               /* when stopped */
    char text[KEEPER_TEXT_SIZE]; /* when ready, the cgroup's folder; on failure, the cause */
};

struct keeper_task {
    const struct workload_spec *spec;
    size_t index;
    bool repeat;
    bool ends_by_itself; /* so what it leaves behind is not waited for */
    int socket;
    int progress_fd;
};

/* Call it in a child of the harness. */
_Noreturn void keeper_main(struct keeper_task task);
