/*
 * No switch program: the scheduler's own totals, from an iterator for the living and from the
 * release of each task that has ended.
 */
#define TIME_FROM_SCHEDULER
#include "variants/own_steps.h"
