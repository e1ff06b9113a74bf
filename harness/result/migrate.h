/* Brings the JSON of an earlier schema to this release's, before it is read. */
#pragma once

#include <jansson.h>

/*
 * What is damaged is left for the reader to refuse. Figures that must be worked out follow in
 * analysis/backfill.h.
 */
void migrate_json(json_t *result, double schema);
