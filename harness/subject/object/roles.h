/* Which of an object's programs take part, and why the others do not. */
#pragma once

#include "result/result.h"
#include "subject/spec.h"

/* Refuses an object in which nothing can be attached, or that lacks the program chosen. */
bool roles_assign(struct pool *pool, struct variant_spec *spec, struct error *err);
/* For a program that cannot run here. A twin, if it has one, takes its place. */
void roles_leave_out(struct pool *pool, struct variant_spec *spec, struct program_spec *program,
                     const char *reason);
bool roles_attaches(const struct program_spec *program);
/* `program` may be NULL. */
bool roles_loads(const struct program_spec *program);
