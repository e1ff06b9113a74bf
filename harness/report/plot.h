/* A plot as data, and its rendering by gnuplot. */
#pragma once

#include "result/result.h"

#include <stdio.h>

/* Colours from 0 are the palette's, each with a marker of its own. */
#define PALETTE_SIZE 12
#define COLOUR_GREY (-1)
#define COLOUR_BLACK (-2)

enum series_style {
    SERIES_POINTS,
    SERIES_DOTS,
    SERIES_LINE,
    SERIES_LINE_POINTS,
    SERIES_BAND, /* a line, with its intervals shaded */
    SERIES_GUIDE
};

struct tick {
    double at;
    const char *label;
};

struct axis {
    const char *label;       /* with its unit */
    bool logarithmic;        /* zero gets a place of its own, below the lowest decade */
    bool whole;              /* ticks at whole numbers only */
    LIST(struct tick) ticks; /* if any, these and no others */
};

#define LOG_AXIS(text) ((struct axis){.label = (text), .logarithmic = true})
#define AXIS(text) ((struct axis){.label = (text)})

struct point {
    struct estimate x;
    struct estimate y;
};

struct series {
    const char *name; /* NULL leaves it out of the legend */
    int colour;
    enum series_style style;
    LIST(struct point) points;
};

struct plot {
    struct pool *pool;
    const char *stem;
    const char *title;
    const char *caption;
    bool is_for_paper; /* so a result's folder has it as PDF too */
    struct axis x;
    struct axis y;
    LIST(struct series) series;
};

struct series *plot_series(struct plot *plot, const char *name, int colour,
                           enum series_style style);
/* A point with a missing coordinate is left out, and false is returned. */
bool plot_point(struct plot *plot, struct series *series, double x, double y);
bool plot_estimate(struct plot *plot, struct series *series, struct estimate x, struct estimate y);
/* By x. */
void series_sort(struct series *series);
/* Whether it has nothing but guides. */
bool plot_is_empty(const struct plot *plot);

void plot_write_data(FILE *stream, const struct plot *plot);
/* The script reads NAME.dat, and prints SVG; or PDF, if the variable `pdf` is set. */
void plot_write_script(FILE *stream, const struct plot *plot, const char *name);
