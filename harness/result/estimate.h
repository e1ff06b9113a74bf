/* The part of a result that every measured figure has. */
#pragma once

#include "base/pool.h"

#include <math.h>

/* A figure with its 95% interval, and the value in each round or block that it came from. */
struct estimate {
    double value;
    double low;
    double high;
    number_list samples;
};

#define EXACTLY(number) ((struct estimate){.value = (number), .low = NAN, .high = NAN})
#define NO_ESTIMATE EXACTLY(NAN)
