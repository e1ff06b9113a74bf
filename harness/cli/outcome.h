/* A result from its birth to its files: what run, gate, record and replay share. */
#pragma once

#include "cli/command.h"
#include "result/result.h"

extern const struct option outcome_options[];

struct outcome {
    struct pool *pool;
    struct result result;
    const char *folder; /* NULL until it is claimed, if --out was not given */
    bool overwrite;
    bool replaces; /* the folder holds an earlier result */
    bool full;
};

/* Reads the options, and refuses a folder that holds a result. Touches nothing. */
bool outcome_begin(const struct arguments *arguments, struct outcome *outcome, struct error *err);
/* Checks for privilege, waits for sole use of the machine, and notes the host's facts. */
bool outcome_take_machine(struct outcome *outcome, struct error *err);
/* Creates the folder and makes sure that it can be written, before time is spent. */
bool outcome_claim_folder(struct outcome *outcome, struct error *err);
/* Saves what there is so far, marked incomplete, in case the harness is killed. */
bool outcome_checkpoint(struct outcome *outcome, struct error *err);
/*
 * Saves, prints and reports. If the run was not `complete`, `err` says why, and that is
 * returned.
 */
enum status outcome_publish(struct outcome *outcome, bool complete, struct error *err);
/* The time now, as results state it. */
const char *outcome_timestamp(struct pool *pool);
