/* Where a neighbor and this host disagree. What either side does not tell is no mismatch. */
#pragma once

#include "roced/tools/neighbors/lldp.h"

typedef struct Mismatch {
    const char *topic; /* "pfc", "ets", "dscp", "frame-size" */
    char *message;
} Mismatch;

typedef struct Comparison {
    VEC(Mismatch) mismatches;
    Strv agreed;  /* topics */
    Strv unknown; /* topics */
} Comparison;

void comparison_done(Comparison *comparison);
#define AUTO_COMPARISON CLEANUP(comparison_done) Comparison

Comparison neighbor_compare(const Neighbor *neighbor, const PortQos *host);

/* "[0, 0, 0, 1, 0, 0, 0, 0]"; with name_of, words instead of numbers. */
NEVER_NULL char *eight_format(const uint8_t values[PRIORITIES], const char *(*name_of)(uint8_t));
