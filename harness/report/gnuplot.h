/* Runs gnuplot. */
#pragma once

#include "report/plot.h"

enum image_kind { IMAGE_SVG, IMAGE_PDF };

/* Leaves NAME.dat and NAME.gp in `folder`. */
bool gnuplot_prepare(const struct plot *plot, const char *folder, const char *name,
                     struct error *err);
/*
 * After that: leaves NAME.svg or NAME.pdf there, and gives its path. Where gnuplot is missing or
 * fails, `*path` is NULL and `err` says why, but only a failure to write is a failure.
 */
bool gnuplot_draw(struct pool *pool, const char *folder, const char *name, enum image_kind kind,
                  const char **path, struct error *err);
/* Removes what those left in `folder`, whose numbers would mix with new figures'. */
void gnuplot_remove_figures(const char *folder);
