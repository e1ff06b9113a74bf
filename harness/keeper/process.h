/* The keeper's own process, and what it tells the harness. Private to this folder. */
#pragma once

#include "keeper/keeper.h"

#define KEEPER_TEXT_SIZE 3072

struct keeper_message {
    enum keeper_news news;
    bool left_daemons;
    double cpu_ns;               /* when stopped */
    struct tree_run ended;       /* when ended */
    char text[KEEPER_TEXT_SIZE]; /* the cgroup's folder, or the cause of a failure */
    char output[QUOTATION_SIZE]; /* the tree's last, when it has failed or stopped */
};

/* Call it in a child of the harness. */
_Noreturn void keeper_main(struct keeper_task task, int socket);
