/* The ports' main counters, in Prometheus's text format. */
#pragma once

#include "roced/device/port.h"

/* Reads the counters through ethtool and sysfs, and appends whole metric families. A port that is not
 * present, and a counter that a port lacks, give no line. */
void counter_metrics_add(Text *text, const Port *const *ports, size_t count);
