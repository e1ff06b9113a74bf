/* Does in a machine what an object's loader would do in the kernel. Private to this folder. */
#pragma once

#include "subject/replayed/prepared.h"

/* Gives the machine the object's maps and programs, in their order, and attaches those. */
bool load_into(struct machine *machine, const struct prepared_object *object, size_t counter_count,
               struct error *err);
