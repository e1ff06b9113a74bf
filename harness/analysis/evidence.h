/* What a figure's samples show: an interval that lies inside what the figure can be. */
#pragma once

#include "result/figures.h"

/* What decided how many samples there are. */
enum sample_count {
    COUNT_FIXED,         /* it was settled beforehand */
    COUNT_UNTIL_DECIDED, /* they stopped once the interval was clear of a limit */
    COUNT_UNTIL_PRECISE, /* or once it was narrow */
};

/* The 95% interval holds for that way of stopping. Only a mean can have stopped early. */
struct estimate evidence_for(const struct figure *figure, number_list samples,
                             enum sample_count count);
/* Cuts an interval that was made in some other way to what the figure can be. */
struct estimate evidence_within(const struct figure *figure, struct estimate estimate);
