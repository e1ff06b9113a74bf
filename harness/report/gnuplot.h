/* Runs gnuplot. */
#pragma once

#include "report/plot.h"

/*
 * Leaves NAME.dat, NAME.gp and NAME.svg in `folder`, and gives the SVG. Where gnuplot is missing or
 * fails, `*svg` is NULL and `err` says why, but only a failure to write is a failure.
 */
bool gnuplot_render(struct pool *pool, const struct plot *plot, const char *folder,
                    const char *name, const char **svg, struct error *err);
/* Removes what gnuplot_render() left in `folder`, whose numbers would mix with new figures'. */
void gnuplot_remove_figures(const char *folder);
