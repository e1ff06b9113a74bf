/*
 * The global variables of an object that is open but not loaded, found by name through BTF.
 * VARIABLE.MEMBER names a member of a struct.
 */
#pragma once

#include "base/file.h"

#include <bpf/libbpf.h>

/* Sets a variable of exactly `size` bytes. */
bool constant_set_bytes(struct bpf_object *object, const char *variable, const void *value,
                        size_t size, struct error *err);
/* Sets, from text, an integer, enum or bool of any width. */
bool constant_set(struct bpf_object *object, const char *variable, const char *text,
                  struct error *err);
/* The compiled value of an integer variable, or NAN if there is none of that name. */
double constant_value(struct bpf_object *object, const char *variable);
/*
 * Stores a number, given as text, in the bytes of a map's key or value, whose type may be 0. With
 * `member` NULL it goes in the first bytes.
 */
bool constant_encode(const struct btf *btf, uint32_t type_id, struct bytes into, const char *member,
                     const char *text, struct error *err);
