/* The shape of result.json, as tables that both the writer and the reader walk. */
#pragma once

#include "result/figures.h"

enum shape_kind {
    SHAPE_NUMBER,  /* double; NAN is null */
    SHAPE_INTEGER, /* int64_t */
    SHAPE_BOOL,
    SHAPE_TEXT,
    SHAPE_JSON,   /* text that is itself JSON */
    SHAPE_VALUES, /* struct values */
    SHAPE_CODE,   /* an enum, by its name */
    SHAPE_NAME,   /* a pointer to a struct, by the name with which that begins; never read */
    SHAPE_OBJECT,
    SHAPE_LIST,
    SHAPE_DICTIONARY, /* a LIST of objects, keyed by the text with which each begins */
};

struct shape;

struct field {
    const char *key;
    size_t offset;
    const struct shape *shape;
    bool required;
    bool omit_empty; /* a list that is left out when it has no items */
    bool concluded;  /* drawn from the rest whenever a result is opened, and so never read */
    enum figure_home figures; /* if any, this row stands for each figure that is kept there */
};

struct shape {
    enum shape_kind kind;
    size_t size;
    const struct field *fields; /* of an object, up to one with no key */
    bool nullable;              /* an object that is null when its first field is */
    bool one_line;
    const struct shape *item; /* of a list or dictionary */
    const char *const *names; /* of a code; to be read, they start and end with NULL */
};

extern const struct shape result_shape, scenario_shape, variant_shape, program_shape, check_shape,
    measure_shape, metric_error_shape, window_error_shape, round_shape, failure_shape,
    observers_shape, unclaimed_shape, frequency_shape, rstat_shape;

/* Where a walk through an object's fields stands. */
struct field_walk {
    const struct field *row;
    size_t next_figure;
    struct field of_figure;
};

/* NULL after the last. The field holds until the next is asked for. */
const struct field *field_next(struct field_walk *walk);
#define EACH_FIELD(field, shape)                                                                   \
    for (struct field_walk walk = {.row = (shape)->fields}; walk.row; walk.row = NULL)             \
        for (const struct field *field = NULL; (field = field_next(&walk));)

/* Marks everything in a struct of that shape as not measured. Returns `value`. */
void *shape_blank(const struct shape *shape, void *value);
#define ADD_BLANK(pool, list, shape)                                                               \
    ((__typeof__((list).items))shape_blank(&(shape), ADD(pool, list)))
