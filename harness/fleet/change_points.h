/*
 * Where a series moves from one level to another and stays there. It follows Rodionov's sequential
 * t-test, STARS; docs/history.md says what is added. Pure.
 */
#pragma once

#include "base/pool.h"

/* Fewer in a row may be bad luck, however far out they lie. */
#define LEAST_POINTS_AFTER 3
#define LEAST_POINTS_BEFORE 5

struct series_point {
    double value;
    double error; /* its standard error by its own interval; 0 if it has none */
};

typedef LIST(struct series_point) series_points;

struct shift {
    size_t at; /* the first point of the new level */
    double before;
    double after;
    double reach; /* of the 95% interval on their difference */
};

typedef LIST(struct shift) shift_list;

/* Each is at least `least` in size. `alpha` is the chance of a false one at any one point. */
shift_list change_points_find(struct pool *pool, series_points points, double least, double alpha);
/* The levels on each side of a given point. There must be points on both. */
struct shift change_points_measure(series_points points, size_t at);
