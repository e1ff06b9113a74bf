/* Other people's BPF objects: checking the file, finding its switch program and its totals. */
#pragma once

#include "subject/spec.h"

#include <bpf/libbpf.h>

/* Reads spec->path once, so that every slot measures the bytes whose hash is recorded. */
bool object_read(struct pool *pool, struct variant_spec *spec, struct error *err);
/* Fills in the program, layout, rate and scale, and checks the constants. */
bool object_inspect(struct pool *pool, struct variant_spec *spec, const struct layout *layout,
                    struct error *err);
/*
 * Opens it with its constants set, only its switch program to load, and maps sized for this
 * host.
 */
struct bpf_object *object_open(struct pool *pool, const struct variant_spec *spec,
                               bool has_counters, struct error *err);
/* For two specs of the same bytes: whether every variable but `ignored` ends up the same. */
bool object_same_constants(const struct variant_spec *left, const struct variant_spec *right,
                           const char *ignored);
/* Once it has run: whether it writes to a perf buffer, or may have filled a ring buffer. */
bool object_output_fails(struct bpf_object *object, const struct bpf_program *program);
