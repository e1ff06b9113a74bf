/* A result from its birth to its files: what run, gate, record and replay share. */
#pragma once

#include "cli/command.h"
#include "report/folder.h"

extern const struct option outcome_options[];

struct outcome {
    struct pool *pool;
    struct result result;
    const char *out;      /* NULL if --out was not given */
    struct folder folder; /* once it is claimed */
    bool overwrite;
    bool full;
};

/* Reads the options, and refuses a folder that holds a result. Touches nothing. */
bool outcome_begin(const struct arguments *arguments, struct outcome *outcome, struct error *err);
/* Refuses a file of the command's own, such as a timeline, that the result would replace. */
bool outcome_check_spares(const struct outcome *outcome, const char *file, struct error *err);
/* Checks for privilege, waits for sole use of the machine, and notes the host's facts. */
bool outcome_take_machine(struct outcome *outcome, struct error *err);
/* Creates the folder, keeps other commands out of it, and makes sure that it can be written. */
bool outcome_claim_folder(struct outcome *outcome, struct error *err);
/*
 * Saves what there is so far, marked incomplete, in case the harness is killed. Call it between
 * rounds, as often as there is more to save: it bounds its own time.
 */
bool outcome_checkpoint(void *outcome, struct error *err);
/*
 * Saves, prints and reports. If the run was not `complete`, `err` says why, and that is
 * returned. A result with `stopped_by` is incomplete too, and replaces no earlier one.
 */
enum status outcome_publish(struct outcome *outcome, bool complete, struct error *err);
/* The time now, as results state it. */
const char *outcome_timestamp(struct pool *pool);
