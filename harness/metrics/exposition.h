/*
 * Prometheus's text format. A page is refused where `promtool check metrics` cannot parse it,
 * whichever metric the line is of.
 */
#pragma once

#include "base/file.h"

#define LABELS_LIMIT 256

struct label {
    const char *name;
    const char *value;
};
typedef LIST(struct label) label_list;

enum metric_type { METRIC_UNTYPED, METRIC_COUNTER, METRIC_GAUGE };

/* Its text holds until the next sample. */
struct sample {
    const char *name;
    enum metric_type type; /* that the page declares; a summary or histogram is untyped here */
    label_list labels;     /* less those that are empty, which to Prometheus are none */
    double value;
    double timestamp_ms; /* since 1970; NAN if it has none */
};

struct exposition {
    struct bytes text;
    bool is_open_metrics; /* so timestamps are in seconds, and a line may end with an exemplar */
};

typedef bool sample_taker(void *context, const struct sample *sample, struct error *err);

/* An error gives the line's number, and its quotation the line. */
bool exposition_read(struct exposition page, sample_taker *take, void *context, struct error *err);
/* "" if there is none. */
const char *label_value(label_list labels, const char *name);
