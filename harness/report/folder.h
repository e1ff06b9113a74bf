/*
 * The folder of a result. It has one writer at a time, and at every moment its files are those of
 * one result: they are written out of sight, and then moved into place.
 *
 * Claim it, then save the result any number of times, then add the reports. An earlier result
 * stays, with the new one in a subfolder, until folder_replace_earlier().
 */
#pragma once

#include "report/report.h"

struct folder {
    struct pool *pool;
    const char *path;
    const char *current; /* where the new result is: `path`, or beneath it beside an earlier one */
    const char *killed;  /* where a killed run's result was moved to make room; or NULL */
};

/* Refuses a folder that holds a result, other than a killed run's. Touches nothing. */
bool folder_check_vacant(const char *path, struct error *err);
/* Refuses a file that a result in the folder would replace or remove. Neither need exist yet. */
bool folder_check_spares(const char *path, const char *file, struct error *err);

/* Creates it, and keeps other commands out until `pool` dies. A NULL path is a new dated one. */
bool folder_claim(struct pool *pool, const char *path, bool overwrite, struct folder *folder,
                  struct error *err);
bool folder_keeps_earlier(const struct folder *folder);

/* If it fails, what was saved before is untouched. */
bool folder_save(const struct folder *folder, const struct result *result, struct error *err);
/* Adds every report and figure, or none. */
bool folder_add_reports(const struct folder *folder, const struct report *report,
                        struct error *err);
/* Puts the new result in the place of the earlier one, if there is one. */
bool folder_replace_earlier(struct folder *folder, struct error *err);
