/* Lets the harness change a program after libbpf has relocated it, just before the kernel sees it.
 */
#pragma once

#include "base/pool.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

typedef void interceptor(void *context, struct bpf_program *program,
                         struct bpf_prog_load_opts *options);

/*
 * Until `pool` dies, programs in these sections of any object that is opened pass through `change`
 * as they load. That takes the place of libbpf's own handling, so the next two must be used too.
 */
bool intercept_sections(struct pool *pool, text_list sections, interceptor *change, void *context,
                        struct error *err);
/* Before loading: finds the kernel type that the program's section names, if it needs one. */
bool intercept_aim(struct bpf_program *program, struct error *err);
/* As loader_attach(). */
bool intercept_attach(struct pool *pool, struct bpf_program *program, struct error *err);
