/*
 * Does for the interpreter what libbpf does for the kernel: appends to a program the functions
 * that it calls, and resolves its maps, variables and kernel fields.
 */
#pragma once

#include "interpreter/machine.h"
#include "subject/counting/work_sites.h"
#include "subject/replayed/annotations.h"

struct linker_input {
    struct bpf_object *object; /* open, and not loaded */
    struct tables tables;
    struct annotations annotations;
};

/* It names each map by its position in the object. */
struct linked_program {
    const char *name;
    struct flow flow;
    gap_list gaps;
    line_info_list lines;
};

bool link_program(struct pool *pool, const struct linker_input *input, const char *name,
                  struct linked_program *program, struct error *err);
/* "file.c:12", or without line information "instruction 12". */
const char *link_place_of(struct pool *pool, const struct linker_input *input,
                          const struct linked_program *program, uint32_t at);
/* NOWHERE if it has none of that name. */
uint32_t link_map_position(struct bpf_object *object, const char *name);
