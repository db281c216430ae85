/* Counters for people. */
#pragma once

#include "roced/cli/output.h"
#include "roced/health/symptom.h"

/* "97.1 Gb/s". */
NEVER_NULL char *format_bit_rate(double bits_per_sec);

/* A table of the priorities that have PFC or counted something, the whole port's counters, and the
 * symptoms. With a span, the counters are what moved within it and are shown as rates. */
void print_counters(const Counters *counters, uint8_t pfc, usec_t span, const Symptoms *symptoms);
