/* What prices.c shares with the harness. */
#pragma once

/* Of the statement in each program. */
#define PRICE_REPEATS 64
