/* Reads someone's object from its file, and checks that it is whole BPF for this host. */
#pragma once

#include "subject/spec.h"

#include <gelf.h>

/* Reads spec->path once, so that every slot measures the bytes whose hash is recorded. */
bool object_file_read(struct pool *pool, struct variant_spec *spec, struct error *err);
/* NULL if it is not ELF. It is closed with `pool`. */
Elf *object_file_elf(struct pool *pool, struct bytes image);
