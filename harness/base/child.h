/* Tries a step in a child process, for library code that damaged input can crash. */
#pragma once

#include "base/error.h"

/* Refuses the input, as damaged, if the step crashes or hangs there. Its effects are lost. */
bool child_survives(void (*step)(void *context), void *context, struct error *err);
