/* The end of what a tree has printed. A flood of output takes no more memory than its room. */
#pragma once

#include "keeper/keeper.h"

struct output;

/* Reads `fd`, which must not block. A tree whose measures are read gets more room. */
struct output *output_new(struct pool *pool, const struct keeper_task *task, int fd);
/* Takes in what is waiting, up to a pipeful. */
void output_read(struct output *output);
void output_forget(struct output *output);
/* Fills in one reading for each of the tree's measures. */
bool output_read_measures(struct output *output, struct measure_reading *readings,
                          struct error *err);
/* Its last lines with the secrets hidden, as a clause to follow an error; or "". */
const char *output_quotation(struct pool *pool, struct output *output);
