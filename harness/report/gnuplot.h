/* Runs gnuplot. */
#pragma once

#include "report/figure.h"

/*
 * Leaves NAME.dat, NAME.gp and NAME.svg in `folder`, and gives the SVG. Where gnuplot is missing or
 * fails, `*svg` is NULL and `err` says why, but only a failure to write is a failure.
 */
bool gnuplot_render(struct pool *pool, const struct figure *figure, const char *folder,
                    const char *name, const char **svg, struct error *err);
